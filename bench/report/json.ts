import { METRICS, type Metric } from "../catalog/metrics.ts";
import { figureOf, generatorWasLimit, type Results } from "../results.ts";
import { judgeTargets } from "./verdicts.ts";

export function toJson(results: Results): string {
  const metrics = Object.keys(METRICS) as Metric[];
  const cells = results.cells.map((cell) => ({
    ...cell,
    figures: Object.fromEntries(metrics.map((metric) => [metric, figureOf(cell, metric)])),
    generatorWasLimit: generatorWasLimit(cell),
  }));
  const targets = judgeTargets(results.unpinned ? [] : results.cells).map(({ cell, target, measured, result }) => {
    const { metric, must, bound, against } = target;
    return { row: cell.row, protocol: cell.protocol, metric, must, bound, against: against?.title, measured, result };
  });
  return `${JSON.stringify({ ...results, cells, targets }, undefined, 2)}\n`;
}
