import type { Scheduler } from "../../core/api/index.ts";

/** A filter is one step, and so is each retained message that it brings. */
const STEPS_PER_SLICE = 512;
/** Time counts too, since a wildcard may search many retained topics and match none. */
const STEPS_PER_MS = 32;

/** Works through one client's filters in slices, between which other clients are served. */
export class Pacer {
  readonly #scheduler: Scheduler;
  #steps = 0;
  /** How many filters' retained messages are still being copied. */
  #copying = 0;
  #nextSlice: (() => void) | undefined = undefined;
  #isStopped = false;

  constructor(scheduler: Scheduler) {
    this.#scheduler = scheduler;
  }

  /** A piece of work is unfinished, and no other may begin. */
  get isBusy(): boolean {
    return this.#nextSlice !== undefined;
  }

  /** `step` returns whether it was the last. `onLateEnd` is called if that does not come within this call. */
  run(step: () => boolean, onLateEnd: () => void): void {
    if (this.#runSlice(step)) return;
    this.#nextSlice = () => {
      if (this.#isStopped) return;
      this.#steps = 0;
      if (this.#runSlice(step)) {
        this.#nextSlice = undefined;
        onLateEnd();
      } else {
        this.#continueIfCopied();
      }
    };
    this.#continueIfCopied();
  }

  /** The next slice waits for `endCopy`, or repeating a filter could set any number of copies going at once. */
  beginCopy(messageCount: number): void {
    this.#steps += messageCount;
    this.#copying++;
  }

  endCopy(): void {
    this.#copying--;
    this.#continueIfCopied();
  }

  stop(): void {
    this.#isStopped = true;
  }

  /** Returns whether the work has ended. */
  #runSlice(step: () => boolean): boolean {
    while (this.#steps < STEPS_PER_SLICE) {
      const startedAt = this.#scheduler.now();
      const isLast = step();
      this.#steps += 1 + Math.max(0, this.#scheduler.now() - startedAt) * STEPS_PER_MS;
      if (isLast) return true;
    }
    return false;
  }

  #continueIfCopied(): void {
    if (this.#copying === 0 && this.#nextSlice !== undefined) this.#scheduler.nextTurn(this.#nextSlice);
  }
}
