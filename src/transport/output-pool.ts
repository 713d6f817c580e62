import { ByteWriter } from "../message/byte-writer.ts";

const SMALLEST_BYTES = 1024;
const LARGEST_BYTES = 4 * 2 ** 20;
/** Enough for one turn of a fan-out to 1,000. Buffers that are made anew in each turn bring on full collections. */
const MAX_SPARE_BYTES = 64 * 2 ** 20;

/** It keeps its view, since making one for each turn would cost more than writing a confirm through it. */
export class OutputBuffer {
  readonly bytes: Uint8Array;
  readonly view: DataView;

  constructor(size: number) {
    this.bytes = new Uint8Array(size);
    this.view = new DataView(this.bytes.buffer);
  }
}

/** Spare output buffers, in powers of two, shared by all connections. A buffer comes back with its old contents. */
export class OutputPool {
  readonly #sparesBySize = new Map<number, OutputBuffer[]>();
  #spareBytes = 0;

  take(capacity: number): OutputBuffer {
    if (capacity > LARGEST_BYTES) return new OutputBuffer(capacity);
    const size = capacity <= SMALLEST_BYTES ? SMALLEST_BYTES : 1 << (32 - Math.clz32(capacity - 1));
    const spare = this.#sparesBySize.get(size)?.pop();
    if (spare === undefined) return new OutputBuffer(size);
    this.#spareBytes -= size;
    return spare;
  }

  giveBack(buffer: OutputBuffer | undefined): void {
    if (buffer === undefined || buffer.bytes.length > LARGEST_BYTES) return;
    const size = buffer.bytes.length;
    // Starting afresh keeps sizes that are no longer asked for from filling the pool for ever.
    if (this.#spareBytes + size > MAX_SPARE_BYTES) this.#clear();
    this.#spareBytes += size;
    const spares = this.#sparesBySize.get(size);
    if (spares) spares.push(buffer);
    else this.#sparesBySize.set(size, [buffer]);
  }

  #clear(): void {
    this.#sparesBySize.clear();
    this.#spareBytes = 0;
  }
}

/** A writer that borrows its buffer from the pool, and holds none while it is empty. */
export class PooledWriter extends ByteWriter {
  readonly #pool: OutputPool;
  #borrowed: OutputBuffer | undefined = undefined;
  #lastLength = 0;

  constructor(pool: OutputPool) {
    super();
    this.#pool = pool;
  }

  /** Hands over the buffer, which the caller gives back to the pool. */
  detach(): OutputBuffer | undefined {
    const borrowed = this.#borrowed;
    this.#borrowed = undefined;
    this.#lastLength = Math.min(this.length, LARGEST_BYTES);
    this.reset();
    return borrowed;
  }

  // A busy connection starts at the size that it last needed, and so is spared the copies of growing to it.
  protected override grow(capacity: number): void {
    const larger = this.#pool.take(Math.max(capacity, this.#lastLength));
    if (this.length > 0) larger.bytes.set(this.written());
    this.#pool.giveBack(this.#borrowed);
    this.#borrowed = larger;
    this.buffer = larger.bytes;
    this.view = larger.view;
  }
}
