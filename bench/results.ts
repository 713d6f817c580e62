import { METRICS, type Metric, type Sample } from "./catalog/metrics.ts";
import type { Protocol } from "./catalog/protocols.ts";

/** The runs of one row on one set-up and protocol. A start belongs to the whole broker, and has no protocol. */
export interface Cell {
  readonly row: string;
  readonly setup: string;
  readonly title: string;
  /** Of a build of Posthorn, as opposed to a peer. */
  readonly ours?: boolean;
  readonly protocol?: Protocol;
  readonly syncs?: boolean;
  /** What a case's sizes were multiplied by. */
  readonly scale?: number;
  /** The messages a second that a paced row asked for. */
  readonly offeredRate?: number;
  /** Which of the ramp's. */
  readonly workload?: string;
  readonly samples: Sample[];
  /** Why the cell has no figures: one failed run of ours, or a peer that never finished one. */
  failure?: string;
  /** A peer's failed runs. Its others still count, since leaving it out would flatter Posthorn. */
  lapses?: string[];
  /** Its peer was clearly better on another protocol in the first round, so it ran no more. */
  outrun?: boolean;
  /** The ramp's phases ran out before it fell behind. */
  unbeaten?: boolean;
}

/** One benchmark, which fills it as it goes. */
export interface Results {
  readonly date: string;
  readonly machine: string;
  readonly command: string;
  readonly unpinned?: boolean;
  /** By the broker's title. */
  readonly versions: Record<string, string>;
  /** The rows that have run to their end, less those that ran only for comparison. */
  readonly finished: string[];
  readonly cells: Cell[];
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

/** The highest run over the lowest. */
export function spreadOf(cell: Cell, metric: Metric): number | undefined {
  const [least, ...others] = valuesOf(cell, metric);
  return least && others.length > 0 ? Math.max(...others) / least : undefined;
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

/** A consumer that ends a run more than 2% short of what was due has fallen behind. */
export function keptUp(rate: number | undefined, offeredRate: number): boolean {
  return (rate ?? 0) >= 0.98 * offeredRate;
}

export function fellBehind(cell: Cell): boolean {
  const rate = figureOf(cell, "rate");
  return cell.offeredRate !== undefined && rate !== undefined && !keptUp(rate, cell.offeredRate);
}

/** The cells of a row that count. */
export function cellsOf(cells: readonly Cell[], row: string): Cell[] {
  return cells.filter((cell) => cell.row === row && !cell.outrun);
}
