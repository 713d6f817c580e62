import type { Clock } from "./clock.ts";
import { Heap } from "./heap.ts";

type Task = () => void;

export interface Timer {
  cancel(): void;
}

/** Gives what to keep in the timer's place, so that something long-lived, such as a connection, lets go of it. */
export function cancelled(timer: Timer | undefined): undefined {
  timer?.cancel();
}

interface Alarm {
  at: number;
  /** It was set for a length of time, and so does not follow the clock when that is set back. */
  readonly isRelative: boolean;
  task: Task | undefined;
}

/**
 * Gathers work into turns, and serves every timer from the clock's one alarm.
 *
 * A turn ends once the input at hand has been read. Then the deferred tasks run (dispatch, mostly), and last the
 * writes, so that each socket and the journal get one write for all that the turn produced. After a large read they
 * run early (`catchUp`), so a task that must follow all the input at hand needs `nextTurn`.
 */
export class Scheduler {
  readonly #clock: Clock;
  readonly #onError: (error: unknown) => void;
  readonly #alarms = new Heap<Alarm>((alarm) => alarm.at);
  #lastNow = 0;
  #cancelled = 0;
  #armedFor = Number.POSITIVE_INFINITY;
  #deferred: Task[] = [];
  #writes: Task[] = [];
  #nextTurn: Task[] = [];
  #turnPending = false;
  #knowsTheTime = false;
  #stopped = false;

  /** `onError` hears of a task that threw, which is always a bug of ours. */
  constructor(clock: Clock, onError: (error: unknown) => void) {
    this.#clock = clock;
    this.#onError = onError;
  }

  now(): number {
    const now = this.#clock.now();
    if (now < this.#lastNow) this.#clockWasSetBack(now - this.#lastNow);
    this.#lastNow = now;
    return now;
  }

  /** What `now` last said, for where a reading for each message would cost more than it is worth. */
  get lastKnownTime(): number {
    return this.#lastNow;
  }

  /** The time, read once a turn: a reading for each message would be a fiftieth of its cost. */
  get timeOfTurn(): number {
    if (!this.#knowsTheTime) {
      this.#knowsTheTime = true;
      this.now();
      this.defer(this.#forgetTheTime);
    }
    return this.#lastNow;
  }

  /** Runs the task at the end of this turn. */
  defer(task: Task): void {
    this.#deferred.push(task);
    this.#requestTurn();
  }

  /** Runs the task at the end of this turn, after the deferred ones. */
  deferWrite(task: Task): void {
    this.#writes.push(task);
    this.#requestTurn();
  }

  /** Runs the task after other input has had its chance: how long work goes on to its next slice. */
  nextTurn(task: Task): void {
    this.#nextTurn.push(task);
    this.#requestTurn();
  }

  /** Runs what is deferred now, between two pieces of input. Not to be called from within a task. */
  catchUp(): void {
    while (this.#deferred.length > 0 || this.#writes.length > 0) {
      let tasks = this.#deferred;
      if (tasks.length > 0) {
        this.#deferred = [];
      } else {
        tasks = this.#writes;
        this.#writes = [];
      }
      for (const task of tasks) this.#run(task);
    }
  }

  after(delayMs: number, task: Task): Timer {
    return this.#add({ at: this.now() + delayMs, isRelative: true, task });
  }

  at(time: number, task: Task): Timer {
    return this.#add({ at: time, isRelative: false, task });
  }

  /** Ends the timers, so that nothing keeps the process alive. Deferred work still runs. */
  stop(): void {
    this.#stopped = true;
    this.#clock.clearAlarm();
  }

  #add(alarm: Alarm): Timer {
    this.#alarms.push(alarm);
    this.#arm();
    return { cancel: () => this.#cancel(alarm) };
  }

  #clockWasSetBack(stepMs: number): void {
    this.#alarms.retain((alarm) => {
      if (alarm.isRelative) alarm.at += stepMs;
      return true;
    });
    this.#arm();
  }

  #cancel(alarm: Alarm): void {
    if (alarm.task === undefined) return;
    alarm.task = undefined;
    if (++this.#cancelled * 2 <= this.#alarms.size) return;
    this.#alarms.retain((other) => other.task !== undefined);
    this.#cancelled = 0;
  }

  #arm(): void {
    const next = this.#alarms.peek();
    if (next === undefined || next.at >= this.#armedFor || this.#stopped) return;
    this.#armedFor = next.at;
    this.#clock.setAlarm(next.at, this.#ring);
  }

  readonly #ring = (): void => {
    const now = this.now();
    const due: Alarm[] = [];
    for (let next = this.#alarms.peek(); next && next.at <= now; next = this.#alarms.peek()) {
      this.#alarms.pop();
      due.push(next);
    }
    for (const alarm of due) {
      const { task } = alarm;
      alarm.task = undefined;
      if (task) this.#run(task);
      else this.#cancelled = Math.max(0, this.#cancelled - 1);
    }
    this.#armedFor = Number.POSITIVE_INFINITY;
    this.#arm();
  };

  readonly #forgetTheTime = (): void => {
    this.#knowsTheTime = false;
  };

  #requestTurn(): void {
    if (this.#turnPending) return;
    this.#turnPending = true;
    this.#clock.soon(this.#endTurn);
  }

  readonly #endTurn = (): void => {
    if (this.#nextTurn.length > 0) {
      this.#deferred = this.#deferred.concat(this.#nextTurn);
      this.#nextTurn = [];
    }
    this.catchUp();
    this.#turnPending = false;
    if (this.#nextTurn.length > 0) this.#requestTurn();
  };

  #run(task: Task): void {
    try {
      task();
    } catch (error) {
      this.#onError(error);
    }
  }
}
