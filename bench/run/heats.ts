import { METRICS, type Metric } from "../catalog/metrics.ts";
import { bestOf, type Cell, ratioOf } from "../results.ts";

/** A smaller gap in a single run could be chance. */
const CLEAR_GAP = 1.25;

function isClearlyBehind(cell: Cell, siblings: readonly Cell[], metric: Metric): boolean {
  const best = bestOf(siblings, metric);
  const gap = METRICS[metric].best === "high" ? ratioOf(best, cell, metric) : ratioOf(cell, best, metric);
  return (gap ?? 0) > CLEAR_GAP;
}

/** Of one row's cells, the peers' that are clearly behind the same set-up on another protocol. */
export function outrunCells(cells: readonly Cell[]): Cell[] {
  return cells.filter((cell) => {
    const siblings = cells.filter(({ setup }) => setup === cell.setup);
    const metrics: Metric[] = cell.offeredRate === undefined ? ["rate"] : ["confirmP50Ms", "confirmP99Ms", "p50Ms"];
    return !cell.ours && metrics.every((metric) => isClearlyBehind(cell, siblings, metric));
  });
}
