// Fast paths read their few numbers straight from the bytes, since making a DataView costs more than they do.
export function uint16At(bytes: Uint8Array, at: number): number {
  return ((bytes[at] as number) << 8) | (bytes[at + 1] as number);
}

export function uint32At(bytes: Uint8Array, at: number): number {
  return uint16At(bytes, at) * 0x10000 + uint16At(bytes, at + 2);
}

let lastSliced: Uint8Array | undefined;
let lastMemory: ArrayBufferLike;
let lastOffset = 0;

/**
 * `subarray`, for cutting many pieces from one read buffer. An array gives its memory only through a call into the
 * engine, which costs as much as the new view, so that of the last is remembered.
 */
export function sliceOf(bytes: Uint8Array, start: number, end: number): Uint8Array {
  if (bytes !== lastSliced) {
    lastSliced = bytes;
    lastMemory = bytes.buffer;
    lastOffset = bytes.byteOffset;
  }
  return new Uint8Array(lastMemory, lastOffset + start, end - start);
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Reads big-endian fields one after another. A protocol adds its own kinds, and its error for running past the end. */
export abstract class ByteReader {
  readonly bytes: Uint8Array;
  readonly end: number;
  at: number;

  constructor(bytes: Uint8Array, start = 0, end = bytes.length) {
    this.bytes = bytes;
    this.at = start;
    this.end = end;
  }

  protected abstract overrun(): Error;

  get hasMore(): boolean {
    return this.at < this.end;
  }

  /** Returns where the skipped bytes start. */
  skip(count: number): number {
    const start = this.at;
    if (start + count > this.end) throw this.overrun();
    this.at = start + count;
    return start;
  }

  uint8(): number {
    return this.bytes[this.skip(1)] as number;
  }

  uint16(): number {
    return uint16At(this.bytes, this.skip(2));
  }

  uint32(): number {
    return uint32At(this.bytes, this.skip(4));
  }

  /** Not copied. */
  take(count: number): Uint8Array {
    return this.bytes.subarray(this.skip(count), this.at);
  }
}
