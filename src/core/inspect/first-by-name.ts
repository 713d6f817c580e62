import type { Destination } from "../../message/destination.ts";

export interface Listing {
  keeps(destination: Destination): boolean;
  /** Its name, with whatever is to count for more in front. */
  keyOf(destination: Destination): string;
}

/** Keeps the first few names after a given one, so that a page costs one pass and no index has to be kept up. */
export class FirstByName {
  readonly #after: string;
  readonly #count: number;
  readonly #listing: Listing;
  #kept = new Map<string, Destination>();
  #cutOff: string | undefined = undefined;

  constructor(after: string, count: number, listing: Listing) {
    this.#listing = listing;
    this.#after = after;
    this.#count = count;
  }

  offer(destination: Destination): void {
    const key = this.#listing.keyOf(destination);
    if (key <= this.#after || (this.#cutOff !== undefined && key >= this.#cutOff)) return;
    if (!this.#listing.keeps(destination)) return;
    if (this.#kept.set(key, destination).size < 2 * this.#count) return;
    const first = this.#first();
    this.#kept = new Map(first);
    this.#cutOff = first.at(-1)?.[0];
  }

  sorted(): Destination[] {
    return this.#first().map(([, destination]) => destination);
  }

  #first(): [string, Destination][] {
    return [...this.#kept].sort(([a], [b]) => (a < b ? -1 : 1)).slice(0, this.#count);
  }
}
