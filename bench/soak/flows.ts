export type ClientName = "amqp1" | "amqp091" | "mqtt3" | "mqtt5-ws" | "stomp" | "stomp-ws" | "http" | "openwire";

/** One producer's messages to one destination, which has the flow's name. */
export interface Flow {
  readonly name: string;
  /** On a queue the consumers compete. On a topic each has a durable subscription. */
  readonly kind: "queue" | "topic";
  readonly from: ClientName;
  readonly to: readonly ClientName[];
  readonly perSecond: number;
  /** Each message has one of these sizes, in bytes. */
  readonly sizes: readonly number[];
  readonly transient?: boolean;
  /** Sends go in transactions, of which some are rolled back. OpenWire consumers commit each message. */
  readonly transacted?: boolean;
  /** Consumers fail some messages once. */
  readonly retries?: boolean;
  /** Its clients keep their connections for the whole run, which shows what a connection gathers. */
  readonly stays?: boolean;
  /** Its consumers are away for most of each cycle. */
  readonly backlog?: boolean;
  /** Left out of the percentiles. */
  readonly untimed?: boolean;
}

const SMALL = [100, 100, 1000];
const MIXED = [100, 100, 100, 1000, 1000, 10_000];
const BULKY = [1000, 10_000, 60_000];
/** Above 4 MiB, from where a body is streamed to a file of its own. */
export const LARGEST_BYTES = 4_500_000;

function queue(name: string, from: ClientName, to: ClientName[], perSecond: number, more?: Partial<Flow>): Flow {
  return { name, kind: "queue", from, to, perSecond, sizes: MIXED, ...more };
}
const topic: typeof queue = (...args) => ({ ...queue(...args), kind: "topic" });

export const FLOWS: readonly Flow[] = [
  queue("orders", "amqp1", ["amqp1", "amqp091"], 15, { retries: true }),
  queue("tasks", "amqp091", ["amqp091", "stomp"], 15, { retries: true, transient: true }),
  queue("hooks", "http", ["http"], 2, { retries: true }),
  queue("readings", "mqtt3", ["openwire"], 5),
  queue("payments", "openwire", ["openwire", "amqp1"], 10, { transacted: true, retries: true }),
  queue("invoices", "stomp", ["stomp-ws"], 10, { transacted: true, retries: true, sizes: SMALL }),
  topic("prices", "mqtt5-ws", ["mqtt3", "amqp1", "stomp", "openwire"], 4, { sizes: SMALL }),
  topic("news", "stomp-ws", ["mqtt5-ws", "amqp091", "http"], 2),

  topic("audit", "amqp1", ["amqp1", "mqtt3", "stomp-ws", "openwire"], 4, { stays: true, sizes: SMALL }),
  queue("mail", "amqp091", ["amqp091", "http"], 4, { stays: true }),
  queue("logs", "openwire", ["stomp"], 4, { stays: true, transient: true, sizes: SMALL }),
  // QoS 0 has no confirm, and promises nothing to a client that leaves. These stay, so all of it must arrive.
  topic("ticks", "mqtt3", ["mqtt3"], 10, { stays: true, transient: true, untimed: true, sizes: SMALL }),

  queue("backlog", "amqp091", ["amqp1"], 25, { backlog: true, untimed: true, sizes: BULKY }),
  queue("spill", "amqp1", ["amqp091"], 4, { backlog: true, untimed: true, transient: true, sizes: [120_000] }),
  queue("files", "amqp1", ["amqp091"], 0.05, { untimed: true, sizes: [LARGEST_BYTES] }),
];

/** These take turns to make a temporary queue, get a few messages through it, and leave. */
export const VISITORS: readonly ClientName[] = ["amqp1", "amqp091", "openwire"];
