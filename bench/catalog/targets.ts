import type { Metric } from "./metrics.ts";
import type { Protocol } from "./protocols.ts";
import { NON_PERSISTENT, PACED, PERSISTENT, TENFOLD, UNACKNOWLEDGED } from "./table.ts";

/** What a figure of Posthorn's is divided by. */
export type Reference =
  /** The best figure of these set-ups, on any protocol. */
  | { readonly title: string; readonly setups: readonly string[] }
  /** Posthorn's own figure in the same row, on another protocol or on the best one. */
  | { readonly title: string; readonly protocol: Protocol | "best" }
  /** Posthorn's own figure in another row, on the protocol that the target is judged on. */
  | { readonly title: string; readonly row: string };

/** Holds for each of the rows. */
export interface Target {
  readonly rows: readonly string[];
  /** On each of these protocols of Posthorn's, or on its best one. Default: on each. */
  readonly protocols?: readonly Protocol[] | "best";
  readonly metric: Metric;
  /** Without one, the bound applies to the figure itself. */
  readonly against?: Reference;
  readonly must: "at least" | "at most" | "under" | "over";
  readonly bound: number;
}

export const SYNCING = {
  title: "the best peer that syncs",
  setups: ["quorum", "activemq6", "artemis", "jetstream-sync"],
};
const notSyncing = {
  title: "the best peer that does not sync",
  setups: ["classic", "jetstream", "mosquitto", "aedes"],
};
const allButCoreNats = {
  title: "the best peer but core NATS",
  setups: ["classic", "activemq6", "artemis", "mosquitto", "aedes"],
};
const jetStream = { title: "JetStream without syncs", setups: ["jetstream"] };
const coreNats = { title: "core NATS", setups: ["nats-core"] };
const singleQueue = { title: "a single queue", row: "durable-100" };
const cheapest = { title: "the best protocol's", protocol: "best" } as const;
const persistentRows = [...PERSISTENT, ...PACED, "queues-1000"];
const nonPersistentRows = [...NON_PERSISTENT, ...UNACKNOWLEDGED];

function bestRate(rows: readonly string[], must: Target["must"], bound: number, against: Reference): Target {
  return { rows, protocols: "best", metric: "rate", against, must, bound };
}

function costsAtMost(bound: number, protocol: Protocol, rows: readonly string[]): Target {
  return { rows, protocols: [protocol], metric: "cpuUs", against: cheapest, must: "at most", bound };
}

/** Those of docs/performance.md. */
export const MAIN_TARGETS: readonly Target[] = [
  bestRate(["durable-100"], "at least", 10, SYNCING),
  bestRate(["durable-100"], "at least", 3, jetStream),
  bestRate(["durable-1k"], "at least", 6, SYNCING),
  bestRate(["durable-1k"], "over", 1, notSyncing),
  bestRate(["durable-10k"], "at least", 3, SYNCING),
  bestRate(["sync-1"], "over", 1, SYNCING),
  bestRate(["sync-32"], "at least", 3, SYNCING),
  bestRate(NON_PERSISTENT, "over", 1, allButCoreNats),
  bestRate(NON_PERSISTENT, "at least", 1 / 3, coreNats),
  { rows: PACED, protocols: "best", metric: "confirmP50Ms", against: SYNCING, must: "under", bound: 1 },
  { rows: PACED, protocols: "best", metric: "confirmP99Ms", against: SYNCING, must: "under", bound: 1 },
  bestRate(["queues-1000"], "at least", 1 / 3, singleQueue),
  { rows: TENFOLD, metric: "cpuGrowth", must: "at most", bound: 1.5 },

  costsAtMost(1.5, "amqp1", [...persistentRows, ...nonPersistentRows]),
  costsAtMost(1.5, "stomp", [...persistentRows, ...nonPersistentRows]),
  costsAtMost(1.5, "amqp091", [...persistentRows, ...nonPersistentRows]),
  costsAtMost(1.5, "openwire-loadgen", [...persistentRows, ...NON_PERSISTENT]),
  costsAtMost(1.5, "mqtt", nonPersistentRows),
  // QoS 1 acknowledges each message singly.
  costsAtMost(2, "mqtt", persistentRows),
];

const queueBrokers = { title: "the faster of RabbitMQ and ActiveMQ", setups: ["classic", "activemq6"] };
const rabbitmq = { title: "RabbitMQ", setups: ["rabbitmq"] };
const javaBrokers = { title: "the better of Classic and Artemis", setups: ["activemq6", "artemis"] };
const syncingBullMq = { title: "BullMQ when syncing", setups: ["redis-sync"] };
const defaultBullMq = { title: "BullMQ without syncing", setups: ["redis"] };
const pgBoss = { title: "pg-boss", setups: ["postgres"] };
const rhea = { title: "rhea's", protocol: "rhea" } as const;
const plainQueue = { title: "the plain queue", row: "durable-100" };
const smallerBacklog = { title: "that of 1 million", row: "backlog-1m" };
const backlogs = ["backlog-10m", "backlog-1m"];

const jmsRows = ["jms-1", "jms-32", "jms-transactions", "jms-transient"];
const jobRows = ["jobs", "jobs-bulk"];
const unrelated = ["unrelated-plain", "unrelated-wildcard"];

/** On a peer's home protocol, even where it does not sync. At a fixed rate, the faster is the one that delivers sooner. */
function beats(title: string, setup: string, protocol: Protocol): Target[] {
  const common = { protocols: [protocol], against: { title, setups: [setup] }, bound: 1 };
  return [
    { ...common, rows: [...PERSISTENT, ...NON_PERSISTENT], metric: "rate", must: "over" },
    { ...common, rows: ["durable-latency", "transient-latency"], metric: "p50Ms", must: "under" },
  ];
}

export const UNREAD_DISK_MB = 400;

export const TARGETS: readonly Target[] = [
  ...MAIN_TARGETS,
  { ...bestRate(["transient-100", "transient-1k"], "at least", 4, queueBrokers), protocols: ["amqp1", "stomp"] },
  { rows: ["startup"], metric: "startMs", against: rabbitmq, must: "at most", bound: 1 / 10 },
  { rows: ["startup"], metric: "idleMiB", against: rabbitmq, must: "at most", bound: 2 / 3 },
  {
    rows: ["groups", "priorities", "selectors", "transactions", "scheduled"],
    metric: "rate",
    against: plainQueue,
    must: "at least",
    bound: 1 / 2,
  },
  { rows: ["scheduled"], metric: "early", must: "at most", bound: 0 },
  { rows: ["scheduled"], metric: "p99Ms", must: "under", bound: 100 },

  ...beats("RabbitMQ classic", "classic", "amqp091"),
  ...beats("RabbitMQ on MQTT", "rabbitmq-mqtt", "mqtt"),
  ...beats("Aedes", "aedes", "mqtt"),
  { rows: ["idle-mqtt", "idle-subscribers"], metric: "residentMB", must: "at most", bound: 250 },
  // The tenth allows for the difference between two runs of the same thing.
  { rows: unrelated, metric: "oneTopicRatio", must: "at least", bound: 0.9 },
  { rows: unrelated, metric: "manyTopicsRatio", must: "at least", bound: 0.9 },

  { rows: jmsRows, metric: "cpuUs", against: javaBrokers, must: "under", bound: 1 },
  { rows: jmsRows, metric: "rate", against: javaBrokers, must: "at least", bound: 1 },

  { rows: jobRows, metric: "rate", against: syncingBullMq, must: "at least", bound: 5 },
  { rows: jobRows, metric: "rate", against: pgBoss, must: "at least", bound: 5 },
  { rows: jobRows, metric: "rate", against: defaultBullMq, must: "over", bound: 1 },
  { rows: ["client-send"], protocols: ["client"], metric: "rate", against: rhea, must: "at least", bound: 2 },

  { rows: backlogs, metric: "peakMB", must: "at most", bound: 500 },
  { rows: backlogs, metric: "recoverySeconds", must: "at most", bound: 10 },
  { rows: backlogs, metric: "drainRatio", must: "at least", bound: 1 / 2 },
  { rows: ["backlog-10m"], metric: "peakMB", against: smallerBacklog, must: "at most", bound: 10 },
  { rows: ["backlog-10m"], metric: "recoverySeconds", against: smallerBacklog, must: "at most", bound: 10 },
  { rows: ["unread"], metric: "diskMB", must: "at most", bound: UNREAD_DISK_MB },
  { rows: ["large-message"], metric: "peakMB", must: "at most", bound: 300 },
  { rows: ["large-message"], metric: "otherP99Ms", must: "under", bound: 50 },
  { rows: ["many-queues"], metric: "peakMB", must: "at most", bound: 600 },
  { rows: ["many-queues"], metric: "files", must: "under", bound: 100 },
  { rows: ["many-queues"], metric: "descriptors", must: "under", bound: 100 },
  { rows: ["pages"], metric: "browseMs", must: "under", bound: 200 },
  { rows: ["pages"], metric: "searchMs", must: "under", bound: 200 },
  { rows: ["pages"], metric: "listMs", must: "under", bound: 200 },
  { rows: ["console"], metric: "consolePercent", must: "under", bound: 3 },

  { rows: ["failover"], metric: "killSeconds", must: "at most", bound: 2 },
  { rows: ["failover"], metric: "freezeSeconds", must: "at most", bound: 10 },
  { rows: ["postgres-1k"], metric: "fileRatio", must: "at least", bound: 1 / 4 },
  { rows: ["postgres-1k"], metric: "jdbcRatio", must: "at least", bound: 10 },
  { rows: ["one-hop"], metric: "localRatio", must: "at least", bound: 0.4 },
  { rows: ["route-1k"], metric: "plainRatio", must: "at least", bound: 0.4 },
  { rows: ["route-1k"], metric: "camelRatio", must: "at least", bound: 10 },
];
