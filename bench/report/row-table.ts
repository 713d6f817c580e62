import { METRICS, type Metric } from "../catalog/metrics.ts";
import { POSTHORN } from "../catalog/posthorn.ts";
import { isDurable, isPaced, type LoadRow, type Row } from "../catalog/rows.ts";
import { bestOf, type Cell, figureOf, generatorWasLimit, ratioOf, valuesOf } from "../results.ts";
import { type Column, formatNumber, formatRatio, protocolOf, table } from "./format.ts";

const WAITING_SHARE = 0.7;

export const LEGEND = `Figures are medians, and spread is the best run over the worst. A ratio is Posthorn's best figure over that line's.
Limit: "generator" used over 85% of its core, so the rate is a lower bound; "waiting" means that the broker used under 70%
of its own: it waited for the disk or for round trips, or something else had the core.`;

function figureColumn(metric: Metric): Column<Cell> {
  return { title: METRICS[metric].title, numeric: true, text: (cell) => formatNumber(figureOf(cell, metric)) };
}

function spreadColumn(metric: Metric): Column<Cell> {
  return {
    title: "spread",
    numeric: true,
    text(cell) {
      const [least, ...others] = valuesOf(cell, metric);
      return least && others.length > 0 ? formatRatio(Math.max(...others) / least) : "";
    },
  };
}

function ratioColumn(title: string, metric: Metric, cells: readonly Cell[]): Column<Cell> {
  const ours = cells.filter(({ setup }) => setup === POSTHORN.id);
  const best = bestOf(ours, metric);
  return {
    title,
    numeric: true,
    text: (cell) => (ours.includes(cell) ? "" : formatRatio(ratioOf(best, cell, metric))),
  };
}

function limitOf(cell: Cell, row: LoadRow): string {
  if (cell.failure !== undefined) return "FAILED";
  if (isPaced(row)) return "";
  if (generatorWasLimit(cell)) return "generator";
  return (figureOf(cell, "brokerShare") ?? 1) < WAITING_SHARE ? "waiting" : "";
}

function loadColumns(row: LoadRow, cells: readonly Cell[]): Column<Cell>[] {
  const syncs: Column<Cell> = { title: "syncs", text: (cell) => (cell.syncs ? "yes" : "no") };
  const rate = isPaced(row) ? [] : [spreadColumn("rate"), ratioColumn("ratio", "rate", cells)];
  const latency = isPaced(row) ? [spreadColumn("p50Ms"), ratioColumn("ratio", "p50Ms", cells)] : [];
  return [
    { title: row.libraries ? "library" : "protocol", text: protocolOf },
    ...(isDurable(row) ? [syncs] : []),
    figureColumn("rate"),
    ...rate,
    figureColumn("addRate"),
    figureColumn("processRate"),
    figureColumn("clientCpuUs"),
    figureColumn("cpuUs"),
    figureColumn("p50Ms"),
    ...latency,
    figureColumn("p99Ms"),
    figureColumn("early"),
    figureColumn("peakMiB"),
    { title: "limit", text: (cell) => limitOf(cell, row) },
  ];
}

function startupColumns(cells: readonly Cell[]): Column<Cell>[] {
  return [
    figureColumn("startMs"),
    spreadColumn("startMs"),
    ratioColumn("ratio", "startMs", cells),
    figureColumn("idleMiB"),
    ratioColumn("ratio", "idleMiB", cells),
  ];
}

/** Whatever the case measured, in its own order. */
function caseColumns(cells: readonly Cell[]): Column<Cell>[] {
  const metrics = new Set(cells.flatMap(({ samples }) => Object.keys(samples[0] ?? {}) as Metric[]));
  return [...metrics].map(figureColumn);
}

function columnsOf(row: Row, cells: readonly Cell[]): Column<Cell>[] {
  if (row.kind === "load") return loadColumns(row, cells);
  return row.kind === "case" ? caseColumns(cells) : startupColumns(cells);
}

export function rowTable(row: Row, cells: readonly Cell[]): string {
  const columns = columnsOf(row, cells);
  return table(cells, [{ title: "broker", text: (cell) => cell.title }, ...columns]);
}
