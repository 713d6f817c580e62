import { BrokerError } from "../../message/errors.ts";
import type { Log, Visit } from "./log.ts";
import { MemoryBlobs } from "./memory-blobs.ts";
import { assertAppendable, countSegmentsBefore, notOpen, notStored } from "./misuse.ts";
import { indexHolding } from "./search.ts";

interface Segment {
  readonly start: number;
  readonly offsets: number[];
  readonly batches: Uint8Array[];
}

/** A log that lasts as long as the object does. It can be opened again after `close`. */
export class MemoryLog implements Log {
  readonly holdsMemory = true;
  /** For a test that wants the disk alarm. */
  freeSpaceBytes = Number.POSITIVE_INFINITY;
  /** What has been reported durable. */
  #segments: Segment[] = [];
  #segmentStarts: number[] = [];
  #blobs = new MemoryBlobs();
  #end = 0;
  #isOpen = false;
  #appending: Promise<void> | undefined;

  get end(): number {
    return this.#end;
  }

  get segmentStarts(): readonly number[] {
    return this.#segmentStarts;
  }

  get blobs(): MemoryBlobs {
    return this.#blobs;
  }

  async open(visit: Visit): Promise<void> {
    if (this.#isOpen) throw new BrokerError("STORE_LOCKED", "Another broker is using this store. Stop that one first.");
    this.#segmentStarts = this.#segments.map((segment) => segment.start);
    this.#end = this.#segmentStarts[0] ?? 0;
    for (const segment of this.#segments) {
      for (const batch of segment.batches) {
        visit(batch, this.#end, this.#end === segment.start);
        this.#end += batch.length;
      }
    }
    this.#isOpen = true;
    this.#blobs.start();
  }

  append(batch: Uint8Array, startSegment: boolean, done: (error?: Error) => void): void {
    assertAppendable(batch, this.#appending !== undefined);
    if (!this.#isOpen) {
      queueMicrotask(() => done(notOpen()));
      return;
    }
    const offset = this.#end;
    const startsSegment = startSegment || this.#segmentStarts.length === 0;
    if (startsSegment) this.#segmentStarts.push(offset);
    this.#end += batch.length;
    const logStart = this.#segmentStarts[0] as number;
    const copy = new Uint8Array(batch);
    this.#appending = Promise.resolve().then(() => {
      this.#keep(copy, offset, startsSegment, logStart);
      this.#appending = undefined;
      done();
    });
  }

  async read(offset: number, into: Uint8Array): Promise<void> {
    if (!this.#isOpen) throw notOpen();
    const segment = this.#segments.findLast(({ start }) => start <= offset);
    if (segment === undefined || offset < (this.#segmentStarts[0] as number)) throw notStored(offset, into.length);
    let index = indexHolding(segment.offsets, offset);
    if (segment.offsets[index] !== offset) throw notStored(offset, into.length);
    for (let filled = 0; filled < into.length; index++) {
      const batch = segment.batches[index];
      if (batch === undefined || filled + batch.length > into.length) throw notStored(offset, into.length);
      into.set(batch, filled);
      filled += batch.length;
    }
  }

  dropBefore(offset: number): void {
    this.#segmentStarts.splice(0, countSegmentsBefore(this.#segmentStarts, offset));
  }

  async freeBytes(): Promise<number> {
    return this.freeSpaceBytes;
  }

  async close(): Promise<void> {
    this.#blobs.stop();
    this.#isOpen = false;
    await this.#appending;
  }

  /** A new log, not yet open, with what this one has reported durable so far. */
  crash(): MemoryLog {
    const survivor = new MemoryLog();
    survivor.#segments = this.#segments.map(({ start, offsets, batches }) => ({
      start,
      offsets: [...offsets],
      batches: [...batches],
    }));
    survivor.freeSpaceBytes = this.freeSpaceBytes;
    survivor.#blobs = this.#blobs.crash();
    return survivor;
  }

  #keep(batch: Uint8Array, offset: number, startsSegment: boolean, logStart: number): void {
    if (startsSegment) this.#segments.push({ start: offset, offsets: [], batches: [] });
    const newest = this.#segments.at(-1) as Segment;
    newest.offsets.push(offset);
    newest.batches.push(batch);
    while ((this.#segments[0] as Segment).start < logStart) this.#segments.shift();
  }
}
