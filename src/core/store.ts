import type { BrokerError } from "../message/errors.ts";
import type { LargeBody } from "../message/large-body.ts";
import type { Message } from "../message/message.ts";
import type { LargeBodyWriter } from "./api/large-body-writer.ts";
import type { Entry } from "./entries/entry.ts";
import type { EntryTable } from "./entries/entry-table.ts";

export type Json = null | boolean | number | string | readonly Json[] | { readonly [key: string]: Json | undefined };

export type Alarm = "memory" | "disk";

export interface StoreUsage {
  /** What only consuming gives back, and how much of that raises the alarm. */
  readonly memoryBytes: number;
  readonly memoryLimitBytes: number;
  /** Absent for a store that has none. */
  readonly disk: { readonly usedBytes: number; readonly freeBytes: number; readonly minFreeBytes: number } | undefined;
}

/** A large body that is being received. `abandon` also ends the sender's hold on one that entries now have. */
export interface IncomingBody extends LargeBodyWriter {
  readonly body: LargeBody;
  /** It is durable, or has failed. */
  readonly isSettled: boolean;
  readonly failure: BrokerError | undefined;
  /** For one that is not yet. */
  whenSettled(callback: () => void): void;
}

/** What the core needs kept. Changes take effect at once, and become durable in the order in which they were made. */
export interface Store {
  /** Names the newest batch that has a change in it. It only rises. */
  readonly batchNumber: number;
  /** Whether producers should be held back. */
  readonly isFull: boolean;
  /** The lasting reasons for that. A disk that is merely behind is none. */
  readonly alarms: readonly Alarm[];
  readonly usage: StoreUsage;
  /** What can still be written before the disk alarm. */
  readonly spareDiskBytes: number;
  /** The most that one subscriber which has stopped reading may leave waiting. */
  readonly backlogShareBytes: number;

  /** Brings `usage.disk` up to date. */
  measureDisk(): Promise<void>;

  /** A number that this store has never given before. */
  nextId(): number;

  /** The durable tables, each with the definition that it was created with. */
  durableTables(): Iterable<{ table: EntryTable; definition: Json }>;
  /** With a definition, the table is durable. */
  createTable(definition?: Json): EntryTable;
  definitionOf(table: EntryTable): Json | undefined;
  /** Changes some fields of a durable table's definition, and does nothing for another table. */
  redefine(table: EntryTable, changes: { readonly [field: string]: Json | undefined }): void;
  deleteTable(table: EntryTable): void;

  beginLargeBody(drained: () => void): IncomingBody;
  /** Keeps one copy of the message for entries that were just appended: all journalled, or none. */
  add(message: Message, entries: readonly Entry[]): void;
  /** Records the entry's attempts, times and flags. */
  update(entry: Entry): void;
  /** Takes the entry out of its table. */
  remove(entry: Entry): void;

  /**
   * The entry's message, valid until the turn's writes begin; `undefined` if it must be loaded first.
   * With `reuse`, readers in one turn share the message, and so whatever has been decoded or converted.
   */
  read(entry: Entry, reuse: boolean): Message | undefined;
  /** Calls back when `read` is worth trying again; or returns false, because the message is damaged. */
  load(entry: Entry, loaded: () => void): boolean;

  /** Small values by key, in separate spaces: whatever is kept that is not a message. */
  put(space: string, key: string, value: Json): void;
  get(space: string, key: string): Json | undefined;
  delete(space: string, key: string): void;
  /** Oldest first. */
  values(space: string): Iterable<[key: string, value: Json]>;

  /** After a crash, either all the changes made within the call are there, or none is. Calls may nest. */
  atomically<T>(change: () => T): T;
  /** Makes `batchNumber` name the batch of the next change, so that `afterSync` waits for a change yet to be made. */
  touch(): void;
  /** Calls back, in order and never within this call, once the batch now named by `batchNumber` is durable. */
  afterSync(callback: () => void): void;
  /** Calls back once, when `isFull` is false and something may have been freed. */
  whenRoom(callback: () => void): void;
  /** Undoes `whenRoom`. Returns whether the callback was still waiting. */
  stopWaiting(callback: () => void): boolean;
}
