import type { Metric } from "../catalog/metrics.ts";
import { POSTHORN } from "../catalog/posthorn.ts";
import { bestOf, type Cell, cellsOf, type Results } from "../results.ts";
import { judgeTargets, type Verdict } from "./verdicts.ts";

/** Some rows, each as the last of several benchmarks to finish it measured it. No ratio spans two of them. */
export class Current {
  readonly runs: Results[] = [];
  readonly cells: Cell[] = [];
  readonly verdicts: Verdict[] = [];
  readonly missing: string[] = [];

  constructor(runs: readonly Results[], rows: readonly string[]) {
    for (const row of rows) {
      const run = runs.findLast(({ finished }) => finished.includes(row));
      if (!run) {
        this.missing.push(row);
        continue;
      }
      if (!this.runs.includes(run)) this.runs.push(run);
      this.cells.push(...cellsOf(run.cells, row));
      this.verdicts.push(...judgeTargets(run.cells).filter(({ cell }) => cell.row === row));
    }
  }

  of(row: string): Cell[] {
    return cellsOf(this.cells, row);
  }

  /** On Posthorn's best protocol. */
  ours(row: string, metric: Metric): Cell | undefined {
    return bestOf(
      this.of(row).filter(({ setup }) => setup === POSTHORN.id),
      metric,
    );
  }
}

/** In the order of first appearance. */
export function groupBy<T>(items: readonly T[], keyOf: (item: T) => unknown): [T, ...T[]][] {
  const groups = new Map<unknown, [T, ...T[]]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return [...groups.values()];
}
