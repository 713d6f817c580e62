import type { Pace, Scheduler } from "../core/api/index.ts";

const SECOND_MS = 1000;
/** So that a high rate wakes its producers in batches. */
const LEAST_WAIT_MS = 10;

/** What one user takes, over all connections. A second's worth of sends may come at once. */
export class Quota implements Pace {
  connections = 0;
  sendRate = Number.POSITIVE_INFINITY;
  readonly #scheduler: Scheduler;
  readonly #waiting = new Set<() => void>();
  /** When the sends so far will have been paid for. */
  #paidAt = 0;

  constructor(scheduler: Scheduler) {
    this.#scheduler = scheduler;
  }

  /** Whether forgetting it would give the user anything. */
  get isIdle(): boolean {
    return this.connections === 0 && this.#paidAt <= this.#scheduler.now();
  }

  count(): void {
    this.#paidAt = Math.max(this.#paidAt, this.#scheduler.now()) + SECOND_MS / this.sendRate;
  }

  holdsBack(retry: () => void): boolean {
    const waitMs = this.#paidAt + SECOND_MS / this.sendRate - SECOND_MS - this.#scheduler.now();
    // Less than a millisecond is the rounding of many small sums.
    if (waitMs < 1) return false;
    if (this.#waiting.size === 0) this.#scheduler.after(Math.max(waitMs, LEAST_WAIT_MS), () => this.#wake());
    this.#waiting.add(retry);
    return true;
  }

  // Whoever is first may use all that has come free, so they take turns at being first.
  #wake(): void {
    const [first, ...others] = this.#waiting;
    this.#waiting.clear();
    for (const retry of [...others, first]) retry?.();
  }
}
