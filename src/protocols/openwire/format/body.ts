import { inflateSync } from "node:zlib";
import { ByteWriter } from "../../../message/byte-writer.ts";
import type { Body } from "../../../message/content.ts";
import { valueToText } from "../../../message/plain-value.ts";
import { isTagged, type Value } from "../../../message/value.ts";
import { FieldReader } from "../codec/fields.ts";
import { decodeJavaText, encodeJavaText } from "../codec/java-text.ts";
import { decodeMap, decodeValues, encodeMap, encodeValues } from "../codec/primitives.ts";
import { MAX_INFLATED_BYTES } from "../limits.ts";
import {
  BLOB_MESSAGE,
  BYTES_MESSAGE,
  MAP_MESSAGE,
  OBJECT_MESSAGE,
  PLAIN_MESSAGE,
  STREAM_MESSAGE,
  type StoredFields,
  TEXT_MESSAGE,
} from "./stored.ts";

/** Before text, and before the zlib data of a compressed bytes message. */
export const LENGTH_BYTES = 4;
const NO_BYTES = new Uint8Array(0);

/** Content that is not what its type says, or is beyond the limits, is handed on as the bytes that it is. */
export function toBody(code: number, { content, compressed, url }: StoredFields): Body {
  if (code === BLOB_MESSAGE) return { kind: "text", text: url ?? null };
  const bytes = content ?? NO_BYTES;
  try {
    return decode(code, compressed && bytes.length > 0 ? inflate(code, bytes) : bytes);
  } catch {
    return { kind: "bytes", bytes };
  }
}

// Not in the thread pool, which the journal writes through.
function inflate(code: number, content: Uint8Array): Uint8Array {
  const limit = { maxOutputLength: MAX_INFLATED_BYTES };
  if (code !== BYTES_MESSAGE) return inflateSync(content, limit);
  // Java's client compresses its whole buffer, unused end and all, so only the length says where the body stops.
  const length = new FieldReader().reset(content).int();
  return inflateSync(content.subarray(LENGTH_BYTES), limit).subarray(0, length);
}

function decode(code: number, bytes: Uint8Array): Body {
  switch (code) {
    case TEXT_MESSAGE:
      return { kind: "text", text: decodeLongText(bytes) };
    case MAP_MESSAGE:
      return { kind: "map", entries: decodeMap(bytes) };
    case STREAM_MESSAGE:
      return { kind: "stream", items: decodeValues(bytes) };
    case OBJECT_MESSAGE:
      return { kind: "object", bytes };
    default:
      return code === PLAIN_MESSAGE && bytes.length === 0 ? { kind: "empty" } : { kind: "bytes", bytes };
  }
}

function decodeLongText(bytes: Uint8Array): string | null {
  const reader = new FieldReader().reset(bytes);
  const length = bytes.length === 0 ? -1 : reader.int();
  return length < 0 ? null : decodeJavaText(reader.take(length));
}

export function fromBody(body: Body): [code: number, content: Uint8Array | null] {
  switch (body.kind) {
    case "empty":
      return [PLAIN_MESSAGE, null];
    case "text":
      return [TEXT_MESSAGE, body.text === null ? null : encodeLongText(body.text)];
    case "bytes":
      return [BYTES_MESSAGE, body.bytes];
    case "object":
      return [OBJECT_MESSAGE, body.bytes.length === 0 ? null : body.bytes];
    case "map":
      return [MAP_MESSAGE, encodeMap(body.entries)];
    case "stream":
      return [STREAM_MESSAGE, encodeValues(body.items)];
    case "value":
      return fromValue(body.value);
  }
}

function fromValue(value: Value): [code: number, content: Uint8Array | null] {
  if (value === null) return [PLAIN_MESSAGE, null];
  if (value instanceof Uint8Array) return [BYTES_MESSAGE, value];
  if (isTagged(value)) {
    if (value.type === "described") return fromValue(value.value);
    if (value.type === "map") return [MAP_MESSAGE, encodeMap(value.value)];
    if (value.type === "list" || value.type === "array") return [STREAM_MESSAGE, encodeValues(value.value)];
  }
  return [TEXT_MESSAGE, encodeLongText(valueToText(value))];
}

function encodeLongText(text: string): Uint8Array {
  const bytes = encodeJavaText(text);
  const out = new ByteWriter();
  out.reserve(LENGTH_BYTES + bytes.length);
  out.uint32(bytes.length);
  out.bytes(bytes);
  return out.written();
}
