import { encodeTextInto } from "./text.ts";

const NO_BYTES = new Uint8Array(0);
const NO_VIEW = new DataView(NO_BYTES.buffer);
const MIN_CAPACITY = 256;
// Up to here a loop beats the fixed cost of `set`.
const SHORT_COPY = 24;
// And here, that of the encoder and of the view that it needs.
const SHORT_TEXT = 48;

/**
 * A growing buffer of big-endian fields. A fast path may `reserve` once, write into `buffer` from `length` on,
 * and then set `length`. Growing replaces `buffer` and `view`.
 */
export class ByteWriter {
  buffer: Uint8Array = NO_BYTES;
  view: DataView = NO_VIEW;
  length = 0;

  /** Makes room for `count` more bytes. */
  reserve(count: number): void {
    if (this.length + count > this.buffer.length) this.grow(Math.max(this.length + count, this.buffer.length * 2));
  }

  uint8(value: number): void {
    this.reserve(1);
    this.buffer[this.length++] = value;
  }

  uint16(value: number): void {
    this.reserve(2);
    this.view.setUint16(this.length, value);
    this.length += 2;
  }

  uint32(value: number): void {
    this.reserve(4);
    this.view.setUint32(this.length, value);
    this.length += 4;
  }

  float64(value: number): void {
    this.reserve(8);
    this.view.setFloat64(this.length, value);
    this.length += 8;
  }

  bytes(source: Uint8Array): void {
    const count = source.length;
    this.reserve(count);
    const { buffer, length } = this;
    if (count > SHORT_COPY) buffer.set(source, length);
    else for (let index = 0; index < count; index++) buffer[length + index] = source[index] as number;
    this.length = length + count;
  }

  /** Writes UTF-8, and returns how many bytes that took. */
  text(text: string): number {
    this.reserve(text.length * 3);
    if (text.length <= SHORT_TEXT && this.#ascii(text)) return text.length;
    const written = encodeTextInto(text, this.buffer.subarray(this.length));
    this.length += written;
    return written;
  }

  /** What has been written, not copied. */
  written(): Uint8Array {
    return this.buffer.subarray(0, this.length);
  }

  /** Starts afresh on the given buffer, or on none. */
  reset(buffer: Uint8Array = NO_BYTES): void {
    this.#use(buffer);
    this.length = 0;
  }

  /** Moves to a buffer of at least this size. */
  protected grow(capacity: number): void {
    const larger = this.allocate(Math.max(capacity, MIN_CAPACITY));
    larger.set(this.written());
    this.#use(larger);
  }

  protected allocate(capacity: number): Uint8Array {
    return new Uint8Array(capacity);
  }

  /** Writes the text, for which there is room, if it is ASCII. */
  #ascii(text: string): boolean {
    const { buffer, length } = this;
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (code > 0x7f) return false;
      buffer[length + index] = code;
    }
    this.length = length + text.length;
    return true;
  }

  #use(buffer: Uint8Array): void {
    this.buffer = buffer;
    this.view = buffer === NO_BYTES ? NO_VIEW : new DataView(buffer.buffer, buffer.byteOffset, buffer.length);
  }
}
