/** Keeps the few items with the greatest weights, in one pass. Of equals, the earlier stay. */
export class Greatest<Item> {
  /** How many were offered. */
  offered = 0;
  readonly #count: number;
  #kept: { readonly item: Item; readonly weight: number }[] = [];
  #cutOff = Number.NEGATIVE_INFINITY;

  constructor(count: number) {
    this.#count = count;
  }

  offer(item: Item, weight: number): void {
    this.offered++;
    if (weight <= this.#cutOff || this.#kept.push({ item, weight }) < 2 * this.#count) return;
    this.#trim();
    this.#cutOff = this.#kept.at(-1)?.weight ?? Number.POSITIVE_INFINITY;
  }

  /** The greatest first. */
  items(): Item[] {
    this.#trim();
    return this.#kept.map(({ item }) => item);
  }

  #trim(): void {
    this.#kept = this.#kept.sort((a, b) => b.weight - a.weight).slice(0, this.#count);
  }
}
