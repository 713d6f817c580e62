import { uint16At, uint32At } from "../../../message/byte-reader.ts";
import type { ByteWriter } from "../../../message/byte-writer.ts";
import { ReplyError } from "./reply.ts";

export const PROTOCOL_HEADER = Uint8Array.of(0x41, 0x4d, 0x51, 0x50, 0, 0, 9, 1);

export const METHOD_FRAME = 1;
export const HEADER_FRAME = 2;
export const BODY_FRAME = 3;
export const HEARTBEAT_FRAME = 8;
const FRAME_END = 0xce;
/** The type, the channel and the payload's size. */
export const FRAME_HEAD_BYTES = 7;
export const FRAME_OVERHEAD_BYTES = FRAME_HEAD_BYTES + 1;
/** What a header frame has before the properties: the class, an unused weight and the body's size. */
export const CONTENT_HEAD_BYTES = 12;

export const HEARTBEAT = Uint8Array.of(HEARTBEAT_FRAME, 0, 0, 0, 0, 0, 0, FRAME_END);

/** Its payload is `bytes` from `start` to `end`. All of `bytes` up to `end` has been read, and may be written over. */
export interface Frame {
  readonly type: number;
  readonly channel: number;
  readonly bytes: Uint8Array;
  readonly start: number;
  readonly end: number;
}

export function copyFrame({ type, channel, bytes, start, end }: Frame): Frame {
  return { type, channel, bytes: new Uint8Array(bytes.subarray(start, end)), start: 0, end: end - start };
}

/** Returns where the payload starts, for `endFrame`. */
export function beginFrame(out: ByteWriter, type: number, channel: number): number {
  out.reserve(FRAME_HEAD_BYTES);
  out.buffer[out.length] = type;
  out.view.setUint16(out.length + 1, channel);
  out.length += FRAME_HEAD_BYTES;
  return out.length;
}

export function endFrame(out: ByteWriter, payloadStart: number): void {
  out.view.setUint32(payloadStart - 4, out.length - payloadStart);
  out.uint8(FRAME_END);
}

/** Cuts a byte stream into frames. Only a frame that spans two reads is copied. */
export class FrameSplitter {
  maxPayloadBytes: number;
  readonly #onFrame: (frame: Frame) => void;
  readonly #head = new Uint8Array(FRAME_HEAD_BYTES);
  /** The frame that has begun: `#head` until its size is known. */
  #partial: Uint8Array = this.#head;
  #partialBytes = 0;

  /** A frame is valid only during the call. */
  constructor(maxPayloadBytes: number, onFrame: (frame: Frame) => void) {
    this.maxPayloadBytes = maxPayloadBytes;
    this.#onFrame = onFrame;
  }

  push(chunk: Uint8Array): void {
    let at = 0;
    while (at < chunk.length) {
      const hasHead = this.#partialBytes === 0 && at + FRAME_HEAD_BYTES <= chunk.length;
      const end = hasHead ? at + this.#sizeOf(chunk, at) : Number.POSITIVE_INFINITY;
      if (end <= chunk.length) {
        this.#emit(chunk, at, end);
        at = end;
      } else {
        at = this.#gather(chunk, at);
      }
    }
  }

  #gather(chunk: Uint8Array, at: number): number {
    const partial = this.#partial;
    const piece = chunk.subarray(at, at + partial.length - this.#partialBytes);
    partial.set(piece, this.#partialBytes);
    this.#partialBytes += piece.length;
    if (this.#partialBytes < partial.length) return chunk.length;
    if (partial === this.#head) {
      this.#partial = Buffer.allocUnsafe(this.#sizeOf(partial, 0));
      this.#partial.set(partial);
    } else {
      this.#partial = this.#head;
      this.#partialBytes = 0;
      this.#emit(partial, 0, partial.length);
    }
    return at + piece.length;
  }

  #sizeOf(bytes: Uint8Array, at: number): number {
    const type = bytes[at] as number;
    if ((type < METHOD_FRAME || type > BODY_FRAME) && type !== HEARTBEAT_FRAME) {
      throw new ReplyError("FRAME_ERROR", `There is no frame of type ${type}.`);
    }
    const size = uint32At(bytes, at + 3);
    if (size <= this.maxPayloadBytes) return size + FRAME_OVERHEAD_BYTES;
    throw new ReplyError("FRAME_ERROR", `A frame of ${size} bytes is over the limit of ${this.maxPayloadBytes}.`);
  }

  #emit(bytes: Uint8Array, at: number, end: number): void {
    if (bytes[end - 1] !== FRAME_END) throw new ReplyError("FRAME_ERROR", "A frame does not end where its size says.");
    const channel = uint16At(bytes, at + 1);
    this.#onFrame({ type: bytes[at] as number, channel, bytes, start: at + FRAME_HEAD_BYTES, end: end - 1 });
  }
}
