// RFC 6455, section 5.2.
const FINAL = 0x80;
const RESERVED_BITS = 0x70;
const OPCODE_BITS = 0x0f;
const CONTINUATION = 0;
const BINARY = 2;
const MASKED = 0x80;
const LENGTH_BITS = 0x7f;
const LENGTH_OF_16_BITS = 126;
const LENGTH_OF_64_BITS = 127;
const MASK_BYTES = 4;
const LONGEST_HEADER = 14;

export const MAX_PIECE_BYTES = 0xffff;

/**
 * Rewrites a client's frames so that each piece of data is a whole binary message as soon as it arrives.
 *
 * `ws` holds a message until its last byte, and clients put a body of any size in one. The protocols are byte streams,
 * so the boundaries mean nothing to them, and in pieces their own limits, streaming and heartbeats work as on TCP.
 * Control frames pass unchanged, and what is wrong with a frame is left for `ws` to refuse.
 */
export class FrameCutter {
  readonly #emit: (bytes: Buffer) => void;
  readonly #header = Buffer.alloc(LONGEST_HEADER);
  #headerBytes = 0;
  #remainingBytes = 0;
  #isWithinMessage = false;
  /** The first byte of this frame's pieces, unless it passes unchanged. */
  #pieceType: number | undefined;
  /** Turned so that it starts at the next byte of the payload. */
  #mask = 0;

  constructor(emit: (bytes: Buffer) => void) {
    this.#emit = emit;
  }

  push(chunk: Buffer): void {
    for (let at = 0; at < chunk.length; ) {
      if (this.#remainingBytes === 0) {
        this.#addToHeader(chunk[at++] as number);
        continue;
      }
      const piece = chunk.subarray(at, at + Math.min(this.#remainingBytes, MAX_PIECE_BYTES));
      at += piece.length;
      this.#remainingBytes -= piece.length;
      if (this.#pieceType !== undefined) this.#emit(this.#headerOfPiece(this.#pieceType, piece.length));
      this.#emit(piece);
    }
  }

  #addToHeader(byte: number): void {
    const header = this.#header;
    header[this.#headerBytes++] = byte;
    const size = headerSize(header.readUInt8(1));
    if (this.#headerBytes < size) return;
    this.#headerBytes = 0;
    this.#remainingBytes = payloadSize(header);

    const first = header.readUInt8(0);
    const opcode = first & OPCODE_BITS;
    if (opcode > BINARY || (header.readUInt8(1) & MASKED) === 0) {
      this.#pieceType = undefined;
      this.#emit(Buffer.from(header.subarray(0, size)));
      return;
    }
    // To `ws` no message is ever under way, so it refuses a continuation.
    const isInOrder = (opcode === CONTINUATION) === this.#isWithinMessage;
    this.#isWithinMessage = (first & FINAL) === 0;
    this.#pieceType = FINAL | (first & RESERVED_BITS) | (isInOrder ? BINARY : CONTINUATION);
    this.#mask = header.readInt32BE(size - MASK_BYTES);
    if (this.#remainingBytes === 0) this.#emit(this.#headerOfPiece(this.#pieceType, 0));
  }

  #headerOfPiece(type: number, length: number): Buffer {
    const second = MASKED | Math.min(length, LENGTH_OF_16_BITS);
    const header = Buffer.allocUnsafe(headerSize(second));
    header[0] = type;
    header[1] = second;
    if (length >= LENGTH_OF_16_BITS) header.writeUInt16BE(length, 2);
    header.writeInt32BE(this.#mask, header.length - MASK_BYTES);
    const turn = (length % MASK_BYTES) * 8;
    this.#mask = (this.#mask << turn) | (this.#mask >>> (32 - turn));
    return header;
  }
}

function headerSize(second: number): number {
  const size = second & MASKED ? 2 + MASK_BYTES : 2;
  if ((second & LENGTH_BITS) === LENGTH_OF_16_BITS) return size + 2;
  return (second & LENGTH_BITS) === LENGTH_OF_64_BITS ? size + 8 : size;
}

function payloadSize(header: Buffer): number {
  const length = header.readUInt8(1) & LENGTH_BITS;
  if (length === LENGTH_OF_16_BITS) return header.readUInt16BE(2);
  return length === LENGTH_OF_64_BITS ? Number(header.readBigUInt64BE(2)) : length;
}
