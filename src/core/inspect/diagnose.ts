import { DELAYED, DELIVERED, type Entry, GROUPED, ONLY_READY, READY } from "../entries/entry.ts";
import type { Queue } from "../queue/queue.ts";
import type { Tap } from "../queue/tap.ts";
import type { Alarm } from "../store.ts";
import type { ClientLabel } from "../trace/labels.ts";
import type { VirtualHost } from "../virtual-host.ts";
import { oldestDelivery } from "./queues.ts";

/** A client that fetches one message at a time is a consumer for so long after it last asked. */
const POLLER_GRACE_MS = 10_000;
const MAX_DELAYED_READ = 1000;

export type Diagnosis =
  | { readonly cause: "empty" | "draining" | "paused" | "no-consumer" | "open-transaction" | "declined" }
  | { readonly cause: "alarm"; readonly alarm: Alarm }
  | { readonly cause: "no-credit" | "exclusive-consumer"; readonly client: ClientLabel }
  | { readonly cause: "unacknowledged"; readonly client: ClientLabel; readonly since: number }
  | { readonly cause: "selector"; readonly selector: string }
  | { readonly cause: "group-retry"; readonly group: string; readonly until: number }
  | { readonly cause: "scheduled"; readonly until: number | undefined }
  | { readonly cause: "prepared-transaction"; readonly xid: string; readonly since: number };

/** Why a queue or subscription is not draining, judged by its state at this moment. */
export function diagnose(host: VirtualHost, queue: Queue): Diagnosis {
  const diagnosis = ownDiagnosis(host, queue);
  if (diagnosis.cause !== "empty" && diagnosis.cause !== "draining") return diagnosis;
  // An alarm holds back no consumer, so it comes last.
  const [alarm] = host.context.store.alarms;
  return alarm === undefined ? diagnosis : { cause: "alarm", alarm };
}

/** As `diagnose`, leaving out what concerns the whole broker. */
export function ownDiagnosis(host: VirtualHost, queue: Queue): Diagnosis {
  const { table } = queue;
  if (queue.isPaused) return { cause: "paused" };
  if (table.count(READY) + table.count(GROUPED) > 0) return whyWaiting(host, queue);
  if (table.count(DELIVERED) > 0) return whyHeld(host, queue);
  if (table.count(DELAYED) === 0) return { cause: "empty" };
  const isKnown = table.count(DELAYED) <= MAX_DELAYED_READ;
  return {
    cause: "scheduled",
    until: isKnown ? Math.min(...firstDelayed(queue).map(({ dueAt }) => dueAt)) : undefined,
  };
}

function whyWaiting(host: VirtualHost, queue: Queue): Diagnosis {
  const { table, dispatcher } = queue;
  const { scheduler, activity } = host.context;
  const readers = [...dispatcher.taps].filter(({ consumer }) => !consumer.browses);
  const served = readers.filter((tap) => dispatcher.mayServe(tap));
  const [first] = served;
  if (first === undefined) {
    const isPolled = dispatcher.polledAt !== 0 && scheduler.now() - dispatcher.polledAt < POLLER_GRACE_MS;
    return { cause: isPolled ? "draining" : "no-consumer" };
  }

  if (table.count(READY) === 0) {
    const retry = firstDelayed(queue).find(({ group, attempts }) => group !== undefined && attempts > 0);
    if (retry !== undefined) return { cause: "group-retry", group: retry.group as string, until: retry.dueAt };
  } else if (served.every((tap) => wantsNone(queue, tap))) {
    const selector = served.find((tap) => tap.selector !== undefined)?.consumer.options.selector;
    return selector === undefined ? { cause: "declined" } : { cause: "selector", selector };
  }

  const isAboutToGo =
    table.count(READY) > 0 &&
    !dispatcher.isHandingOver &&
    served.some((tap) => tap.consumer.hasRoom && !wantsNone(queue, tap));
  if (isAboutToGo || activity.isBeingConsumed(queue)) return { cause: "draining" };
  const isOtherKeptOut = readers.some((tap) => tap.consumer.hasRoom && !dispatcher.mayServe(tap));
  if (isOtherKeptOut && !first.consumer.hasRoom) return { cause: "exclusive-consumer", client: first.consumer.client };
  if (table.count(DELIVERED) > 0) return whyHeld(host, queue);
  const full = served.find(({ consumer }) => !consumer.hasRoom);
  return full === undefined ? { cause: "draining" } : { cause: "no-credit", client: full.consumer.client };
}

function whyHeld(host: VirtualHost, queue: Queue): Diagnosis {
  if (host.context.activity.isBeingConsumed(queue)) return { cause: "draining" };
  const delivery = oldestDelivery(queue);
  if (delivery !== undefined) {
    return { cause: "unacknowledged", client: delivery.tap.consumer.client, since: delivery.deliveredAt };
  }
  for (const [xid, branch] of host.branches.prepared) {
    if (branch.holdsFrom(queue)) return { cause: "prepared-transaction", xid, since: branch.definition.preparedAt };
  }
  return { cause: "open-transaction" };
}

/** It has been shown ready messages, and has passed over all of them. */
function wantsNone({ table, deliverableEnd }: Queue, { ownCursor }: Tap): boolean {
  if (ownCursor === undefined || ownCursor.peek(deliverableEnd) !== undefined) return false;
  return (table.firstFrom(0, ONLY_READY)?.position ?? deliverableEnd) < deliverableEnd;
}

function firstDelayed({ table }: Queue): Entry[] {
  const entries: Entry[] = [];
  for (let left = Math.min(table.count(DELAYED), MAX_DELAYED_READ); left > 0; left--) {
    entries.push(table.firstFrom((entries.at(-1)?.position ?? -1) + 1, 1 << DELAYED) as Entry);
  }
  return entries;
}
