import type { Scheduler, Timer } from "../core/api/index.ts";
import { every } from "./ticker.ts";

const TICKS_PER_LIMIT = 4;

/**
 * Calls back once it has gone unfed for the limit, or up to a quarter longer.
 *
 * It counts ticks and never compares times. A pause of the broker or a jump of the wall clock is then a single tick,
 * however long it was, and no client is dropped for it.
 */
export class Watchdog {
  readonly #scheduler: Scheduler;
  readonly #onExpiry: () => void;
  #timer: Timer | undefined;
  #hungryTicks = 0;
  #suspended = false;

  constructor(scheduler: Scheduler, limitMs: number, onExpiry: () => void) {
    this.#scheduler = scheduler;
    this.#onExpiry = onExpiry;
    this.#timer = every(scheduler, Math.ceil(limitMs / TICKS_PER_LIMIT), this.#tick);
  }

  feed(): void {
    // The tick under way has already begun, so it does not count.
    this.#hungryTicks = -1;
  }

  /** No time counts while it is suspended, and the whole limit is allowed again afterwards. */
  setSuspended(suspended: boolean): void {
    if (suspended === this.#suspended) return;
    this.#suspended = suspended;
    this.feed();
  }

  cancel(): void {
    this.#timer?.cancel();
    this.#timer = undefined;
  }

  readonly #tick = (): void => {
    if (this.#suspended) return;
    // Timers run before input is read, so the verdict waits for the end of the turn.
    if (++this.#hungryTicks === TICKS_PER_LIMIT) this.#scheduler.nextTurn(this.#judge);
  };

  readonly #judge = (): void => {
    if (this.#timer === undefined || this.#hungryTicks < TICKS_PER_LIMIT) return;
    this.cancel();
    this.#onExpiry();
  };
}
