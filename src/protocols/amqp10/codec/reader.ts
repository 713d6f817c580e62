import { uint32At } from "../../../message/byte-reader.ts";
import { decodeError } from "./amqp-error.ts";
import { WIDE } from "./codes.ts";

/** How many values one frame or message may hold, since each may have to become an object. */
export const MAX_VALUES = 2_000_000;
/** How many of them may be array items that take no bytes, of which a few bytes could claim billions. */
export const MAX_ZERO_WIDTH_ITEMS = 65_536;

/** A place in encoded bytes. Nothing is read past `end`. */
export class Reader {
  bytes: Uint8Array;
  position: number;
  end: number;
  /** The fields not yet read of the list that `openList` opened. */
  fieldsLeft = 0;
  valuesLeft = MAX_VALUES;
  zeroWidthItemsLeft = MAX_ZERO_WIDTH_ITEMS;

  constructor(bytes: Uint8Array, position = 0, end = bytes.length) {
    this.bytes = bytes;
    this.position = position;
    this.end = end;
  }

  /** Steps over `count` bytes, and returns where they start. */
  skip(count: number): number {
    const start = this.position;
    if (count > this.end - start) throw cutShort();
    this.position = start + count;
    return start;
  }

  peek(): number {
    if (this.position >= this.end) throw cutShort();
    return this.bytes[this.position] as number;
  }

  uint8(): number {
    if (this.position >= this.end) throw cutShort();
    return this.bytes[this.position++] as number;
  }

  uint32(): number {
    return uint32At(this.bytes, this.skip(4));
  }

  /** A size or count, as wide as the format code says. */
  size(code: number): number {
    return code & WIDE ? this.uint32() : this.uint8();
  }

  /** The next bytes, not copied. */
  take(count: number): Uint8Array {
    const start = this.skip(count);
    return this.bytes.subarray(start, start + count);
  }

  /** All that is left, not copied: after a transfer, its payload. */
  rest(): Uint8Array {
    return this.take(this.end - this.position);
  }

  /** Reads the size of a list, map or array, and confines reading to it. Returns the end to give to `leave`. */
  enter(code: number): number {
    const size = this.size(code);
    const outerEnd = this.end;
    if (size > outerEnd - this.position) throw cutShort();
    this.end = this.position + size;
    return outerEnd;
  }

  leave(outerEnd: number): void {
    if (this.position !== this.end) throw decodeError("A list, map or array is longer than the items in it.");
    this.end = outerEnd;
  }
}

function cutShort(): Error {
  return decodeError("A value runs past the end of what holds it.");
}
