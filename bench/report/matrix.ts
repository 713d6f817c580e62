import type { Metric } from "../catalog/metrics.ts";
import { isDurable, ROWS } from "../catalog/rows.ts";
import { shortTitle } from "../catalog/table.ts";
import { bestOf, type Cell, figureOf, spreadOf } from "../results.ts";
import { groupBy } from "./current.ts";
import { formatNumber, protocolOf, table } from "./format.ts";
import { limitOf } from "./limits.ts";

/** One figure of one row: a column of a table, or a panel of a chart. */
export interface View {
  readonly row: string;
  readonly metric: Metric;
  readonly title: string;
}

export const viewsOf = (rows: readonly string[], metric: Metric): View[] =>
  rows.map((row) => ({ row, metric, title: shortTitle(row) }));

export const isPersistent = (id: string): boolean =>
  ROWS.some((row) => row.id === id && row.kind === "load" && isDurable(row));

/** The best of these cells, or else one that failed. */
export function cellFor({ row, metric }: View, cells: readonly Cell[]): Cell | undefined {
  const own = cells.filter((cell) => cell.row === row);
  return bestOf(own, metric) ?? own.find(({ failure }) => failure !== undefined);
}

/** Such as "164,000 (1.3×) disk". */
export function compactFigure(cell: Cell | undefined, metric: Metric): string {
  if (!cell) return "";
  const spread = spreadOf(cell, metric);
  const limit = metric === "cpuUs" ? "" : limitOf(cell, isPersistent(cell.row));
  return [formatNumber(figureOf(cell, metric)), spread && `(${spread.toFixed(1)}×)`, limit].filter(Boolean).join(" ");
}

/** A line for each protocol of Posthorn's, and for each peer's set-up at its best. */
export function matrix(cells: readonly Cell[], views: readonly View[]): string {
  const shown = cells.filter((cell) => views.some(({ row }) => row === cell.row));
  const lines = groupBy(shown, ({ setup, ours, protocol }) => (ours ? `${setup} ${protocol}` : setup));
  const protocolsOf = (line: readonly Cell[]) =>
    new Set(views.flatMap((view) => cellFor(view, line) ?? []).map(protocolOf));
  const syncsOf = (line: readonly Cell[]) => {
    const persistent = line.find(({ row }) => isPersistent(row));
    return persistent ? (persistent.syncs ? "yes" : "no") : "";
  };
  return table(lines, [
    { title: "Broker", text: ([{ title }]) => title },
    { title: "Protocol", text: (line) => [...protocolsOf(line)].join(", ") },
    { title: "Syncs", text: (line) => (shown.every(({ ours }) => ours) ? "" : syncsOf(line)) },
    ...views.map((view) => ({
      title: view.title,
      numeric: true,
      text: (line: readonly Cell[]) => compactFigure(cellFor(view, line), view.metric),
    })),
  ]);
}
