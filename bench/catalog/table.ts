/** The rows that docs/performance.md shows. The others stand in docs/benchmark.md. */

import type { Protocol } from "./protocols.ts";

export const PERSISTENT = ["durable-100", "durable-1k", "durable-10k", "sync-1", "sync-32"];
export const NON_PERSISTENT = ["transient-100", "transient-1k", "transient-10k", "fan-out", "fan-out-1000"];
/** MQTT's QoS 0 has no acknowledgements, so only here do the other protocols do the same work. */
export const UNACKNOWLEDGED = ["unacknowledged-100"];
export const PACED = ["durable-latency", "durable-latency-10k"];
export const TENFOLD = ["tenfold-queues", "tenfold-subscribers", "tenfold-connections", "tenfold-backlog"];

/** One write of the page needs them all, so that no target is left with the verdict of an older build. */
export const TABLE_ROWS = [...PERSISTENT, ...PACED, ...NON_PERSISTENT, ...UNACKNOWLEDGED, "queues-1000", ...TENFOLD];

/** What `--unpinned` runs unless rows are named. */
export const UNPINNED_ROWS = ["durable-100", "durable-1k", "durable-10k", "sync-32", "transient-100", "transient-1k"];

/** Posthorn's lines with `--unpinned`, unless protocols are named. `--node` has only the first. */
export const MAIN_PROTOCOLS: readonly Protocol[] = ["amqp1", "mqtt"];

const SHORT_TITLES: Record<string, string> = {
  "durable-100": "Persistent, 100 B",
  "durable-1k": "Persistent, 1 KiB",
  "durable-10k": "Persistent, 10 KiB",
  "sync-1": "One waiting producer",
  "sync-32": "32 waiting producers",
  "durable-latency": "1,000 a second",
  "durable-latency-10k": "10,000 a second",
  "transient-100": "Non-persistent, 100 B",
  "transient-1k": "Non-persistent, 1 KiB",
  "transient-10k": "Non-persistent, 10 KiB",
  "unacknowledged-100": "Unacknowledged, 100 B",
  "fan-out": "Fan-out to 10",
  "fan-out-1000": "Fan-out to 1,000",
  "queues-1000": "1,000 queues",
  "tenfold-queues": "100 to 1,000 queues",
  "tenfold-subscribers": "100 to 1,000 subscribers",
  "tenfold-connections": "100 to 1,000 producers",
  "tenfold-backlog": "100,000 to a million waiting",
};

export const shortTitle = (row: string): string => SHORT_TITLES[row] ?? row;
