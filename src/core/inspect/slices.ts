import type { Message } from "../../message/message.ts";
import type { CoreContext } from "../context.ts";
import { DELAYED, DELIVERED, type Entry, GROUPED, READY } from "../entries/entry.ts";
import type { Queue } from "../queue/queue.ts";

const STEPS_PER_SLICE = 4096;

/** In messages. */
export interface Progress {
  total: number;
  examined: number;
  changed: number;
  waitingFor: string | undefined;
}

/** One piece of long work. It gives way to other input between slices, and ends there once its signal is aborted. */
export class Slices {
  readonly progress: Progress = { total: 0, examined: 0, changed: 0, waitingFor: undefined };
  readonly #context: CoreContext;
  readonly #signal: AbortSignal;
  #steps = 0;

  constructor(context: CoreContext, signal: AbortSignal) {
    this.#context = context;
    this.#signal = signal;
  }

  /** Adds the queue's entries in these states to what there is to look at. */
  expect({ table }: Queue, states: number): void {
    for (const state of [READY, GROUPED, DELAYED, DELIVERED] as const) {
      if ((states >> state) & 1) this.progress.total += table.count(state);
    }
  }

  /** Waits until `start`'s callback is called, which is not within `start`. What that returns is called to clear up. */
  waitFor(start: (done: () => void) => () => void): Promise<void> {
    const signal = this.#signal;
    return new Promise((resolve, reject) => {
      const finish = (): void => {
        clearUp();
        signal.removeEventListener("abort", finish);
        if (signal.aborted) reject(signal.reason);
        else resolve();
      };
      const clearUp = start(finish);
      if (signal.aborted) finish();
      else signal.addEventListener("abort", finish);
    });
  }

  sleep(ms: number): Promise<void> {
    return this.waitFor((done) => {
      const timer = this.#context.scheduler.after(ms, done);
      return () => timer.cancel();
    });
  }

  /** Ends the slice early. */
  giveWay(): Promise<void> {
    return new Promise((resolve) => this.#context.scheduler.nextTurn(resolve));
  }

  each<Item>(items: Iterable<Item>, visit: (item: Item) => void): Promise<void> {
    const iterator = items[Symbol.iterator]();
    return this.#repeat(() => {
      const next = iterator.next();
      if (next.done) return "done";
      visit(next.value);
      return "more";
    });
  }

  /** Takes steps until one says that it was the last. */
  until(step: () => boolean): Promise<void> {
    return this.#repeat(() => (step() ? "done" : "more"));
  }

  /** Visits entries in order until `visit` returns false. The visitor may remove the entry, and must not keep it. */
  entries(queue: Queue, range: EntryRange, visit: (entry: Entry, message: Message | undefined) => boolean) {
    const { store } = this.#context;
    const { states, end = Number.POSITIVE_INFINITY, withMessages = false } = range;
    let position = range.from ?? 0;
    return this.#repeat((resume) => {
      const entry = queue.isDeleted ? undefined : queue.table.firstFrom(position, states);
      if (entry === undefined || entry.position >= end) return "done";
      const message = withMessages ? store.read(entry, false) : undefined;
      position = entry.position;
      if (withMessages && message === undefined && store.load(entry, resume)) return "waiting";
      position++;
      return visit(entry, message) ? "more" : "done";
    });
  }

  // Callbacks and not `await`, since a message that was loaded is only sure to be there within the callback's turn.
  #repeat(step: (resume: () => void) => "more" | "waiting" | "done"): Promise<void> {
    return new Promise((resolve, reject) => {
      const resume = (): void => {
        try {
          this.#signal.throwIfAborted();
          while (++this.#steps % STEPS_PER_SLICE !== 0) {
            const outcome = step(resume);
            if (outcome === "done") resolve();
            if (outcome !== "more") return;
          }
          this.#context.scheduler.nextTurn(resume);
        } catch (error) {
          reject(error);
        }
      };
      resume();
    });
  }
}

export interface EntryRange {
  /** A set of states, with a bit for each. */
  readonly states: number;
  readonly from?: number;
  readonly end?: number;
  /** Whether the visitor needs the message. It still gets none for one that is damaged. */
  readonly withMessages?: boolean;
}
