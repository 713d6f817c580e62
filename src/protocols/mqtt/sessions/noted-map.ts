import type { Inbox, Json } from "../../../core/api/index.ts";

const NO_ENTRIES: ReadonlyMap<never, never> = new Map<never, never>();

/** A map that a durable inbox keeps, with a note `PREFIX:KEY` for each entry. Without one it is only in memory. */
export class NotedMap<Key extends string | number, Value extends Json> {
  #entries: Map<Key, Value> | undefined = undefined;
  readonly #inbox: Inbox | undefined;
  readonly #prefix: string;

  constructor(inbox: Inbox | undefined, name: string, readKey: (text: string) => Key) {
    this.#inbox = inbox?.durable ? inbox : undefined;
    this.#prefix = `${name}:`;
    for (const [key, value] of this.#inbox?.notes() ?? []) {
      if (key.startsWith(this.#prefix)) this.#remember(readKey(key.slice(this.#prefix.length)), value as Value);
    }
  }

  get entries(): ReadonlyMap<Key, Value> {
    return this.#entries ?? NO_ENTRIES;
  }

  set(key: Key, value: Value): void {
    this.#remember(key, value);
    this.#inbox?.setNote(this.#prefix + key, value);
  }

  /** Returns whether it was there. */
  delete(key: Key): boolean {
    if (!this.#entries?.delete(key)) return false;
    this.#inbox?.setNote(this.#prefix + key, undefined);
    return true;
  }

  #remember(key: Key, value: Value): void {
    this.#entries ??= new Map();
    this.#entries.set(key, value);
  }
}
