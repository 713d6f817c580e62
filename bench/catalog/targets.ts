import type { Metric } from "./metrics.ts";
import type { Protocol } from "./protocols.ts";
import { isPaced, ROWS } from "./rows.ts";

/** What a figure of Posthorn's is divided by. */
export type Reference =
  /** The best figure of these set-ups on any protocol, or on the same one. All must have run, and so must `needs`. */
  | {
      readonly title: string;
      readonly setups: readonly string[];
      readonly sameProtocol?: boolean;
      readonly needs?: Protocol;
    }
  /** Posthorn's own figure in the same row, on another protocol. */
  | { readonly title: string; readonly protocol: Protocol }
  /** Posthorn's own figure in another row, on the same protocol. */
  | { readonly title: string; readonly row: string };

/** Holds for each of the rows, on each of Posthorn's protocols. */
export interface Target {
  readonly rows: readonly string[];
  /** Default: all. */
  readonly protocols?: readonly Protocol[];
  readonly metric: Metric;
  /** Without one, the bound applies to the figure itself. */
  readonly against?: Reference;
  readonly must: "at least" | "at most" | "under" | "over";
  readonly bound: number;
}

// AMQP 1.0 is often RabbitMQ's faster protocol, so a run without it would flatter.
const quorum = { title: "RabbitMQ quorum", setups: ["quorum"], needs: "amqp1" } as const;
const syncing = {
  title: "the faster of RabbitMQ quorum and ActiveMQ",
  setups: ["quorum", "activemq"],
  needs: "amqp1",
} as const;
const transient = {
  title: "the faster of RabbitMQ and ActiveMQ",
  setups: ["classic", "activemq"],
  needs: "amqp1",
} as const;
const rabbitmq = { title: "RabbitMQ", setups: ["rabbitmq"] };
const javaBrokers = { title: "the better of Classic and Artemis", setups: ["activemq6", "artemis"] };
const syncingBullMq = { title: "BullMQ when syncing", setups: ["redis-sync"] };
const defaultBullMq = { title: "BullMQ without syncing", setups: ["redis"] };
const pgBoss = { title: "pg-boss", setups: ["postgres"] };
const rhea = { title: "rhea's", protocol: "rhea" } as const;
const plainQueue = { title: "the plain queue", row: "durable-100" };
const smallerBacklog = { title: "that of 1 million", row: "backlog-1m" };
const backlogs = ["backlog-10m", "backlog-1m"];

const stompPath = { title: "Posthorn's on STOMP", protocol: "stomp" } as const;
const jmsProtocols: Protocol[] = ["amqp1", "stomp"];
const persistent = ["durable-100", "durable-1k", "durable-10k", "sync-1", "sync-32", "durable-latency"];
const nonPersistent = ["transient-100", "transient-1k", "transient-10k", "transient-latency", "fan-out"];
const plainRows = [...persistent, ...nonPersistent];
const jmsRows = ["jms-1", "jms-32", "jms-transactions", "jms-transient"];
const jobRows = ["jobs", "jobs-bulk"];
const unrelated = ["unrelated-plain", "unrelated-wildcard"];

/** At a fixed rate, the faster broker is the one that delivers sooner. */
function beats(title: string, setup: string, protocol: Protocol, rows: readonly string[]): Target[] {
  const common = { protocols: [protocol], against: { title, setups: [setup], sameProtocol: true }, bound: 1 };
  const paced = ROWS.flatMap((row) => (row.kind === "load" && isPaced(row) ? row.id : []));
  return [
    { ...common, rows: rows.filter((row) => !paced.includes(row)), metric: "rate", must: "over" },
    { ...common, rows: rows.filter((row) => paced.includes(row)), metric: "p50Ms", must: "under" },
  ];
}

function timesAsFast(bound: number, against: Reference, rows: readonly string[]): Target {
  return { rows, protocols: jmsProtocols, metric: "rate", against, must: "at least", bound };
}

function costsAtMost(bound: number, protocol: Protocol, rows: readonly string[]): Target {
  return { rows, protocols: [protocol], metric: "cpuUs", against: stompPath, must: "at most", bound };
}

export const UNREAD_DISK_MB = 400;

export const TARGETS: readonly Target[] = [
  timesAsFast(6, quorum, ["durable-100", "durable-1k"]),
  timesAsFast(2, quorum, ["durable-10k"]),
  timesAsFast(2, syncing, ["sync-32"]),
  timesAsFast(4, transient, ["transient-100", "transient-1k"]),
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

  costsAtMost(1.5, "amqp091", plainRows),
  costsAtMost(1.5, "mqtt", nonPersistent),
  // QoS 1 acknowledges each message singly.
  costsAtMost(2, "mqtt", persistent),
  ...beats("RabbitMQ quorum", "quorum", "amqp091", persistent),
  ...beats("RabbitMQ classic", "classic", "amqp091", plainRows),
  ...beats("RabbitMQ", "rabbitmq-mqtt", "mqtt", plainRows),
  ...beats("Aedes", "aedes", "mqtt", plainRows),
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
