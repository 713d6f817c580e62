import { createHash } from "node:crypto";
import type { Timer } from "../../../core/api/index.ts";
import type { Destination, Level } from "../../../message/destination.ts";
import { destinationFromKey } from "../../../message/parse-destination.ts";
import { matcherFor } from "../../../message/pattern-tree.ts";
import type { TargetContext } from "../endpoint.ts";

/** As it is stored. */
export type Subscription = {
  readonly callback: string;
  /** The two URLs of the Link header. */
  readonly hub: string;
  readonly self: string;
  /** The key of a topic or a pattern. */
  readonly topic: string;
  readonly secret: string | null;
  readonly endsAt: number;
};

interface Subscriber {
  readonly subscription: Subscription;
  readonly matches: (levels: readonly Level[]) => boolean;
  readonly lease: Timer;
}

/** A callback's URL is its subscriber's secret, so messages name a subscription by this. */
export function keyOf({ callback, topic }: Pick<Subscription, "callback" | "topic">): string {
  return createHash("sha256").update(`${callback} ${topic}`).digest("hex").slice(0, 32);
}

/** A hub's subscriptions, each until its lease ends. */
export class Subscriptions {
  readonly #context: TargetContext;
  readonly #byKey = new Map<string, Subscriber>();

  constructor(context: TargetContext) {
    this.#context = context;
    for (const [key, stored] of context.state.entries()) this.#hold(key, stored as Subscription);
    context.signal.addEventListener("abort", () => {
      for (const { lease } of this.#byKey.values()) lease.cancel();
    });
  }

  get count(): number {
    return this.#byKey.size;
  }

  get(key: string): Subscription | undefined {
    return this.#byKey.get(key)?.subscription;
  }

  /** A message of no one topic, such as an aggregate of several, is only for those who take all that the hub has. */
  keysFor(topic: Destination | undefined): string[] {
    const wants = ({ matches, subscription }: Subscriber) =>
      topic ? matches(topic.levels) : subscription.topic === this.#context.from?.key;
    return [...this.#byKey].filter(([, subscriber]) => wants(subscriber)).map(([key]) => key);
  }

  put(subscription: Subscription): Promise<void> {
    const key = keyOf(subscription);
    this.#hold(key, subscription);
    return this.#context.state.set(key, subscription);
  }

  async end(key: string, cause: string): Promise<void> {
    const { state, logger, route } = this.#context;
    const subscriber = this.#byKey.get(key);
    if (subscriber === undefined) return;
    subscriber.lease.cancel();
    this.#byKey.delete(key);
    await state.set(key, undefined);
    const { callback, topic } = subscriber.subscription;
    logger.info("A WebSub subscription has ended", { route, topic, subscriber: new URL(callback).origin, cause });
  }

  #hold(key: string, subscription: Subscription): void {
    const { scheduler, report } = this.#context;
    this.#byKey.get(key)?.lease.cancel();
    this.#byKey.set(key, {
      subscription,
      matches: matcherFor(destinationFromKey(subscription.topic).levels),
      lease: scheduler.at(subscription.endsAt, () => void this.end(key, "its lease is over").catch(report)),
    });
  }
}
