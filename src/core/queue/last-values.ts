import { DELIVERED, type Entry } from "../entries/entry.ts";
import type { Queue } from "./queue.ts";

/** Keeps only the newest of a queue's entries with each key. One that a consumer has is left until it comes back. */
export class LastValues {
  readonly #queue: Queue;
  readonly #newest = new Map<string, number>();

  constructor(queue: Queue) {
    this.#queue = queue;
  }

  /** The entry that a message with this key would take the place of. */
  waitingWith(key: string | undefined): Entry | undefined {
    const position = key === undefined ? undefined : this.#newest.get(key);
    const entry = position === undefined ? undefined : this.#queue.find(position);
    return entry?.state === DELIVERED ? undefined : entry;
  }

  add(entry: Entry, key: string): void {
    const previous = this.waitingWith(key);
    this.#newest.set(key, entry.position);
    if (previous !== undefined) this.#queue.drop(previous, "replaced");
  }

  isSuperseded({ lastValueKey, position }: Entry): boolean {
    return lastValueKey !== undefined && this.#newest.get(lastValueKey) !== position;
  }

  left(entry: Entry): void {
    if (entry.lastValueKey !== undefined && !this.isSuperseded(entry)) this.#newest.delete(entry.lastValueKey);
  }
}
