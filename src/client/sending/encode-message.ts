import { ByteWriter } from "../../message/byte-writer.ts";
import { BrokerError } from "../../message/errors.ts";
import { idFromString } from "../../message/ids.ts";
import { toWireValue } from "../../message/js-values.ts";
import { LARGE_BODY_BYTES } from "../../message/large-body.ts";
import { MAX_PRIORITY } from "../../message/message.ts";
import { parseDestination } from "../../message/parse-destination.ts";
import { encodeText } from "../../message/text.ts";
import { parseDuration } from "../../message/units.ts";
import type { Value } from "../../message/value.ts";
import { DESCRIPTORS } from "../../protocols/amqp10/codec/descriptors.ts";
import { writeDescriptor, writeValue } from "../../protocols/amqp10/codec/encode.ts";
import { addressOf } from "../../protocols/amqp10/codec/index.ts";
import type { Address } from "../address.ts";
import type { BodyPieces } from "../amqp/streamed-send.ts";
import type { SendOptions } from "../api/message.ts";
import { optionalText, optionalWhole, wrongArgument } from "../arguments.ts";
import { isStream, piecesOfBytes, piecesOfStream, piecesOfText } from "./body-pieces.ts";
import { writeAnnotations, writeHeader, writeProperties } from "./head-sections.ts";

const MAX_HEADER_TTL_MS = 0xffffffff;
const SHORT_BODY_LENGTH = 16 * 1024;
const scratch = new ByteWriter();
const BYTES_TYPE = "application/octet-stream";

/** A body as it travels: data with its content type, or else an AMQP value. */
export interface WireBody {
  readonly content: string | Uint8Array | null;
  readonly contentType: string | undefined;
  /** In place of the content, for a stream or a body too large to be copied whole. */
  readonly pieces?: BodyPieces;
}

export function toWireBody(body: unknown, options: SendOptions): WireBody {
  const contentType = optionalText("contentType", options.contentType);
  if (contentType !== undefined && /[^ -~]/.test(contentType)) {
    throw wrongArgument("The option contentType", "ASCII", contentType);
  }
  if (body === undefined) return { content: null, contentType };
  if (typeof body === "string") return textBody(body, contentType);
  if (isStream(body)) return { content: null, contentType: contentType ?? BYTES_TYPE, pieces: piecesOfStream(body) };
  const bytes = asBytes(body);
  if (bytes === undefined) return textBody(toJson(body), contentType ?? "application/json");
  const pieces = bytes.length > LARGE_BODY_BYTES ? piecesOfBytes(bytes) : undefined;
  return { content: bytes, contentType: contentType ?? BYTES_TYPE, pieces };
}

function textBody(text: string, contentType: string | undefined): WireBody {
  if (text.length <= LARGE_BODY_BYTES) return { content: text, contentType };
  return { content: null, contentType, pieces: piecesOfText(text, contentType === undefined ? "amqp-value" : "data") };
}

function asBytes(body: unknown): Uint8Array | undefined {
  if (ArrayBuffer.isView(body)) return new Uint8Array(body.buffer, body.byteOffset, body.byteLength);
  return body instanceof ArrayBuffer ? new Uint8Array(body) : undefined;
}

function toJson(body: unknown): string {
  try {
    // JSON.stringify would give {} for these, and the contents would be lost without a word.
    const isOpaque = body instanceof Map || body instanceof Set || body instanceof Promise || body instanceof Blob;
    const json = isOpaque ? undefined : JSON.stringify(body);
    if (json === undefined) throw new TypeError(`it is a ${(body as object).constructor.name}`);
    return json;
  } catch (cause) {
    throw new BrokerError("INVALID_MESSAGE", `The body cannot be sent as JSON: ${(cause as Error).message}.`, {
      cause,
    });
  }
}

export function writeMessage(
  writer: ByteWriter,
  address: Address,
  messageId: string,
  { content, contentType, pieces }: WireBody,
  options: SendOptions,
): void {
  const now = Date.now();
  const ttl = options.ttl === undefined ? 0 : parseDuration(options.ttl);
  const delay = options.delay === undefined ? 0 : parseDuration(options.delay);
  const correlationId = optionalText("correlationId", options.correlationId);
  const replyName = optionalText("replyTo", options.replyTo);
  const replyTo = replyName === undefined ? undefined : parseDestination(replyName);

  // Times go as durations where they can, so that the two clocks need not agree.
  const priority = optionalWhole("priority", options.priority, 0, MAX_PRIORITY);
  writeHeader(writer, options.persistent !== false, priority, ttl <= MAX_HEADER_TTL_MS ? ttl : 0);
  writeAnnotations(writer, address.destination, replyTo, delay);
  writeProperties(writer, {
    messageId,
    to: address.text,
    subject: optionalText("type", options.type),
    replyTo: replyTo && addressOf(replyTo),
    correlationId: correlationId && idFromString(correlationId),
    contentType,
    absoluteExpiryTime: ttl > MAX_HEADER_TTL_MS ? now + ttl : undefined,
    creationTime: now,
    groupId: optionalText("group", options.group),
  });

  const entries = propertyEntries(options);
  if (entries.length > 0) writeSection(writer, "application-properties", { type: "map", value: entries });
  if (pieces !== undefined) return;
  if (typeof content === "string" && contentType !== undefined) writeSection(writer, "data", toUtf8(content));
  else writeSection(writer, content instanceof Uint8Array ? "data" : "amqp-value", content);
}

/** Valid until the next call. A buffer of its own would cost a short text more than encoding it does. */
function toUtf8(text: string): Uint8Array {
  if (text.length > SHORT_BODY_LENGTH) return encodeText(text);
  scratch.length = 0;
  scratch.text(text);
  return scratch.written();
}

function propertyEntries({
  properties = {},
  dedupId,
  lastValueKey,
  cron,
  every,
  repeat,
}: SendOptions): [string, Value][] {
  if (typeof properties !== "object" || properties === null || Symbol.iterator in properties) {
    throw wrongArgument("The option properties", "a plain object", properties);
  }
  const hasControls = (dedupId ?? lastValueKey ?? cron ?? every ?? repeat) !== undefined;
  const all = hasControls
    ? { ...properties, ...controlsOf({ dedupId, lastValueKey, cron, every, repeat }) }
    : properties;

  const entries: [string, Value][] = [];
  for (const [name, value] of Object.entries(all)) {
    if (value !== undefined) entries.push([name, toWireValue(name, value)]);
  }
  return entries;
}

function controlsOf({ dedupId, lastValueKey, cron, every, repeat }: SendOptions): SendOptions["properties"] {
  const endless = (cron ?? every) === undefined ? undefined : -1;
  const controls = {
    "x-dedup-id": optionalText("dedupId", dedupId),
    "x-last-value-key": optionalText("lastValueKey", lastValueKey),
    "x-cron": optionalText("cron", cron),
    "x-period": every === undefined ? undefined : parseDuration(every),
    "x-repeat": optionalWhole("repeat", repeat, 0, 2 ** 31 - 1) ?? endless,
  };
  return Object.fromEntries(Object.entries(controls).filter(([, value]) => value !== undefined));
}

export function writeSection(writer: ByteWriter, name: keyof typeof DESCRIPTORS, value: Value): void {
  writeDescriptor(writer, DESCRIPTORS[name]);
  writeValue(writer, value);
}
