import type { Destination } from "../../message/destination.ts";
import type { Message, Recurrence } from "../../message/message.ts";
import { DELAYED, type Entry } from "../entries/entry.ts";
import type { Queue } from "../queue/queue.ts";
import { EVENT } from "../trace/events.ts";
import type { VirtualHost } from "../virtual-host.ts";
import type { Slices } from "./slices.ts";

/** Keeps a page quick where few of a great many are for the topic that was asked for. */
const MAX_READS_PER_PAGE = 20_000;
const ONLY_DELAYED = 1 << DELAYED;

export type Place = readonly [tableId: number, position: number];

export interface Scheduled {
  readonly id: number;
  readonly destination: Destination;
  readonly subscriptionName: string | undefined;
  readonly dueAt: number;
  readonly attempts: number;
  readonly recurrence: Recurrence | undefined;
}

export interface ScheduledQuery {
  readonly destination: Destination | undefined;
  readonly from: Place;
  readonly limit: number;
}

/** Queue by queue, and within each in the order in which they were scheduled. */
export async function listScheduled(host: VirtualHost, slices: Slices, query: ScheduledQuery) {
  const [firstTableId, firstPosition] = query.from;
  const found: Scheduled[] = [];
  let next: Place | undefined;
  let reads = 0;
  for (const queue of await holdersFor(host, slices, query.destination)) {
    if (queue.table.id < firstTableId) continue;
    const from = queue.table.id === firstTableId ? firstPosition : 0;
    await slices.entries(queue, { states: ONLY_DELAYED, from, withMessages: true }, (entry, message) => {
      if (found.length === query.limit || ++reads > MAX_READS_PER_PAGE) {
        next = [queue.table.id, entry.position];
      } else if (message !== undefined && isFor(query.destination, queue, message)) {
        const { id, recurrence } = message;
        const { dueAt, attempts } = entry;
        const { subscriptionName } = queue.setup;
        found.push({ id, destination: destinationOf(queue, message), subscriptionName, dueAt, attempts, recurrence });
      }
      return next === undefined;
    });
    if (next !== undefined) break;
  }
  return { found, next };
}

export type ScheduledChange = (queue: Queue, entry: Entry, id: number) => void;

export const cancel: ScheduledChange = (queue, entry, id) => {
  queue.trace.ofEntry(EVENT.cancelled, queue, entry.position, undefined, id);
  queue.remove(entry);
};

/** Changes every copy that is still waiting for its time, and returns how many there were. */
export async function changeScheduled(
  host: VirtualHost,
  slices: Slices,
  { id, only }: { readonly id: number; readonly only: Destination | undefined },
  change: ScheduledChange,
): Promise<number> {
  const { progress } = slices;
  // A repeating message that is delivered is scheduled anew, further on.
  const holders = (await holdersFor(host, slices, only)).map((queue) => ({ queue, end: queue.table.nextPosition }));
  for (const { queue } of holders) slices.expect(queue, ONLY_DELAYED);
  for (const { queue, end } of holders) {
    await slices.entries(queue, { states: ONLY_DELAYED, end, withMessages: true }, (entry, message) => {
      progress.examined++;
      if (message?.id === id && isFor(only, queue, message)) {
        change(queue, entry, id);
        progress.changed++;
      }
      return true;
    });
  }
  return progress.changed;
}

/** The queues that have something scheduled which may be for the destination, oldest first. */
async function holdersFor(host: VirtualHost, slices: Slices, only: Destination | undefined): Promise<Queue[]> {
  const holders: Queue[] = [];
  const consider = (queue: Queue | undefined): void => {
    if (queue !== undefined && queue.table.count(DELAYED) > 0) holders.push(queue);
  };
  if (only === undefined) await slices.each(host.queues.all(), consider);
  if (only?.kind === "queue") {
    consider(host.queues.find(only));
  } else {
    consider(host.planner.scheduled);
    await slices.each(host.subscriptions.all(), ({ queue }) => consider(queue));
  }
  return holders.sort((a, b) => a.table.id - b.table.id);
}

function isFor(only: Destination | undefined, queue: Queue, message: Message): boolean {
  return only === undefined || only.key === destinationOf(queue, message).key;
}

/** A named queue may hold a message that was sent elsewhere, and forwarded. */
function destinationOf(queue: Queue, message: Message): Destination {
  return queue.destination.kind === "queue" && queue.role === undefined ? queue.destination : message.destination;
}
