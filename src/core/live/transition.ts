import type { Destination } from "../../message/destination.ts";
import { Slices } from "../inspect/slices.ts";
import type { Queue } from "../queue/queue.ts";
import type { VirtualHost } from "../virtual-host.ts";
import { EXPIRABLE, hasOtherLimits } from "./effects.ts";
import { governedQueues, retainingTopics } from "./governed.ts";

/** Brings what exists in a virtual host into line with its policies, after those have changed. */
export class Transition {
  readonly #host: VirtualHost;
  readonly #stopping = new AbortController();
  #latest: Promise<void> = Promise.resolve();

  constructor(host: VirtualHost) {
    this.#host = host;
  }

  /** Resolves once the waiting messages have been dealt with. */
  get finished(): Promise<void> {
    return this.#latest;
  }

  /** Every queue has its new policy when this returns. The work on their messages follows, in slices. */
  begin(only?: Destination): void {
    const host = this.#host;
    const { policies, topics } = host.context;
    const shortened: Queue[] = [];
    const narrowed: Queue[] = [];
    topics.forgetAll();
    for (const governed of governedQueues(host, policies, only)) {
      const { queue, policy, bounds, subscription } = governed;
      if (queue.table.size > 0 && policy.ttl < queue.policy.ttl) shortened.push(queue);
      if (queue.table.size > 0 && hasOtherLimits(governed)) narrowed.push(queue);
      queue.follow(policy, bounds);
      if (subscription !== undefined) host.subscriptions.reviewExpiry(subscription);
      else if (queue.destination.kind === "queue") host.queues.reviewIdleness(queue);
    }
    this.#latest = this.#latest.catch(() => {}).then(() => this.#treatMessages(shortened, narrowed, only));
    // Nobody need be waiting when the broker stops.
    this.#latest.catch(() => {});
  }

  stop(cause: Error): void {
    this.#stopping.abort(cause);
  }

  async #treatMessages(shortened: readonly Queue[], narrowed: readonly Queue[], only?: Destination): Promise<void> {
    const host = this.#host;
    const slices = new Slices(host.context, this.#stopping.signal);
    for (const queue of narrowed) await slices.each(dropping(queue), () => {});
    for (const queue of shortened) {
      await slices.entries(queue, { states: EXPIRABLE, end: queue.table.nextPosition }, (entry) => {
        queue.applyTtl(entry);
        return true;
      });
    }
    await slices.each(retainingTopics(host, only), (retained) => host.retained.followPolicy(retained));
  }
}

/** A step for each message that is dropped. */
function* dropping(queue: Queue): Iterable<void> {
  while (!queue.isDeleted && queue.limits?.dropOneOver()) yield;
}
