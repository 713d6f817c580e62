import type { Output } from "../api/call.ts";
import { LIVE, SLOW, useCall } from "../api/use-call.ts";
import { href, narrow, useQuery } from "../state/place.ts";
import { counted, number, rate, size } from "../text/format.ts";
import { Chart } from "../ui/chart.tsx";
import { Switch } from "../ui/controls.tsx";
import { Empty, Loaded, Notice, Page, PlaceLink, Section, Stat, Stats } from "../ui/parts.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { depthOf, UNSORTED_BACKLOG_COLUMNS } from "./backlog.tsx";

type Overview = Output<"overview.show">;

/** A longer span has more points and changes less, so it is asked for less often. */
const SPANS = {
  "5 min": { fields: { span: "hour", points: 300 }, everyMs: LIVE },
  Hour: { fields: { span: "hour" }, everyMs: SLOW },
  Day: { fields: { span: "day" }, everyMs: 60_000 },
} as const;
const SPAN_NAMES = Object.keys(SPANS) as (keyof typeof SPANS)[];

const PLACE: Column<Overview["busiest"][number]> = {
  title: "Name",
  cell: (place) => (
    <>
      <PlaceLink {...place} /> {place.subscription && <span class="muted">subscription</span>}
    </>
  ),
};

export function OverviewPage() {
  return (
    <Page title="Overview">
      <Loaded from={useCall("overview.show", { series: true })}>
        {(overview) => (
          <>
            <Attention {...overview} />
            <Totals {...overview} />
            {/* Only a user who may browse everything is told of the connections, and has a history. */}
            {overview.totals.connections !== null && <History />}
            <Section title="Busiest">
              {overview.busiest.length === 0 ? (
                <Empty command="posthorn send orders 'two coffees'">No messages are moving or waiting.</Empty>
              ) : (
                <Table
                  label="Busiest"
                  rows={overview.busiest}
                  columns={[PLACE, ...UNSORTED_BACKLOG_COLUMNS]}
                  keyOf={(row) => overview.busiest.indexOf(row)}
                />
              )}
            </Section>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Attention({ attention, attentionCount }: Overview) {
  if (attention.length === 0) return <Notice tone="good">Nothing needs attention.</Notice>;
  return (
    <Section title="Needs attention">
      <ul class="card attention">
        {attention.map(({ cause, explanation, destination, subscription }, index) => (
          <li key={index} class={cause === "alarm" ? "bad" : "warning"}>
            <span>{explanation}</span>
            {destination && <PlaceLink destination={destination} subscription={subscription} />}
          </li>
        ))}
      </ul>
      {attentionCount > attention.length && (
        <p>
          There are {number(attentionCount - attention.length)} more. See the{" "}
          <a href={href(["queues"], { sort: "ready" })}>deepest queues</a>.
        </p>
      )}
    </Section>
  );
}

function Totals({ totals, rates, memory, disk }: Overview) {
  const connections = totals.connections === null ? "" : `, ${counted(totals.connections, "connection")}`;
  return (
    <Stats>
      <Stat label="In" note={counted(totals.queues, "queue") + connections}>
        {rate(rates.enqueued)}/s
      </Stat>
      <Stat label="Out" note={counted(totals.consumers, "consumer")}>
        {rate(rates.acknowledged)}/s
      </Stat>
      <Stat
        label="Backlog"
        note={`${number(totals.unacknowledged)} unacknowledged, ${number(totals.scheduled)} scheduled`}
      >
        {number(depthOf(totals))}
      </Stat>
      <Stat
        label="Memory"
        note={
          <Gauge label="Memory used" used={memory.used} limit={memory.limit} words={`Alarm at ${size(memory.limit)}`} />
        }
      >
        {size(memory.used)}
      </Stat>
      {disk && (
        <Stat
          label="Disk"
          note={
            <Gauge
              label="Disk used"
              used={disk.used}
              limit={disk.used + Math.max(0, disk.free - disk.minFree)}
              words={`${size(disk.free)} free, alarm at ${size(disk.minFree)}`}
            />
          }
        >
          {size(disk.used)}
        </Stat>
      )}
    </Stats>
  );
}

function Gauge({ label, used, limit, words }: { label: string; used: number; limit: number; words: string }) {
  return (
    <>
      <meter aria-label={label} value={limit > 0 ? used / limit : 1} high={0.8} optimum={0} />
      {words}
    </>
  );
}

function History() {
  const { span: asked } = useQuery();
  const span = SPAN_NAMES.find((name) => name === asked) ?? "5 min";
  const history = useCall("overview.history", SPANS[span].fields, SPANS[span].everyMs);
  return (
    <Section
      title="Traffic"
      actions={
        <Switch label="Time span" choices={SPAN_NAMES} chosen={span} onChoose={(chosen) => narrow({ span: chosen })} />
      }
    >
      <Loaded from={history}>
        {(series) => (
          <div class="pair">
            <Chart
              title="Messages a second"
              timeline={series}
              lines={[
                { label: "In", colour: "blue", points: series.enqueued },
                { label: "Out", colour: "green", points: series.acknowledged },
                { label: "Dead-lettered", colour: "red", points: series.deadLettered },
              ]}
            />
            <Chart
              title="Backlog"
              timeline={series}
              lines={[
                { label: "Ready", colour: "blue", points: series.ready },
                { label: "Unacknowledged", colour: "amber", points: series.unacknowledged },
                { label: "Scheduled", colour: "green", points: series.scheduled },
              ]}
            />
          </div>
        )}
      </Loaded>
    </Section>
  );
}
