// Standard Webhooks (standardwebhooks.com), or the plain HMAC of the body that GitHub and others put in a header.
import { createHmac, type Hmac, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { keyIn } from "../../../config/routes/http-faults.ts";
import type { SignatureSettings } from "../../../config/routes/http-schema.ts";
import { BrokerError } from "../../../message/errors.ts";
import type { Payload } from "./payload.ts";

const TOLERANCE_SECONDS = 300;

/** The id and the time of an attempt, and its signature if there is to be one. */
export async function webhookHeaders(
  id: string,
  now: number,
  payload: Payload,
  signature: SignatureSettings | undefined,
): Promise<Record<string, string>> {
  const timestamp = String(Math.floor(now / 1000));
  // A full stop would make the signed text ambiguous.
  const webhookId = id.replaceAll(".", "_");
  const headers = { "webhook-id": webhookId, "webhook-timestamp": timestamp };
  if (signature === undefined) return headers;

  const macs = beginMacs(signature, webhookId, timestamp);
  for await (const piece of payload.pieces()) for (const mac of macs) mac.update(piece);
  if (signature.header) return { ...headers, [signature.header]: `sha256=${macs[0]?.digest("hex")}` };
  return { ...headers, "webhook-signature": macs.map((mac) => `v1,${mac.digest("base64")}`).join(" ") };
}

/** Refuses at once what the headers give away. The pieces that it gives end in an error unless the signature is right. */
export function verified(
  pieces: AsyncIterable<Uint8Array>,
  headers: IncomingHttpHeaders,
  signature: SignatureSettings,
  now: number,
): AsyncIterable<Uint8Array> {
  const required = (name: string): string => {
    const value = headers[name.toLowerCase()];
    if (!value) throw refusal(`it has no header ${name}`);
    return String(value);
  };
  if (signature.header) {
    const claimed = required(signature.header).replace(/^sha256=/, "");
    const digest = Buffer.from(claimed, /^[\da-f]{64}$/i.test(claimed) ? "hex" : "base64");
    return checking(pieces, beginMacs(signature, "", ""), [digest]);
  }

  const claimed = required("webhook-signature")
    .split(" ")
    .filter((each) => each.startsWith("v1,"))
    .map((each) => Buffer.from(each.slice("v1,".length), "base64"));
  const timestamp = required("webhook-timestamp");
  if (!/^\d+$/.test(timestamp) || Math.abs(now / 1000 - Number(timestamp)) > TOLERANCE_SECONDS) {
    throw refusal(`its webhook-timestamp is not within ${TOLERANCE_SECONDS} seconds of the broker's time`);
  }
  return checking(pieces, beginMacs(signature, required("webhook-id"), timestamp), claimed);
}

async function* checking(pieces: AsyncIterable<Uint8Array>, macs: readonly Hmac[], claimed: readonly Buffer[]) {
  for await (const piece of pieces) {
    for (const mac of macs) mac.update(piece);
    yield piece;
  }
  const isClaimed = (digest: Buffer) =>
    claimed.some((each) => each.length === digest.length && timingSafeEqual(each, digest));
  if (!macs.some((mac) => isClaimed(mac.digest()))) throw refusal("its signature does not match");
}

function beginMacs({ secret, header }: SignatureSettings, id: string, timestamp: string): Hmac[] {
  if (header) return secret.map((each) => createHmac("sha256", each));
  return secret.map((each) => createHmac("sha256", keyIn(each)).update(`${id}.${timestamp}.`, "latin1"));
}

function refusal(cause: string): BrokerError {
  return new BrokerError("UNAUTHORIZED", `The post was refused because ${cause}.`);
}
