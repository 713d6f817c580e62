import { uint32At } from "../../message/byte-reader.ts";
import type { ByteWriter } from "../../message/byte-writer.ts";
import type { Value } from "../../message/value.ts";
import { copyRange, writeRange, writeUint64 } from "./codec/fields.ts";
import {
  BODY_FRAME,
  beginFrame,
  CONTENT_HEAD_BYTES,
  endFrame,
  FRAME_HEAD_BYTES,
  FRAME_OVERHEAD_BYTES,
  HEADER_FRAME,
} from "./codec/frames.ts";
import { BASIC_CLASS } from "./codec/methods.ts";
import { splitTable } from "./codec/table-reader.ts";
import {
  changeHeaders,
  endOfAddress,
  PROPERTIES_LENGTH_BYTES,
  storedProperties,
  withProperties,
} from "./format/stored.ts";

const OMITTED = "x-headers-omitted";
const OMITTED_ENTRY_BYTES = 1 + OMITTED.length + 5;

/** Writes the exchange and the routing key, as three methods have them. */
export function writeAddress(out: ByteWriter, stored: Uint8Array): void {
  writeRange(out, stored, 0, endOfAddress(stored));
}

/** Writes the header frame, and the body unless it is a large one. */
export function writeContent(
  out: ByteWriter,
  channel: number,
  frameMax: number,
  stored: Uint8Array,
  largeBytes: number,
): void {
  const propertiesStart = endOfAddress(stored) + PROPERTIES_LENGTH_BYTES;
  const bodyStart = propertiesStart + uint32At(stored, propertiesStart - PROPERTIES_LENGTH_BYTES);
  const bodyBytes = stored.length - bodyStart;
  const start = beginFrame(out, HEADER_FRAME, channel);
  out.uint32(BASIC_CLASS << 16);
  writeUint64(out, bodyBytes + largeBytes);
  writeRange(out, stored, propertiesStart, bodyStart);
  endFrame(out, start);
  writeBodyFrames(out, channel, frameMax, stored, bodyStart);
}

export function writeBodyFrames(out: ByteWriter, channel: number, frameMax: number, bytes: Uint8Array, from = 0): void {
  const maxPayload = frameMax - FRAME_OVERHEAD_BYTES;
  const total = bytes.length - from;
  // In one step, or the last frame's end alone could double the buffer.
  out.reserve(total + Math.ceil(total / maxPayload) * (FRAME_HEAD_BYTES + 1));
  for (let at = from; at < bytes.length; at += maxPayload) {
    const end = Math.min(at + maxPayload, bytes.length);
    const start = beginFrame(out, BODY_FRAME, channel);
    copyRange(bytes, at, end, out.buffer, start);
    out.length += end - at;
    endFrame(out, start);
  }
}

export function headerFits(stored: Uint8Array, frameMax: number): boolean {
  return excessBytes(stored, frameMax) <= 0;
}

function excessBytes(stored: Uint8Array, frameMax: number): number {
  return uint32At(stored, endOfAddress(stored)) + CONTENT_HEAD_BYTES + FRAME_OVERHEAD_BYTES - frameMax;
}

/**
 * Leaves out the largest headers, and says how many. A header frame cannot be split, and a client drops the connection
 * on one that is too large, only to be given the same message again. The other properties fit in any frame.
 */
export function withFewerHeaders(stored: Uint8Array, frameMax: number): Uint8Array {
  const properties = storedProperties(stored);
  const largestFirst = splitTable(properties.headers as Uint8Array).sort(([, a], [, b]) => b.length - a.length);
  const changes = new Map<string, Value | undefined>();
  let excess = excessBytes(stored, frameMax) + OMITTED_ENTRY_BYTES;
  for (const [name, entry] of largestFirst) {
    if (excess <= 0) break;
    changes.set(name, undefined);
    excess -= entry.length;
  }
  changes.set(OMITTED, { type: "int", value: changes.size });
  return withProperties(stored, { ...properties, headers: changeHeaders(properties.headers, changes) });
}

export function withDeliveryCount(stored: Uint8Array, count: number, frameMax: number): Uint8Array {
  const properties = storedProperties(stored);
  const change = new Map<string, Value>([["x-delivery-count", { type: "long", value: BigInt(count) }]]);
  const counted = withProperties(stored, { ...properties, headers: changeHeaders(properties.headers, change) });
  // The count is not worth one of the sender's headers.
  return headerFits(counted, frameMax) ? counted : stored;
}
