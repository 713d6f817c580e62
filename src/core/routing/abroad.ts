import type { Destination } from "../../message/destination.ts";
import type { Message } from "../../message/message.ts";
import type { Queue } from "../queue/queue.ts";
import type { QueueConsumer } from "../session/consumer.ts";
import type { SubscriptionDefinition } from "./definitions.ts";
import type { Posting } from "./posting.ts";
import type { Subscription } from "./subscription.ts";

/** What a virtual host asks of, and tells, the network of brokers that it is in. */
export interface Abroad {
  /** The copies of a topic's message for other brokers. `takenBy` are the queues that get it here. */
  postingsFor(message: Message, takenBy: readonly Queue[], publisher: string | undefined): readonly Posting[];
  /** Whether a consumer elsewhere waits on this queue. */
  wants(queue: Destination): boolean;
  /** For a temporary destination that is about to be made: ends its likeness here, if its broker is out of reach. */
  vacate(destination: Destination): void;
  consumerOpened(consumer: QueueConsumer): void;
  /** For a durable subscription that is about to be made: the one elsewhere that it is to be a branch of. */
  homeFor(definition: SubscriptionDefinition): string | undefined;
  subscriptionChanged(subscription: Subscription, change: "created" | "deleted"): void;
}
