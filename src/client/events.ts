import type { ClientEvents } from "./api/client.ts";
import { wrongArgument } from "./arguments.ts";

type Listener<Name extends keyof ClientEvents> = (detail: ClientEvents[Name]) => void;

export class Events {
  readonly #listeners: { [Name in keyof ClientEvents]: Set<Listener<Name>> } = {
    disconnected: new Set(),
    reconnected: new Set(),
    closed: new Set(),
    error: new Set(),
  };

  on<Name extends keyof ClientEvents>(name: Name, listener: Listener<Name>): () => void {
    if (!Object.hasOwn(this.#listeners, name)) {
      throw wrongArgument("An event's name", `one of ${Object.keys(this.#listeners).join(", ")}`, name);
    }
    this.#listeners[name].add(listener);
    return () => void this.#listeners[name].delete(listener);
  }

  /** A listener runs by itself, so that one which throws cannot leave the client half way through something. */
  emit<Name extends keyof ClientEvents>(name: Name, detail: ClientEvents[Name]): void {
    for (const listener of this.#listeners[name]) queueMicrotask(() => listener(detail));
    if (name === "error" && this.#listeners.error.size === 0) console.error(detail);
  }
}
