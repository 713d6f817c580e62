// How a queue's figures move.
import * as z from "zod";
import { oldestAge } from "../../core/inspect/oldest.ts";
import { figuresOf } from "../../core/inspect/queues.ts";
import type { Queue } from "../../core/queue/queue.ts";
import { count, flag, time, timeOf } from "../fields.ts";
import { sortBy } from "../listing.ts";
import type { Call } from "../operation.ts";

export const rates = z
  .object({ enqueued: z.number(), delivered: z.number(), acknowledged: z.number() })
  .describe("messages a second, over the last five seconds");

export const wantsSeries = flag.default(false).describe("add up to five minutes of each queue's depth and rates");

export const points = z.array(z.number());

export const timeline = {
  start: time.describe("when the first point's step began"),
  step: count.describe("the milliseconds from one point to the next"),
};

export const trends = {
  oldestAge: count.nullable().describe("milliseconds since its oldest ready or unacknowledged message came"),
  rates,
  series: z
    .object({ ...timeline, depth: points, enqueued: points, acknowledged: points })
    .nullable()
    .optional()
    .describe("up to five minutes of its depth and rates; null if it has been quiet for so long"),
};

export const queueSort = sortBy([
  "ready",
  "unacknowledged",
  "scheduled",
  "consumers",
  "bytes",
  "enqueued",
  "acknowledged",
]);

/** `enqueued` and `acknowledged` are the rates, here in hundredths. */
export function weightOf(queue: Queue, sort: NonNullable<z.output<typeof queueSort>>, { host }: Call): number {
  const isRate = sort === "enqueued" || sort === "acknowledged";
  return isRate ? host.context.activity.ratesOf(queue)[sort] * 100 : figuresOf(queue)[sort];
}

export function describeSeries<Columns>(series: { start: number; stepSeconds: number; columns: Columns }) {
  return { start: timeOf(series.start * 1000), step: series.stepSeconds * 1000, ...series.columns };
}

export async function trendsOf(queue: Queue, { host, slices }: Call, withSeries = false) {
  const { activity, scheduler } = host.context;
  const series = withSeries ? activity.seriesOf(queue) : undefined;
  return {
    oldestAge: (await oldestAge(queue, slices, scheduler.now())) ?? null,
    rates: activity.ratesOf(queue),
    series: series ? describeSeries(series) : withSeries ? null : undefined,
  };
}
