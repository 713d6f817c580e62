import type { Message } from "../api/message.ts";
import { onAbort } from "../promises.ts";
import { after } from "../time.ts";

interface Waiter {
  /** An overdue one ends with nothing only after a drain that began when it was overdue already. */
  state: "waiting" | "overdue" | "draining";
  resolve(message: Message | undefined): void;
  reject(error: unknown): void;
}

/** The calls that are waiting for a message, oldest first. */
export class Waiters {
  readonly #onChange: () => void;
  #waiters: Waiter[] = [];
  #anyOverdue = false;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  get count(): number {
    return this.#waiters.length;
  }

  add(timeoutMs: number, signal: AbortSignal | undefined): Promise<Message | undefined> {
    return new Promise((resolve, reject) => {
      const expire = (): void => {
        waiter.state = "overdue";
        this.#anyOverdue = true;
        this.#onChange();
      };
      const abort = (): void => {
        this.#waiters.splice(this.#waiters.indexOf(waiter), 1);
        waiter.reject(signal?.reason);
        this.#onChange();
      };
      const ending =
        <Result>(settle: (result: Result) => void) =>
        (result: Result) => {
          cancelTimer?.();
          stopListening();
          settle(result);
        };
      const waiter: Waiter = { state: "waiting", resolve: ending(resolve), reject: ending(reject) };
      const cancelTimer = timeoutMs > 0 && Number.isFinite(timeoutMs) ? after(timeoutMs, expire) : undefined;
      const stopListening = onAbort(signal, abort);
      this.#waiters.push(waiter);
      if (timeoutMs === 0) expire();
      else this.#onChange();
    });
  }

  serve(message: Message): void {
    this.#waiters.shift()?.resolve(message);
  }

  /** Returns whether anybody is overdue, and so whether to drain. */
  beginDrain(): boolean {
    if (!this.#anyOverdue) return false;
    this.#anyOverdue = false;
    const overdue = this.#waiters.filter(({ state }) => state === "overdue");
    for (const waiter of overdue) waiter.state = "draining";
    return overdue.length > 0;
  }

  endDrain(): void {
    for (const waiter of this.#waiters) if (waiter.state === "draining") waiter.resolve(undefined);
    this.#waiters = this.#waiters.filter(({ state }) => state !== "draining");
  }

  /** Rejects those whose time is up, since only the broker can say that there is no message. */
  dismissOverdue(error: unknown): void {
    for (const waiter of this.#waiters) if (waiter.state !== "waiting") waiter.reject(error);
    this.#waiters = this.#waiters.filter(({ state }) => state === "waiting");
  }

  /** Ends every wait: with the error, or else with no message. */
  dismiss(error?: unknown): void {
    for (const waiter of this.#waiters.splice(0)) {
      if (error === undefined) waiter.resolve(undefined);
      else waiter.reject(error);
    }
  }
}
