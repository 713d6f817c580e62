import { Exchange } from "../core/exchanges/exchange.ts";
import { patternOf } from "../core/exchanges/key-matchers.ts";
import type { Queue } from "../core/queue/queue.ts";
import { Subscription } from "../core/routing/subscription.ts";
import type { VirtualHost } from "../core/virtual-host.ts";
import { Destination } from "../message/destination.ts";
import { TOPIC_EXCHANGE } from "../message/exchange-address.ts";
import { canCross } from "./filter.ts";
import type { NoticeOf } from "./notices.ts";
import type { OwnNotices } from "./own-notices.ts";

type Choice = Pick<NoticeOf<"feed">, "selector" | "notFrom">;

/** Keeps the network told of all that topics feed here: subscriptions, MQTT sessions, and queues that are bound to them. */
export function announceFeeds(host: VirtualHost, notices: OwnNotices): void {
  const retractions = new WeakMap<object, (() => void)[]>();
  const announce = (
    owner: object,
    topics: readonly Destination[],
    { destination, table }: Queue,
    choice: Choice = {},
  ) => {
    const rest = {
      isDurable: table.durable,
      queue: destination.kind === "queue" ? destination.key : undefined,
      ...choice,
    };
    retractions.set(
      owner,
      topics.filter(canCross).map(({ key }) => notices.post({ kind: "feed", topic: key, ...rest })),
    );
  };
  const retract = (owner: object): void => {
    for (const takeBack of retractions.get(owner) ?? []) takeBack();
    retractions.delete(owner);
  };

  host.context.topics.watch((feed, change) => {
    if (change === "deleted") retract(feed);
    else announce(feed, feed.topics, feed.queue, feed instanceof Subscription ? choiceOf(feed) : {});
  });
  host.exchanges.watch((binding, change) => {
    const { source, target, key } = binding;
    if (source.name !== TOPIC_EXCHANGE || target instanceof Exchange || key === "") return;
    if (change === "deleted") retract(binding);
    else announce(binding, [new Destination("topic", patternOf(key))], target);
  });
}

function choiceOf({ definition: { selector, notFrom }, isDurable }: Subscription): Choice {
  // Only a durable subscriber can publish on another broker, and only a client id means anything there.
  return { selector, notFrom: isDurable && notFrom?.startsWith("client:") ? notFrom : undefined };
}
