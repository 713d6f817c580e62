import { ByteReader, uint32At } from "../../../message/byte-reader.ts";
import type { ByteWriter } from "../../../message/byte-writer.ts";
import { decodeText, encodeText, encodeTextInto } from "../../../message/text.ts";
import { ReplyError } from "./reply.ts";

const MAX_SHORT_BYTES = 255;

/** For sizes and delivery tags, where a number too large to be exact is refused anyway. */
export function uint64At(bytes: Uint8Array, at: number): number {
  return uint32At(bytes, at) * 2 ** 32 + uint32At(bytes, at + 4);
}

/** Reads fields one after another, and refuses one that runs past the end. */
export class FieldReader extends ByteReader {
  protected overrun(): Error {
    return new ReplyError("SYNTAX_ERROR", "A field runs past the end of its frame or table.");
  }

  uint64(): number {
    return uint64At(this.bytes, this.skip(8));
  }

  shortText(): string {
    return decodeText(this.take(this.uint8()));
  }

  /** The inside of a table or an array. */
  nested(): FieldReader {
    const start = this.skip(this.uint32());
    return new FieldReader(this.bytes, start, this.at);
  }
}

/** Text that is too long is cut, between two characters. */
export function writeShortText(out: ByteWriter, text: string): void {
  out.reserve(1 + MAX_SHORT_BYTES);
  const start = out.length + 1;
  const length = encodeTextInto(text, out.buffer.subarray(start, start + MAX_SHORT_BYTES));
  out.uint8(length);
  out.length += length;
}

/** `undefined` for text that is absent or does not fit in a short string. */
export function asShortBytes(text: string | undefined): Uint8Array | undefined {
  if (text === undefined || text.length > MAX_SHORT_BYTES) return undefined;
  const bytes = encodeText(text);
  return bytes.length > MAX_SHORT_BYTES ? undefined : bytes;
}

export function writeUint64(out: ByteWriter, value: number): void {
  out.uint32(Math.floor(value / 2 ** 32));
  out.uint32(value >>> 0);
}

/** Puts the length in front of what `write` writes. */
export function writeSized(out: ByteWriter, write: () => void): void {
  out.uint32(0);
  const start = out.length;
  write();
  out.view.setUint32(start - 4, out.length - start);
}

// Up to here a loop beats making a subarray.
const SHORT_COPY = 96;

export function copyRange(source: Uint8Array, start: number, end: number, target: Uint8Array, at: number): void {
  if (end - start > SHORT_COPY) target.set(source.subarray(start, end), at);
  else for (let from = start, to = at; from < end; from++, to++) target[to] = source[from] as number;
}

export function writeRange(out: ByteWriter, source: Uint8Array, start: number, end: number): void {
  out.reserve(end - start);
  copyRange(source, start, end, out.buffer, out.length);
  out.length += end - start;
}
