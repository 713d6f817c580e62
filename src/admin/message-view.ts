// A message as JSON, the same whether it is browsed, received or streamed.
import * as z from "zod";
import { MAX_TIME } from "../message/controls.ts";
import { correlationIdToString } from "../message/ids.ts";
import type { LargeBody } from "../message/large-body.ts";
import type { Message } from "../message/message.ts";
import { toPlainBody } from "../message/plain-body.ts";
import { valueToText } from "../message/plain-value.ts";
import { decodeIfUtf8 } from "../message/text.ts";
import { isTagged, type Value } from "../message/value.ts";
import { count, timeOf } from "./fields.ts";

const LONGEST_CHARACTER_BYTES = 4;

const word = z.string().optional();

export const messageView = z.object({
  id: z.string().describe("the broker's id for it"),
  destination: z.string().describe("where it was sent"),
  persistent: z.boolean(),
  priority: count,
  receivedAt: z.iso.datetime(),
  expiresAt: z.iso.datetime().nullable(),
  deliveryCount: count.describe("how many deliveries came before"),
  headers: z.object({
    messageId: word.describe("the sender's own id for it"),
    correlationId: word,
    replyTo: word,
    type: word,
    timestamp: z.iso.datetime().optional(),
    contentType: word,
    contentEncoding: word,
    user: word,
    group: word,
    groupSequence: z.int().optional(),
    lastValueKey: word,
  }),
  properties: z
    .record(z.string(), z.unknown())
    .describe("binary is base64, and a number that JSON would round is text"),
  bodyKind: z.enum(["empty", "text", "bytes", "map", "stream", "object", "value"]),
  bodyBytes: count.describe("the size of the whole body"),
  body: z.string().describe("a map, a stream or a typed value is written as JSON"),
  encoding: z.enum(["utf8", "base64"]),
  truncated: z.boolean().describe("whether `body` is only the start of it"),
});
export type MessageView = z.output<typeof messageView>;
type Preview = Pick<MessageView, "body" | "encoding" | "truncated">;

/** For a time that a sender chose, which may be no date at all. */
export function timeText(time: number): string {
  return timeOf(Math.max(0, Math.min(time, MAX_TIME)));
}

/** It keeps nothing of the message's bytes. Of a large body it has none: `previewOfLarge` reads that. */
export function describeMessage(message: Message, deliveryCount: number, maxBodyBytes: number): MessageView {
  const { headers, body, large } = message;
  const { bytes, contentType } = toPlainBody(body, headers.contentType);
  const bodyBytes = large?.sizeBytes ?? bytes.length;
  return {
    id: String(message.id),
    destination: message.destination.key,
    persistent: message.durable,
    priority: message.priority,
    receivedAt: timeText(message.receivedAt),
    expiresAt: message.expiresAt === 0 ? null : timeText(message.expiresAt),
    deliveryCount,
    headers: {
      messageId: correlationIdToString(headers.messageId),
      correlationId: correlationIdToString(headers.correlationId),
      replyTo: headers.replyTo?.key,
      type: headers.type,
      timestamp: headers.timestamp ? timeText(headers.timestamp) : undefined,
      contentType,
      contentEncoding: headers.contentEncoding,
      user: headers.userId,
      group: message.group,
      groupSequence: headers.groupSequence,
      lastValueKey: message.lastValueKey,
    },
    properties: Object.fromEntries(Array.from(headers.properties, ([name, value]) => [name, asJson(value)])),
    bodyKind: large?.kind ?? body.kind,
    bodyBytes,
    ...previewOf(bytes.subarray(0, maxBodyBytes), bodyBytes),
  };
}

/** To be called while the message is valid. A damaged body has an empty preview. */
export async function previewOfLarge(large: LargeBody, maxBodyBytes: number): Promise<Preview> {
  const reader = large.open();
  try {
    const piece = await reader.read().catch(() => undefined);
    return previewOf((piece ?? new Uint8Array(0)).subarray(0, maxBodyBytes), large.sizeBytes);
  } finally {
    reader.close();
  }
}

/** The whole body, for a download. What is not large is copied now. */
export function piecesOf(message: Message): AsyncIterable<Uint8Array> {
  if (message.large !== undefined) return piecesOfLarge(message.large);
  const bytes = new Uint8Array(toPlainBody(message.body, undefined).bytes);
  return (async function* () {
    yield bytes;
  })();
}

export async function* piecesOfLarge(large: LargeBody): AsyncIterable<Uint8Array> {
  const reader = large.open();
  try {
    for (let piece = await reader.read(); piece !== undefined; piece = await reader.read()) yield piece;
  } finally {
    reader.close();
  }
}

function previewOf(start: Uint8Array, bodyBytes: number): Preview {
  const truncated = start.length < bodyBytes;
  // The cut may have gone through a character.
  const spareBytes = truncated ? Math.min(LONGEST_CHARACTER_BYTES, start.length) : 1;
  for (let cut = 0; cut < spareBytes && !start.includes(0); cut++) {
    const body = decodeIfUtf8(start.subarray(0, start.length - cut));
    if (body !== undefined) return { body, encoding: "utf8", truncated };
  }
  return { body: Buffer.from(start).toString("base64"), encoding: start.length > 0 ? "base64" : "utf8", truncated };
}

function asJson(value: Value): unknown {
  if (!isTagged(value)) return value instanceof Uint8Array ? valueToText(value) : value;
  if (value.type === "described") return asJson(value.value);
  if (value.type === "list" || value.type === "array") return value.value.map(asJson);
  if (value.type === "map")
    return Object.fromEntries(value.value.map(([key, item]) => [valueToText(key), asJson(item)]));
  const text = valueToText(value);
  if (typeof value.value === "bigint") return Number.isSafeInteger(Number(text)) ? Number(text) : text;
  return Number.isFinite(value.value) ? Number(text) : text;
}
