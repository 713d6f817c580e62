import type { Destination } from "../../message/destination.ts";
import type { Policy, PolicyLookup } from "../policy.ts";
import type { Bounds } from "../queue/limits.ts";
import type { Queue } from "../queue/queue.ts";
import type { RetainedTopic } from "../routing/retained.ts";
import { type Subscription, slowSubscriberBounds } from "../routing/subscription.ts";
import type { VirtualHost } from "../virtual-host.ts";

/** A queue, with what some settings would give it. */
export interface Governed {
  readonly queue: Queue;
  readonly policy: Policy;
  /** Limits other than the policy's. */
  readonly bounds?: Bounds | undefined;
  readonly subscription?: Subscription;
}

/** Every queue that settings apply to, or only those of one destination. */
export function* governedQueues(host: VirtualHost, lookup: PolicyLookup, only?: Destination): Iterable<Governed> {
  const named = only === undefined ? host.queues.all() : (only.kind === "queue" && host.queues.find(only)?.alone) || [];
  for (const queue of named) yield { queue, policy: host.declared.policyOf(queue, lookup) };
  if (only?.kind === "queue") return;

  const isWanted = ({ destination }: Queue): boolean => only === undefined || destination.key === only.key;
  const subscriber = (queue: Queue, policy: Policy): Governed => {
    const bounds = queue.table.durable ? undefined : slowSubscriberBounds(policy, host.context.store);
    return { queue, policy, bounds };
  };
  for (const subscription of host.subscriptions.all()) {
    const { queue } = subscription;
    if (isWanted(queue)) yield { ...subscriber(queue, subscription.policyUnder(lookup)), subscription };
  }
  for (const { queue } of host.inboxes.all()) {
    if (isWanted(queue)) yield subscriber(queue, lookup.forOwned(queue.destination));
  }
}

export function retainingTopics(host: VirtualHost, only?: Destination): Iterable<RetainedTopic> {
  if (only === undefined) return host.retained.topics();
  return only.kind === "topic" ? host.retained.matching([only]) : [];
}
