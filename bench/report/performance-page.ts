/** What the benchmark writes into docs/performance.md, by the name of each block. */

import type { Metric } from "../catalog/metrics.ts";
import { NON_PERSISTENT, PACED, PERSISTENT, shortTitle, TENFOLD, UNACKNOWLEDGED } from "../catalog/table.ts";
import { MAIN_TARGETS, SYNCING } from "../catalog/targets.ts";
import { bestOf, type Cell, figureOf, ratioOf } from "../results.ts";
import { barChart } from "./chart.ts";
import type { Current } from "./current.ts";
import { formatNumber, paragraphs, table } from "./format.ts";
import { troubleList } from "./limits.ts";
import { origin } from "./markdown.ts";
import { compactFigure, matrix, type View, viewsOf } from "./matrix.ts";
import { rampTable } from "./row-table.ts";
import { targetSummary } from "./target-table.ts";
import { winList } from "./wins.ts";

export type Blocks = Record<string, string>;

function latencyViews(p50: Metric, p99: Metric): View[] {
  return PACED.flatMap((row) => [
    { row, metric: p50, title: `${shortTitle(row)}, p50` },
    { row, metric: p99, title: `${shortTitle(row)}, p99` },
  ]);
}

/** For under a heading that says whether they are persistent. */
function rateViews(rows: readonly string[]): View[] {
  return viewsOf(rows, "rate").map((view) => ({ ...view, title: view.title.replace(/^(Non-p|P)ersistent, /, "") }));
}

const CONFIRMS = latencyViews("confirmP50Ms", "confirmP99Ms");

const CHARTS = {
  persistent: {
    title: "Persistent, confirmed messages a second, with each broker on one core",
    views: rateViews(PERSISTENT.slice(0, 3)),
  },
  "non-persistent": {
    title: "Non-persistent deliveries a second, with each broker on one core",
    views: rateViews(NON_PERSISTENT.slice(0, 4)),
  },
  confirms: { title: "Milliseconds from send to confirm, at a fixed rate (shorter is better)", views: CONFIRMS },
};

export function image(name: keyof typeof CHARTS, folder = "charts"): string {
  return `![${CHARTS[name].title}](${folder}/${name}.svg)`;
}

/** By the name of each file. */
export function charts({ cells }: Current): Record<string, string> {
  return Object.fromEntries(
    Object.entries(CHARTS).map(([name, { title, views }]) => [`${name}.svg`, barChart(title, cells, views)]),
  );
}

export function headline(current: Current): string {
  const lines = Object.entries({ "durable-100": "100 B", "durable-1k": "1 KiB" }).flatMap(([row, size]) => {
    const ours = current.ours(row, "rate");
    const syncing = current.of(row).filter(({ setup }) => SYNCING.setups.includes(setup));
    const peer = bestOf(syncing, "rate");
    if (!ours || !peer) return [];
    const times = formatNumber(ratioOf(ours, peer, "rate"));
    const allRan = SYNCING.setups.every((id) => syncing.some(({ setup, failure }) => setup === id && !failure));
    const whom = allRan ? `the fastest peer that also syncs (${peer.title})` : `${peer.title}, which also syncs`;
    const rate = formatNumber(figureOf(ours, "rate"));
    return `- **${rate} messages of ${size} a second**, ${times} times ${whom}.`;
  });
  return `On one core, with every message synced to disk before it is confirmed, Posthorn carried:\n\n${lines.join("\n")}`;
}

function tenfoldTable(current: Current): string {
  const column = (title: string, metric: Metric) => ({
    title,
    numeric: true,
    text: (cell: Cell) => compactFigure(cell, metric),
  });
  return table(
    TENFOLD.flatMap((row) => current.of(row)),
    [
      { title: "Broker", text: ({ title }) => title },
      { title: "From, to", text: ({ row }) => shortTitle(row) },
      column("Small", "smallCpuUs"),
      column("Ten times that", "largeCpuUs"),
    ],
  );
}

const origins = ({ runs }: Current): string[] => runs.map(origin);

export function tableBlocks(current: Current): Blocks {
  const { cells, verdicts } = current;
  const ours = cells.filter((cell) => cell.ours);
  const persistent = [...PERSISTENT, "queues-1000"];
  return {
    headline: paragraphs(headline(current), image("persistent")),
    targets: targetSummary(verdicts, MAIN_TARGETS),
    persistent: matrix(cells, rateViews(persistent)),
    "non-persistent": paragraphs(image("non-persistent"), matrix(cells, rateViews(NON_PERSISTENT))),
    confirms: paragraphs(image("confirms"), matrix(cells, CONFIRMS)),
    deliveries: matrix(cells, latencyViews("p50Ms", "p99Ms")),
    cpu: paragraphs(
      matrix(ours, viewsOf(persistent, "cpuUs")),
      matrix(ours, viewsOf([...NON_PERSISTENT, ...UNACKNOWLEDGED, ...PACED], "cpuUs")),
    ),
    tenfold: tenfoldTable(current),
    wins: winList(cells, "On one core"),
    origin: paragraphs(...origins(current), troubleList(cells)),
  };
}

export function unpinnedBlocks(current: Current): Blocks {
  const { cells } = current;
  const rows = [...new Set(cells.map(({ row }) => row))];
  return {
    unpinned: paragraphs(matrix(cells, viewsOf(rows, "rate")), troubleList(cells), ...origins(current)),
    "unpinned wins": winList(cells, "Unpinned"),
  };
}

export function rampBlocks(current: Current): Blocks {
  const { cells } = current;
  return {
    ramp: paragraphs(rampTable(cells), troubleList(cells), ...origins(current)),
    "ramp wins": winList(cells, "On the ramp"),
  };
}

export function perfTestBlocks(current: Current): Blocks {
  const { cells } = current;
  const figures = matrix(cells, [{ row: "perftest", metric: "rate", title: "msg/s" }]);
  return { perftest: paragraphs(figures, troubleList(cells), ...origins(current)) };
}
