import type { HttpCall } from "./endpoints/endpoint.ts";

export interface Mount {
  readonly vhost: string;
  handle(call: HttpCall): Promise<void>;
}

/** The paths that routes serve on the broker's listeners. */
export class Mounts {
  readonly #byPath = new Map<string, Mount>();

  find(path: string): Mount | undefined {
    return this.#byPath.get(path);
  }

  add(path: string, mount: Mount, until: AbortSignal): void {
    if (until.aborted) return;
    this.#byPath.set(path, mount);
    until.addEventListener("abort", () => this.#byPath.get(path) === mount && this.#byPath.delete(path));
  }
}
