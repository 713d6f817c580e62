import type { LargeBodyWriter } from "../../../core/api/index.ts";
import { sliceOf } from "../../../message/byte-reader.ts";
import { ByteWriter } from "../../../message/byte-writer.ts";
import { LARGE_BODY_BYTES, type LargeBody } from "../../../message/large-body.ts";
import { Utf8Check } from "../../../transport/utf8-check.ts";
import { copyRange, writeRange } from "../codec/fields.ts";
import type { Frame } from "../codec/frames.ts";
import { ReplyError } from "../codec/reply.ts";
import { claimsText } from "../format/format.ts";
import { storedProperties } from "../format/stored.ts";
import { UNFINISHED_BODY_BYTES } from "../limits.ts";
import type { Link } from "../link.ts";

const KEPT_HEAD_BYTES = 4096;

/** Puts a channel's publishes together from their frames, one at a time, in the stored format. */
export class IncomingContent {
  /** Infinite while the store is behind with a large body. */
  backlogBytes = 0;
  readonly #link: Link;
  /** All that comes before the body. */
  readonly #head = new ByteWriter();
  #bodyBytes = 0;
  #missingBytes = 0;
  #reservedBytes = 0;
  #gathered: Uint8Array | undefined = undefined;
  #large: { readonly writer: LargeBodyWriter; readonly utf8: Utf8Check | undefined } | undefined = undefined;

  constructor(link: Link) {
    this.#link = link;
  }

  /** Like `add`, returns the message once it is whole. Its bytes are valid until the next frame. */
  begin(address: Uint8Array, header: Frame, propertiesStart: number, bodyBytes: number): Uint8Array | undefined {
    const head = this.#head;
    if (head.buffer.length > KEPT_HEAD_BYTES) head.reset();
    head.length = 0;
    head.bytes(address);
    head.uint32(header.end - propertiesStart);
    writeRange(head, header.bytes, propertiesStart, header.end);
    this.#bodyBytes = bodyBytes;
    this.#missingBytes = bodyBytes;
    if (bodyBytes > LARGE_BODY_BYTES) this.#beginLarge();
    return bodyBytes === 0 ? head.written() : undefined;
  }

  add({ bytes, start, end }: Frame): Uint8Array | undefined {
    const head = this.#head;
    const size = end - start;
    if (size > this.#missingBytes) {
      throw new ReplyError("FRAME_ERROR", `A body is longer than the ${this.#bodyBytes} bytes that its header stated.`);
    }
    // The usual case: the body is in one frame, and the head can go over the frames that came before it.
    if (size === this.#bodyBytes && start >= head.length) {
      copyRange(head.buffer, 0, head.length, bytes, start - head.length);
      return sliceOf(bytes, start - head.length, end);
    }
    if (this.#large === undefined) this.#gather(bytes.subarray(start, end));
    else this.#stream(bytes.subarray(start, end));
    this.#missingBytes -= size;
    if (this.#missingBytes > 0) return undefined;
    const stored = this.#gathered ?? head.written();
    this.#release();
    return stored;
  }

  /** The body of the message that is whole, if it is a large one. */
  finishLarge(): LargeBody | undefined {
    const large = this.#large;
    this.#large = undefined;
    return large?.writer.finish(large.utf8?.isUtf8 ? "text" : "bytes");
  }

  abandon(): void {
    this.#large?.writer.abandon();
    this.#large = undefined;
    this.#release();
  }

  #gather(piece: Uint8Array): void {
    if (this.#gathered === undefined) {
      this.#reserve(this.#bodyBytes);
      this.#gathered = Buffer.allocUnsafe(this.#head.length + this.#bodyBytes);
      this.#gathered.set(this.#head.written());
    }
    this.#gathered.set(piece, this.#gathered.length - this.#missingBytes);
  }

  #beginLarge(): void {
    this.#reserve(LARGE_BODY_BYTES);
    const writer = this.#link.session.beginLargeBody(() => {
      this.backlogBytes = 0;
      this.#link.pressure.adjust();
    });
    this.#large = { writer, utf8: claimsText(storedProperties(this.#head.written())) ? new Utf8Check() : undefined };
  }

  #stream(piece: Uint8Array): void {
    this.#large?.utf8?.add(piece);
    if (this.#large?.writer.write(piece)) return;
    this.backlogBytes = Number.POSITIVE_INFINITY;
    this.#link.pressure.watch(this);
  }

  #reserve(bytes: number): void {
    const { usage } = this.#link;
    if (usage.unfinishedBodyBytes + bytes > UNFINISHED_BODY_BYTES) {
      const cause = `A connection's unfinished bodies may take ${UNFINISHED_BODY_BYTES} bytes.`;
      throw new ReplyError("RESOURCE_ERROR", `${cause} Publish on fewer channels at once.`);
    }
    usage.unfinishedBodyBytes += bytes;
    this.#reservedBytes = bytes;
  }

  #release(): void {
    this.#link.usage.unfinishedBodyBytes -= this.#reservedBytes;
    this.#reservedBytes = 0;
    this.#gathered = undefined;
    this.backlogBytes = 0;
  }
}
