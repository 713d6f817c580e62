// A message as the frames that follow a method, in both directions.
import type { ByteWriter } from "../../../message/byte-writer.ts";
import { MAX_TIME } from "../../../message/controls.ts";
import type { Destination } from "../../../message/destination.ts";
import { BrokerError } from "../../../message/errors.ts";
import { GatheredBody } from "../../../message/gathered-body.ts";
import { DEFAULT_PRIORITY, MAX_PRIORITY, Message } from "../../../message/message.ts";
import { asShortBytes, FieldReader, writeUint64 } from "../codec/fields.ts";
import { BODY_FRAME, beginFrame, endFrame, FRAME_OVERHEAD_BYTES, type Frame, HEADER_FRAME } from "../codec/frames.ts";
import { writeMethod } from "../codec/method-codec.ts";
import { BASIC_CLASS } from "../codec/methods.ts";
import { type Properties, readProperties, writeProperties } from "../codec/properties.ts";
import { addressOf } from "../format/addresses.ts";
import { amqp091Format } from "../format/format.ts";
import { optionalText } from "../format/headers.ts";
import { changeHeaders, store, storedBody, storedProperties } from "../format/stored.ts";

export const CHANNEL = 1;
const PERSISTENT = 2;
/** The other broker would route by these again. */
const WITHOUT_COPIES = new Map([
  ["CC", undefined],
  ["BCC", undefined],
]);

export class ArrivingContent {
  readonly properties: Properties;
  readonly body: GatheredBody;
  readonly #sizeBytes: number;

  constructor({ bytes, start, end }: Frame, maxBodyBytes: number) {
    const reader = new FieldReader(bytes, start + 4, end);
    this.#sizeBytes = reader.uint64();
    this.properties = readProperties(new Uint8Array(bytes.subarray(reader.at, end)));
    this.body = new GatheredBody(this.#sizeBytes > maxBodyBytes ? 0 : maxBodyBytes);
  }

  get isWhole(): boolean {
    return this.body.sizeBytes >= this.#sizeBytes;
  }

  toMessage(source: Destination, now: number): Message | undefined {
    const { properties, body } = this;
    if (body.bytes === undefined) return undefined;
    const message = new Message(amqp091Format, store(addressOf(source), properties, body.bytes), source);
    message.durable = properties.deliveryMode?.[0] === PERSISTENT;
    message.priority = Math.min(properties.priority?.[0] ?? DEFAULT_PRIORITY, MAX_PRIORITY);
    // The protocol does not say how much of its lifetime is left, so that starts again.
    const ttlMs = Number(optionalText(properties.expiration));
    if (ttlMs > 0) message.expiresAt = Math.min(now + ttlMs, MAX_TIME);
    return message;
  }
}

/** Writes nothing if it throws. */
export function writePublish(out: ByteWriter, message: Message, frameMax: number): void {
  const { destination, expiresAt, receivedAt } = message;
  const { exchange, key: routingKey } = addressOf(destination);
  if (asShortBytes(routingKey) === undefined || asShortBytes(exchange) === undefined) {
    throw new BrokerError("INVALID_DESTINATION", "AMQP 0-9-1 takes names and routing keys of at most 255 bytes.");
  }
  const stored = message.bytesAs(amqp091Format);
  const body = storedBody(stored);
  const properties = storedProperties(stored);
  properties.headers = changeHeaders(properties.headers, WITHOUT_COPIES);
  if (expiresAt > 0) properties.expiration = asShortBytes(String(Math.max(1, Math.ceil(expiresAt - receivedAt))));

  const room = frameMax - FRAME_OVERHEAD_BYTES;
  const before = out.length;
  // A topic may well have no subscriber, but a queue that is missing must not pass for one that took the message.
  writeMethod(out, CHANNEL, "basic.publish", { exchange, routingKey, mandatory: destination.kind === "queue" });
  const start = beginFrame(out, HEADER_FRAME, CHANNEL);
  out.uint32(BASIC_CLASS << 16);
  writeUint64(out, body.length);
  writeProperties(out, properties);
  if (out.length - start > room) {
    out.length = before;
    throw new BrokerError("MESSAGE_TOO_LARGE", `The message's properties do not fit in a frame of ${frameMax} bytes.`);
  }
  endFrame(out, start);
  for (let at = 0; at < body.length; at += room) {
    const pieceStart = beginFrame(out, BODY_FRAME, CHANNEL);
    out.bytes(body.subarray(at, at + room));
    endFrame(out, pieceStart);
  }
}
