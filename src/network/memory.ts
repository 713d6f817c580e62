import { NETWORK_SPACE_PREFIX } from "../core/routing/outboxes.ts";
import type { Json, Store } from "../core/store.ts";

/** The last position that has come from the store with this id, and the run of the broker that sent it. */
export type Mark = { readonly id: string; readonly run: string; readonly position: number };

type Shapes = {
  /** By name. */
  member: { readonly id: string; readonly version: number };
  /** By a member's name and the notice's text. */
  notice: true;
  /** By a neighbour's name: how far its messages have been stored here. */
  mark: Mark;
  /** By a neighbour's name: those of this broker's own for the link. */
  filters: Json;
};

/** What one virtual host stores of its network. A key is a list in JSON, which starts with the kind of value. */
export class Memory {
  readonly #store: Store;
  readonly #space: string;

  constructor(store: Store, vhost: string) {
    this.#store = store;
    this.#space = NETWORK_SPACE_PREFIX + vhost;
  }

  get<Kind extends keyof Shapes>(...key: [Kind, ...string[]]): Shapes[Kind] | undefined {
    return this.#store.get(this.#space, JSON.stringify(key)) as Shapes[Kind] | undefined;
  }

  put<Kind extends keyof Shapes>(key: [Kind, ...string[]], value: Shapes[Kind]): void {
    this.#store.put(this.#space, JSON.stringify(key), value);
  }

  delete(...key: [keyof Shapes, ...string[]]): void {
    this.#store.delete(this.#space, JSON.stringify(key));
  }

  *all<Kind extends keyof Shapes>(kind: Kind): Iterable<[key: string[], value: Shapes[Kind]]> {
    for (const [text, value] of this.#store.values(this.#space)) {
      const [first, ...key] = JSON.parse(text) as string[];
      if (first === kind) yield [key, value as Shapes[Kind]];
    }
  }
}
