import type { Message } from "../../message/message.ts";
import type { Entry } from "../entries/entry.ts";
import type { Policy } from "../policy.ts";
import type { Queue } from "../queue/queue.ts";
import { tapToPassOn } from "../queue/relay.ts";
import type { Store } from "../store.ts";

/** A message, and the queues that routing chose for it. */
export interface Posting {
  readonly message: Message;
  readonly queues: readonly Queue[];
  /** Its topic's policy, if that says to keep it. */
  readonly keptUnder?: Policy | undefined;
  /** Its topic's retained messages end with it. */
  readonly clearsRetained?: boolean;
  /** No queue refuses a dead letter, or makes it wait. */
  readonly isDeadLetter?: boolean;
}

/**
 * Puts the message in its queues, and returns whether that has to be synced. With `afterSync`, it becomes
 * deliverable only with the next sync even if it needs none itself, as part of a larger change does.
 */
export function post(
  store: Store,
  message: Message,
  queues: readonly Queue[],
  afterSync: boolean,
  isDeadLetter: boolean,
): boolean {
  if (queues.length !== 1) return postToAll(store, message, queues, afterSync, isDeadLetter);
  const only = queues[0] as Queue;
  const tap = tapToPassOn(only, message);
  if (tap !== undefined) return only.passOn(message, tap, afterSync);
  const entry = only.append(message);
  const { journalled } = entry;
  store.add(message, [entry]);
  only.admit(entry, journalled || afterSync, isDeadLetter);
  return journalled;
}

function postToAll(
  store: Store,
  message: Message,
  queues: readonly Queue[],
  afterSync: boolean,
  isDeadLetter: boolean,
): boolean {
  const entries = queues.map((queue) => queue.append(message));
  const journalled = message.durable ? entries.filter((entry) => entry.journalled) : [];
  const transient = journalled.length === 0 ? entries : entries.filter((entry) => !entry.journalled);
  if (journalled.length > 0) store.add(message, journalled);
  if (transient.length > 0) store.add(message, transient);
  const needsSync = journalled.length > 0;
  for (let index = 0; index < queues.length; index++) {
    (queues[index] as Queue).admit(entries[index] as Entry, needsSync || afterSync, isDeadLetter);
  }
  return needsSync;
}
