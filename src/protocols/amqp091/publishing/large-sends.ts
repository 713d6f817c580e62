import type { Scheduler, Timer } from "../../../core/api/index.ts";
import { LARGE_PUBLISH_WAIT_MS } from "../limits.ts";

/** A large message reaches its queue only once its body is stored, yet its channel's next method must find it there. */
export class LargeSends {
  readonly #scheduler: Scheduler;
  /** The number of the last one that is on its way, or 0. */
  #last = 0;
  #waiter: { readonly task: () => void; readonly timer: Timer } | undefined = undefined;

  constructor(scheduler: Scheduler) {
    this.#scheduler = scheduler;
  }

  get isPending(): boolean {
    return this.#last > 0;
  }

  sent(sendNumber: number): void {
    this.#last = sendNumber;
  }

  confirmed(through: number): void {
    if (through >= this.#last) this.stopWaiting();
  }

  /** One task at a time. */
  after(task: () => void): void {
    this.#waiter = { task, timer: this.#scheduler.after(LARGE_PUBLISH_WAIT_MS, () => this.stopWaiting()) };
  }

  stopWaiting(): void {
    const waiter = this.#waiter;
    this.#last = 0;
    this.#waiter = undefined;
    waiter?.timer.cancel();
    waiter?.task();
  }
}
