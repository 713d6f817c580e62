import { ROUTE_SPACE_PREFIX } from "../core/routing/reserved.ts";
import type { Json, Store } from "../core/store.ts";
import type { EndpointState } from "./endpoints/endpoint.ts";
import type { StateChange } from "./flow.ts";

/** What one route's steps and endpoints store. A key is a list in JSON: the route, the part, and the part's own key. */
export class RouteState {
  readonly #store: Store;
  readonly #space: string;
  readonly #route: string;

  constructor(store: Store, vhost: string, route: string) {
    this.#store = store;
    this.#space = ROUTE_SPACE_PREFIX + vhost;
    this.#route = route;
  }

  apply({ ownName, key, value }: StateChange): void {
    if (value === undefined) this.#store.delete(this.#space, this.#keyOf(ownName, key));
    else this.#store.put(this.#space, this.#keyOf(ownName, key), value);
  }

  /** Once the signal is aborted it can only be read, since a successor may have taken over. */
  of(ownName: string, signal: AbortSignal): EndpointState {
    return {
      get: (key) => this.#store.get(this.#space, this.#keyOf(ownName, key)),
      entries: () => this.#entriesOf(ownName),
      set: async (key, value) => {
        signal.throwIfAborted();
        this.apply({ ownName, key, value });
        await synced(this.#store, signal);
      },
    };
  }

  *#entriesOf(ownName: string): Iterable<[string, Json]> {
    const start = `${JSON.stringify([this.#route, ownName]).slice(0, -1)},`;
    for (const [stored, value] of this.#store.values(this.#space)) {
      if (stored.startsWith(start)) yield [JSON.parse(stored)[2], value];
    }
  }

  #keyOf(ownName: string, key: string): string {
    return JSON.stringify([this.#route, ownName, key]);
  }
}

/** A store that has stopped never calls back. */
export function synced(store: Store, signal: AbortSignal): Promise<void> {
  return unlessStopped(signal, (resolve) => store.afterSync(resolve));
}

export function unlessStopped(signal: AbortSignal, begin: (resolve: () => void) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const giveUp = (): void => reject(signal.reason);
    signal.addEventListener("abort", giveUp);
    begin(() => {
      signal.removeEventListener("abort", giveUp);
      resolve();
    });
  });
}
