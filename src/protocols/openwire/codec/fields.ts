// The fields of the loose encoding. All but numbers start with a byte that says whether they are there.
import type { ByteWriter } from "../../../message/byte-writer.ts";
import { BrokerError } from "../../../message/errors.ts";
import { decodeJavaText, encodeJavaText, isJavaText } from "./java-text.ts";

export const MAX_STRING_BYTES = 0xffff;
const HIGH_WORD = 2 ** 32;
const NO_BYTES = new Uint8Array(0);

export function malformed(cause: string): BrokerError {
  return new BrokerError("PROTOCOL_ERROR", `An OpenWire frame is malformed: ${cause}.`);
}

export function required<T>(field: T | null, name: string): T {
  if (field === null) throw malformed(`it has no ${name}`);
  return field;
}

/** Reads without a `DataView`, since making one for each message would cost more than it saves. */
export class FieldReader {
  source: Uint8Array = NO_BYTES;
  at = 0;
  end = 0;

  reset(source: Uint8Array, start = 0, end = source.length): this {
    this.source = source;
    this.at = start;
    this.end = end;
    return this;
  }

  /** Lets go of the source, which a reader that is kept would keep alive. */
  release(): void {
    this.reset(NO_BYTES);
  }

  /** Returns where the skipped bytes start. */
  skip(count: number): number {
    const { at } = this;
    if (count < 0 || count > this.end - at) throw malformed("a field runs past its end");
    this.at = at + count;
    return at;
  }

  take(count: number): Uint8Array {
    return this.source.subarray(this.skip(count), this.at);
  }

  byte(): number {
    return this.source[this.skip(1)] as number;
  }

  bool(): boolean {
    return this.byte() !== 0;
  }

  uint16(): number {
    const at = this.skip(2);
    return ((this.source[at] as number) << 8) | (this.source[at + 1] as number);
  }

  int(): number {
    return intAt(this.source, this.skip(4));
  }

  /** Exact up to 2^53, which no counter or time reaches. */
  long(): number {
    const at = this.skip(8);
    return intAt(this.source, at) * HIGH_WORD + (intAt(this.source, at + 4) >>> 0);
  }

  string(): string | null {
    return this.bool() ? decodeJavaText(this.source.subarray(this.skipText(), this.at)) : null;
  }

  /** For a string that other clients will have to read. */
  checkString(): void {
    if (this.bool()) this.skipText();
  }

  skipString(): void {
    if (this.bool()) this.skip(this.uint16());
  }

  bytes(): Uint8Array | null {
    return this.bool() ? this.take(this.int()) : null;
  }

  /** Returns how many there were. */
  skipBytes(): number {
    const count = this.bool() ? this.int() : 0;
    this.skip(count);
    return count;
  }

  /** Checks it, and returns where it starts. */
  skipText(sizeBytes = this.uint16()): number {
    const start = this.skip(sizeBytes);
    if (!isJavaText(this.source, start, this.at)) throw malformed("a string is not modified UTF-8");
    return start;
  }
}

export function intAt(bytes: Uint8Array, at: number): number {
  const high = ((bytes[at] as number) << 24) | ((bytes[at + 1] as number) << 16);
  return high | ((bytes[at + 2] as number) << 8) | (bytes[at + 3] as number);
}

export function setLong(view: DataView, at: number, value: number): void {
  // Java's greatest long was rounded up when it was read.
  view.setInt32(at, Math.min(Math.floor(value / HIGH_WORD), 2 ** 31 - 1));
  view.setUint32(at + 4, value >>> 0);
}

export function writeLong(out: ByteWriter, value: number): void {
  out.reserve(8);
  setLong(out.view, out.length, value);
  out.length += 8;
}

/** One that is too long for the encoding is cut. */
export function writeString(out: ByteWriter, text: string | null): void {
  out.uint8(text === null ? 0 : 1);
  if (text === null) return;
  const bytes = encodeJavaText(text);
  let length = Math.min(bytes.length, MAX_STRING_BYTES);
  while (((bytes[length] ?? 0) & 0xc0) === 0x80) length--;
  out.uint16(length);
  out.bytes(bytes.subarray(0, length));
}

export function writeBytes(out: ByteWriter, bytes: Uint8Array | null): void {
  out.uint8(bytes === null ? 0 : 1);
  if (bytes === null) return;
  out.uint32(bytes.length);
  out.bytes(bytes);
}
