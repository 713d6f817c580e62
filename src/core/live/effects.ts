// What other settings would do to the messages that are waiting. `Transition` does it.
import type { Destination } from "../../message/destination.ts";
import { DELAYED, DELIVERED, SET_ASIDE, WAITING } from "../entries/entry.ts";
import type { Slices } from "../inspect/slices.ts";
import type { PolicyLookup } from "../policy.ts";
import { type Bounds, Limits } from "../queue/limits.ts";
import type { Queue } from "../queue/queue.ts";
import type { VirtualHost } from "../virtual-host.ts";
import { type Governed, governedQueues, retainingTopics } from "./governed.ts";

/** What a lower limit may drop, in the order in which it would. */
const DROPPABLE = [WAITING, 1 << DELAYED];
export const EXPIRABLE = WAITING | (1 << DELAYED) | (1 << DELIVERED);

const WHEN_OVER = { block: "block", reject: "reject", disconnect: "disconnect", "dead-letter": "overflow" } as const;

interface Consequence {
  readonly setting: string;
  readonly outcome: "drop" | "dead-letter" | (typeof WHEN_OVER)[keyof typeof WHEN_OVER];
  readonly messages: number;
  readonly afterMs: number;
}

export interface Effect extends Consequence {
  readonly vhost: string;
  readonly destination: string;
  readonly subscription: string | null;
}

export async function effectsOf(host: VirtualHost, lookup: PolicyLookup, slices: Slices, only?: Destination) {
  const { vhost } = host.context;
  const holding: Governed[] = [];
  await slices.each(governedQueues(host, lookup, only), (governed) => {
    if (governed.queue.table.size > 0) holding.push(governed);
  });

  const effects: Effect[] = [];
  for (const governed of holding) {
    const { destination, setup } = governed.queue;
    const place = { vhost, destination: destination.key, subscription: setup.subscriptionName ?? null };
    const found = [
      await ofLimits(host, governed, slices),
      await ofTtl(host, governed, slices),
      ofExpiry(host, governed),
    ];
    for (const consequence of found) if (consequence !== undefined) effects.push({ ...place, ...consequence });
  }
  await slices.each(retainingTopics(host, only), (retained) => {
    const policy = lookup.for(retained.topic);
    const messages = host.retained.excessUnder(retained, policy);
    const setting = policy.history === undefined ? "retain" : "history.size";
    const place = { vhost, destination: retained.topic.key, subscription: null };
    if (messages > 0) effects.push({ ...place, setting, outcome: "drop", messages, afterMs: 0 });
  });
  return effects;
}

export function hasOtherLimits({ queue, policy, bounds }: Governed): boolean {
  const [now, next]: [Bounds, Bounds] = [queue.bounds ?? queue.policy, bounds ?? policy];
  return now.maxMessages !== next.maxMessages || now.maxBytes !== next.maxBytes || now.whenFull !== next.whenFull;
}

async function ofLimits(host: VirtualHost, governed: Governed, slices: Slices): Promise<Consequence | undefined> {
  if (!hasOtherLimits(governed)) return undefined;
  const { queue, policy, bounds } = governed;
  const { whenFull } = bounds ?? policy;
  const limits = new Limits(queue, host.context, bounds ?? policy);
  if (!limits.exceeds(0, 0)) return undefined;

  const setting = bounds ? "slowSubscribers" : limits.spareMessages < 0 ? "maxMessages" : "maxBytes";
  const drops = whenFull === "drop-oldest";
  const messages = await countExcess(queue, limits, drops ? DROPPABLE : [EXPIRABLE], slices);
  if (!drops) return { setting, outcome: WHEN_OVER[whenFull], messages, afterMs: 0 };
  const outcome = queue.rules?.deadLetters === undefined ? "drop" : "dead-letter";
  return messages === 0 ? undefined : { setting, outcome, messages, afterMs: 0 };
}

/** How many of the oldest must go for the rest to fit. */
async function countExcess(queue: Queue, limits: Limits, order: readonly number[], slices: Slices): Promise<number> {
  let { spareMessages, spareBytes } = limits;
  let count = 0;
  const isOver = (): boolean => spareMessages < 0 || spareBytes < 0;
  for (const states of order) {
    await slices.entries(queue, { states }, ({ sizeBytes }) => {
      if (!isOver()) return false;
      count++;
      spareMessages++;
      spareBytes += sizeBytes;
      return true;
    });
  }
  return count;
}

async function ofTtl(host: VirtualHost, { queue, policy }: Governed, slices: Slices): Promise<Consequence | undefined> {
  if (policy.ttl >= queue.policy.ttl) return undefined;
  const now = host.context.scheduler.now();
  let messages = 0;
  await slices.entries(queue, { states: EXPIRABLE }, ({ expiresAt, dueAt, recurs }) => {
    if (!recurs && (expiresAt === 0 || expiresAt > Math.max(now, dueAt) + policy.ttl)) messages++;
    return true;
  });
  const outcome = policy.deadLetter === undefined ? "drop" : "dead-letter";
  return messages === 0 ? undefined : { setting: "ttl", outcome, messages, afterMs: policy.ttl };
}

function ofExpiry(host: VirtualHost, { queue, policy, subscription }: Governed): Consequence | undefined {
  if (policy.subscriptionExpiry >= queue.policy.subscriptionExpiry) return undefined;
  const abandonedAt = subscription && host.subscriptions.abandonedAt(subscription);
  if (abandonedAt === undefined) return undefined;
  const afterMs = Math.max(0, abandonedAt + policy.subscriptionExpiry - host.context.scheduler.now());
  const messages = queue.table.size - queue.table.count(SET_ASIDE);
  return { setting: "subscriptionExpiry", outcome: "drop", messages, afterMs };
}
