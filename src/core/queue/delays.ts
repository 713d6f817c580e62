import { DELAYED, type Entry, READY } from "../entries/entry.ts";
import type { Policy } from "../policy.ts";
import type { Scheduler } from "../scheduler.ts";
import type { Store } from "../store.ts";
import { Deadlines } from "./deadlines.ts";
import { isGroupMember } from "./groups.ts";
import type { Queue } from "./queue.ts";

/** Holds a queue's scheduled entries, and those that wait for a retry, until they are due. */
export class Delays {
  readonly #queue: Queue;
  readonly #scheduler: Scheduler;
  readonly #deadlines: Deadlines;

  constructor(queue: Queue, scheduler: Scheduler) {
    this.#queue = queue;
    this.#scheduler = scheduler;
    this.#deadlines = new Deadlines(queue, scheduler, (entry) => {
      // The deadline may be left over from before it was hurried.
      if (entry.state === DELAYED && entry.dueAt > scheduler.lastKnownTime) this.hold(entry);
      else this.#fallDue(entry);
    });
  }

  hold(entry: Entry): void {
    entry.state = DELAYED;
    this.#deadlines.add(entry.dueAt, entry.position);
  }

  hurry(entry: Entry, store: Store): void {
    entry.dueAt = this.#scheduler.now();
    store.update(entry);
    this.#fallDue(entry);
  }

  stop(): void {
    this.#deadlines.stop();
  }

  #fallDue(entry: Entry): void {
    const queue = this.#queue;
    if (entry.state !== DELAYED) return;
    if (isSentOnWhenDue(queue, entry)) {
      queue.withMessage(entry, (due, message) => queue.setup.host.sendOn(queue, due, message), "now");
      return;
    }
    const { group } = entry;
    const isRetry = isGroupMember(entry, DELAYED);
    entry.state = READY;
    queue.noteChange();
    queue.limits?.becameWaiting(entry);
    if (group === undefined) queue.dispatcher.becameReady(entry, entry.attempts === 0);
    else if (isRetry) queue.groups?.retryIsDue(entry);
    else queue.joinGroup(entry, group);
  }
}

/** Such an entry never becomes ready itself: when it is due, its message is sent anew. */
export function isSentOnWhenDue(queue: Queue, entry: Entry): boolean {
  return entry.recurs || queue.role === "scheduled";
}

/** How long to wait after so many failed attempts. */
export function backOffMs({ delay, multiplier, max }: Policy["redelivery"], attempts: number): number {
  if (delay === 0) return 0;
  return Math.round(Math.min(delay * multiplier ** (attempts - 1), max, Number.MAX_SAFE_INTEGER));
}
