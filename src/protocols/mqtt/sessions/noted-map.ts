import type { Inbox, Json } from "../../../core/api/index.ts";

/** A map that a durable inbox keeps, with a note `PREFIX:KEY` for each entry. Without one it is only in memory. */
export class NotedMap<Key extends string | number, Value extends Json> {
  readonly #entries = new Map<Key, Value>();
  readonly #inbox: Inbox | undefined;
  readonly #prefix: string;

  constructor(inbox: Inbox | undefined, name: string, readKey: (text: string) => Key) {
    this.#inbox = inbox?.durable ? inbox : undefined;
    this.#prefix = `${name}:`;
    for (const [key, value] of this.#inbox?.notes() ?? []) {
      if (key.startsWith(this.#prefix)) this.#entries.set(readKey(key.slice(this.#prefix.length)), value as Value);
    }
  }

  get entries(): ReadonlyMap<Key, Value> {
    return this.#entries;
  }

  set(key: Key, value: Value): void {
    this.#entries.set(key, value);
    this.#inbox?.setNote(this.#prefix + key, value);
  }

  /** Returns whether it was there. */
  delete(key: Key): boolean {
    if (!this.#entries.delete(key)) return false;
    this.#inbox?.setNote(this.#prefix + key, undefined);
    return true;
  }
}
