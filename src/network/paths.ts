import type { Destination } from "../message/destination.ts";
import { Filter } from "./filter.ts";
import { MAX_MEMBERS } from "./limits.ts";
import type { NoticeOf } from "./notices.ts";

/** More than any way over links that are up. */
const COST_WHEN_DOWN = MAX_MEMBERS;
const MAX_REMEMBERED = 4096;

export interface Way {
  /** The neighbour that it starts with. */
  readonly via: string;
  readonly hops: number;
  /** If not, messages collect before the first link that is down. */
  readonly isOpen: boolean;
}

/** By the name of the member that each leads to. */
export type Ways = ReadonlyMap<string, Way>;

interface End {
  readonly notice: NoticeOf<"link">;
  /** By their text. */
  readonly filters: ReadonlyMap<string, Filter>;
}

/** The best way to each member. All brokers know the same links and break ties alike, so none sends in a circle. */
export class Paths {
  readonly #self: string;
  /** By the broker that reports it, and then by the other. */
  readonly #ends = new Map<string, Map<string, End>>();
  #filters: Map<string, Filter> | undefined = undefined;
  /** By the filters that refuse them, since most destinations are refused by the same few. */
  readonly #byRefusals = new Map<string, Ways>();
  readonly #byDestination = new Map<string, Ways>();

  constructor(self: string) {
    this.#self = self;
  }

  change(from: string, notice: NoticeOf<"link">, holds: boolean): void {
    const ends = this.#ends.get(from) ?? new Map<string, End>();
    const filters = new Map(notice.filters.map((settings) => [JSON.stringify(settings), new Filter(settings)]));
    if (holds) ends.set(notice.to, { notice, filters });
    else if (ends.get(notice.to)?.notice === notice) ends.delete(notice.to);
    if (ends.size > 0) this.#ends.set(from, ends);
    else this.#ends.delete(from);
    this.#filters = undefined;
    this.#byRefusals.clear();
    this.#byDestination.clear();
  }

  /** Over all links, whatever they let through. */
  get all(): Ways {
    return this.#avoiding([]);
  }

  for(destination: Destination): Ways {
    this.#filters ??= new Map(
      [...this.#ends.values()].flatMap((ends) => [...ends.values()].flatMap((end) => [...end.filters])),
    );
    if (this.#filters.size === 0) return this.all;
    let ways = this.#byDestination.get(destination.key);
    if (ways === undefined) {
      ways = this.#avoiding(
        [...this.#filters].filter(([, filter]) => !filter.allows(destination)).map(([text]) => text),
      );
      if (this.#byDestination.size === MAX_REMEMBERED) this.#byDestination.clear();
      this.#byDestination.set(destination.key, ways);
    }
    return ways;
  }

  #avoiding(refusals: readonly string[]): Ways {
    const key = refusals.join();
    const ways = this.#byRefusals.get(key) ?? this.#search(refusals);
    if (this.#byRefusals.size === MAX_REMEMBERED) this.#byRefusals.clear();
    this.#byRefusals.set(key, ways);
    return ways;
  }

  /** Dijkstra's search. A link counts only if both of its ends report it. */
  #search(refusals: readonly string[]): Ways {
    const found = new Map<string, Way>();
    const frontier = new Map([[this.#self, { cost: 0, hops: 0, via: "" }]]);
    while (frontier.size > 0) {
      const [name, here] = [...frontier].reduce((best, other) => (isBetter(other[1], best[1]) ? other : best));
      frontier.delete(name);
      found.set(name, { via: here.via, hops: here.hops, isOpen: here.cost < COST_WHEN_DOWN });
      for (const [next, near] of this.#ends.get(name) ?? []) {
        const far = this.#ends.get(next)?.get(name);
        if (far === undefined || found.has(next)) continue;
        if (refusals.some((text) => near.filters.has(text) || far.filters.has(text))) continue;
        const isUp = near.notice.connection !== undefined && far.notice.connection !== undefined;
        const there = { cost: here.cost + (isUp ? 1 : COST_WHEN_DOWN), hops: here.hops + 1, via: here.via || next };
        const rival = frontier.get(next);
        if (rival === undefined || isBetter(there, rival)) frontier.set(next, there);
      }
    }
    found.delete(this.#self);
    return found;
  }
}

function isBetter(one: { cost: number; via: string }, other: { cost: number; via: string }): boolean {
  return one.cost === other.cost ? one.via < other.via : one.cost < other.cost;
}
