import { uint32At } from "../../../message/byte-reader.ts";
import { ByteWriter } from "../../../message/byte-writer.ts";
import * as Code from "./codes.ts";
import { readDescriptor } from "./decode.ts";
import { DESCRIPTORS } from "./descriptors.ts";
import { Reader } from "./reader.ts";

/** More than the longest descriptor of a section takes, written as a symbol. */
const MAX_HEAD_BYTES = 64;
const NOT_A_SECTION = Number.POSITIVE_INFINITY;

type Take = (bytes: Uint8Array) => void;

/**
 * Parts a message that comes in pieces into the payload of its body and the rest: the same message with an empty
 * body. Only data sections, or a value that is a string or binary, have a payload. It checks nothing, and passes
 * on what it cannot follow with the rest, where `outlineMessage` finds any fault.
 */
export class BodyScanner {
  /** The payload so far. */
  bodyBytes = 0;
  readonly #takeRest: Take;
  readonly #takePayload: Take;
  /** A section's descriptor, format code and size, as far as they have come. */
  readonly #head = new ByteWriter();
  #leftInSection = 0;
  #inPayload = false;
  #body: "to come" | "data" | "over" = "to come";

  constructor(takeRest: Take, takePayload: Take) {
    this.#takeRest = takeRest;
    this.#takePayload = takePayload;
  }

  /** Whether the message would lose bytes or have too few, if it ended here. */
  get isCutShort(): boolean {
    return this.#head.length > 0 || (this.#inPayload && this.#leftInSection > 0);
  }

  push(bytes: Uint8Array): void {
    for (let at = 0; at < bytes.length; ) {
      if (this.#leftInSection === 0) {
        this.#addToHead(bytes[at++] as number);
        continue;
      }
      const piece = bytes.subarray(at, at + this.#leftInSection);
      at += piece.length;
      this.#leftInSection -= piece.length;
      if (this.#inPayload) {
        this.bodyBytes += piece.length;
        this.#takePayload(piece);
      } else this.#takeRest(piece);
    }
  }

  #addToHead(byte: number): void {
    const head = this.#head;
    head.uint8(byte);
    const length = leastHeadLength(head);
    if (length > MAX_HEAD_BYTES) this.#passOn(NOT_A_SECTION);
    else if (length === head.length) this.#beginSection();
    else return;
    head.length = 0;
  }

  #beginSection(): void {
    const reader = new Reader(this.#head.buffer, 0, this.#head.length);
    const section = readDescriptor(reader);
    const code = reader.uint8();
    const size = code >= Code.BINARY8 ? reader.size(code) : 0;
    const isData = section === DESCRIPTORS.data && (Code.isBinary(code) || code === Code.NULL);
    const isValue = section === DESCRIPTORS["amqp-value"] && (Code.isBinary(code) || isString(code));

    if (this.#body === "to come" && (isData || isValue)) {
      this.#body = isData ? "data" : "over";
      this.#takeRest(Uint8Array.of(Code.DESCRIBED, Code.SMALL_ULONG, section, emptyCode(code), 0));
    } else if (this.#body !== "data" || !isData) {
      this.#passOn(size);
      return;
    }
    this.#inPayload = true;
    this.#leftInSection = size;
  }

  #passOn(size: number): void {
    if (this.#body === "data") this.#body = "over";
    this.#takeRest(this.#head.written());
    this.#inPayload = false;
    this.#leftInSection = size;
  }
}

function isString(code: number): boolean {
  return (code | Code.WIDE) === Code.STRING32;
}

function emptyCode(code: number): number {
  return isString(code) ? Code.STRING8 : Code.BINARY8;
}

/** How long a section's head is at least, going by its first bytes. */
function leastHeadLength(head: ByteWriter): number {
  const { buffer, length } = head;
  if (buffer[0] !== Code.DESCRIBED) return NOT_A_SECTION;
  const codeAt = length < 2 ? 2 : endOfDescriptor(head);
  if (length <= codeAt) return codeAt + 1;
  const code = buffer[codeAt] as number;
  if (code >= Code.BINARY8) return codeAt + (code & Code.WIDE ? 5 : 2);
  return code === Code.NULL || code === Code.LIST0 ? codeAt + 1 : NOT_A_SECTION;
}

function endOfDescriptor({ buffer, length }: ByteWriter): number {
  switch (buffer[1]) {
    case Code.SMALL_ULONG:
      return 3;
    case Code.ULONG:
      return 10;
    case Code.SYMBOL8:
      return length < 3 ? 3 : 3 + (buffer[2] as number);
    case Code.SYMBOL32:
      return length < 6 ? 6 : 6 + uint32At(buffer, 2);
    default:
      return NOT_A_SECTION;
  }
}

/** What comes before a string or binary of this size, in a data or amqp-value section. */
export function bodyHead(section: "data" | "amqp-value", kind: "text" | "bytes", sizeBytes: number): Uint8Array {
  const head = new Uint8Array(8);
  head.set([Code.DESCRIBED, Code.SMALL_ULONG, DESCRIPTORS[section], kind === "text" ? Code.STRING32 : Code.BINARY32]);
  new DataView(head.buffer).setUint32(4, sizeBytes);
  return head;
}
