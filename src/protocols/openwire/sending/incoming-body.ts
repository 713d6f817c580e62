import type { LargeBodyWriter, Session } from "../../../core/api/index.ts";
import { BrokerError } from "../../../message/errors.ts";
import { LARGE_BODY_BYTES, type LargeBody } from "../../../message/large-body.ts";
import { Utf8Check } from "../../../transport/utf8-check.ts";
import { FieldReader, malformed } from "../codec/fields.ts";
import { skipId } from "../codec/ids.ts";
import { Recoder } from "../codec/java-text.ts";
import type { Diversion } from "../codec/splitter.ts";
import { LENGTH_BYTES } from "../format/body.ts";
import { BYTES_MESSAGE, skipToContent, TEXT_MESSAGE } from "../format/stored.ts";

/** The producer, the destination, the transaction and the original destination. */
const IDS_BEFORE_MESSAGE_ID = 4;

export interface LargeContent {
  readonly kind: LargeBody["kind"];
  readonly start: number;
  readonly sizeBytes: number;
}

/** Finds a body that can be streamed, and changes the frame's head to say that it is empty. */
export function cutOutContent(head: Uint8Array, frameBytes: number, version: number): LargeContent | undefined {
  const reader = new FieldReader().reset(head);
  const code = reader.byte();
  if (code !== TEXT_MESSAGE && code !== BYTES_MESSAGE) return undefined;
  reader.skip(5);
  for (let index = 0; index < IDS_BEFORE_MESSAGE_ID; index++) skipId(reader);
  skipToContent(reader, version);
  const sizeBytes = reader.bool() ? reader.int() : 0;
  const start = reader.at;
  if (start + sizeBytes > frameBytes) throw malformed("a field runs past its end");
  if (sizeBytes - (code === TEXT_MESSAGE ? LENGTH_BYTES : 0) <= LARGE_BODY_BYTES) return undefined;

  // The flag for compression comes after the content, so the content's start has to tell.
  const declaredLength = reader.int();
  if (code === BYTES_MESSAGE) {
    if (declaredLength > 0 && isZlibHeader(reader.uint16())) return undefined;
    head.fill(0, start - 4, start);
    return { kind: "bytes", start, sizeBytes };
  }
  if (declaredLength !== sizeBytes - LENGTH_BYTES) return undefined;
  head.set([0, 0, 0, LENGTH_BYTES, 0, 0, 0, 0], start - 4);
  return { kind: "text", start: start + LENGTH_BYTES, sizeBytes: declaredLength };
}

function isZlibHeader(header: number): boolean {
  return (header & 0x8f00) === 0x0800 && header % 31 === 0;
}

/** The large body of the message that is arriving, on its way to the store. */
export class IncomingBody implements Diversion {
  readonly start: number;
  readonly sizeBytes: number;
  /** The store is behind, and the client is to wait for it. */
  isBackedUp = false;
  readonly #writer: LargeBodyWriter;
  readonly #text: { readonly recoder: Recoder; readonly check: Utf8Check } | undefined;
  #bytesToCome: number;

  constructor({ kind, start, sizeBytes }: LargeContent, session: Session, onDrained: () => void) {
    this.start = start;
    this.sizeBytes = sizeBytes;
    this.#bytesToCome = sizeBytes;
    this.#text = kind === "text" ? { recoder: Recoder.toUtf8(), check: new Utf8Check() } : undefined;
    this.#writer = session.beginLargeBody(() => {
      this.isBackedUp = false;
      onDrained();
    });
  }

  write(piece: Uint8Array): void {
    this.#bytesToCome -= piece.length;
    const bytes = this.#text?.recoder.next(piece, this.#bytesToCome === 0) ?? piece;
    this.#text?.check.add(bytes);
    if (!this.#writer.write(bytes)) this.isBackedUp = true;
  }

  finish(isSaidToBeCompressed: boolean): LargeBody {
    if (isSaidToBeCompressed) throw new BrokerError("INVALID_MESSAGE", "The body is marked as compressed, and is not.");
    if (this.#text?.check.isUtf8 === false) throw new BrokerError("INVALID_MESSAGE", "The text is not modified UTF-8.");
    return this.#writer.finish(this.#text === undefined ? "bytes" : "text");
  }

  abandon(): void {
    this.#writer.abandon();
  }
}
