import { bisect } from "./bisect.ts";
import { Deque } from "./deque.ts";

const SLACK = 1024;

/**
 * A map for keys that mostly rise, and mostly leave in the order in which they came, as those of deliveries do.
 * A ring holds them with no hashing and no garbage, at a third of a `Map`'s cost. The few that come out of order, or
 * linger far behind the rest, are in a `Map`.
 */
export class RisingMap<T> {
  size = 0;
  readonly #keys = new Deque<number>();
  /** A hole is where one has left. There is none at the front. */
  readonly #values = new Deque<T | undefined>();
  #highestKey = 0;
  #others: Map<number, T> | undefined = undefined;

  get(key: number): T | undefined {
    return this.#values.at(this.#indexOf(key)) ?? this.#others?.get(key);
  }

  has(key: number): boolean {
    return this.get(key) !== undefined;
  }

  /** The key must not be there. */
  add(key: number, value: T): void {
    this.size++;
    if (this.#keys.length > 0 && key <= this.#highestKey) {
      this.#setAside(key, value);
      return;
    }
    this.#highestKey = key;
    this.#keys.push(key);
    this.#values.push(value);
    while (this.#keys.length > 2 * this.size + SLACK) {
      this.#setAside(this.#keys.peek() as number, this.#values.peek() as T);
      this.#dropOldest();
    }
  }

  delete(key: number): void {
    const index = this.#indexOf(key);
    if (this.#values.at(index) !== undefined) {
      this.size--;
      if (index === 0) this.#dropOldest();
      else this.#values.set(index, undefined);
    } else if (this.#others?.delete(key)) {
      this.size--;
      if (this.#others.size === 0) this.#others = undefined;
    }
  }

  /** In order of their keys. */
  entries(): [key: number, value: T][] {
    const entries = [...(this.#others ?? [])];
    for (let index = 0; index < this.#keys.length; index++) {
      const value = this.#values.at(index);
      if (value !== undefined) entries.push([this.#keys.at(index) as number, value]);
    }
    return entries.sort(([one], [other]) => one - other);
  }

  /** -1 if the ring has no place for it. */
  #indexOf(key: number): number {
    const keys = this.#keys;
    if (keys.length === 0 || key > this.#highestKey) return -1;
    // Without gaps, the distance from the oldest is the index.
    const guess = key - (keys.peek() as number);
    return keys.at(guess) === key ? guess : search(keys, key);
  }

  #setAside(key: number, value: T): void {
    this.#others ??= new Map();
    this.#others.set(key, value);
  }

  #dropOldest(): void {
    do {
      this.#keys.shift();
      this.#values.shift();
    } while (this.#values.length > 0 && this.#values.peek() === undefined);
  }
}

function search(keys: Deque<number>, key: number): number {
  const index = bisect(keys.length, (other) => (keys.at(other) as number) < key);
  return keys.at(index) === key ? index : -1;
}
