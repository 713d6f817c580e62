import type { Destination } from "../../message/destination.ts";
import type { Access } from "../api/access.ts";

/** Keeps the first few names after a given one, so that a page costs one pass and no index has to be kept up. */
export class FirstByName {
  readonly #after: string;
  readonly #count: number;
  readonly #access: Access;
  #kept = new Map<string, Destination>();
  #cutOff: string | undefined = undefined;

  /** It keeps only what `access` may browse. */
  constructor(after: string, count: number, access: Access) {
    this.#access = access;
    this.#after = after;
    this.#count = count;
  }

  offer(destination: Destination): void {
    const { name } = destination;
    if (name <= this.#after || (this.#cutOff !== undefined && name >= this.#cutOff)) return;
    if (this.#access.isRestricted && !this.#access.allows("browse", destination)) return;
    if (this.#kept.set(name, destination).size < 2 * this.#count) return;
    const first = this.sorted();
    this.#kept = new Map(first.map((kept) => [kept.name, kept]));
    this.#cutOff = first.at(-1)?.name;
  }

  sorted(): Destination[] {
    return [...this.#kept.values()].sort((a, b) => (a.name < b.name ? -1 : 1)).slice(0, this.#count);
  }
}
