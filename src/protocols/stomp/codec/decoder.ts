import { LARGE_BODY_BYTES } from "../../../message/large-body.ts";
import { BodyStream, checkBodySize, type PieceTaker, wrongLength } from "./body-stream.ts";
import { CR, LF, NUL, type Version } from "./escaping.ts";
import { badHeader, Frame } from "./frame.ts";
import { type FrameLimits, HeadParser, INCOMPLETE } from "./head-parser.ts";
import { CONTENT_LENGTH } from "./names.ts";
import { PartialFrame } from "./partial-frame.ts";

/** Turns a client's bytes into frames. Only a frame that straddles reads is copied. */
export class FrameDecoder {
  /** The frame being handled; after a throw, as much as was read of the one at fault. */
  readonly frame = new Frame();
  readonly #head = new HeadParser(this.frame);
  readonly #partial = new PartialFrame();
  readonly #onFrame: (frame: Frame) => void;
  readonly #onLargeBody: () => PieceTaker;
  #limits: FrameLimits;
  #awaiting: "head" | "length" | "nul" | "stream" = "head";
  #stream: BodyStream | undefined = undefined;
  #searchedTo = 0;
  #interrupted = false;

  /**
   * The frame is valid only during `onFrame`, which may change its bytes. A SEND's large body goes to what
   * `onLargeBody` returns, and then the frame comes with an empty one.
   */
  constructor(limits: FrameLimits, onFrame: (frame: Frame) => void, onLargeBody: () => PieceTaker) {
    this.#onLargeBody = onLargeBody;
    this.#limits = limits;
    this.#onFrame = onFrame;
  }

  /** Until this is called, frames are read as 1.0, since CONNECT has no escapes in any version. */
  configure(version: Version, limits: FrameLimits): void {
    this.frame.version = version;
    this.#limits = limits;
  }

  /** Makes the `push` that is under way return after the current frame. */
  interrupt(): void {
    this.#interrupted = true;
  }

  /** Returns how many bytes it took: all, unless interrupted. After it has thrown, it is of no more use. */
  push(chunk: Buffer): number {
    this.#interrupted = false;
    let at = 0;
    while (this.#partial.length > 0 && at < chunk.length) at = this.#continuePartial(chunk, at);
    while (at < chunk.length && !this.#interrupted) {
      const first = chunk[at];
      if (this.#stream !== undefined) at = this.#continueStream(this.#stream, chunk, at);
      else if (first === LF || first === CR || first === NUL) at++;
      else at = this.#readFrame(chunk, at);
    }
    if (this.#partial.length === 0 && this.#stream === undefined) this.frame.release();
    return at;
  }

  #readFrame(chunk: Buffer, start: number): number {
    this.#begin(start);
    if (this.#parse(chunk, chunk.length)) {
      this.#onFrame(this.frame);
      return this.frame.bodyEnd + 1;
    }
    if (this.#awaiting === "stream") return this.#beginStream(chunk);
    if (this.#awaiting === "length") this.#partial.frameBytes = this.frame.bodyEnd + 1 - start;
    this.#partial.bytes(chunk.subarray(start));
    // Read again from the copy, where positions will hold until the frame is whole.
    this.#begin(0);
    this.#parse(this.#partial.buffer as Buffer, this.#partial.length);
    return chunk.length;
  }

  #continuePartial(chunk: Buffer, start: number): number {
    const partial = this.#partial;
    const end = this.#endOfNextPiece(chunk, start);
    const piece = chunk.subarray(start, end);
    partial.bytes(piece);
    if (this.#awaiting === "head" && chunk[end - 1] !== LF && !piece.includes(NUL)) {
      // Parsing a long line again for each piece of it would take quadratic time.
      this.#head.checkLength(partial.length, this.#limits);
    } else if (this.#parse(partial.buffer as Buffer, partial.length)) {
      this.#onFrame(this.frame);
      partial.clear();
    } else if (this.#awaiting === "length") {
      partial.frameBytes = this.frame.bodyEnd + 1;
    } else if (this.#awaiting === "stream") {
      this.#beginStream(partial.written() as Buffer);
      partial.clear();
    }
    return end;
  }

  /** Moves the frame to a copy of its head, and passes on as much of its body as is in `bytes`. */
  #beginStream(bytes: Buffer): number {
    const { frame } = this;
    const { start, bodyStart, bodyEnd } = frame;
    frame.use(Buffer.from(bytes.subarray(start, bodyStart)));
    this.#head.begin(0);
    frame.bodyStart = this.#head.parse(bodyStart - start, this.#limits);
    frame.bodyEnd = frame.bodyStart;
    const lengthLine = frame.find(CONTENT_LENGTH);
    if (lengthLine !== undefined) lengthLine.isCanonical = false;
    this.#stream = new BodyStream(lengthLine && bodyEnd - bodyStart, this.#limits.bodyBytes, this.#onLargeBody());
    return this.#continueStream(this.#stream, bytes, bodyStart);
  }

  #continueStream(stream: BodyStream, chunk: Buffer, start: number): number {
    const end = stream.push(chunk, start);
    if (stream.hasEnded) {
      this.#stream = undefined;
      this.#onFrame(this.frame);
    }
    return end;
  }

  #endOfNextPiece(chunk: Buffer, start: number): number {
    if (this.#awaiting === "length") {
      return Math.min(chunk.length, start + this.frame.bodyEnd + 1 - this.#partial.length);
    }
    const found = chunk.indexOf(this.#awaiting === "head" ? LF : NUL, start);
    return found < 0 ? chunk.length : found + 1;
  }

  #begin(start: number): void {
    this.#awaiting = "head";
    this.#head.begin(start);
  }

  /** Says whether the frame is whole. */
  #parse(bytes: Buffer, available: number): boolean {
    const { frame } = this;
    frame.use(bytes);
    if (this.#awaiting === "head") {
      frame.bodyStart = this.#head.parse(available, this.#limits);
      if (frame.bodyStart === INCOMPLETE) return false;
      this.#readContentLength();
    }
    if (this.#awaiting === "nul") return this.#findNul(bytes, available);
    if (frame.bodyEnd >= available || this.#awaiting === "stream") return false;
    if (bytes[frame.bodyEnd] === NUL) return true;
    throw wrongLength();
  }

  #readContentLength(): void {
    const { frame } = this;
    const line = frame.find(CONTENT_LENGTH);
    if (line === undefined) {
      this.#awaiting = "nul";
      this.#searchedTo = frame.bodyStart;
      return;
    }
    let length = frame.digits(line.valueStart, line.end);
    if (length < 0) {
      const text = frame.value(line);
      if (!/^ *\d+ *$/.test(text)) throw badHeader(CONTENT_LENGTH.name, text, "a number of bytes");
      length = Number(text);
      line.isCanonical = false;
    }
    this.#awaiting = this.#isLarge(length) ? "stream" : "length";
    frame.bodyEnd = frame.bodyStart + length;
  }

  #findNul(bytes: Buffer, available: number): boolean {
    const from = this.#searchedTo;
    let end = from;
    if (bytes[from] !== NUL) {
      const found = (available === bytes.length ? bytes : bytes.subarray(0, available)).indexOf(NUL, from);
      end = found < 0 ? available : found;
    }
    if (this.#isLarge(end - this.frame.bodyStart)) {
      this.#awaiting = "stream";
      return false;
    }
    this.#searchedTo = end;
    this.frame.bodyEnd = end;
    return end < available;
  }

  /** Throws if a body may not have this size at all. */
  #isLarge(size: number): boolean {
    checkBodySize(size, this.#limits.bodyBytes);
    if (size <= LARGE_BODY_BYTES) return false;
    const { command } = this.frame;
    if (command !== "SEND" && command !== "MESSAGE") checkBodySize(size, LARGE_BODY_BYTES);
    return true;
  }
}
