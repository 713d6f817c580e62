/** A first-in, first-out ring whose operations all take constant time. */
export class Deque<T> {
  #items: (T | undefined)[] = [undefined, undefined, undefined, undefined];
  #head = 0;
  #length = 0;

  get length(): number {
    return this.#length;
  }

  push(item: T): void {
    if (this.#length === this.#items.length) this.#resize(this.#length * 2);
    this.#items[(this.#head + this.#length++) & (this.#items.length - 1)] = item;
  }

  shift(): T | undefined {
    if (this.#length === 0) return undefined;
    const item = this.#items[this.#head];
    this.#items[this.#head] = undefined;
    this.#head = (this.#head + 1) & (this.#items.length - 1);
    this.#length--;
    if (this.#length === 0 && this.#items.length > KEPT_CAPACITY) this.#resize(KEPT_CAPACITY);
    return item;
  }

  peek(): T | undefined {
    return this.#items[this.#head];
  }

  /** Counts from the oldest. */
  at(index: number): T | undefined {
    if (index < 0 || index >= this.#length) return undefined;
    return this.#items[(this.#head + index) & (this.#items.length - 1)];
  }

  /** Replaces an item that is there. */
  set(index: number, item: T): void {
    this.#items[(this.#head + index) & (this.#items.length - 1)] = item;
  }

  removeWhere(isUnwanted: (item: T) => boolean): void {
    for (let left = this.length; left > 0; left--) {
      const item = this.shift() as T;
      if (!isUnwanted(item)) this.push(item);
    }
  }

  *[Symbol.iterator](): IterableIterator<T> {
    for (let index = 0; index < this.#length; index++) yield this.at(index) as T;
  }

  #resize(capacity: number): void {
    // Not by `Array.from`, whose call for each slot was a hundredth of the time of a fan-out to 1,000.
    const items = new Array<T | undefined>(capacity).fill(undefined);
    for (let index = 0; index < this.#length; index++) items[index] = this.at(index);
    this.#items = items;
    this.#head = 0;
  }
}

// An emptied ring gives back what a burst made it take, but keeps enough for steady traffic.
const KEPT_CAPACITY = 4096;
