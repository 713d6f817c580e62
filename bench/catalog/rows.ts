/** Traffic that loadgen sends through a running broker. */
export interface LoadRow {
  readonly kind: "load";
  readonly id: string;
  readonly title: string;
  /** loadgen's options, less those that say where the broker is. */
  readonly options: readonly string[];
  /** Runs only when named, or with `--all`. */
  readonly optional?: boolean;
  /** Is judged against Posthorn's own figures, so peers are left out. */
  readonly posthornOnly?: boolean;
  /** Sent by the JMS driver over OpenWire, and by nothing else. */
  readonly jms?: boolean;
  /** Run by the job driver through Node libraries, and by nothing else. */
  readonly libraries?: boolean;
  /** Sent by RabbitMQ's PerfTest, whose options the row holds, and by nothing else. */
  readonly perfTest?: boolean;
  /** The row's own length and number of runs, where the usual ones would not do. */
  readonly seconds?: number;
  readonly repeat?: number;
}

/** Launching a broker, and leaving it idle. */
export interface StartupRow {
  readonly kind: "startup";
  readonly id: string;
  readonly title: string;
  readonly optional?: boolean;
}

/** A case of its own in `bench/cases`, which only Posthorn runs. */
export interface CaseRow {
  readonly kind: "case";
  readonly id:
    | "backlog-10m"
    | "backlog-1m"
    | "unread"
    | "large-message"
    | "many-queues"
    | "pages"
    | "console"
    | "failover"
    | "postgres-1k"
    | "one-hop"
    | "route-1k"
    | `tenfold-${"queues" | "subscribers" | "connections" | "backlog"}`
    | `idle-${"mqtt" | "subscribers"}`
    | `unrelated-${"plain" | "wildcard"}`;
  readonly title: string;
  readonly optional: boolean;
}

/** Fixed rates that rise until the consumer falls behind. */
export interface RampRow {
  readonly kind: "ramp";
  readonly id: "ramp";
  readonly title: string;
  readonly optional: true;
}

export type Row = LoadRow | StartupRow | CaseRow | RampRow;

export const isDurable = (row: LoadRow): boolean => row.options.includes("--durable") || !!row.perfTest;
export const isTopic = (row: LoadRow): boolean => row.options.includes("--topic");
export const isScheduled = (row: LoadRow): boolean => row.options.includes("--schedule");
export const isSendOnly = (row: LoadRow): boolean => row.options.includes("--send-only");
export const hasManyQueues = (row: LoadRow): boolean => row.options.includes("--queues");
export const isUnacknowledged = (row: LoadRow): boolean => row.options.includes("--no-ack");
export const isPaced = (row: LoadRow): boolean => row.options.includes("--rate");

export function numberAfter(option: string, { options }: LoadRow): number | undefined {
  return options.includes(option) ? Number(options[options.indexOf(option) + 1]) : undefined;
}

const CROWD = 100;

/** What such a row leaves behind could slow a broker's other rows, so it comes after them. */
export function isCrowded(row: LoadRow): boolean {
  return (numberAfter("--queues", row) ?? numberAfter("--consumers", row) ?? 1) >= CROWD;
}

function load(id: string, title: string, options: string, rest: Partial<LoadRow> = {}): LoadRow {
  return { kind: "load", id, title, options: options.split(" "), ...rest };
}

function ownCase(id: CaseRow["id"], title: string, optional = true): CaseRow {
  return { kind: "case", id, title, optional };
}

// The peers that sync deliver in bursts, which a shorter run would count coarsely.
const headline = { seconds: 1 };
const optional = { optional: true };
const feature = { optional: true, posthornOnly: true };
const jms = { optional: true, jms: true };
const libraries = { optional: true, libraries: true };

export const ROWS: readonly Row[] = [
  { kind: "startup", id: "startup", title: "Start and idle memory", optional: true },

  load("durable-100", "Persistent and confirmed, 100 B", "--durable --size 100", headline),
  load("durable-1k", "Persistent and confirmed, 1 KiB", "--durable --size 1024", headline),
  load("durable-10k", "Persistent and confirmed, 10 KiB", "--durable --size 10240", headline),
  load("sync-1", "One producer waiting for each confirm, 1 KiB", "--durable --size 1024 --window 1"),
  load(
    "sync-32",
    "32 producers, each waiting for its confirm, 1 KiB",
    "--durable --size 1024 --window 1 --producers 32",
  ),
  load("durable-latency", "Persistent at 1,000 a second, 1 KiB", "--durable --size 1024 --rate 1000"),
  load("durable-latency-10k", "Persistent at 10,000 a second, 1 KiB", "--durable --size 1024 --rate 10000"),

  load("transient-100", "Non-persistent, 100 B", "--size 100"),
  load("transient-1k", "Non-persistent, 1 KiB", "--size 1024"),
  load("transient-10k", "Non-persistent, 10 KiB", "--size 10240"),
  load("transient-latency", "Non-persistent at 10,000 a second, 1 KiB", "--size 1024 --rate 10000", optional),
  load(
    "unacknowledged-100",
    "Non-persistent and unacknowledged, 100 B",
    // Only AMQP 1.0 has a prefetch without acknowledgements, so it gets more credit than it can use up.
    "--size 100 --no-ack --prefetch 65535 --inflight 2000",
    { posthornOnly: true },
  ),
  load("fan-out", "Non-persistent topic with ten subscribers, 100 B", "--size 100 --topic --consumers 10"),
  // The usual 2,000 in flight would be two million deliveries, which take the slower peers a minute to drain.
  load(
    "fan-out-1000",
    "Non-persistent topic with 1,000 subscribers, 100 B",
    "--size 100 --topic --consumers 1000 --inflight 100",
  ),
  load(
    "queues-1000",
    "1,000 queues, each with a consumer and a producer of up to 100 unconfirmed sends, persistent, 100 B",
    "--durable --size 100 --queues 1000 --window 100 --inflight 200",
    // A message waits its turn behind 200,000 others, so a shorter run would count only a few turns.
    { posthornOnly: true, seconds: 4 },
  ),

  load(
    "perftest",
    "RabbitMQ's PerfTest, persistent and confirmed, 1 KiB",
    "--flag persistent --auto-delete false --size 1024 --confirm 1000 --qos 1000 --multi-ack-every 100",
    { optional: true, perfTest: true, seconds: 5 },
  ),

  load("groups", "100,000 message groups, persistent, 100 B", "--durable --size 100 --groups 100000", feature),
  load("priorities", "Ten priorities, persistent, 100 B", "--durable --size 100 --priorities 10", feature),
  load("selectors", "Ten selecting consumers, persistent, 100 B", "--durable --size 100 --selectors", feature),
  load("transactions", "Transactions of 100, persistent, 100 B", "--durable --size 100 --transaction 100", feature),
  load("scheduled", "Scheduled, 10,000 due a second, persistent, 100 B", "--durable --size 100 --schedule 10000", {
    ...feature,
    seconds: 100,
    repeat: 1,
  }),

  load("jms-1", "JMS, one producer, persistent, 1 KiB", "--durable --size 1024", jms),
  load("jms-32", "JMS, 32 producers, persistent, 1 KiB", "--durable --size 1024 --producers 32", jms),
  load(
    "jms-transactions",
    "JMS, transactions of 100, persistent, 1 KiB",
    "--durable --size 1024 --transaction 100",
    jms,
  ),
  load("jms-transient", "JMS, non-persistent, 1 KiB", "--size 1024", jms),

  load("jobs", "A job queue in Node, added one by one", "--durable --window 1000", libraries),
  load("jobs-bulk", "A job queue in Node, added 250 at a time", "--durable --window 1000 --batch 250", libraries),
  load("client-send", "Sending from Node, persistent and confirmed", "--durable --window 1000 --send-only", {
    ...libraries,
    posthornOnly: true,
  }),

  ownCase("tenfold-queues", "100 busy queues, and 1,000", false),
  ownCase("tenfold-subscribers", "100 subscribers, and 1,000", false),
  ownCase("tenfold-connections", "100 producing connections, and 1,000", false),
  ownCase("tenfold-backlog", "Draining 100,000 messages, and a million", false),
  { kind: "ramp", id: "ramp", title: "The last rate held in phases of 10 s", optional: true },

  ownCase("backlog-10m", "10 million waiting messages, 100 B"),
  ownCase("backlog-1m", "1 million waiting messages, 100 B"),
  ownCase("unread", "2 GB of traffic past 40 unread messages"),
  ownCase("large-message", "One very large message"),
  ownCase("many-queues", "100,000 durable queues"),
  ownCase("pages", "Pages of a million messages, and of 100,000 queues"),
  ownCase("console", "The web console, with one queue and with 100,000"),

  ownCase("failover", "A standby takes over a million waiting messages, 100 B"),
  ownCase("postgres-1k", "Persistent and confirmed on PostgreSQL, 1 KiB"),
  ownCase("one-hop", "Persistent and confirmed across a link, 1 KiB"),
  ownCase("route-1k", "Persistent and confirmed through a route that filters and chooses, 1 KiB"),

  ownCase("idle-mqtt", "10,000 idle MQTT connections"),
  ownCase("idle-subscribers", "10,000 idle MQTT connections, each with a subscription"),
  ownCase("unrelated-plain", "MQTT at QoS 0 beside 100,000 unrelated subscriptions"),
  ownCase("unrelated-wildcard", "MQTT at QoS 0 beside 100,000 unrelated subscriptions with wildcards"),
];
