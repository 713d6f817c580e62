import { ByteWriter } from "./byte-writer.ts";

/** Bytes that come in pieces and are wanted whole. Past the limit they are only counted. */
export class GatheredBody {
  sizeBytes = 0;
  readonly #limitBytes: number;
  readonly #kept = new ByteWriter();

  constructor(limitBytes: number) {
    this.#limitBytes = limitBytes;
  }

  add(piece: Uint8Array): void {
    this.sizeBytes += piece.length;
    if (this.sizeBytes <= this.#limitBytes) this.#kept.bytes(piece);
    else this.#kept.reset();
  }

  /** `undefined` if they went past the limit. */
  get bytes(): Uint8Array | undefined {
    return this.sizeBytes <= this.#limitBytes ? this.#kept.written() : undefined;
  }
}
