// Headers are too short to repay a native call, and a loop over single bytes pays for a bounds check on each.
// So the fast path scans, compares and copies four bytes at a time.

import { viewOf } from "../../../message/byte-reader.ts";
import type { ByteWriter } from "../../../message/byte-writer.ts";
import { BACKSLASH, COLON, CR } from "./escaping.ts";

/** A few bytes that are looked for or written again and again. */
export class Literal {
  readonly length: number;
  readonly #view: DataView;

  constructor(content: string | Uint8Array) {
    // Not a slice of Node's shared pool, all of which it would keep alive.
    const bytes = new Uint8Array(typeof content === "string" ? Buffer.from(content) : content);
    this.length = bytes.length;
    this.#view = viewOf(bytes);
  }

  equals(source: DataView, start: number, end: number): boolean {
    const { length } = this;
    if (end - start !== length) return false;
    const view = this.#view;
    let at = 0;
    for (; at + 4 <= length; at += 4) if (source.getInt32(start + at, true) !== view.getInt32(at, true)) return false;
    for (; at < length; at++) if (source.getUint8(start + at) !== view.getUint8(at)) return false;
    return true;
  }

  writeTo(out: ByteWriter): void {
    writeRange(out, this.#view, 0, this.length);
  }
}

export function writeRange(out: ByteWriter, source: DataView, start: number, end: number): void {
  out.reserve(end - start);
  copyRange(source, start, end, out.view, out.length);
  out.length += end - start;
}

/** The two ranges must not overlap. */
export function copyRange(source: DataView, start: number, end: number, target: DataView, targetStart: number): void {
  const shift = targetStart - start;
  if (end - start < 4) {
    for (let at = start; at < end; at++) target.setUint8(at + shift, source.getUint8(at));
    return;
  }
  const last = end - 4;
  for (let at = start; at < last; at += 4) target.setInt32(at + shift, source.getInt32(at, true), true);
  target.setInt32(last + shift, source.getInt32(last, true), true);
}

const EACH_BYTE = 0x01010101;
const HIGH_BITS = 0x80808080 | 0;
const ABOVE_CRS = EACH_BYTE * (CR + 1);
const COLONS = EACH_BYTE * COLON;
const BACKSLASHES = EACH_BYTE * BACKSLASH;

/** Where the next colon, backslash or byte up to CR is, or else `end`. */
export function findSpecial(view: DataView, start: number, end: number): number {
  let at = start;
  for (; at + 4 <= end; at += 4) {
    const word = view.getInt32(at, true);
    // A subtraction sets the high bit of each byte that was too small for it; the lowest such bit is never spurious.
    const small = (word - ABOVE_CRS) | ((word ^ COLONS) - EACH_BYTE) | ((word ^ BACKSLASHES) - EACH_BYTE);
    const found = small & ~word & HIGH_BITS;
    if (found !== 0) return at + ((31 - Math.clz32(found & -found)) >> 3);
  }
  for (; at < end; at++) {
    const byte = view.getUint8(at);
    if (byte <= CR || byte === COLON || byte === BACKSLASH) return at;
  }
  return end;
}
