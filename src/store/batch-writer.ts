import type { Scheduler, Timer } from "../core/scheduler.ts";
import { Deque } from "../message/deque.ts";
import type { Log } from "./log/log.ts";
import type { BlockPool } from "./pages/block-pool.ts";
import { Page, type PageList } from "./pages/page.ts";
import {
  BATCH_FLAGS_AT,
  BATCH_LENGTH_AT,
  type Block,
  CONTINUED_IN_NEXT,
  CONTINUES_PREVIOUS,
  FIRST_RECORD_AT,
} from "./records/record.ts";

/** How long changes that nobody waits for, such as acknowledgements, wait for a batch to ride in. */
const LAZY_WRITE_MS = 20;
const SEAL_AFTER_IDLE_MS = 500;
/** An idle disk is given a batch of this many at once, so that it works while the rest of the turn's input is parsed. */
const EARLY_WRITE_RECORDS = 256;
const NO_BATCH = -1;

interface Batch {
  readonly number: number;
  readonly page: Page;
  readonly bytes: Uint8Array;
  readonly startsSegment: boolean;
  readonly isContinued: boolean;
}

interface Waiter {
  readonly batchNumber: number;
  readonly callback: () => void;
}

export interface BatchWriterOptions {
  readonly log: Log;
  readonly scheduler: Scheduler;
  readonly pool: BlockPool;
  readonly pages: PageList;
  readonly segmentBytes: number;
  /** A page is full, and all of it is durable. */
  onPageWritten(page: Page): void;
  onSynced(batchBytes: number): void;
  onFailure(error: Error): void;
}

/**
 * Group commit. Records are laid straight into the page that will cache them, and gather in a batch while the
 * batch before is being synced. Only one batch is unsynced at a time, which is what lets recovery tell a torn
 * tail from damage.
 */
export class BatchWriter {
  /** The page that `allocate` last gave room in, and its block. */
  page: Page;
  block: Block;
  batchNumber = 0;
  /** Where the open batch's last record starts; -1 if no batch is open. */
  lastRecordAt = NO_BATCH;

  readonly #options: BatchWriterOptions;
  readonly #closedBatches = new Deque<Batch>();
  readonly #waiters = new Deque<Waiter>();
  #batchAt = NO_BATCH;
  #batchFlags = 0;
  #recordsInBatch = 0;
  #segmentStart: number;
  #writtenEnd: number;
  #atomicDepth = 0;
  #syncedNumber = 0;
  #wantedNumber = 0;
  #sealNumber = 0;
  #appending = false;
  #flushDeferred = false;
  #timer: Timer | undefined = undefined;
  #stopped = false;

  constructor(options: BatchWriterOptions) {
    this.#options = options;
    this.#segmentStart = options.log.segmentStarts.at(-1) ?? options.log.end;
    this.#writtenEnd = options.log.end;
    this.block = options.pool.take(0);
    this.page = new Page(options.log.end, this.block);
    options.pages.push(this.page);
  }

  get unsyncedBytes(): number {
    return this.page.end - this.#writtenEnd;
  }

  /** Whether what is at this address is in the open batch, and so has yet to be handed to the log. */
  isOpenAt(address: number): boolean {
    return this.#batchAt !== NO_BATCH && address >= this.page.start + this.#batchAt;
  }

  /** Makes room for a record in `block`, and returns where. */
  allocate(length: number): number {
    if (++this.#recordsInBatch > EARLY_WRITE_RECORDS && this.#atomicDepth === 0) this.#flush();
    const needed = this.#batchAt === NO_BATCH ? FIRST_RECORD_AT + length : length;
    if (this.page.length + needed > this.block.bytes.length) this.#turnPage(FIRST_RECORD_AT + length);
    if (this.#batchAt === NO_BATCH) this.#openBatch();
    this.lastRecordAt = this.page.length;
    this.page.length += length;
    return this.lastRecordAt;
  }

  atomically<T>(change: () => T): T {
    this.#atomicDepth++;
    try {
      return change();
    } finally {
      this.#atomicDepth--;
    }
  }

  afterSync(callback: () => void): void {
    this.#waiters.push({ batchNumber: this.batchNumber, callback });
    this.#wantedNumber = this.batchNumber;
    if (this.#syncedNumber === this.batchNumber) this.#options.scheduler.defer(() => this.#releaseWaiters());
    else this.#flushSoon();
  }

  /** Makes sure that a batch is open, though it may stay empty. */
  touch(): void {
    if (this.#batchAt !== NO_BATCH) return;
    this.allocate(0);
    this.lastRecordAt = NO_BATCH;
  }

  /** Follows what is written with an empty batch, so that damage to it cannot be taken for a torn tail. */
  seal(): void {
    if (this.#sealNumber === this.batchNumber) return;
    this.#closeBatch(false);
    this.touch();
    this.#sealNumber = this.batchNumber;
    this.#closeBatch(false);
  }

  /** Ends the newest segment early, so that it can be cleared. */
  roll(): void {
    this.#turnPage(0);
    this.#segmentStart = Number.NEGATIVE_INFINITY;
    this.touch();
  }

  /** Appends nothing more. */
  stop(): void {
    this.#stopped = true;
    this.#timer?.cancel();
  }

  #turnPage(minBytes: number): void {
    const { pool, pages } = this.#options;
    const full = this.page;
    this.#closeBatch(this.#atomicDepth > 0);
    this.block = pool.take(minBytes);
    this.page = new Page(full.end, this.block);
    if (full.length === 0) pages.remove(full);
    else if (full.end === this.#writtenEnd) this.#options.onPageWritten(full);
    pages.push(this.page);
  }

  #openBatch(): void {
    this.#batchAt = this.page.length;
    this.page.length += FIRST_RECORD_AT;
    this.batchNumber++;
    this.#timer?.cancel();
    this.#timer = this.#options.scheduler.after(LAZY_WRITE_MS, () => {
      this.#wantedNumber = this.batchNumber;
      this.#flush();
    });
  }

  #closeBatch(isContinued: boolean): void {
    const { page, block } = this;
    const at = this.#batchAt;
    if (at === NO_BATCH) return;
    block.bytes[at + BATCH_FLAGS_AT] = this.#batchFlags | (isContinued ? CONTINUED_IN_NEXT : 0);
    block.view.setUint32(at + BATCH_LENGTH_AT, page.length - at);
    this.#batchFlags = isContinued ? CONTINUES_PREVIOUS : 0;

    // A page lies within one segment, so that dropping a segment drops whole pages.
    const startsSegment = at === 0 && page.start - this.#segmentStart >= this.#options.segmentBytes;
    if (startsSegment) this.#segmentStart = page.start;
    const bytes = block.slice(at, page.length);
    this.#closedBatches.push({ number: this.batchNumber, page, bytes, startsSegment, isContinued });
    this.#batchAt = NO_BATCH;
    this.#recordsInBatch = 0;
    this.lastRecordAt = NO_BATCH;
    // Whoever waits for part of an atomic change waits for its last batch.
    if (isContinued) this.#wantedNumber = this.batchNumber + 1;
    this.#flushSoon();
  }

  #flushSoon(): void {
    if (this.#flushDeferred || this.#appending) return;
    this.#flushDeferred = true;
    this.#options.scheduler.deferWrite(() => {
      this.#flush();
      this.#flushDeferred = false;
    });
  }

  #flush(): void {
    if (this.#appending || this.#stopped) return;
    if (this.#closedBatches.length === 0 && this.#wantedNumber < this.batchNumber) return;
    this.#appending = true;
    if (this.#closedBatches.length === 0) this.#closeBatch(false);
    const batch = this.#closedBatches.shift();
    if (batch === undefined) this.#appending = false;
    else this.#options.log.append(batch.bytes, batch.startsSegment, (error) => this.#appended(batch, error));
  }

  #appended(batch: Batch, error: Error | undefined): void {
    this.#appending = false;
    if (error) {
      this.#stopped = true;
      this.#options.onFailure(error);
      return;
    }
    if (!batch.isContinued) this.#syncedNumber = batch.number;
    this.#writtenEnd += batch.bytes.length;
    // The disk gets its next batch before anyone is told of this one, so that the two kinds of work overlap.
    this.#flush();
    if (batch.page !== this.page && batch.page.end === this.#writtenEnd) this.#options.onPageWritten(batch.page);
    if (this.#syncedNumber === this.batchNumber) this.#sealWhenIdle();
    this.#releaseWaiters();
    this.#options.onSynced(batch.bytes.length);
  }

  #sealWhenIdle(): void {
    this.#timer?.cancel();
    if (this.#sealNumber === this.batchNumber) return;
    this.#timer = this.#options.scheduler.after(SEAL_AFTER_IDLE_MS, () => this.seal());
  }

  #releaseWaiters(): void {
    for (let next = this.#waiters.peek(); next && next.batchNumber <= this.#syncedNumber; next = this.#waiters.peek()) {
      this.#waiters.shift();
      this.#options.scheduler.defer(next.callback);
    }
  }
}
