import type { Scheduler } from "../../../core/api/index.ts";

/** A message that waits in line takes one of the hub's places from the other subscribers. */
const PATIENCE_MS = 1000;
const MAX_PUT_OFF_MS = 60_000;

/** The messages for one subscriber, which gets one call at a time. */
export class Line {
  /** Why the last call failed, if it did. */
  trouble: string | undefined = undefined;
  readonly #scheduler: Scheduler;
  readonly #waiting = new Set<() => void>();
  #busySince: number | undefined = undefined;
  #lastCallMs = 0;
  #bookedUntil = 0;

  constructor(scheduler: Scheduler) {
    this.#scheduler = scheduler;
  }

  /** Says whether the turn came soon enough. If so, `leave` must follow. */
  async enter(): Promise<boolean> {
    if (this.#busySince === undefined) {
      this.#busySince = this.#scheduler.now();
      return true;
    }
    if ((this.#waiting.size + 1) * this.#likelyCallMs() > PATIENCE_MS) return false;
    return new Promise((resolve) => {
      const settle = (hasTurn: boolean): void => {
        patience.cancel();
        this.#waiting.delete(wake);
        resolve(hasTurn);
      };
      const wake = () => settle(true);
      const patience = this.#scheduler.after(PATIENCE_MS, () => settle(false));
      this.#waiting.add(wake);
    });
  }

  leave(): void {
    const now = this.#scheduler.now();
    const [wakeNext] = this.#waiting;
    this.#lastCallMs = now - (this.#busySince ?? now);
    this.#busySince = wakeNext && now;
    wakeNext?.();
  }

  /** When a message that got no turn should come back: about when those before it will have had theirs. */
  book(): number {
    const now = this.#scheduler.now();
    const after = Math.max(this.#bookedUntil, now + PATIENCE_MS);
    this.#bookedUntil = Math.min(after + this.#likelyCallMs(), now + MAX_PUT_OFF_MS);
    return this.#bookedUntil;
  }

  #likelyCallMs(): number {
    const now = this.#scheduler.now();
    return Math.max(this.#lastCallMs, now - (this.#busySince ?? now));
  }
}
