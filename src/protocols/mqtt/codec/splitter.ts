import { ByteWriter } from "../../../message/byte-writer.ts";
import { LARGE_BODY_BYTES } from "../../../message/large-body.ts";
import { FieldReader } from "./fields.ts";
import { MAX_FIELD_BYTES, PUBLISH, qosOf, TYPE_BITS, type Version } from "./packet.ts";
import { checkPropertyBytes, MAX_PROPERTY_BYTES } from "./properties.ts";
import { malformed } from "./reasons.ts";

/** A topic, a packet identifier and properties, each at its longest. */
const MAX_PUBLISH_HEAD_BYTES = 2 + MAX_FIELD_BYTES + 2 + 4 + MAX_PROPERTY_BYTES;

export interface PacketSink {
  readonly version: Version;
  /** While it is false, no more of a chunk is taken. */
  readonly wantsPackets: boolean;
  /** Comes as soon as a packet's size is known, fixed header included, and throws to refuse it. */
  checkPacket(first: number, sizeBytes: number): void;
  /** `first` is the packet's first byte, and the reader has all after its length. The bytes may be changed. */
  packet(first: number, reader: FieldReader): void;
  /** A piece of a large payload. Its PUBLISH follows the last piece, with an empty payload. */
  payloadPiece(piece: Uint8Array): void;
}

/** Cuts a byte stream into packets. It holds a buffer only while a packet is incomplete. */
export class PacketSplitter {
  readonly #sink: PacketSink;
  #first = 0;
  /** How much of the fixed header has been read. */
  #headerBytes = 0;
  #length = 0;
  #isInBody = false;
  #gathered: ByteWriter | undefined = undefined;
  /** What is still to come of a large payload. */
  #payloadLeft = 0;

  constructor(sink: PacketSink) {
    this.#sink = sink;
  }

  /** Returns how many bytes it took. After it has thrown, it is of no more use. */
  push(chunk: Uint8Array): number {
    let at = 0;
    while (at < chunk.length && this.#sink.wantsPackets) {
      if (!this.#isInBody) at = this.#readHeader(chunk, at);
      if (this.#isInBody) at = this.#payloadLeft > 0 ? this.#stream(chunk, at) : this.#readBody(chunk, at);
    }
    return at;
  }

  #readHeader(chunk: Uint8Array, start: number): number {
    let at = start;
    if (this.#headerBytes === 0) {
      this.#first = chunk[at++] as number;
      this.#headerBytes = 1;
      this.#length = 0;
    }
    while (at < chunk.length) {
      const byte = chunk[at++] as number;
      this.#length |= (byte & 0x7f) << (7 * (this.#headerBytes++ - 1));
      if (byte < 0x80) {
        this.#sink.checkPacket(this.#first, this.#headerBytes + this.#length);
        this.#isInBody = true;
        break;
      }
      if (this.#headerBytes === 5) throw malformed("A packet's length takes more than four bytes.");
    }
    return at;
  }

  #readBody(chunk: Uint8Array, at: number): number {
    const length = this.#length;
    const mayBeLarge = length > LARGE_BODY_BYTES && (this.#first & TYPE_BITS) === PUBLISH;
    if (this.#gathered === undefined && at + length <= chunk.length && !mayBeLarge) {
      this.#emit(chunk, at, at + length);
      return at + length;
    }
    this.#gathered ??= new ByteWriter();
    const gathered = this.#gathered;
    const goal = mayBeLarge && gathered.length < MAX_PUBLISH_HEAD_BYTES ? MAX_PUBLISH_HEAD_BYTES : length;
    const end = Math.min(chunk.length, at + goal - gathered.length);
    gathered.bytes(chunk.subarray(at, end));
    if (gathered.length === length) this.#emit(gathered.buffer, 0, length);
    else if (gathered.length === goal) this.#streamIfLarge(gathered);
    return end;
  }

  #streamIfLarge(gathered: ByteWriter): void {
    const head = new FieldReader(gathered.written());
    head.binary();
    if (qosOf(this.#first) > 0) head.uint16();
    const propertyBytes = this.#sink.version === 5 ? head.varint() : 0;
    checkPropertyBytes(propertyBytes);
    head.skip(propertyBytes);
    if (this.#length - head.at <= LARGE_BODY_BYTES) return;
    this.#payloadLeft = this.#length - gathered.length;
    this.#sink.payloadPiece(gathered.buffer.subarray(head.at, gathered.length));
    gathered.length = head.at;
  }

  #stream(chunk: Uint8Array, at: number): number {
    const piece = chunk.subarray(at, at + this.#payloadLeft);
    const head = this.#gathered as ByteWriter;
    this.#payloadLeft -= piece.length;
    this.#sink.payloadPiece(piece);
    if (this.#payloadLeft === 0) this.#emit(head.buffer, 0, head.length);
    return at + piece.length;
  }

  #emit(bytes: Uint8Array, start: number, end: number): void {
    this.#isInBody = false;
    this.#headerBytes = 0;
    this.#gathered = undefined;
    this.#sink.packet(this.#first, new FieldReader(bytes, start, end));
  }
}
