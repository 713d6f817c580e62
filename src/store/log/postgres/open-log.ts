import { setTimeout as pause } from "node:timers/promises";
import type { Logger } from "../../../core/logger.ts";
import { BrokerError, isLeaseLost, quote } from "../../../message/errors.ts";
import { describeError } from "../../../system/describe-error.ts";
import { BATCH_HEADER_BYTES, FellBehind, type Visit } from "../log.ts";
import { assertAppendable, countSegmentsBefore, notOpen, notStored } from "../misuse.ts";
import { indexHolding } from "../search.ts";
import { PostgresBlobs } from "./blobs.ts";
import { type Ask, type DatabaseOptions, placeOf, Session } from "./database.ts";
import { Follower } from "./follower.ts";
import { Lease } from "./lease.ts";
import { type Placement, Segments } from "./segments.ts";

const FOLLOW_EVERY_MS = 100;

export interface PostgresLogOptions {
  readonly url: string;
  /** Brokers with the same name share a log. */
  readonly name: string;
  readonly logger: Logger;
  /** Told when another broker has the lease, and `open` then waits for it. Without this, it rejects with `STORE_LOCKED`. */
  onStandby?(holder: string): void;
  /** It is too late for any append, whether or not one is under way. */
  onLost?(error: Error): void;
  /** The database has worked before, so an outage is waited out. */
  readonly isRejoining?: boolean;
  /** Ends the wait in `open`. */
  readonly signal?: AbortSignal | undefined;
}

/** One opening of a log in PostgreSQL: following it, and then holding its lease. */
export class OpenLog {
  end = 0;
  segmentStarts: number[] = [];
  readonly blobs: PostgresBlobs;
  readonly #options: PostgresLogOptions;
  readonly #ending = new AbortController();
  readonly #lease: Lease;
  readonly #group: number;
  readonly #reading: Session;
  readonly #reader: Segments;
  readonly #writer: Segments;
  /** Until it has read all that there is. */
  #follower: Follower | undefined;
  #durableEnd = 0;
  #durableStart = 0;
  #appending: Promise<void> | undefined;
  #dropping: Promise<void> | undefined;
  #isOpen = false;

  constructor(options: PostgresLogOptions, group: number) {
    const database: DatabaseOptions = { ...options, ended: this.#ending.signal };
    this.#options = options;
    this.#group = group;
    this.#lease = new Lease(database, group);
    this.#reading = new Session(database, "reads", async (ask) =>
      this.#follower?.assertSameHistory(new Segments(ask, group)),
    );
    this.#reader = new Segments(this.#reading.ask, group);
    this.#writer = new Segments(new Session(database, "appends", (ask) => this.#assertWhole(ask)).ask, group);
    this.blobs = new PostgresBlobs(new Session(database, "large messages").ask, options.logger);
  }

  async open(visit: Visit, forgetBefore: ((offset: number) => void) | undefined): Promise<void> {
    const { signal } = this.#options;
    const cancel = (): void => this.#ending.abort(signal?.reason);
    signal?.throwIfAborted();
    signal?.addEventListener("abort", cancel);
    try {
      const follower = new Follower(this.#reader, visit, forgetBefore);
      this.#follower = follower;
      await this.#followUntilTaken(follower);
      void this.#lease.keep((error) => this.#fail(error as Error));
      await follower.catchUp();
      this.#follower = undefined;
      // The connection that has been following may still lead to a former primary.
      if ((await this.#writer.extent()).end !== follower.end) throw new FellBehind();
      this.end = this.#durableEnd = follower.end;
      this.segmentStarts = follower.segmentStarts;
      await this.blobs.start(this.#group, this.#lease.epoch);
      this.#dropSpent(this.segmentStarts[0] ?? 0);
      this.#isOpen = true;
    } catch (error) {
      await this.close();
      throw isLeaseLost(error) && this.#options.onStandby ? new FellBehind() : error;
    } finally {
      signal?.removeEventListener("abort", cancel);
    }
  }

  append(batch: Uint8Array, startSegment: boolean, done: (error?: Error) => void): void {
    assertAppendable(batch, this.#appending !== undefined);
    if (!this.#isOpen) {
      queueMicrotask(() => done(notOpen()));
      return;
    }
    const { end: offset, segmentStarts: starts } = this;
    if (startSegment || starts.length === 0) starts.push(offset);
    this.end += batch.length;
    // The row's columns do the header's work.
    batch.fill(0, 0, BATCH_HEADER_BYTES);
    const placement = { offset, segment: starts.at(-1) as number, logStart: starts[0] as number };
    this.#appending = this.#write(placement, batch).then((error) => {
      this.#appending = undefined;
      done(error);
    });
  }

  async read(offset: number, into: Uint8Array): Promise<void> {
    if (!this.#isOpen) throw notOpen();
    const segment = this.segmentStarts[indexHolding(this.segmentStarts, offset)];
    const end = offset + into.length;
    if (segment === undefined || end > this.#durableEnd) throw notStored(offset, into.length);
    let filled = 0;
    for (const batch of await this.#reader.read(segment, offset, end)) {
      if (filled + batch.length > into.length) throw notStored(offset, into.length);
      into.set(batch, filled);
      filled += batch.length;
    }
    if (filled === into.length) return;
    throw new BrokerError("STORE_DAMAGED", `The log in PostgreSQL lacks the batch at offset ${offset + filled}.`);
  }

  dropBefore(offset: number): void {
    this.segmentStarts.splice(0, countSegmentsBefore(this.segmentStarts, offset));
  }

  async close(): Promise<void> {
    this.#isOpen = false;
    await Promise.all([this.#appending, this.blobs.stop()]);
    await Promise.all([this.#dropping, this.#reading.drained()]);
    await this.#lease.release();
    this.#ending.abort(notOpen());
  }

  async #followUntilTaken(follower: Follower): Promise<void> {
    const { name, url, onStandby } = this.#options;
    let lastHolder: string | undefined;
    while (!(await this.#lease.tryToTake())) {
      const { holder } = this.#lease;
      if (holder !== undefined && onStandby === undefined) {
        throw new BrokerError("STORE_LOCKED", `The broker ${quote(name)} at ${placeOf(url)} is running on ${holder}.`);
      }
      if (holder !== undefined && holder !== lastHolder) onStandby?.(holder);
      lastHolder = holder ?? lastHolder;
      await follower.catchUp();
      await pause(FOLLOW_EVERY_MS);
    }
  }

  /** Resolves to the error, if there is one. */
  async #write(placement: Placement, batch: Uint8Array): Promise<Error | undefined> {
    try {
      await this.#writer.write(this.#lease, placement, batch);
    } catch (error) {
      this.#fail(error as Error);
      return this.#ending.signal.reason;
    }
    this.#durableEnd = placement.offset + batch.length;
    if (placement.logStart > this.#durableStart) this.#dropSpent(placement.logStart);
    return undefined;
  }

  /** On the connection that reads, so that the reads that were asked for before still find their table. */
  #dropSpent(logStart: number): void {
    this.#durableStart = logStart;
    this.#dropping = this.#reader.dropBefore(logStart).catch((error) => {
      if (this.#ending.signal.aborted) return;
      this.#options.logger.warn("A spent table could not be dropped", { error: describeError(error) });
    });
  }

  /** A new connection may lead to another database, such as a standby that was not synchronous. */
  async #assertWhole(ask: Ask): Promise<void> {
    const { end } = await new Segments(ask, this.#group).extent();
    if (end >= this.#durableEnd) return;
    throw new BrokerError(
      "STORE_FAILED",
      `PostgreSQL has lost the last ${this.#durableEnd - end} bytes of the log, which it had committed. Promote only a synchronous standby.`,
    );
  }

  #fail(error: Error): void {
    if (this.#ending.signal.aborted) return;
    this.#ending.abort(error);
    if (this.#isOpen) this.#options.onLost?.(error);
  }
}
