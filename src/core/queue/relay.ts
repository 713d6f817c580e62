import type { Message } from "../../message/message.ts";
import { asksNothingOfQueues, waitingTap } from "./hand-over.ts";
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
  const tap = queue.dispatcher.loneTap?.relay === undefined ? undefined : waitingTap(queue);
  if (tap === undefined || queue.limits !== undefined) return undefined;
  if (!asksNothingOfQueues(message) || tap.selector?.mayDefer) return undefined;
  return tap.selector?.test(message, 0) === false ? undefined : tap;
}
