// What queues and subscriptions have in common.
import type { Item } from "../api/call.ts";
import { counted, duration, number, rate, size } from "../text/format.ts";
import { Chart, Sparkline } from "../ui/chart.tsx";
import { None, Stat, Stats } from "../ui/parts.tsx";
import { type Column, figureColumn } from "../ui/table.tsx";

type Queue = Item<"queues.list">;
export type Backlog = Pick<
  Queue,
  "ready" | "unacknowledged" | "scheduled" | "consumers" | "bytes" | "oldestAge" | "rates" | "series"
>;

export function depthOf({
  ready,
  unacknowledged,
  scheduled,
}: Pick<Backlog, "ready" | "unacknowledged" | "scheduled">): number {
  return ready + unacknowledged + scheduled;
}

export const BACKLOG_COLUMNS: readonly Column<Backlog>[] = [
  figureColumn("Ready", (row) => row.ready, { sort: "ready" }),
  figureColumn("Unacknowledged", (row) => row.unacknowledged, { sort: "unacknowledged", minor: true }),
  figureColumn("Scheduled", (row) => row.scheduled, { sort: "scheduled", minor: true }),
  figureColumn("Consumers", (row) => row.consumers, { sort: "consumers", minor: true }),
  figureColumn("In/s", (row) => row.rates.enqueued, { sort: "enqueued" }, rate),
  figureColumn("Out/s", (row) => row.rates.acknowledged, { sort: "acknowledged" }, rate),
  {
    title: "Oldest",
    kind: "number",
    minor: true,
    cell: ({ oldestAge }) => (oldestAge === null ? <None /> : duration(oldestAge)),
  },
  { title: "Depth, 5 min", minor: true, cell: ({ series }) => <Sparkline label="Depth" points={series?.depth} /> },
];

export const UNSORTED_BACKLOG_COLUMNS = BACKLOG_COLUMNS.map((column) => ({ ...column, sort: undefined }));

export function BacklogFigures({ of }: { of: Backlog & Pick<Queue, "counters"> }) {
  const { series, counters, rates } = of;
  const lost = counters.expired + counters.dropped;
  return (
    <>
      <Stats>
        <Stat label="Ready" note={`${size(of.bytes)} in all`}>
          {number(of.ready)}
        </Stat>
        <Stat label="Unacknowledged" note={counted(of.consumers, "consumer")}>
          {number(of.unacknowledged)}
        </Stat>
        <Stat label="Oldest message" note={`${number(of.scheduled)} scheduled`}>
          {of.oldestAge === null ? <None /> : duration(of.oldestAge)}
        </Stat>
        <Stat label="In" note={`${number(counters.enqueued)} since the start`}>
          {rate(rates.enqueued)}/s
        </Stat>
        <Stat label="Out" note={`${number(counters.acknowledged)} since the start`}>
          {rate(rates.acknowledged)}/s
        </Stat>
        <Stat
          label="Dead-lettered"
          note={lost > 0 && `${number(counters.expired)} expired, ${number(counters.dropped)} dropped`}
        >
          {number(counters.deadLettered)}
        </Stat>
      </Stats>
      {series && (
        <div class="pair">
          <Chart
            title="Depth"
            timeline={series}
            lines={[{ label: "Messages", colour: "blue", points: series.depth }]}
          />
          <Chart
            title="Messages a second"
            timeline={series}
            lines={[
              { label: "In", colour: "blue", points: series.enqueued },
              { label: "Out", colour: "green", points: series.acknowledged },
            ]}
          />
        </div>
      )}
    </>
  );
}

export function PurgeWarning({ of: { ready, scheduled, unacknowledged } }: { of: Backlog }) {
  return (
    <p>
      This removes <strong>{counted(ready + scheduled, "message")}</strong> for good, and makes no dead letters.
      {unacknowledged > 0 && ` The ${number(unacknowledged)} that consumers hold will stay.`}
    </p>
  );
}

export function DeleteWarning({ of }: { of: Backlog }) {
  return (
    <p>
      This removes <strong>{counted(depthOf(of), "message")}</strong> for good
      {of.consumers > 0 && `, and ends ${counted(of.consumers, "consumer")}`}.
    </p>
  );
}
