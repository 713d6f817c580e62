// What a destination changes in the envelope of a message that comes to it.
import { propertyAsKey } from "../../message/controls.ts";
import { DEFAULT_PRIORITY, type Message } from "../../message/message.ts";
import { MAX_ENTRY_PRIORITY } from "../entries/entry.ts";
import type { Policy } from "../policy.ts";
import type { Queue } from "../queue/queue.ts";

/** In a queue with more priorities than an entry has, those up to this one stay apart, and the rest share. */
const EXACT_PRIORITIES = 10;

/** The message itself, unless the queue gives it a last-value key or another priority. */
export function shapedFor(queue: Queue, message: Message): Message {
  return withPriorityIn(queue, withLastValueKey(message, queue.policy));
}

export function withPriorityIn(queue: Queue, message: Message): Message {
  const priority = queue.rules === undefined ? message.priority : priorityUpTo(queue.rules.maxPriority, message);
  if (priority === message.priority) return message;
  const copy = message.withBytes(message.bytes);
  copy.priority = priority;
  return copy;
}

export function withLastValueKey(message: Message, { lastValueProperty }: Policy): Message {
  if (lastValueProperty === undefined || message.lastValueKey !== undefined) return message;
  const copy = message.withBytes(message.bytes);
  copy.lastValueKey = propertyAsKey(lastValueProperty, message.headers.properties.get(lastValueProperty) ?? null);
  return copy;
}

function priorityUpTo(maxPriority: number, message: Message): number {
  if (maxPriority === 0) return DEFAULT_PRIORITY;
  const rank = Math.min(message.headers.rank ?? message.priority, maxPriority);
  if (maxPriority <= MAX_ENTRY_PRIORITY || rank <= EXACT_PRIORITIES) return rank;
  const share = (rank - EXACT_PRIORITIES) / (maxPriority - EXACT_PRIORITIES);
  return EXACT_PRIORITIES + Math.ceil(share * (MAX_ENTRY_PRIORITY - EXACT_PRIORITIES));
}
