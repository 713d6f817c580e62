import { Deque } from "../../message/deque.ts";
import type { Tap } from "./tap.ts";

interface Rank {
  readonly priority: number;
  readonly taps: Deque<Tap>;
}

/** The taps that may have room, taking turns within each consumer priority. One without room drops out until woken. */
export class Rota {
  /** Highest priority first. */
  #ranks: Rank[] = [];
  #detached = 0;

  get hasRoom(): boolean {
    for (const { taps } of this.#ranks) if (taps.length > 0) return true;
    return false;
  }

  join(tap: Tap): void {
    if (tap.isInRota) return;
    tap.isInRota = true;
    this.#rankOf(tap.consumer.priority).taps.push(tap);
  }

  #rankOf(priority: number): Rank {
    let rank = this.#ranks.find((other) => other.priority === priority);
    if (rank === undefined) {
      rank = { priority, taps: new Deque() };
      this.#ranks = this.#ranks.concat(rank).sort((a, b) => b.priority - a.priority);
    }
    return rank;
  }

  /** Detached taps are cleared out many at a time, or closing thousands of consumers would take quadratic time. */
  noteDetached(attachedCount: number): void {
    if (++this.#detached <= attachedCount) return;
    this.#detached = 0;
    for (const { taps } of this.#ranks) {
      for (let left = taps.length; left > 0; left--) {
        const tap = taps.shift() as Tap;
        if (tap.isAttached) taps.push(tap);
      }
    }
    this.#ranks = this.#ranks.filter(({ taps }) => taps.length > 0);
  }

  /** Gives each tap turns until none is served. `stop` ends the round, and leaves that tap first for the next. */
  serve(giveTurn: (tap: Tap) => "served" | "passed" | "stop"): void {
    for (const { taps } of this.#ranks) {
      for (let passes = 0; passes < taps.length; ) {
        const tap = taps.peek() as Tap;
        if (!tap.isAttached || !tap.consumer.hasRoom) {
          tap.isInRota = false;
          taps.shift();
          continue;
        }
        const result = giveTurn(tap);
        if (result === "stop") return;
        passes = result === "served" ? 0 : passes + 1;
        // A consumer may have closed during its delivery, and left the rota.
        if (taps.length > 1 && taps.peek() === tap) taps.push(taps.shift() as Tap);
      }
    }
  }
}
