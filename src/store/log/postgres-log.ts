import { BrokerError, quote } from "../../message/errors.ts";
import type { Blobs } from "./blobs.ts";
import type { Log, Visit } from "./log.ts";
import { MemoryBlobs } from "./memory-blobs.ts";
import { notOpen } from "./misuse.ts";
import { placeOf, Session } from "./postgres/database.ts";
import { OpenLog, type PostgresLogOptions } from "./postgres/open-log.ts";
import { hasGroup, joinGroup, reportDurability } from "./postgres/tables.ts";

/** The log in PostgreSQL, where a group of brokers share it; docs/failover.md has the tables. It can be opened again. */
export class PostgresLog implements Log {
  readonly #options: PostgresLogOptions;
  #group: number | undefined;
  /** The latest, which still answers for `end` once it is closed. */
  #log: OpenLog | undefined;

  constructor(options: PostgresLogOptions) {
    this.#options = options;
  }

  get end(): number {
    return this.#log?.end ?? 0;
  }

  get segmentStarts(): readonly number[] {
    return this.#log?.segmentStarts ?? [];
  }

  readonly blobs: Blobs = {
    list: () => this.#blobs.list(),
    create: (id, options) => this.#blobs.create(id, options),
    open: (id) => this.#blobs.open(id),
    delete: (id) => this.#blobs.delete(id),
  };

  get description(): string {
    return `the store of ${quote(this.#options.name)} at ${placeOf(this.#options.url)}`;
  }

  /** For tools, to which a mistyped name must not pass for a store that is empty. */
  async assertExists(): Promise<void> {
    const { url, name, logger } = this.#options;
    const done = new AbortController();
    const session = new Session({ url, logger, ended: done.signal }, "start");
    if (await hasGroup(session.askOnce, name).finally(() => done.abort())) return;
    throw new BrokerError("NOT_FOUND", `${placeOf(url)} holds no broker named ${quote(name)}. Name it with --name.`);
  }

  async open(visit: Visit, forgetBefore?: (offset: number) => void): Promise<void> {
    this.#group ??= await this.#join();
    const log = new OpenLog(this.#options, this.#group);
    await log.open(visit, forgetBefore);
    this.#log = log;
  }

  append(batch: Uint8Array, startSegment: boolean, done: (error?: Error) => void): void {
    if (this.#log) this.#log.append(batch, startSegment, done);
    else queueMicrotask(() => done(notOpen()));
  }

  async read(offset: number, into: Uint8Array): Promise<void> {
    if (!this.#log) throw notOpen();
    await this.#log.read(offset, into);
  }

  dropBefore(offset: number): void {
    this.#log?.dropBefore(offset);
  }

  /** PostgreSQL does not say. */
  async freeBytes(): Promise<number> {
    return Number.POSITIVE_INFINITY;
  }

  async close(): Promise<void> {
    await this.#log?.close();
  }

  /** Blobs that were never started refuse everything. */
  get #blobs(): Blobs {
    return this.#log?.blobs ?? new MemoryBlobs();
  }

  async #join(): Promise<number> {
    const { url, name, logger, isRejoining, signal } = this.#options;
    const done = new AbortController();
    const ended = AbortSignal.any(signal ? [signal, done.signal] : [done.signal]);
    const session = new Session({ url, logger, ended }, "start");
    const { ask } = session;
    try {
      if (!isRejoining) await session.assertReachable();
      const group = await joinGroup(ask, name);
      await reportDurability(ask, logger);
      return group;
    } finally {
      done.abort();
    }
  }
}
