import type { Queue } from "../queue/queue.ts";
import type { Scheduler, Timer } from "../scheduler.ts";

const CHECKS_PER_TIMEOUT = 4;
const MIN_INTERVAL_MS = 50;
const MAX_INTERVAL_MS = 60_000;

interface Activity {
  /** Changes whenever the queue is used. */
  fingerprint: number;
  seenAt: number;
}

/**
 * Removes queues that were created on first use, once they are empty and unused. It looks in on them from time to
 * time, so a message pays nothing for it. A removal is one synchronous step, so a send either comes before it and
 * prevents it, or comes after and creates the queue again.
 */
export class IdleQueues {
  readonly #scheduler: Scheduler;
  readonly #remove: (queue: Queue) => void;
  readonly #watched = new Map<Queue, Activity>();
  #intervalMs = Number.POSITIVE_INFINITY;
  #timer: Timer | undefined = undefined;

  constructor(scheduler: Scheduler, remove: (queue: Queue) => void) {
    this.#scheduler = scheduler;
    this.#remove = remove;
  }

  watch(queue: Queue): void {
    const { idleTimeout } = queue.policy;
    if (!Number.isFinite(idleTimeout)) return;
    this.#watched.set(queue, { fingerprint: fingerprintOf(queue), seenAt: this.#scheduler.now() });
    const intervalMs = Math.max(MIN_INTERVAL_MS, Math.min(MAX_INTERVAL_MS, idleTimeout / CHECKS_PER_TIMEOUT));
    if (intervalMs >= this.#intervalMs) return;
    this.#intervalMs = intervalMs;
    this.#timer?.cancel();
    this.#timer = this.#scheduler.after(intervalMs, this.#sweep);
  }

  forget(queue: Queue): void {
    this.#watched.delete(queue);
  }

  readonly #sweep = (): void => {
    const now = this.#scheduler.now();
    for (const [queue, activity] of this.#watched) {
      const fingerprint = fingerprintOf(queue);
      if (fingerprint !== activity.fingerprint || isInUse(queue)) {
        activity.fingerprint = fingerprint;
        activity.seenAt = now;
      } else if (now - activity.seenAt >= queue.policy.idleTimeout) {
        this.#remove(queue);
      }
    }
    if (this.#watched.size === 0) this.#intervalMs = Number.POSITIVE_INFINITY;
    else this.#timer = this.#scheduler.after(this.#intervalMs, this.#sweep);
  };
}

/** A consumer of a pattern does not count, or it would keep every queue that it ever matched. */
function isInUse({ table, dispatcher, isPaused }: Queue): boolean {
  return table.size > 0 || isPaused || [...dispatcher.taps].some((tap) => tap.isEssential);
}

function fingerprintOf({ counters }: Queue): number {
  return counters.enqueued + counters.acknowledged + counters.consumersAttached;
}
