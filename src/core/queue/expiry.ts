import type { CoreContext } from "../context.ts";
import { DELIVERED, type Entry, READY, SET_ASIDE } from "../entries/entry.ts";
import type { Scheduler } from "../scheduler.ts";
import { Deadlines } from "./deadlines.ts";
import type { Queue } from "./queue.ts";

const HAND_OVER_MS = 1000;

/** Dead-letters a queue's entries as they expire, wherever in it they stand. */
export function watchExpiry(queue: Queue, scheduler: Scheduler): Deadlines {
  return new Deadlines(queue, scheduler, (entry) => {
    // One that is with a consumer is looked at again if it comes back.
    if (entry.state !== DELIVERED && entry.state !== SET_ASIDE && !isKept(queue, entry))
      queue.deadLetter(entry, "expired");
  });
}

export function hasExpired(queue: Queue, entry: Entry, scheduler: Scheduler): boolean {
  const { expiresAt } = entry;
  return expiresAt !== 0 && expiresAt <= scheduler.now() && !entry.recurs && !isKept(queue, entry);
}

function isKept({ setup }: Queue, entry: Entry): boolean {
  return setup.keepsWhatWentOut === true && entry.deliveryCount > 0;
}

/** RabbitMQ hands a message to a waiting consumer however short its life, even 0. Here that takes a sync first. */
export function spareIfAwaited({ dispatcher, table }: Queue, entry: Entry, { scheduler, store }: CoreContext): void {
  if (entry.expiresAt === 0) return;
  const enough = scheduler.now() + HAND_OVER_MS;
  if (entry.expiresAt >= enough || dispatcher.consumersRoom < table.count(READY)) return;
  entry.expiresAt = enough;
  store.update(entry);
}

/** Applies a queue's own time to live, which counts from when the entry becomes deliverable. */
export function capLifetime(entry: Entry, ttlMs: number, { scheduler, store }: CoreContext): void {
  const latest = Math.max(scheduler.now(), entry.dueAt) + ttlMs;
  if (entry.expiresAt !== 0 && entry.expiresAt <= latest) return;
  entry.expiresAt = latest;
  store.update(entry);
}
