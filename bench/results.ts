import { METRICS, type Metric, type Sample } from "./catalog/metrics.ts";
import type { Protocol } from "./catalog/protocols.ts";

/** The runs of one row on one set-up and protocol. A start belongs to the whole broker, and has no protocol. */
export interface Cell {
  readonly row: string;
  readonly setup: string;
  readonly title: string;
  readonly protocol?: Protocol;
  readonly syncs?: boolean;
  /** What a case's sizes were multiplied by. */
  readonly scale?: number;
  readonly samples: Sample[];
  /** One failed run spoils the cell: it then has no figures. */
  failure?: string;
}

export interface Results {
  readonly date: string;
  readonly machine: string;
  readonly command: string;
  /** By the broker's title. */
  readonly versions: Record<string, string>;
  readonly cells: readonly Cell[];
}

export function valuesOf(cell: Cell, metric: Metric): number[] {
  if (cell.failure !== undefined) return [];
  return cell.samples.flatMap((sample) => sample[metric] ?? []).sort((a, b) => a - b);
}

export function median(values: readonly number[]): number | undefined {
  const ascending = values.toSorted((a, b) => a - b);
  const below = ascending[Math.ceil(values.length / 2) - 1];
  const above = ascending[Math.floor(values.length / 2)];
  return below === undefined || above === undefined ? undefined : (below + above) / 2;
}

/** The median of the runs, or the worst for a count of faults. */
export function figureOf(cell: Cell, metric: Metric): number | undefined {
  const values = valuesOf(cell, metric);
  return METRICS[metric].fault ? values.at(-1) : median(values);
}

/** Of the cells that have this figure. */
export function bestOf(cells: readonly Cell[], metric: Metric): Cell | undefined {
  const ascending = cells
    .filter((cell) => figureOf(cell, metric) !== undefined)
    .sort((a, b) => (figureOf(a, metric) ?? 0) - (figureOf(b, metric) ?? 0));
  return ascending.at(METRICS[metric].best === "high" ? -1 : 0);
}

export function ratioOf(cell: Cell | undefined, reference: Cell | undefined, metric: Metric): number | undefined {
  const figure = cell && figureOf(cell, metric);
  const divisor = reference && figureOf(reference, metric);
  return figure !== undefined && divisor ? figure / divisor : undefined;
}

/** The broker might have gone faster than loadgen could drive it. */
export function generatorWasLimit(cell: Cell): boolean {
  return (figureOf(cell, "generatorShare") ?? 0) > 0.85;
}
