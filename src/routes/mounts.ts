import { BrokerError } from "../message/errors.ts";
import type { HttpCall } from "./endpoints/endpoint.ts";

export interface Mount {
  readonly vhost: string;
  handle(call: HttpCall): Promise<void>;
}

/** A sender that got a 404 while a route is being replaced would give its message up. */
const STARTING: Mount = {
  vhost: "/",
  handle: () => Promise.reject(new BrokerError("NOT_READY", "The route that serves this path is starting.")),
};

/** The paths that routes serve on the broker's listeners. */
export class Mounts {
  readonly #byPath = new Map<string, Mount>();
  /** All that the configuration has, whether or not their routes have got as far as mounting them. */
  expected: ReadonlySet<string> = new Set();

  find(path: string): Mount | undefined {
    return this.#byPath.get(path) ?? (this.expected.has(path) ? STARTING : undefined);
  }

  add(path: string, mount: Mount, until: AbortSignal): void {
    if (until.aborted) return;
    this.#byPath.set(path, mount);
    until.addEventListener("abort", () => this.#byPath.get(path) === mount && this.#byPath.delete(path));
  }
}
