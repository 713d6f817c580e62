import { type Duration, parseDuration } from "../message/units.ts";
import { deferred, unlessAborted } from "./promises.ts";

// Given more than this, a timer fires at once.
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Like `parseDuration`, with `Infinity` for no end. */
export function parseWait(wait: Duration): number {
  return wait === Number.POSITIVE_INFINITY ? wait : parseDuration(wait);
}

/** Calls back after any length of time, and returns the function that cancels it. */
export function after(delayMs: number, callback: () => void): () => void {
  let timer: ReturnType<typeof setTimeout>;
  const wait = (leftMs: number): void => {
    const next = leftMs > LONGEST_TIMER_MS ? () => wait(leftMs - LONGEST_TIMER_MS) : callback;
    timer = setTimeout(next, Math.min(leftMs, LONGEST_TIMER_MS));
  };
  wait(delayMs);
  return () => clearTimeout(timer);
}

export async function pause(delayMs: number, signal: AbortSignal): Promise<void> {
  const over = deferred();
  const cancel = after(delayMs, over.resolve);
  await unlessAborted(over.promise, signal).finally(cancel);
}

/** Calls back when the program has done all that it can do without waiting. A test's fake timers do not hold it up. */
export const atEndOfTurn: (callback: () => void) => unknown = globalThis.setImmediate ?? postTask;

// A browser holds back nested timers by 4 ms each, and those of a hidden page by a second.
function postTask(callback: () => void): void {
  const { port1, port2 } = new MessageChannel();
  port1.addEventListener("message", () => {
    port1.close();
    callback();
  });
  port1.start();
  port2.postMessage(undefined);
}
