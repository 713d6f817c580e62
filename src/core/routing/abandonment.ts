import type { CoreContext } from "../context.ts";
import type { Timer } from "../scheduler.ts";
import type { Subscription } from "./subscription.ts";

export const ABANDONED_SPACE = "abandoned";

/** Ends durable subscriptions that have had no consumer for as long as their topic allows. Restarts do not reset that. */
export class Abandonment {
  readonly #context: CoreContext;
  readonly #expire: (subscription: Subscription) => void;
  readonly #timers = new Map<Subscription, Timer>();

  constructor(context: CoreContext, expire: (subscription: Subscription) => void) {
    this.#context = context;
    this.#expire = expire;
  }

  begin(subscription: Subscription): void {
    const { store, scheduler, logger } = this.#context;
    const { table, policy } = subscription.queue;
    this.#timers.get(subscription)?.cancel();
    // A branch does not know whether its home is in use.
    if (!Number.isFinite(policy.subscriptionExpiry) || subscription.definition.home !== undefined) return;
    const since = this.since(subscription);
    if (store.get(ABANDONED_SPACE, String(table.id)) === undefined) store.put(ABANDONED_SPACE, String(table.id), since);
    const timer = scheduler.at(since + policy.subscriptionExpiry, () => {
      const { name, clientId } = subscription.definition;
      logger.info("An abandoned subscription has expired", { name, clientId, messages: table.size });
      this.#expire(subscription);
    });
    this.#timers.set(subscription, timer);
  }

  /** It is noted only under a `subscriptionExpiry`, and otherwise counts from now. */
  since({ queue }: Subscription): number {
    const { store, scheduler } = this.#context;
    return Number(store.get(ABANDONED_SPACE, String(queue.table.id)) ?? scheduler.now());
  }

  end(subscription: Subscription): void {
    this.#timers.get(subscription)?.cancel();
    this.#timers.delete(subscription);
    this.#context.store.delete(ABANDONED_SPACE, String(subscription.queue.table.id));
  }
}
