import type { Message } from "../../message/message.ts";
import type { Queue } from "./queue.ts";
import type { Tap } from "./tap.ts";

/** Whether no queue has a reason to keep the message for a while, or to look at it beside others. */
export function asksNothingOfQueues(message: Message): boolean {
  const { expiresAt, deliverAt, group, lastValueKey, recurrence } = message;
  return expiresAt === 0 && deliverAt === 0 && (group ?? lastValueKey ?? recurrence) === undefined;
}

/** The queue's only tap, if a new message would go straight to it: nothing is ahead, and it has room. */
export function waitingTap({ dispatcher, table, isPaused, gate, policy }: Queue): Tap | undefined {
  const tap = dispatcher.loneTap;
  if (tap === undefined || table.size > 0 || !tap.consumer.hasRoom) return undefined;
  return isPaused || gate !== undefined || policy.ttl !== Number.POSITIVE_INFINITY ? undefined : tap;
}

/**
 * Gives a non-persistent message to the consumers that are waiting for it and will not acknowledge it, and returns the
 * queues that still need it. Not storing it, finding it again and removing it saves three quarters of a delivery's cost.
 */
export function handOver(message: Message, queues: readonly Queue[]): readonly Queue[] {
  if (message.durable || message.large !== undefined || !asksNothingOfQueues(message)) return queues;
  let left: Queue[] | undefined;
  for (let index = 0; index < queues.length; index++) {
    const queue = queues[index] as Queue;
    if (isHandedOver(queue, message)) left ??= queues.slice(0, index);
    else left?.push(queue);
  }
  return left ?? queues;
}

function isHandedOver(queue: Queue, message: Message): boolean {
  const tap = waitingTap(queue);
  if (tap === undefined || tap.selector !== undefined || queue.limits?.exceeds(1, message.bytes.length)) return false;
  return queue.handOver(message, tap);
}
