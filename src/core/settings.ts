// What the core is told by the configuration. Durations are milliseconds, and sizes bytes.
import type { PlainArguments } from "./declared/arguments.ts";

export interface Settings {
  readonly memoryLimitBytes: number;
  readonly maxMessageBytes: number;
  readonly xaTimeoutMs?: number;
  /** By name. The default one, `/`, exists whether or not it is here. */
  readonly vhosts?: Readonly<Record<string, HostSettings>>;
}

/** Keys are names or patterns. A plain name also declares the destination. */
export interface HostSettings {
  /** For destinations whose own settings do not say. */
  readonly autoCreate?: boolean;
  readonly queues?: Readonly<Record<string, QueueSettings>>;
  readonly topics?: Readonly<Record<string, TopicSettings>>;
  readonly exchanges?: Readonly<Record<string, ExchangeSettings>>;
  readonly bindings?: readonly BindingSettings[];
}

export interface ExchangeSettings {
  readonly type: string;
  readonly internal: boolean;
  readonly autoDelete: boolean;
  readonly arguments: PlainArguments;
}

/** It leads to a queue or to an exchange. */
export interface BindingSettings {
  readonly exchange: string;
  readonly queue?: string;
  readonly toExchange?: string;
  readonly key: string;
  readonly arguments: PlainArguments;
}

export type WhenFull = "block" | "reject" | "drop-oldest" | "dead-letter";

/** For a queue; and for a topic, for each of its subscriptions. */
export interface DeliverySettings {
  readonly maxDeliveries?: number | "unlimited";
  readonly redelivery?: { readonly delay?: number; readonly multiplier?: number; readonly max?: number | "unlimited" };
  /** A destination, in which `{queue}` stands for the name of where the message died; or `discard`. */
  readonly deadLetter?: string;
  readonly maxMessages?: number | "unlimited";
  readonly maxBytes?: number | "unlimited";
  readonly whenFull?: WhenFull;
  /** The longest that a message waits, from when it becomes deliverable. */
  readonly ttl?: number | "unlimited";
  /** How long a consumer may hold a delivery before it is closed. */
  readonly ackTimeout?: number | "unlimited";
  /** One consumer at a time gets all the messages. */
  readonly exclusive?: boolean;
  /** Whether a group's consumer may hold several of its messages at once. */
  readonly groupDelivery?: "prefetch" | "one-at-a-time";
}

export interface DestinationSettings extends DeliverySettings {
  readonly autoCreate?: boolean;
  readonly dedup?: { readonly window?: number; readonly maxIds?: number };
  /** The property that serves as the last-value key of a message that has none. */
  readonly lastValueProperty?: string;
  /** The name of the schema that bodies must meet. */
  readonly schema?: string;
  /** Destinations that get whatever is sent here. `{name}` stands for this destination's name. */
  readonly forwardTo?: readonly string[];
  /** With `forwardTo`: whether this destination itself gets nothing. */
  readonly forwardOnly?: boolean;
}

export interface QueueSettings extends DestinationSettings {
  /** A topic that gets a copy of each message, in which `{queue}` stands for the queue's name. */
  readonly mirror?: string;
  /** How long a queue that was created on first use stays, once it is empty and unused. */
  readonly idleTimeout?: number | "unlimited";
}

export interface TopicSettings extends DestinationSettings {
  /** How many of each topic's last messages a new subscription starts with. */
  readonly retain?: number;
  /** How much of each topic's past is kept, for subscriptions that ask to start earlier. */
  readonly history?: { readonly age?: number | "unlimited"; readonly size?: number | "unlimited" };
  /** Where a message that no subscription wants goes, with `{topic}` for the topic's name; or `discard`. */
  readonly unroutable?: string;
  /** What happens to a subscription that is not durable, once its backlog has passed `backlog`. */
  readonly slowSubscribers?: { readonly policy?: "spool" | "drop" | "disconnect"; readonly backlog?: number };
  /** How long a durable subscription stays with no consumer. */
  readonly subscriptionExpiry?: number | "unlimited";
}

export type AnySettings = QueueSettings & TopicSettings;
