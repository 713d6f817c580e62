import type { LargeBody } from "../../message/large-body.ts";

/** An entry's fields, as indexes into its row of 32-bit words. The first two words are its address, as a double. */
const POSITION_WORD = 2;
export const SIZE_WORD = 3;
export const STATUS_WORD = 4;
export const COUNTS_WORD = 5;
export const ROW_WORDS = 6;
export const ROW_DOUBLES = ROW_WORDS / 2;

export const MAX_ROWS = 4096;
/** Positions are kept as 32-bit distances from the chunk's base. */
const MAX_SPAN = 2 ** 31;

/** Fields that most entries do not have, so that a column exists only where one does. */
interface SparseColumns {
  expiresAt?: number[];
  dueAt?: number[];
  group?: (string | undefined)[];
  lastValueKey?: (string | undefined)[];
  large?: (LargeBody | undefined)[];
}

/** A run of rows in order of position, at 24 bytes each and with nothing for the garbage collector to trace. */
export class Chunk {
  base: number;
  words: Uint32Array;
  doubles: Float64Array;
  /** Rows in use, including those of entries that are gone. */
  length = 0;
  live = 0;
  /** A bit for each priority that has been here, so that a search can pass over the chunk. */
  priorities = 0;
  sparse: SparseColumns | undefined = undefined;

  constructor(base: number, capacity: number) {
    this.base = base;
    this.words = new Uint32Array(capacity * ROW_WORDS);
    this.doubles = new Float64Array(this.words.buffer);
  }

  get capacity(): number {
    return this.words.length / ROW_WORDS;
  }

  positionAt(row: number): number {
    return this.base + (this.words[row * ROW_WORDS + POSITION_WORD] as number);
  }

  statusAt(row: number): number {
    return this.words[row * ROW_WORDS + STATUS_WORD] as number;
  }

  /** The first row whose position is this or later; `length` if there is none. */
  rowFrom(position: number): number {
    // Without gaps, the distance from the base is the row.
    const guess = position - this.base;
    if (guess <= 0) return 0;
    if (guess < this.length && this.positionAt(guess) === position) return guess;
    let low = 0;
    let high = this.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.positionAt(middle) < position) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  canAppend(position: number): boolean {
    return this.length < MAX_ROWS && position - this.base < MAX_SPAN;
  }

  /** Adds a blank row for a position beyond all that are here. */
  append(position: number): number {
    if (this.length * ROW_WORDS === this.words.length) this.#grow();
    const at = this.length * ROW_WORDS;
    this.words[at + POSITION_WORD] = position - this.base;
    this.words[at + SIZE_WORD] = 0;
    this.words[at + STATUS_WORD] = 0;
    this.words[at + COUNTS_WORD] = 0;
    return this.length++;
  }

  /** Appends a copy of another chunk's live row. */
  adopt(from: Chunk, fromRow: number): void {
    const position = from.positionAt(fromRow);
    const row = this.append(position);
    for (let word = 0; word < ROW_WORDS; word++) {
      this.words[row * ROW_WORDS + word] = from.words[fromRow * ROW_WORDS + word] as number;
    }
    this.words[row * ROW_WORDS + POSITION_WORD] = position - this.base;
    this.live++;
    this.priorities |= from.priorities;
    if (from.sparse === undefined) return;
    this.setTime("expiresAt", row, from.sparse.expiresAt?.[fromRow] ?? 0);
    this.setTime("dueAt", row, from.sparse.dueAt?.[fromRow] ?? 0);
    this.setKey("group", row, from.sparse.group?.[fromRow]);
    this.setKey("lastValueKey", row, from.sparse.lastValueKey?.[fromRow]);
    this.setLarge(row, from.sparse.large?.[fromRow]);
  }

  setTime(name: "expiresAt" | "dueAt", row: number, time: number): void {
    if (time === 0 && this.sparse?.[name] === undefined) return;
    this.sparse ??= {};
    this.sparse[name] ??= [];
    setCell(this.sparse[name], row, time, 0);
  }

  setKey(name: "group" | "lastValueKey", row: number, key: string | undefined): void {
    if (key === undefined && this.sparse?.[name] === undefined) return;
    this.sparse ??= {};
    this.sparse[name] ??= [];
    setCell(this.sparse[name], row, key, undefined);
  }

  setLarge(row: number, body: LargeBody | undefined): void {
    if (body === undefined && this.sparse?.large === undefined) return;
    this.sparse ??= {};
    this.sparse.large ??= [];
    setCell(this.sparse.large, row, body, undefined);
  }

  truncate(length: number): void {
    this.length = length;
    for (const column of Object.values(this.sparse ?? {})) column.splice(length);
  }

  /** Empties it for use from a new base. */
  clear(base: number): void {
    this.base = base;
    this.length = 0;
    this.priorities = 0;
    this.sparse = undefined;
  }

  #grow(): void {
    const larger = new Uint32Array(Math.min(this.capacity * 4, MAX_ROWS) * ROW_WORDS);
    larger.set(this.words);
    this.words = larger;
    this.doubles = new Float64Array(larger.buffer);
  }
}

// Filling the gap keeps the array dense; with holes the engine would turn it into a dictionary.
function setCell<T>(column: T[], row: number, value: T, blank: T): void {
  while (column.length < row) column.push(blank);
  column[row] = value;
}
