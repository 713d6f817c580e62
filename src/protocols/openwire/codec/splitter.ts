import { ByteWriter } from "../../../message/byte-writer.ts";
import { BrokerError } from "../../../message/errors.ts";
import { LARGE_BODY_BYTES } from "../../../message/large-body.ts";
import { COMMAND_BYTES, FRAME_BYTES_BEFORE_LOGIN } from "../limits.ts";
import { intAt, malformed } from "./fields.ts";
import { isMessageCode } from "./layouts.ts";

const SIZE_BYTES = 4;
/** The size and the type. */
const PREFIX_BYTES = 5;
const KEPT_BUFFER_BYTES = 64 * 1024;

/** A part of a frame that is passed on as it arrives, and is then missing from the frame. */
export interface Diversion {
  /** Within the head that was shown. The part reaches beyond that head. */
  readonly start: number;
  readonly sizeBytes: number;
  write(piece: Uint8Array): void;
}

export interface FrameListener {
  /** From the type code on. The bytes may be changed, and are valid only during the call. */
  frame(source: Uint8Array, start: number, end: number): void;
  /** Shows the first part of a frame that may have a large body, from the type code on. It may be changed. */
  largeFrame(head: Uint8Array, frameBytes: number): Diversion | undefined;
}

/** Cuts a stream into frames. It gathers only what has come, whatever size a frame claims. */
export class FrameSplitter {
  /** `undefined` before login. */
  maxMessageFrameBytes: number | undefined = undefined;
  readonly #listener: FrameListener;
  readonly #partial = new ByteWriter();
  /** How long `#partial` is when its frame is whole; 0 until that is known. */
  #wholeBytes = 0;
  #mayBeLarge = false;
  #diversion: Diversion | undefined = undefined;
  #bytesToDivert = 0;
  #isInterrupted = false;

  constructor(listener: FrameListener) {
    this.#listener = listener;
  }

  /** What it holds of an unfinished frame, once that is more than a body that is not streamed usually has. */
  get largeBytesHeld(): number {
    return this.#partial.length > LARGE_BODY_BYTES ? this.#partial.length : 0;
  }

  /** Returns how much it took, which is all unless it was interrupted. */
  push(chunk: Uint8Array): number {
    this.#isInterrupted = false;
    let at = 0;
    while (at < chunk.length && !this.#isInterrupted) {
      const isAtFrame = this.#partial.length === 0 && chunk.length - at >= PREFIX_BYTES;
      const size = isAtFrame ? this.#sizeAt(chunk, at) : Number.POSITIVE_INFINITY;
      const end = at + SIZE_BYTES + size;
      if (end <= chunk.length && size <= LARGE_BODY_BYTES) {
        this.#listener.frame(chunk, at + SIZE_BYTES, end);
        at = end;
      } else {
        at += this.#gather(chunk.subarray(at));
      }
    }
    return at;
  }

  /** Makes `push` return after the frame at hand. */
  interrupt(): void {
    this.#isInterrupted = true;
  }

  #gather(bytes: Uint8Array): number {
    const partial = this.#partial;
    let taken: number;
    if (this.#bytesToDivert > 0) {
      taken = Math.min(bytes.length, this.#bytesToDivert);
      this.#bytesToDivert -= taken;
      this.#diversion?.write(bytes.subarray(0, taken));
    } else {
      const goal = this.#mayBeLarge ? COMMAND_BYTES : this.#wholeBytes || PREFIX_BYTES;
      taken = Math.min(bytes.length, goal - partial.length);
      partial.bytes(bytes.subarray(0, taken));
      if (partial.length < goal) return taken;
      if (this.#wholeBytes === 0) this.#begin();
      else if (this.#mayBeLarge) this.#divert();
    }
    if (this.#bytesToDivert === 0 && partial.length === this.#wholeBytes) this.#finish();
    return taken;
  }

  #begin(): void {
    const size = this.#sizeAt(this.#partial.buffer, 0);
    this.#wholeBytes = SIZE_BYTES + size;
    this.#mayBeLarge = size > LARGE_BODY_BYTES;
  }

  #divert(): void {
    this.#mayBeLarge = false;
    const head = this.#partial.written().subarray(SIZE_BYTES);
    const diversion = this.#listener.largeFrame(head, this.#wholeBytes - SIZE_BYTES);
    if (diversion === undefined) return;
    const first = head.subarray(diversion.start);
    diversion.write(first);
    this.#diversion = diversion;
    this.#bytesToDivert = diversion.sizeBytes - first.length;
    this.#partial.length -= first.length;
    this.#wholeBytes -= diversion.sizeBytes;
  }

  #finish(): void {
    const { buffer, length } = this.#partial;
    if (buffer.length > KEPT_BUFFER_BYTES) this.#partial.reset();
    else this.#partial.length = 0;
    this.#wholeBytes = 0;
    this.#diversion = undefined;
    this.#listener.frame(buffer, SIZE_BYTES, length);
  }

  #sizeAt(source: Uint8Array, at: number): number {
    const size = intAt(source, at);
    if (size < 1) throw malformed(`its size is ${size}`);
    if (size <= FRAME_BYTES_BEFORE_LOGIN) return size;
    const maxMessage = this.maxMessageFrameBytes;
    if (maxMessage === undefined) throw tooLarge(size, `${FRAME_BYTES_BEFORE_LOGIN} before login`);
    if (isMessageCode(source[at + SIZE_BYTES] as number)) {
      if (size > maxMessage) throw tooLarge(size, `${maxMessage}, which follows from limits.messageSize`);
    } else if (size > COMMAND_BYTES) {
      throw tooLarge(size, `${COMMAND_BYTES} for all but messages`);
    }
    return size;
  }
}

function tooLarge(size: number, limit: string): BrokerError {
  return new BrokerError("MESSAGE_TOO_LARGE", `An OpenWire frame has ${size} bytes, and the limit is ${limit}.`);
}
