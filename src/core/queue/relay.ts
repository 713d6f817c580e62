import type { Message } from "../../message/message.ts";
import type { Queue } from "./queue.ts";
import type { Tap } from "./tap.ts";

/**
 * A consumer that only moves messages to another place in the same store, and shows them to nobody before that is
 * durable. So it needs no delivery mark and, where it is a queue's only consumer, need not wait for the queue's sync.
 */
export interface Relay {
  /** Stores a message that the queue has not. The last argument and the result are as for `post`. */
  carry(message: Message, queue: Queue, afterSync: boolean): boolean;
}

/** The relay's tap, if the queue would do nothing with this new message but hand it over. */
export function tapToPassOn(queue: Queue, message: Message): Tap | undefined {
  const tap = queue.dispatcher.loneRelay;
  if (tap === undefined || queue.table.size > 0 || !tap.consumer.hasRoom) return undefined;
  if (!letsAllThrough(queue) || !isPlain(message) || tap.selector?.mayDefer) return undefined;
  return tap.selector?.test(message, 0) === false ? undefined : tap;
}

function letsAllThrough({ isPaused, gate, limits, policy }: Queue): boolean {
  return !isPaused && gate === undefined && limits === undefined && policy.ttl === Number.POSITIVE_INFINITY;
}

function isPlain({ expiresAt, deliverAt, group, lastValueKey, recurrence }: Message): boolean {
  return expiresAt === 0 && deliverAt === 0 && (group ?? lastValueKey ?? recurrence) === undefined;
}
