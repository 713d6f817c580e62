interface Link<Key, Value> {
  readonly key: Key;
  readonly value: Value;
  older: Link<Key, Value> | undefined;
  newer: Link<Key, Value> | undefined;
}

/** A map that knows its oldest entry. To find its first, a `Map` steps over all those that were deleted before it. */
export class Arrivals<Key, Value> {
  readonly #links = new Map<Key, Link<Key, Value>>();
  #oldest: Link<Key, Value> | undefined = undefined;
  #newest: Link<Key, Value> | undefined = undefined;

  get size(): number {
    return this.#links.size;
  }

  get oldest(): { readonly key: Key; readonly value: Value } | undefined {
    return this.#oldest;
  }

  get(key: Key): Value | undefined {
    return this.#links.get(key)?.value;
  }

  /** It becomes the newest, also if it was there. */
  set(key: Key, value: Value): void {
    this.delete(key);
    const link = { key, value, older: this.#newest, newer: undefined };
    if (this.#newest === undefined) this.#oldest = link;
    else this.#newest.newer = link;
    this.#newest = link;
    this.#links.set(key, link);
  }

  delete(key: Key): void {
    const link = this.#links.get(key);
    if (link === undefined) return;
    this.#links.delete(key);
    if (link.older === undefined) this.#oldest = link.newer;
    else link.older.newer = link.newer;
    if (link.newer === undefined) this.#newest = link.older;
    else link.newer.older = link.older;
  }
}
