import type { Writable } from "node:stream";
import type { Scheduler } from "../core/api/index.ts";
import type { ByteWriter } from "../message/byte-writer.ts";
import { writeDirectly } from "./direct-writes.ts";
import { type OutputBuffer, type OutputPool, PooledWriter } from "./output-pool.ts";

const CONGESTED_BYTES = 2 ** 20;
const DRAINED_BYTES = CONGESTED_BYTES / 2;

/**
 * What is on its way to one client. One write is under way at a time and all else gathers behind it, so a client
 * that reads slowly holds two buffers, however many turns its output came from.
 */
export class Outbox {
  readonly #stream: Writable;
  readonly #scheduler: Scheduler;
  readonly #pool: OutputPool;
  readonly #onDrained: () => void;
  readonly #waiting: PooledWriter;
  #writing: OutputBuffer | undefined;
  #writingBytes = 0;
  #flushPending = false;
  #wasCongested = false;
  #ending = false;

  /** The stream must have finished with a chunk by the time that it calls back, because the buffer is used again. */
  constructor(stream: Writable, scheduler: Scheduler, pool: OutputPool, onDrained: () => void) {
    this.#stream = stream;
    this.#scheduler = scheduler;
    this.#pool = pool;
    this.#onDrained = onDrained;
    this.#waiting = new PooledWriter(pool);
  }

  get backlogBytes(): number {
    return this.#waiting.length + this.#writingBytes;
  }

  get congested(): boolean {
    return this.backlogBytes >= CONGESTED_BYTES;
  }

  /** Whether the stream has yet to take an earlier write. */
  get stalled(): boolean {
    return this.#writing !== undefined;
  }

  writer(): ByteWriter {
    this.#requestFlush();
    return this.#waiting;
  }

  /** Ends the stream once it has been given all that is waiting. */
  end(): void {
    this.#ending = true;
    this.#requestFlush();
  }

  #requestFlush(): void {
    if (this.#flushPending) return;
    this.#flushPending = true;
    this.#scheduler.deferWrite(this.#flush);
  }

  readonly #flush = (): void => {
    this.#flushPending = false;
    if (this.stalled) return;
    const { length } = this.#waiting;
    const buffer = this.#waiting.detach();
    if (buffer !== undefined && length > 0 && this.#stream.writable) this.#write(buffer, length);
    else this.#pool.giveBack(buffer);
    if (this.#ending && this.#stream.writable) this.#stream.end();
  };

  #write(buffer: OutputBuffer, length: number): void {
    // Congestion ends only in the stream's callback, so that a fast reader of a long queue cannot keep the turn for ever.
    const isCongested = this.#wasCongested || length >= CONGESTED_BYTES;
    const taken = isCongested ? 0 : writeDirectly(this.#stream, buffer.bytes, length);
    if (taken === length) {
      this.#pool.giveBack(buffer);
      return;
    }
    this.#writing = buffer;
    this.#writingBytes = length - taken;
    this.#stream.write(Buffer.from(buffer.bytes.buffer, taken, length - taken), this.#written);
  }

  readonly #written = (error?: Error | null): void => {
    // The backlog only grows between two of these calls, so it is at its peak now.
    this.#wasCongested ||= this.congested;
    if (!error) this.#pool.giveBack(this.#writing);
    this.#writing = undefined;
    this.#writingBytes = 0;
    if (this.#waiting.buffer.length > 0 || this.#ending) this.#requestFlush();
    if (error || !this.#wasCongested || this.backlogBytes > DRAINED_BYTES) return;
    this.#wasCongested = false;
    this.#onDrained();
  };
}
