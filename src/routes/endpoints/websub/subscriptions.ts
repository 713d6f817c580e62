import { createHash } from "node:crypto";
import type { Timer } from "../../../core/api/index.ts";
import type { Destination, Level } from "../../../message/destination.ts";
import { destinationFromKey } from "../../../message/parse-destination.ts";
import { matcherFor } from "../../../message/pattern-tree.ts";
import type { EndpointContext } from "../endpoint.ts";
import { Line } from "./line.ts";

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

export interface Subscriber {
  readonly key: string;
  readonly subscription: Subscription;
  readonly line: Line;
  readonly matches: (levels: readonly Level[]) => boolean;
  readonly lease: Timer;
}

/** A callback's URL is its subscriber's secret, so messages name a subscription by this. */
export function keyOf({ callback, topic }: Pick<Subscription, "callback" | "topic">): string {
  return createHash("sha256").update(`${callback} ${topic}`).digest("hex").slice(0, 32);
}

/** A hub's subscriptions, each until its lease ends. */
export class Subscriptions {
  readonly #context: EndpointContext;
  readonly #byKey = new Map<string, Subscriber>();

  constructor(context: EndpointContext) {
    this.#context = context;
    for (const [key, stored] of context.state.entries()) this.#hold(key, stored as Subscription);
    context.signal.addEventListener("abort", () => {
      for (const { lease } of this.#byKey.values()) lease.cancel();
    });
  }

  get count(): number {
    return this.#byKey.size;
  }

  get(key: string): Subscriber | undefined {
    return this.#byKey.get(key);
  }

  keysFor({ levels }: Destination): string[] {
    return [...this.#byKey.values()].filter(({ matches }) => matches(levels)).map(({ key }) => key);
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
    const before = this.#byKey.get(key);
    before?.lease.cancel();
    this.#byKey.set(key, {
      key,
      subscription,
      line: before?.line ?? new Line(scheduler),
      matches: matcherFor(destinationFromKey(subscription.topic).levels),
      lease: scheduler.at(subscription.endsAt, () => void this.end(key, "its lease is over").catch(report)),
    });
  }
}
