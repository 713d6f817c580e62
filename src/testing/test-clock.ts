import { setImmediate } from "node:timers";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Clock } from "../core/clock.ts";

/** It stands still until it is advanced. Turns end by themselves, also under a test runner's fake timers. */
export class TestClock implements Clock {
  #now = Date.now();
  #alarm: { readonly at: number; ring(): void } | undefined;

  now(): number {
    return this.#now;
  }

  setAlarm(at: number, ring: () => void): void {
    this.#alarm = { at, ring };
    if (at <= this.#now) setImmediate(() => this.#ringBy(this.#now));
  }

  clearAlarm(): void {
    this.#alarm = undefined;
  }

  soon(callback: () => void): void {
    setImmediate(callback);
  }

  /** Each alarm on the way rings at its own time, and has its turn before the next, since it may set that. */
  async advance(ms: number): Promise<void> {
    const end = this.#now + ms;
    while (this.#ringBy(end)) await nextTurn();
    this.#now = Math.max(this.#now, end);
  }

  #ringBy(time: number): boolean {
    const alarm = this.#alarm;
    if (alarm === undefined || alarm.at > time) return false;
    this.#now = Math.max(this.#now, alarm.at);
    this.#alarm = undefined;
    alarm.ring();
    return true;
  }
}
