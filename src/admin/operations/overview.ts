import * as z from "zod";
import { type Diagnosis, ownDiagnosis } from "../../core/inspect/diagnose.ts";
import { Greatest } from "../../core/inspect/greatest.ts";
import { figuresOf } from "../../core/inspect/queues.ts";
import { RATES, SPANS } from "../../core/monitor/activity.ts";
import { rounded } from "../../core/monitor/series.ts";
import type { Queue } from "../../core/queue/queue.ts";
import { count, input, time, timeOf, wholeNumber } from "../fields.ts";
import { type Call, operation } from "../operation.ts";
import { ALARM_WORDS } from "../words/explanation.ts";
import { explain, explanation } from "./explain.ts";
import { figures } from "./figures.ts";
import { mayBrowse } from "./observing.ts";
import { describeSeries, points, rates, timeline, trends, trendsOf, wantsSeries } from "./trends.ts";

/** Up to this long, a consumer or a transaction is taken to be at work on what it holds. */
const PATIENCE_MS = 30_000;
const HARMLESS: ReadonlySet<Diagnosis["cause"]> = new Set(["empty", "draining", "scheduled", "open-transaction"]);
const FIGURES = Object.keys(figures) as (keyof typeof figures)[];

const place = {
  destination: z.string().describe("as in queue:orders; for a subscription, its topic"),
  subscription: z.string().optional(),
};

const overview = z.object({
  at: time,
  totals: z.object({
    queues: count,
    ...figures,
    connections: count.nullable().describe("null for a caller who may not browse everything"),
  }),
  rates,
  memory: z.object({
    used: count.describe("bytes that only consuming gives back"),
    limit: count.describe("the part of limits.memory that those may take before the alarm"),
    process: count.describe("all that the process has in memory"),
  }),
  disk: z
    .object({ used: count, free: count, minFree: count.describe("with less free than this, the alarm is raised") })
    .nullable()
    .describe("null if the store has no disk"),
  alarms: z.array(z.enum(["memory", "disk"])),
  busiest: z.array(z.object({ ...place, ...figures, ...trends })).describe("by their rates, and then by depth"),
  attention: z
    .array(explanation.extend(z.object(place).partial().shape))
    .describe("alarms, and then the deepest of the queues and subscriptions that are stuck"),
  attentionCount: count.describe("how many there are in all"),
});

export type Overview = z.output<typeof overview>;

export const overviewOperation = operation({
  name: "overview.show",
  summary: "show totals, rates, limits, the busiest queues, and what needs attention",
  permission: "filtered",
  changes: false,
  input: input({
    top: wholeNumber(1, 100).default(10).describe("how many queues each list may have"),
    series: wantsSeries,
  }),
  output: overview,
  http: { method: "GET", path: "/overview" },
  handle: ({ top, series }, call) => survey(top, series, call),
});

export const overviewOperations = [
  overviewOperation,
  operation({
    name: "overview.history",
    summary: "give the last hour by seconds, or the last day by minutes",
    permission: { of: () => [["browse", "everything"]] },
    changes: false,
    input: input({
      span: z.enum(["hour", "day"], "must be hour or day").default("hour").describe("hour or day"),
      points: wholeNumber(1, SPANS.hour.points).optional().describe("only so many of the latest"),
    }),
    output: z.object({
      ...timeline,
      ...Object.fromEntries(SPANS.hour.levels.map((name) => [name, points.describe("at the end of each step")])),
      ...Object.fromEntries(SPANS.hour.counts.map((name) => [name, points.describe("messages a second")])),
    } as typeof timeline & Record<(typeof SPANS.hour)["levels" | "counts"][number], typeof points>),
    http: { method: "GET", path: "/overview/history" },
    handle: ({ span, points }, { host }) => describeSeries(host.context.activity.history(span, points)),
  }),
];

async function survey(top: number, withSeries: boolean, call: Call): Promise<Overview> {
  const { host, access, slices } = call;
  const { activity, scheduler, store } = host.context;
  await store.measureDisk();
  const now = scheduler.now();
  const seesAll = access.allows("browse", "everything");
  const maySee = mayBrowse(access);
  const totals = { ready: 0, unacknowledged: 0, scheduled: 0, consumers: 0, bytes: 0 };
  const totalRates = { enqueued: 0, delivered: 0, acknowledged: 0 };
  const busiest = new Greatest<Queue>(top);
  const stuck = new Greatest<[Queue, Diagnosis]>(top);

  await slices.each(activity.inUse, (queue) => {
    if (queue.isDeleted || !maySee(queue.destination)) return;
    const own = figuresOf(queue);
    const ownRates = activity.ratesOf(queue);
    for (const name of FIGURES) totals[name] += own[name];
    for (const name of RATES) totalRates[name] = rounded(totalRates[name] + ownRates[name]);
    const depth = queue.table.size;
    const traffic = ownRates.enqueued + ownRates.delivered;
    // Any traffic outweighs any depth.
    if (traffic + depth > 0) busiest.offer(queue, traffic > 0 ? traffic : -1 / depth);
    const diagnosis = ownDiagnosis(host, queue);
    if (depth > 0 && needsAttention(diagnosis, now)) stuck.offer([queue, diagnosis], depth);
  });

  let queues = seesAll ? host.queues.count : 0;
  if (!seesAll) await slices.each(host.queues.all(), ({ destination }) => (queues += maySee(destination) ? 1 : 0));
  const { alarms, usage } = store;
  const attention: Overview["attention"] = [
    ...alarms.map((alarm) => ({ cause: "alarm" as const, alarm, explanation: `Alarm: ${ALARM_WORDS[alarm]}.` })),
    ...stuck.items().map(([queue, diagnosis]) => ({ ...placeOf(queue), ...explain(queue, diagnosis, now) })),
  ];
  const described: Overview["busiest"] = [];
  for (const queue of busiest.items()) {
    described.push({ ...placeOf(queue), ...figuresOf(queue), ...(await trendsOf(queue, call, withSeries)) });
  }
  return {
    at: timeOf(now),
    totals: { queues, ...totals, connections: seesAll ? activity.connections : null },
    rates: totalRates,
    memory: { used: usage.memoryBytes, limit: usage.memoryLimitBytes, process: process.memoryUsage.rss() },
    disk: usage.disk
      ? { used: usage.disk.usedBytes, free: usage.disk.freeBytes, minFree: usage.disk.minFreeBytes }
      : null,
    alarms: [...alarms],
    busiest: described,
    attention,
    attentionCount: alarms.length + stuck.offered,
  };
}

function needsAttention(diagnosis: Diagnosis, now: number): boolean {
  return "since" in diagnosis ? now - diagnosis.since >= PATIENCE_MS : !HARMLESS.has(diagnosis.cause);
}

function placeOf({ destination, setup }: Queue) {
  return { destination: destination.key, subscription: setup.subscriptionName };
}
