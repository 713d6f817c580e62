import { GATHERED_BYTES } from "./limits.ts";

interface Gatherer {
  adjustReading(): void;
}

/** The large frames that are arriving whole in memory. Past their limit only the oldest goes on, so one always ends. */
export class Gathering {
  readonly #bytesOf = new Map<Gatherer, number>();
  #totalBytes = 0;

  /** `bytes` is 0 when it has no such frame. */
  note(gatherer: Gatherer, bytes: number): void {
    const before = this.#bytesOf.get(gatherer) ?? 0;
    this.#totalBytes += bytes - before;
    if (bytes < before) this.#bytesOf.delete(gatherer);
    if (bytes > 0) this.#bytesOf.set(gatherer, bytes);
    if (bytes < before) for (const other of this.#bytesOf.keys()) other.adjustReading();
  }

  holdsBack(gatherer: Gatherer): boolean {
    if (this.#totalBytes <= GATHERED_BYTES || !this.#bytesOf.has(gatherer)) return false;
    return this.#bytesOf.keys().next().value !== gatherer;
  }
}
