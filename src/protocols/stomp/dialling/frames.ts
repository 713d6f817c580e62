// Between messages and the frames that a client sends and gets.
import { MAX_TIME } from "../../../message/controls.ts";
import type { Destination } from "../../../message/destination.ts";
import { DEFAULT_PRIORITY, MAX_PRIORITY, Message } from "../../../message/message.ts";
import { parseAddress, printAddress } from "../addresses.ts";
import type { HeaderValues } from "../codec/encoder.ts";
import type { Version } from "../codec/escaping.ts";
import { isReserved } from "../codec/names.ts";
import { stompFormat } from "../format/format.ts";
import { encodeHeaders, type Header, store, storedBody, storedHeaders } from "../format/stored.ts";

type HeaderMap = ReadonlyMap<string, string>;

const isActiveMqClassic = (server: string): boolean => server.startsWith("ActiveMQ/");
const isArtemis = (server: string): boolean => server.includes("Artemis");
export const isRabbitMq = (server: string): boolean => server.startsWith("RabbitMQ");

/** `server` is what the other broker calls itself. Unless it is set up with prefixes, Artemis takes bare names. */
export function addressAt(server: string, destination: Destination): string {
  if (isArtemis(server)) return destination.name;
  const address = printAddress(destination);
  return isActiveMqClassic(server) ? address.replace(/(?<=[./])#$/, ">") : address;
}

export function routingType(server: string, { kind }: Destination): string | undefined {
  if (!isArtemis(server)) return undefined;
  return kind === "queue" ? "ANYCAST" : "MULTICAST";
}

/** Each broker's way to ask for a subscription that outlasts the connection. */
export function durability(server: string, name: string): HeaderValues {
  if (isRabbitMq(server)) return { durable: "true", "auto-delete": "false", "x-queue-name": name };
  return { [isActiveMqClassic(server) ? "activemq.subscriptionName" : "durable-subscription-name"]: name };
}

/** All of a SEND after its command, but for the NUL. */
export function sendParts(message: Message, own: readonly Header[], version: Version): [Uint8Array, Uint8Array] {
  const stored = message.bytesAs(stompFormat);
  const body = storedBody(stored);
  const kept = storedHeaders(stored);
  const headers = [...own, ["persistent", String(message.durable)] as const];
  if (message.priority !== DEFAULT_PRIORITY) headers.push(["priority", String(message.priority)]);
  if (message.expiresAt > 0) {
    const ttlMs = Math.max(1, Math.ceil(message.expiresAt - message.receivedAt));
    headers.push(["expires", String(Math.ceil(message.expiresAt))], ["expiration", String(ttlMs)]);
  }
  // ActiveMQ takes a body with a length for bytes, and one without for text.
  const isText = kept.every(([name]) => name !== "content-length") || message.body.kind === "text";
  if (!isText || body.includes(0)) headers.push(["content-length", String(body.length)]);
  return [encodeHeaders([...headers, ...kept.filter(([name]) => name !== "content-length")], version), body];
}

export function toMessage(headers: HeaderMap, body: Uint8Array, subscribed: Destination, now: number): Message {
  const kept: Header[] = [...headers].filter(([name]) => !isReserved(name));
  if (headers.has("content-length")) kept.push(["content-length", String(body.length)]);
  const message = new Message(stompFormat, store(kept, body), sourceOf(headers, subscribed));
  const [priority, expires, ttlMs] = ["priority", "expires", "expiration"].map((name) => wholeIn(headers.get(name)));
  message.durable = headers.get("persistent") === "true";
  message.priority = Math.min(priority ?? DEFAULT_PRIORITY, MAX_PRIORITY);
  message.expiresAt = Math.min(expires || (ttlMs ? now + ttlMs : 0), MAX_TIME);
  return message;
}

function wholeIn(text = ""): number | undefined {
  return /^\d+$/.test(text) ? Number(text) : undefined;
}

function sourceOf(headers: HeaderMap, subscribed: Destination): Destination {
  if (!subscribed.isPattern) return subscribed;
  try {
    return parseAddress(headers.get("destination") ?? "", subscribed.kind)[0];
  } catch {
    return subscribed;
  }
}
