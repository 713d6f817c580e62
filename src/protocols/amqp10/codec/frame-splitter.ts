import { uint32At } from "../../../message/byte-reader.ts";
import { ByteWriter } from "../../../message/byte-writer.ts";
import { framingError } from "./amqp-error.ts";
import { Reader } from "./reader.ts";

export const AMQP_FRAME = 0;
export const SASL_FRAME = 1;
export const FRAME_HEADER_BYTES = 8;
/** 2.7.1: every peer takes frames of this size. */
export const MIN_MAX_FRAME_BYTES = 512;

export const AMQP_HEADER = Uint8Array.of(0x41, 0x4d, 0x51, 0x50, 0, 1, 0, 0);
export const SASL_HEADER = Uint8Array.of(0x41, 0x4d, 0x51, 0x50, 3, 1, 0, 0);
export const EMPTY_FRAME = Uint8Array.of(0, 0, 0, 8, 2, AMQP_FRAME, 0, 0);

/** "AMQP", which as a frame's size would be over any limit that we set. */
const MAGIC = uint32At(AMQP_HEADER, 0);
const KEPT_BUFFER_BYTES = 64 * 1024;

export interface FrameListener {
  protocolHeader(layer: "amqp" | "sasl" | "unsupported"): void;
  /** The body's bytes are valid only during this call. Empty frames are not passed on. */
  frame(type: number, channel: number, body: Reader): void;
}

/** Cuts a byte stream into protocol headers and frames. Only a frame that spans chunks is copied, and only once. */
export class FrameSplitter {
  maxFrameBytes: number;
  readonly #listener: FrameListener;
  /** The start of a frame whose end has not come. */
  readonly #partial = new ByteWriter();
  /** What came after `pause`. */
  #held: Uint8Array[] | undefined;

  constructor(listener: FrameListener, maxFrameBytes: number) {
    this.#listener = listener;
    this.maxFrameBytes = maxFrameBytes;
  }

  get paused(): boolean {
    return this.#held !== undefined;
  }

  /** Throws an `AmqpError` at the first bad frame, after which the stream makes no sense. */
  push(chunk: Uint8Array): void {
    // One class of array throughout keeps every reader monomorphic, and a Buffer's slices cost more.
    const bytes = new Uint8Array(chunk.buffer, chunk.byteOffset, chunk.length);
    let position = this.#partial.length > 0 ? this.#completePartial(bytes) : 0;
    while (this.#held === undefined && bytes.length - position >= FRAME_HEADER_BYTES) {
      const end = position + this.#sizeAt(bytes, position);
      if (end > bytes.length) break;
      this.#emit(bytes, position, end);
      position = end;
    }
    if (position === bytes.length) return;
    if (this.#held === undefined) this.#partial.bytes(bytes.subarray(position));
    else this.#held.push(bytes.slice(position));
  }

  /** Keeps all that follows the current frame until `resume`. For the listener to call. */
  pause(): void {
    this.#held ??= [];
  }

  resume(): void {
    const held = this.#held ?? [];
    this.#held = undefined;
    for (const chunk of held) this.push(chunk);
  }

  /** Returns how many of the bytes it took. */
  #completePartial(bytes: Uint8Array): number {
    const partial = this.#partial;
    const forHeader = Math.max(0, FRAME_HEADER_BYTES - partial.length);
    partial.bytes(bytes.subarray(0, forHeader));
    if (partial.length < FRAME_HEADER_BYTES) return bytes.length;

    const size = this.#sizeAt(partial.buffer, 0);
    const taken = Math.min(bytes.length, forHeader + size - partial.length);
    partial.bytes(bytes.subarray(forHeader, taken));
    if (partial.length < size) return taken;

    const frame = partial.buffer;
    if (frame.length > KEPT_BUFFER_BYTES) partial.reset();
    partial.length = 0;
    this.#emit(frame, 0, size);
    return taken;
  }

  #sizeAt(bytes: Uint8Array, start: number): number {
    const size = uint32At(bytes, start);
    if (size === MAGIC) return AMQP_HEADER.length;
    if (size > this.maxFrameBytes) {
      throw framingError(`A frame of ${size} bytes is over the limit of ${this.maxFrameBytes}.`);
    }
    const bodyOffset = (bytes[start + 4] as number) * 4;
    if (bodyOffset < FRAME_HEADER_BYTES || bodyOffset > size) {
      throw framingError(`A frame of ${size} bytes cannot have its body at offset ${bodyOffset}.`);
    }
    return size;
  }

  #emit(bytes: Uint8Array, start: number, end: number): void {
    if (bytes[start] === AMQP_HEADER[0] && uint32At(bytes, start) === MAGIC) {
      const version = uint32At(bytes, start + 4);
      if (version === uint32At(AMQP_HEADER, 4)) this.#listener.protocolHeader("amqp");
      else this.#listener.protocolHeader(version === uint32At(SASL_HEADER, 4) ? "sasl" : "unsupported");
      return;
    }
    const bodyStart = start + (bytes[start + 4] as number) * 4;
    if (bodyStart === end) return;
    const channel = ((bytes[start + 6] as number) << 8) | (bytes[start + 7] as number);
    this.#listener.frame(bytes[start + 5] as number, channel, new Reader(bytes, bodyStart, end));
  }
}
