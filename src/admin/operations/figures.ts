import * as z from "zod";
import type { Policy } from "../../core/policy.ts";
import type { Queue } from "../../core/queue/queue.ts";
import type { DestinationKind } from "../../message/destination.ts";
import { count } from "../fields.ts";

/** Of a queue or a subscription. */
export const figures = {
  ready: count.describe("messages that wait for a consumer"),
  unacknowledged: count.describe("messages that a consumer or a transaction holds"),
  scheduled: count.describe("messages that wait for their time, or for a retry"),
  consumers: count,
  bytes: count.describe("the size of all its messages"),
};

export const counters = z
  .object({
    enqueued: count,
    delivered: count,
    acknowledged: count,
    expired: count,
    deadLettered: count,
    dropped: count,
  })
  .describe("since the broker started");

export function countersOf(queue: Queue): z.output<typeof counters> {
  return counters.parse(queue.counters);
}

export const policy = z
  .record(z.string(), z.unknown())
  .describe("the settings in effect, named as in the configuration, in milliseconds and bytes");

export const origins = z
  .record(z.string(), z.string())
  .describe('for each setting that is not at its default: the pattern that gave it, "api" or "declaration"');

export const removal = z.object({ name: z.string(), removed: count.describe("how many messages were removed") });

const NOT_FOR: Record<DestinationKind, readonly string[]> = {
  queue: ["retain", "unroutable", "slowSubscribers", "subscriptionExpiry"],
  topic: ["idleTimeout"],
};

export function describePolicy(effective: Policy, kind: DestinationKind): z.output<typeof policy> {
  const { deadLetter = "discard", unroutable = "discard" } = effective;
  const asWritten = (key: string, value: unknown): unknown => {
    if (NOT_FOR[kind].includes(key)) return undefined;
    return value === Number.POSITIVE_INFINITY ? "unlimited" : (value ?? null);
  };
  return JSON.parse(JSON.stringify({ ...effective, deadLetter, unroutable }, asWritten));
}
