import { type Entry, MAX_ENTRY_PRIORITY, ONLY_READY } from "../entries/entry.ts";
import type { EntryTable } from "../entries/entry-table.ts";
import { Heap } from "../heap.ts";

/** Positions that became ready after a cursor had passed them. */
interface Stragglers {
  readonly inOrder: Heap<number>;
  readonly known: Set<number>;
}

/**
 * A reader's place in a queue, for each priority. It passes each entry once, so a wall of messages that a selector
 * does not want is not scanned again; an entry that returns behind it is noted and offered first.
 */
export class Cursor {
  readonly #table: EntryTable;
  readonly #states: number;
  readonly #next: number[] = new Array(MAX_ENTRY_PRIORITY + 1).fill(0);
  #stragglers: (Stragglers | undefined)[] | undefined = undefined;

  constructor(table: EntryTable, states: number = ONLY_READY) {
    this.#table = table;
    this.#states = states;
  }

  /** The ready entry that comes first, among those before `end`. */
  peek(end: number): Entry | undefined {
    for (let left = this.#table.waitingPriorities; left !== 0; ) {
      const priority = 31 - Math.clz32(left);
      const entry = this.#peekStraggler(priority, end) ?? this.#peekAhead(priority, end);
      if (entry !== undefined) return entry;
      left ^= 1 << priority;
    }
    return undefined;
  }

  /** Moves past the entry that `peek` gave. */
  pass(entry: Entry): void {
    const { priority, position } = entry;
    if (position >= (this.#next[priority] as number)) this.#next[priority] = position + 1;
    else this.#dropStraggler(this.#stragglers?.[priority] as Stragglers);
  }

  becameReady(entry: Entry): void {
    const { priority, position } = entry;
    if (position >= (this.#next[priority] as number)) return;
    this.#stragglers ??= [];
    const stragglers = this.#stragglers[priority] ?? { inOrder: new Heap<number>(Number), known: new Set() };
    this.#stragglers[priority] = stragglers;
    if (stragglers.known.has(position)) return;
    stragglers.known.add(position);
    stragglers.inOrder.push(position);
  }

  #peekAhead(priority: number, end: number): Entry | undefined {
    const from = this.#next[priority] as number;
    if (from >= end) return undefined;
    const entry = this.#table.firstMatching(from, priority, this.#states);
    this.#next[priority] = Math.min(entry?.position ?? end, end);
    return entry !== undefined && entry.position < end ? entry : undefined;
  }

  #peekStraggler(priority: number, end: number): Entry | undefined {
    const stragglers = this.#stragglers?.[priority];
    if (stragglers === undefined) return undefined;
    while (stragglers.inOrder.size > 0) {
      const entry = this.#table.find(stragglers.inOrder.peek() as number);
      if (entry !== undefined && (this.#states >> entry.state) & 1) return entry.position < end ? entry : undefined;
      this.#dropStraggler(stragglers);
    }
    return undefined;
  }

  #dropStraggler(stragglers: Stragglers): void {
    stragglers.known.delete(stragglers.inOrder.pop() as number);
  }
}
