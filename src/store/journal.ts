import type { Entry } from "../core/entries/entry.ts";
import { EntryTable } from "../core/entries/entry-table.ts";
import type { Alarm, IncomingBody, Json, Store, StoreUsage } from "../core/store.ts";
import type { Message } from "../message/message.ts";
import { ArrivingBody } from "./arriving-body.ts";
import { IdSequence } from "./id-sequence.ts";
import { assembleJournal, type JournalOptions, type JournalParts, recoverJournal } from "./journal-parts.ts";
import { TABLE_SPACE } from "./journal-state.ts";
import type { StoredBody } from "./large-bodies.ts";
import { type Snapshot, takeSnapshot } from "./snapshot.ts";

export type { JournalOptions };

const RELEASES_PER_SLICE = 50_000;

/** The store: one append-only journal for the whole broker, so that one sync covers every queue. */
export class Journal implements Store {
  readonly #options: JournalOptions;
  readonly #parts: JournalParts;
  readonly #ids: IdSequence;
  #closing: Promise<void> | undefined = undefined;

  static async open(options: JournalOptions): Promise<Journal> {
    const recovered = await recoverJournal(options);
    const journal: Journal = new Journal(
      options,
      assembleJournal(options, recovered, () => journal.nextId()),
    );
    const { room, failure } = journal.#parts;
    // No id may be given out before its reservation is durable.
    const [error] = await Promise.all([journal.#synced(), room.disk.measure()]);
    if (error === undefined) {
      failure.then(options.onFailure);
      return journal;
    }
    await options.log.close();
    throw error;
  }

  private constructor(options: JournalOptions, parts: JournalParts) {
    this.#options = options;
    this.#parts = parts;
    this.#ids = new IdSequence(this);
  }

  get batchNumber(): number {
    return this.#parts.writer.batchNumber;
  }

  get isFull(): boolean {
    return this.#parts.room.isFull;
  }

  get alarms(): Alarm[] {
    return this.#parts.room.alarms;
  }

  get usage(): StoreUsage {
    const { room, budget, bodies } = this.#parts;
    const { log, minFreeDiskBytes: minFreeBytes = 0 } = this.#options;
    const usedBytes = log.end - (log.segmentStarts[0] ?? 0) + bodies.totalBytes;
    const freeBytes = Math.max(0, room.disk.spareBytes + minFreeBytes);
    const disk = Number.isFinite(freeBytes) ? { usedBytes, freeBytes, minFreeBytes } : undefined;
    return { memoryBytes: room.residentBytes, memoryLimitBytes: Math.floor(budget.residentBytes), disk };
  }

  /** For whoever watches an idle broker, whose own writes would not show the disk filling up. */
  async measureDisk(): Promise<void> {
    await this.#parts.room.disk.measure();
  }

  get spareDiskBytes(): number {
    return this.#parts.room.disk.spareBytes;
  }

  get backlogShareBytes(): number {
    return this.#options.log.holdsMemory ? this.#parts.budget.residentBytes / 2 : this.spareDiskBytes;
  }

  nextId(): number {
    return this.#ids.next();
  }

  *durableTables(): Iterable<{ table: EntryTable; definition: Json }> {
    for (const [id, definition] of [...this.values(TABLE_SPACE)]) {
      yield { table: this.#parts.state.tables.get(Number(id)) as EntryTable, definition };
    }
  }

  createTable(definition?: Json): EntryTable {
    const table = new EntryTable(this.nextId(), definition !== undefined);
    this.#parts.state.tables.set(table.id, table);
    if (definition !== undefined) this.put(TABLE_SPACE, String(table.id), definition);
    return table;
  }

  definitionOf(table: EntryTable): Json | undefined {
    return this.get(TABLE_SPACE, String(table.id));
  }

  redefine(table: EntryTable, changes: { readonly [field: string]: Json | undefined }): void {
    const definition = this.definitionOf(table) as object | undefined;
    if (definition !== undefined) this.put(TABLE_SPACE, String(table.id), { ...definition, ...changes });
  }

  deleteTable(table: EntryTable): void {
    this.delete(TABLE_SPACE, String(table.id));
    this.#releaseAll(table);
  }

  beginLargeBody(drained: () => void): IncomingBody {
    const { bodies, room } = this.#parts;
    const { scheduler, compressLargeBodies: compress = false } = this.#options;
    return new ArrivingBody({ id: this.nextId(), bodies, room, scheduler, compress, drained });
  }

  add(message: Message, entries: readonly Entry[]): void {
    if (entries[0]?.journalled) this.#parts.journalled.add(message, entries);
    else this.#parts.transient.add(message, entries);
  }

  update(entry: Entry): void {
    if (entry.journalled) this.#parts.journalled.update(entry);
  }

  remove(entry: Entry): void {
    if (entry.journalled) this.#parts.journalled.recordRemoval(entry);
    this.#release(entry);
  }

  read(entry: Entry, reuse: boolean): Message | undefined {
    if (hasDamagedBody(entry)) return undefined;
    const { journalled, transient } = this.#parts;
    return (entry.journalled ? journalled.messages : transient.messages).read(entry, reuse);
  }

  load(entry: Entry, loaded: () => void): boolean {
    const { journalled, transient } = this.#parts;
    return !hasDamagedBody(entry) && (entry.journalled ? journalled.messages : transient.messages).load(entry, loaded);
  }

  put(space: string, key: string, value: Json): void {
    this.#parts.state.values.put(this.#parts.writer, space, key, value);
  }

  get(space: string, key: string): Json | undefined {
    return this.#parts.state.values.get(space, key);
  }

  delete(space: string, key: string): void {
    this.#parts.state.values.delete(this.#parts.writer, space, key);
  }

  values(space: string): Iterable<[string, Json]> {
    return this.#parts.state.values.values(space);
  }

  atomically<T>(change: () => T): T {
    return this.#parts.writer.atomically(change);
  }

  touch(): void {
    this.#parts.writer.touch();
  }

  afterSync(callback: () => void): void {
    this.#parts.writer.afterSync(callback);
  }

  whenRoom(callback: () => void): void {
    this.#parts.room.whenRoom(callback);
  }

  stopWaiting(callback: () => void): boolean {
    return this.#parts.room.stopWaiting(callback);
  }

  /** Has every change made before the call. */
  async snapshot(): Promise<Snapshot> {
    const failure = await this.#synced();
    if (failure) throw failure;
    return takeSnapshot(this.#options.log, this.#parts);
  }

  /** Syncs and seals what has been written, unless the journal has failed, and gives up the log. */
  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  async #close(): Promise<void> {
    const { compactor, cache, transient, writer } = this.#parts;
    this.#options.log.stopWaitingForRoom?.();
    compactor.stop();
    cache.stop();
    transient.stop();
    this.#ids.releaseUnused();
    writer.seal();
    await this.#synced();
    writer.stop();
    await this.#options.log.close();
  }

  /** Resolves to the failure, if there was one. */
  #synced(): Promise<Error | undefined> {
    const synced = new Promise<undefined>((resolve) => this.afterSync(() => resolve(undefined)));
    return Promise.race([this.#parts.failure, synced]);
  }

  #release(entry: Entry): void {
    if (entry.journalled) this.#parts.journalled.release(entry);
    else this.#parts.transient.release(entry);
    entry.table.remove(entry);
  }

  #releaseAll(table: EntryTable): void {
    let entry = table.firstFrom(0);
    for (let count = 0; entry && count < RELEASES_PER_SLICE; count++) {
      this.#release(entry);
      entry = table.firstFrom(entry.position + 1);
    }
    if (entry) this.#options.scheduler.nextTurn(() => this.#releaseAll(table));
    else this.#parts.state.tables.delete(table.id);
    // The sync that follows is what makes the compactor look.
    if (table.durable) this.#parts.writer.touch();
  }
}

function hasDamagedBody(entry: Entry): boolean {
  return (entry.large as StoredBody | undefined)?.isDamaged === true;
}
