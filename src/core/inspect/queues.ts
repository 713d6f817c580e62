import type { Destination } from "../../message/destination.ts";
import { BrokerError, quote } from "../../message/errors.ts";
import type { Message } from "../../message/message.ts";
import { DELAYED, DELIVERED, GROUPED, READY, WAITING } from "../entries/entry.ts";
import type { Queue } from "../queue/queue.ts";
import type { QueueDelivery } from "../session/delivery.ts";
import { EVENT } from "../trace/events.ts";
import type { VirtualHost } from "../virtual-host.ts";
import type { Slices } from "./slices.ts";

const PURGEABLE = WAITING | (1 << DELAYED);

export function figuresOf({ table, dispatcher }: Queue) {
  return {
    ready: table.count(READY) + table.count(GROUPED),
    unacknowledged: table.count(DELIVERED),
    scheduled: table.count(DELAYED),
    consumers: dispatcher.taps.size,
    bytes: table.sizeBytes,
  };
}

/** When the oldest delivery that a consumer still holds went out. */
export function unacknowledgedSince(queue: Queue): number | undefined {
  return oldestDelivery(queue)?.deliveredAt;
}

export function oldestDelivery(queue: Queue): QueueDelivery | undefined {
  const { taps, leavers = [] } = queue.dispatcher;
  let oldest: QueueDelivery | undefined;
  for (const consumer of [...[...taps].map((tap) => tap.consumer), ...leavers]) {
    let delivery = consumer.oldestUnsettled;
    while (delivery !== undefined && delivery.tap.queue !== queue) delivery = delivery.newer;
    if (delivery !== undefined && (oldest === undefined || delivery.deliveredAt < oldest.deliveredAt))
      oldest = delivery;
  }
  return oldest;
}

export function existingQueue(host: VirtualHost, destination: Destination): Queue {
  const queue = host.queues.find(destination);
  if (queue === undefined) throw noSuch(destination);
  return queue;
}

export function noSuch({ kind, name }: Destination): BrokerError {
  const hint = name.startsWith(`${kind}:`) ? ` Leave out "${kind}:".` : "";
  return new BrokerError("NOT_FOUND", `There is no ${kind} named ${quote(name)}.${hint}`);
}

/** Removes what is waiting or scheduled, and returns how many. What consumers hold, and what comes meanwhile, stays. */
export async function purge(queue: Queue, slices: Slices, only?: (message: Message) => boolean): Promise<number> {
  let removed = 0;
  const range = { states: PURGEABLE, end: queue.table.nextPosition, withMessages: only !== undefined };
  // An absent MQTT client still holds what was in flight, and would take the next with its packet id for a repeat.
  const holdsWhileAway = queue.setup.keepsWhatWentOut && queue.setup.isUnshared;
  slices.expect(queue, PURGEABLE);
  await slices.entries(queue, range, (entry, message) => {
    slices.progress.examined++;
    if (holdsWhileAway && entry.deliveryCount > 0) return true;
    if (only === undefined || (message !== undefined && only(message))) {
      queue.trace.ofEntry(EVENT.purged, queue, entry.position);
      queue.remove(entry);
      removed++;
      slices.progress.changed++;
    }
    return true;
  });
  return removed;
}

/** Returns how many messages went with it. A queue that the configuration declares comes back at once, empty. */
export function deleteQueue(host: VirtualHost, queue: Queue): number {
  const { destination, table } = queue;
  if (destination.isTemporary) {
    throw new BrokerError("IN_USE", `Queue ${quote(destination.name)} is temporary, and ends with its connection.`);
  }
  const removed = table.size;
  host.queues.delete(queue);
  if (host.context.policies.declared.has(destination.key)) {
    host.queues.open(destination);
    host.topology.restore();
  }
  return removed;
}
