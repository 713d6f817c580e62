import { METRICS, type Metric } from "../catalog/metrics.ts";
import { POSTHORN } from "../catalog/posthorn.ts";
import { isDurable, isPaced, type LoadRow, type Row } from "../catalog/rows.ts";
import { bestOf, type Cell, figureOf, ratioOf, spreadOf } from "../results.ts";
import { type Column, formatNumber, formatRatio, protocolOf, table } from "./format.ts";
import { LIMITS_LEGEND, limitOf } from "./limits.ts";

export const LEGEND = `Figures are medians, and spread is the best run over the worst. A ratio is Posthorn's best figure over that line's.
${LIMITS_LEGEND}`;

function figureColumn(metric: Metric): Column<Cell> {
  return { title: METRICS[metric].title, numeric: true, text: (cell) => formatNumber(figureOf(cell, metric)) };
}

function spreadColumn(metric: Metric): Column<Cell> {
  return { title: "spread", numeric: true, text: (cell) => formatRatio(spreadOf(cell, metric)) };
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
    ...(isPaced(row) ? [figureColumn("confirmP50Ms"), figureColumn("confirmP99Ms")] : []),
    figureColumn("early"),
    figureColumn("peakMiB"),
    { title: "limit", text: (cell) => limitOf(cell, isDurable(row)) },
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

export function rampTable(cells: readonly Cell[]): string {
  const rivalsOf = ({ workload }: Cell) => cells.filter((cell) => cell.workload === workload);
  const ratioTo = (cell: Cell) => ratioColumn("", "heldRate", rivalsOf(cell)).text(cell);
  const heldBy = (cell: Cell) => formatNumber(figureOf(cell, "heldRate")) || "none";
  return table(cells, [
    { title: "workload", text: ({ workload = "" }) => workload },
    { title: "broker", text: ({ title }) => title },
    { title: "protocol", text: protocolOf },
    { ...figureColumn("heldRate"), text: (cell) => `${cell.unbeaten ? "at least " : ""}${heldBy(cell)}` },
    { title: "ratio", numeric: true, text: (cell) => (cell.unbeaten ? "" : ratioTo(cell)) },
    figureColumn("p99Ms"),
    { title: "limit", text: (cell) => limitOf(cell, true) },
  ]);
}

export function rowTable(row: Row, cells: readonly Cell[]): string {
  if (row.kind === "ramp") return rampTable(cells);
  const columns = columnsOf(row, cells);
  return table(cells, [{ title: "broker", text: (cell) => cell.title }, ...columns]);
}
