import type { Consumer, Scheduler, Timer } from "../core/api/index.ts";
import type { Gatherer } from "./flow.ts";

/** Says when a gatherer has waited long enough. What was stored by then is read first, since it may be what is missing. */
export class Timeouts {
  readonly #gatherer: Gatherer;
  readonly #scheduler: Scheduler;
  readonly #consumer: Consumer;
  readonly #wake: () => void;
  /** All that came to the queue before this time has been delivered. */
  #readUpTo = 0;
  #alarm: { readonly at: number; readonly timer: Timer } | undefined = undefined;

  constructor(gatherer: Gatherer, scheduler: Scheduler, consumer: Consumer, wake: () => void) {
    this.#gatherer = gatherer;
    this.#scheduler = scheduler;
    this.#consumer = consumer;
    this.#wake = wake;
  }

  get isDue(): boolean {
    const { dueAt } = this.#gatherer;
    return dueAt !== undefined && dueAt <= this.#readUpTo;
  }

  /** A queue that is always behind is never read to its end, so its messages tell the time. */
  noteRead(receivedAt: number): void {
    this.#readUpTo = receivedAt;
  }

  watch(): void {
    const { dueAt } = this.#gatherer;
    if (dueAt === undefined || (this.#alarm !== undefined && this.#alarm.at <= dueAt)) return;
    this.stop();
    this.#alarm = { at: dueAt, timer: this.#scheduler.at(dueAt, this.#readAhead) };
  }

  stop(): void {
    this.#alarm?.timer.cancel();
  }

  readonly #readAhead = (): void => {
    const now = this.#scheduler.now();
    this.#consumer.drain(() => {
      this.stop();
      this.#alarm = undefined;
      this.#readUpTo = now;
      this.#wake();
    });
  };
}
