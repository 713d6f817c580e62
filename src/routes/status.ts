import type { Logger, Scheduler } from "../core/api/index.ts";

export const ROUTE_STATES = ["running", "troubled"] as const;

export interface RouteStatus {
  readonly name: string;
  /** Destinations' keys, and endpoints' kinds. */
  readonly from: string;
  readonly to: readonly string[];
  /** The kind of each endpoint that fills or reads one of its own queues, by that queue's key. */
  readonly endpoints: ReadonlyMap<string, string>;
  readonly state: (typeof ROUTE_STATES)[number];
  readonly taken: number;
  readonly dropped: number;
  readonly failures: number;
  readonly deadLettered: number;
  readonly waiting: number;
  readonly lastError: { readonly message: string; readonly at: number } | undefined;
}

/** What has happened in one route since it started. */
export class Tally {
  taken = 0;
  dropped = 0;
  failures = 0;
  deadLettered = 0;
  lastError: RouteStatus["lastError"] = undefined;
  /** By the part that has it. */
  readonly troubles = new Map<string, string>();
  readonly #route: string;
  readonly #scheduler: Scheduler;
  readonly #logger: Logger;

  constructor(route: string, scheduler: Scheduler, logger: Logger) {
    this.#route = route;
    this.#scheduler = scheduler;
    this.#logger = logger;
  }

  failed(message: string): void {
    this.failures++;
    this.lastError = { message, at: this.#scheduler.now() };
    this.#logger.warn("A message failed in a route", { route: this.#route, reason: message });
  }

  /** It is logged once for as long as it lasts. */
  setTrouble(part: string, message: string | undefined): void {
    if (message === this.troubles.get(part)) return;
    if (message === undefined) {
      this.troubles.delete(part);
      return;
    }
    this.troubles.set(part, message);
    this.lastError = { message, at: this.#scheduler.now() };
    this.#logger.warn("A route is in trouble", { route: this.#route, part, reason: message });
  }
}
