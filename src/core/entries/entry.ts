import type { LargeBody } from "../../message/large-body.ts";
import type { Recurrence } from "../../message/message.ts";
import { type Chunk, COUNTS_WORD, ROW_DOUBLES, ROW_WORDS, SIZE_WORD, STATUS_WORD } from "./chunk.ts";
import type { EntryTable } from "./entry-table.ts";

export const GONE = 0;
/** Any consumer may have it. */
export const READY = 1;
/** A consumer or a transaction has it. */
export const DELIVERED = 2;
/** It waits for its `dueAt`. */
export const DELAYED = 3;
/** It waits for its message group to hand it out. */
export const GROUPED = 4;
/** Nobody may have it: it is on its way to the dead letters, or cannot be read. */
export const SET_ASIDE = 5;
export type EntryState = 0 | 1 | 2 | 3 | 4 | 5;

/** Sets of states, with a bit for each. */
export const ONLY_READY = 1 << READY;
export const WAITING = ONLY_READY | (1 << GROUPED);

export const STATE_MASK = 0b111;
export const PRIORITY_SHIFT = 3;
/** Those above 9 are for queues that were declared with `x-max-priority`. */
export const MAX_ENTRY_PRIORITY = 15;
export const STATE_AND_PRIORITY_MASK = 0b111_1111;
const JOURNALLED = 1 << 7;
const MAYBE_SEEN = 1 << 8;
const DOOM_SHIFT = 9;
const DOOM_MASK = 0b1111 << DOOM_SHIFT;
const RECURS = 1 << 13;
const SUSPECT = 1 << 14;
/** The high half of the status is the length of the stored envelope, and that of the counts is the sharers. */
const HIGH_HALF_SHIFT = 16;
const MAX_COUNT = 0xffff;

/**
 * A view of one row of a queue's table. It is cheap to make, and not to be kept beyond the task at hand, because
 * rows move when the table is tidied: keep the position.
 */
export class Entry {
  readonly table: EntryTable;
  readonly position: number;
  readonly chunk: Chunk;
  readonly row: number;

  constructor(table: EntryTable, chunk: Chunk, row: number, position: number) {
    this.table = table;
    this.chunk = chunk;
    this.row = row;
    this.position = position;
  }

  get state(): EntryState {
    return (word(this, STATUS_WORD) & STATE_MASK) as EntryState;
  }

  set state(state: EntryState) {
    const status = word(this, STATUS_WORD);
    const priority = (status & STATE_AND_PRIORITY_MASK) >> PRIORITY_SHIFT;
    setWord(this, STATUS_WORD, (status & ~STATE_MASK) | state);
    this.table.countChange((status & STATE_MASK) as EntryState, state, priority);
  }

  get priority(): number {
    return (word(this, STATUS_WORD) & STATE_AND_PRIORITY_MASK) >> PRIORITY_SHIFT;
  }

  /** Whether it outlives a restart. That also says which of the store's two spaces `address` is in. */
  get journalled(): boolean {
    return (word(this, STATUS_WORD) & JOURNALLED) !== 0;
  }

  /** An application may have seen it, though no failed attempt was counted. */
  get maybeSeen(): boolean {
    return (word(this, STATUS_WORD) & MAYBE_SEEN) !== 0;
  }

  set maybeSeen(maybeSeen: boolean) {
    setWord(
      this,
      STATUS_WORD,
      maybeSeen ? word(this, STATUS_WORD) | MAYBE_SEEN : word(this, STATUS_WORD) & ~MAYBE_SEEN,
    );
  }

  /** Whether it is the pattern for a series of deliveries, and not itself to be delivered. */
  get recurs(): boolean {
    return (word(this, STATUS_WORD) & RECURS) !== 0;
  }

  /** Consumers have been lost too often while it was the oldest that they held. */
  get suspect(): boolean {
    return (word(this, STATUS_WORD) & SUSPECT) !== 0;
  }

  set suspect(suspect: boolean) {
    setWord(this, STATUS_WORD, suspect ? word(this, STATUS_WORD) | SUSPECT : word(this, STATUS_WORD) & ~SUSPECT);
  }

  /** Why it is to be dead-lettered, as a small number; 0 if it is not. */
  get doom(): number {
    return (word(this, STATUS_WORD) & DOOM_MASK) >> DOOM_SHIFT;
  }

  set doom(doom: number) {
    setWord(this, STATUS_WORD, (word(this, STATUS_WORD) & ~DOOM_MASK) | (doom << DOOM_SHIFT));
  }

  /** Failed attempts; the count stops at 65,535. */
  get attempts(): number {
    return word(this, COUNTS_WORD) & MAX_COUNT;
  }

  set attempts(attempts: number) {
    setWord(this, COUNTS_WORD, (word(this, COUNTS_WORD) & ~MAX_COUNT) | Math.min(attempts, MAX_COUNT));
  }

  get deliveryCount(): number {
    return this.attempts + (this.maybeSeen ? 1 : 0);
  }

  get address(): number {
    return this.chunk.doubles[this.row * ROW_DOUBLES] as number;
  }

  /** The message's size, with its large body if it has one. */
  get sizeBytes(): number {
    return word(this, SIZE_WORD) + (this.large?.sizeBytes ?? 0);
  }

  /** The part of its record that it shares with the other entries that the record was written for. */
  get recordBytes(): number {
    return word(this, SIZE_WORD) + (word(this, STATUS_WORD) >>> HIGH_HALF_SHIFT);
  }

  get large(): LargeBody | undefined {
    return this.chunk.sparse?.large?.[this.row];
  }

  /** How many entries the record was written for. */
  get sharers(): number {
    return word(this, COUNTS_WORD) >>> HIGH_HALF_SHIFT;
  }

  get expiresAt(): number {
    return this.chunk.sparse?.expiresAt?.[this.row] ?? 0;
  }

  set expiresAt(time: number) {
    this.chunk.setTime("expiresAt", this.row, time);
  }

  get dueAt(): number {
    return this.chunk.sparse?.dueAt?.[this.row] ?? 0;
  }

  set dueAt(time: number) {
    this.chunk.setTime("dueAt", this.row, time);
  }

  get group(): string | undefined {
    return this.chunk.sparse?.group?.[this.row];
  }

  set group(key: string | undefined) {
    this.chunk.setKey("group", this.row, key);
  }

  get lastValueKey(): string | undefined {
    return this.chunk.sparse?.lastValueKey?.[this.row];
  }

  set lastValueKey(key: string | undefined) {
    this.chunk.setKey("lastValueKey", this.row, key);
  }

  /** For the table: fills in a row that is blank, or whose entry is gone, as ready. */
  fill(fields: EntryFields, sizeBytes: number, journalled: boolean): void {
    const { chunk, row } = this;
    const { words } = chunk;
    const { priority } = fields;
    const flags = (journalled ? JOURNALLED : 0) | (fields.recurrence === undefined ? 0 : RECURS);
    words[row * ROW_WORDS + STATUS_WORD] = READY | (priority << PRIORITY_SHIFT) | flags;
    words[row * ROW_WORDS + COUNTS_WORD] = 0;
    words[row * ROW_WORDS + SIZE_WORD] = sizeBytes;
    this.table.countChange(GONE, READY, priority);
    chunk.priorities |= 1 << priority;
    if (fields.expiresAt !== 0) chunk.setTime("expiresAt", row, fields.expiresAt);
    if (fields.deliverAt !== 0) chunk.setTime("dueAt", row, fields.deliverAt);
    if (fields.group !== undefined) chunk.setKey("group", row, fields.group);
    if (fields.lastValueKey !== undefined) chunk.setKey("lastValueKey", row, fields.lastValueKey);
    if (fields.large !== undefined) chunk.setLarge(row, fields.large);
  }

  /** For the store: says where the message's record is. */
  locate(address: number, sharers: number, recordBytes: number): void {
    const { words, doubles } = this.chunk;
    const at = this.row * ROW_WORDS;
    const envelopeBytes = Math.min(recordBytes - (words[at + SIZE_WORD] as number), MAX_COUNT);
    doubles[this.row * ROW_DOUBLES] = address;
    words[at + STATUS_WORD] = withHighHalf(words[at + STATUS_WORD] as number, envelopeBytes);
    words[at + COUNTS_WORD] = withHighHalf(words[at + COUNTS_WORD] as number, Math.min(sharers, MAX_COUNT));
  }
}

function withHighHalf(word: number, value: number): number {
  return (value << HIGH_HALF_SHIFT) | (word & MAX_COUNT);
}

// Plain functions, because Node 20 reaches a private accessor through a call into the runtime.
function word({ chunk, row }: Entry, index: number): number {
  return chunk.words[row * ROW_WORDS + index] as number;
}

function setWord({ chunk, row }: Entry, index: number, value: number): void {
  chunk.words[row * ROW_WORDS + index] = value;
}

/** The part of an envelope that an entry repeats, so that a queue can act on it without reading the message. */
export interface EntryFields {
  readonly priority: number;
  readonly expiresAt: number;
  readonly deliverAt: number;
  readonly group: string | undefined;
  readonly lastValueKey: string | undefined;
  readonly recurrence?: Recurrence | undefined;
  readonly large?: LargeBody | undefined;
}
