interface MetricFacts {
  readonly title: string;
  /** Which end is best. */
  readonly best: "high" | "low";
  /** Counts faults, so the worst run stands for all, where a median would hide it. */
  readonly fault?: boolean;
}

const FACTS = {
  rate: { title: "msg/s", best: "high" },
  cpuUs: { title: "CPU µs/msg", best: "low" },
  addRate: { title: "added/s", best: "high" },
  processRate: { title: "processed/s", best: "high" },
  clientCpuUs: { title: "client's CPU µs/msg", best: "low" },
  p50Ms: { title: "p50 ms", best: "low" },
  p99Ms: { title: "p99 ms", best: "low" },
  confirmP50Ms: { title: "confirm p50 ms", best: "low" },
  confirmP99Ms: { title: "confirm p99 ms", best: "low" },
  early: { title: "early", best: "low", fault: true },
  peakMiB: { title: "peak MiB", best: "low" },
  startMs: { title: "start ms", best: "low" },
  idleMiB: { title: "idle MiB", best: "low" },
  messages: { title: "messages", best: "high" },
  queues: { title: "queues", best: "high" },
  trafficMB: { title: "traffic MB", best: "high" },
  sizeMiB: { title: "size MiB", best: "high" },
  connections: { title: "connections", best: "high" },
  subscriptions: { title: "subscriptions", best: "high" },
  residentMB: { title: "resident MB", best: "low" },
  peakMB: { title: "peak MB", best: "low" },
  commandPeakMB: { title: "commands' peak MB", best: "low" },
  diskMB: { title: "disk MB", best: "low" },
  files: { title: "files", best: "low" },
  descriptors: { title: "descriptors", best: "low" },
  browseMs: { title: "slowest browse ms", best: "low" },
  searchMs: { title: "slowest search ms", best: "low" },
  listMs: { title: "slowest list ms", best: "low" },
  firstPageMs: { title: "first page ms", best: "low" },
  queueListMs: { title: "queue list ms", best: "low" },
  consolePercent: { title: "open, % of a core", best: "low" },
  crowdedConsolePercent: { title: "open on all those queues, % of a core", best: "low" },
  recoverySeconds: { title: "recovery s", best: "low" },
  sendSeconds: { title: "send s", best: "low" },
  receiveSeconds: { title: "receive s", best: "low" },
  otherP99Ms: { title: "another client's p99 ms", best: "low" },
  diskP99Ms: { title: "the bare disk's p99 ms", best: "low" },
  drainRate: { title: "drain msg/s", best: "high" },
  emptyRate: { title: "empty queue msg/s", best: "high" },
  drainRatio: { title: "drain over empty", best: "high" },
  oneTopicRate: { title: "one topic msg/s", best: "high" },
  oneTopicRatio: { title: "one topic, with over without", best: "high" },
  manyTopicsRate: { title: "many topics msg/s", best: "high" },
  manyTopicsRatio: { title: "many topics, with over without", best: "high" },
  killSeconds: { title: "after a kill s", best: "low" },
  freezeSeconds: { title: "after a freeze s", best: "low" },
  fileRate: { title: "on files msg/s", best: "high" },
  fileRatio: { title: "over files", best: "high" },
  jdbcRate: { title: "ActiveMQ on JDBC msg/s", best: "high" },
  jdbcRatio: { title: "over ActiveMQ", best: "high" },
  localRate: { title: "local msg/s", best: "high" },
  localRatio: { title: "over local", best: "high" },
  plainRate: { title: "plain queue msg/s", best: "high" },
  plainRatio: { title: "over the plain queue", best: "high" },
  camelRate: { title: "Camel msg/s", best: "high" },
  concurrentCamelRate: { title: "Camel with ten consumers msg/s", best: "high" },
  camelRatio: { title: "over the faster Camel", best: "high" },
  smallCpuUs: { title: "CPU µs/msg, small", best: "low" },
  largeCpuUs: { title: "CPU µs/msg, large", best: "low" },
  cpuGrowth: { title: "CPU/msg, large over small", best: "low" },
  heldRate: { title: "last rate held", best: "high" },
  brokerShare: { title: "broker's share of its core", best: "low" },
  generatorShare: { title: "generator's share of its core", best: "low" },
} as const satisfies Record<string, MetricFacts>;

export type Metric = keyof typeof FACTS;
export const METRICS: Record<Metric, MetricFacts> = FACTS;

/** What one run measured. */
export type Sample = Partial<Record<Metric, number>>;
