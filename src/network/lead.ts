import type { QueueConsumer } from "../core/session/consumer.ts";
import { LEAD_MS, MAX_LEAD_PREFETCHES, MIN_LEAD } from "./limits.ts";

/**
 * How many messages to fetch beyond the room that some consumers have. A message is synced on each broker on its way,
 * and fast consumers would stand idle for that long. Slow ones get no lead, so work is still shared fairly.
 */
export class Lead {
  #size = 0;
  #measuredAt = 0;
  #settled = 0;

  of(consumers: Iterable<QueueConsumer>, now: number): number {
    // The clock may have been set back.
    const elapsedMs = Math.abs(now - this.#measuredAt);
    if (elapsedMs < LEAD_MS) return this.#size;
    let settled = 0;
    let prefetch = 0;
    for (const { deliveredCount, unsettledCount, room } of consumers) {
      settled += deliveredCount - unsettledCount;
      prefetch += unsettledCount + Math.max(room, 0);
    }
    const pace = Math.floor(((settled - this.#settled) * LEAD_MS) / elapsedMs);
    this.#size = pace < MIN_LEAD ? 0 : Math.min(pace, MAX_LEAD_PREFETCHES * prefetch);
    this.#settled = settled;
    this.#measuredAt = now;
    return this.#size;
  }
}
