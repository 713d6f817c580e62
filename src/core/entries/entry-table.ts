import { Chunk, MAX_ROWS } from "./chunk.ts";
import {
  Entry,
  type EntryFields,
  type EntryState,
  GONE,
  MAX_ENTRY_PRIORITY,
  PRIORITY_SHIFT,
  STATE_AND_PRIORITY_MASK,
  STATE_MASK,
  WAITING,
} from "./entry.ts";

const ANY_STATE = ~(1 << GONE);
const FIRST_CAPACITY = 4;
/** An emptied table keeps a chunk of up to this many rows, so that a queue which is often empty does not allocate. */
const KEPT_CAPACITY = 1024;
const SPARSE_ROWS = MAX_ROWS / 8;

/** A queue's index: its entries in order of position. Positions only rise, and any entry can be removed. */
export class EntryTable {
  readonly id: number;
  /** Whether it outlives a restart, with those of its entries that are journalled. */
  readonly durable: boolean;
  nextPosition = 0;
  size = 0;
  sizeBytes = 0;
  /** A bit for each priority that has an entry waiting. */
  waitingPriorities = 0;

  #chunks: Chunk[] = [];
  #recent = 0;
  #untidy = false;
  readonly #countByState = [0, 0, 0, 0, 0, 0];
  readonly #waitingByPriority = new Array<number>(MAX_ENTRY_PRIORITY + 1).fill(0);

  constructor(id: number, durable: boolean) {
    this.id = id;
    this.durable = durable;
  }

  count(state: EntryState): number {
    return this.#countByState[state] as number;
  }

  /** Adds a ready entry at the end. */
  append(fields: EntryFields, sizeBytes: number, journalled: boolean): Entry {
    return this.insert(this.nextPosition, fields, sizeBytes, journalled);
  }

  /** Adds a ready entry at a position that has none. Only recovery inserts anywhere but at the end. */
  insert(position: number, fields: EntryFields, sizeBytes: number, journalled: boolean): Entry {
    const isLast = position >= this.nextPosition;
    const chunk = isLast ? this.#chunkAtEnd(position) : this.#chunkWithin(position);
    const row = isLast ? chunk.length : chunk.rowFrom(position);
    if (row === chunk.length) chunk.append(position);
    if (isLast) this.nextPosition = position + 1;

    const entry = new Entry(this, chunk, row, position);
    entry.fill(fields, sizeBytes, journalled);
    chunk.live++;
    this.size++;
    this.sizeBytes += sizeBytes + (fields.large?.sizeBytes ?? 0);
    return entry;
  }

  find(position: number): Entry | undefined {
    const chunk = this.#chunks[this.#chunkIndexFor(position)];
    if (chunk === undefined) return undefined;
    const row = chunk.rowFrom(position);
    if (row === chunk.length || chunk.positionAt(row) !== position) return undefined;
    return (chunk.statusAt(row) & STATE_MASK) === GONE ? undefined : new Entry(this, chunk, row, position);
  }

  /** The first entry at this position or later, in one of a set of states. */
  firstFrom(position: number, states: number = ANY_STATE): Entry | undefined {
    for (let index = Math.max(0, this.#chunkIndexFor(position)); index < this.#chunks.length; index++) {
      const chunk = this.#chunks[index] as Chunk;
      for (let row = chunk.rowFrom(position); row < chunk.length; row++) {
        if ((states >> (chunk.statusAt(row) & STATE_MASK)) & 1)
          return new Entry(this, chunk, row, chunk.positionAt(row));
      }
    }
    return undefined;
  }

  /** The first entry of this priority at this position or later, in one of a set of states. */
  firstMatching(position: number, priority: number, states: number): Entry | undefined {
    for (let index = Math.max(0, this.#chunkIndexFor(position)); index < this.#chunks.length; index++) {
      const chunk = this.#chunks[index] as Chunk;
      if ((chunk.priorities & (1 << priority)) === 0) continue;
      for (let row = chunk.rowFrom(position); row < chunk.length; row++) {
        const status = chunk.statusAt(row) & STATE_AND_PRIORITY_MASK;
        if (status >> PRIORITY_SHIFT !== priority || ((states >> (status & STATE_MASK)) & 1) === 0) continue;
        return new Entry(this, chunk, row, chunk.positionAt(row));
      }
    }
    return undefined;
  }

  /** Visits every entry in order. The visitor may remove entries. */
  visitAll(visit: (entry: Entry) => void): void {
    for (const chunk of [...this.#chunks]) {
      for (let row = 0; row < chunk.length; row++) {
        if ((chunk.statusAt(row) & STATE_MASK) !== GONE) visit(new Entry(this, chunk, row, chunk.positionAt(row)));
      }
    }
  }

  remove(entry: Entry): void {
    const { chunk } = entry;
    entry.state = GONE;
    this.size--;
    this.sizeBytes -= entry.sizeBytes;
    chunk.live--;
    if (chunk.live === SPARSE_ROWS) this.#untidy = true;
    if (chunk.live === 0) this.#dropUnlessKept(chunk, entry.position);
  }

  /** Merges sparse chunks, so that memory follows the entries that remain. No `Entry` outlives this. */
  tidy(): void {
    if (!this.#untidy) return;
    this.#untidy = false;
    const tidied: Chunk[] = [];
    let merged: Chunk | undefined;
    for (const chunk of this.#chunks) {
      // The first is usually being drained and the last filled, and copying either would be wasted.
      const isAtAnEnd = chunk === this.#chunks[0] || chunk === this.#chunks.at(-1);
      if (isAtAnEnd || chunk.live > SPARSE_ROWS) {
        tidied.push(chunk);
        merged = undefined;
      } else {
        merged = appendLiveRows(chunk, merged, tidied);
      }
    }
    this.#chunks = tidied;
  }

  /** For `Entry`. */
  countChange(from: EntryState, to: EntryState, priority: number): void {
    (this.#countByState[from] as number)--;
    (this.#countByState[to] as number)++;
    const change = ((WAITING >> to) & 1) - ((WAITING >> from) & 1);
    const waiting = (this.#waitingByPriority[priority] as number) + change;
    this.#waitingByPriority[priority] = waiting;
    if (waiting > 0) this.waitingPriorities |= 1 << priority;
    else this.waitingPriorities &= ~(1 << priority);
  }

  #dropUnlessKept(emptied: Chunk, position: number): void {
    const isKept = this.#chunks.length === 1 && emptied.capacity <= KEPT_CAPACITY;
    if (!isKept) this.#chunks.splice(this.#chunkIndexFor(position), 1);
  }

  /** The last chunk whose base is not beyond the position; -1 if there is none. */
  #chunkIndexFor(position: number): number {
    const chunks = this.#chunks;
    const recent = this.#recent;
    if (recent < chunks.length && (chunks[recent] as Chunk).base <= position) {
      if (recent + 1 === chunks.length || position < (chunks[recent + 1] as Chunk).base) return recent;
    }
    return this.#searchChunks(position);
  }

  #searchChunks(position: number): number {
    const chunks = this.#chunks;
    let low = 0;
    let high = chunks.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((chunks[middle] as Chunk).base <= position) low = middle + 1;
      else high = middle;
    }
    this.#recent = Math.max(0, low - 1);
    return low - 1;
  }

  #chunkAtEnd(position: number): Chunk {
    const chunks = this.#chunks;
    const last = chunks.length === 0 ? undefined : chunks[chunks.length - 1];
    if (last?.live === 0) last.clear(position);
    return last?.canAppend(position) ? last : this.#addChunk(position, last);
  }

  #addChunk(position: number, last: Chunk | undefined): Chunk {
    const chunk = new Chunk(position, last ? MAX_ROWS : FIRST_CAPACITY);
    this.#chunks.push(chunk);
    if (last !== undefined && last.live <= SPARSE_ROWS) this.#untidy = true;
    return chunk;
  }

  /** A chunk that either has a row for the position, or can append one. */
  #chunkWithin(position: number): Chunk {
    if (this.size === 0) this.#chunks = [];
    const index = this.#chunkIndexFor(position);
    const before = this.#chunks[index];
    if (before !== undefined) {
      const row = before.rowFrom(position);
      if (row < before.length && before.positionAt(row) === position) return before;
      if (row < before.length) this.#splitOff(index, row);
      if (before.canAppend(position)) return before;
    }
    const chunk = new Chunk(position, FIRST_CAPACITY);
    this.#chunks.splice(index + 1, 0, chunk);
    return chunk;
  }

  #splitOff(index: number, fromRow: number): void {
    const chunk = this.#chunks[index] as Chunk;
    const tail = new Chunk(chunk.positionAt(fromRow), chunk.length - fromRow);
    for (let row = fromRow; row < chunk.length; row++) {
      if ((chunk.statusAt(row) & STATE_MASK) !== GONE) tail.adopt(chunk, row);
    }
    chunk.truncate(fromRow);
    chunk.live -= tail.live;
    if (tail.live > 0) this.#chunks.splice(index + 1, 0, tail);
  }
}

/** Copies the chunk's live rows into `target`, and then into new chunks; returns the one that took the last. */
function appendLiveRows(chunk: Chunk, target: Chunk | undefined, chunks: Chunk[]): Chunk | undefined {
  let current = target;
  for (let row = 0; row < chunk.length; row++) {
    if ((chunk.statusAt(row) & STATE_MASK) === GONE) continue;
    if (!current?.canAppend(chunk.positionAt(row))) {
      current = new Chunk(chunk.positionAt(row), chunk.live);
      chunks.push(current);
    }
    current.adopt(chunk, row);
  }
  return current;
}
