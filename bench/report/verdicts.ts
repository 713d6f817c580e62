import { POSTHORN } from "../catalog/posthorn.ts";
import { type Reference, TARGETS, type Target } from "../catalog/targets.ts";
import { bestOf, type Cell, figureOf, ratioOf } from "../results.ts";

export interface Verdict {
  readonly target: Target;
  readonly cell: Cell;
  readonly reference?: Cell;
  /** The ratio to the reference, or the figure itself. */
  readonly measured?: number;
  readonly result: "met" | "missed" | "not measured";
}

const HOLDS: Record<Target["must"], (measured: number, bound: number) => boolean> = {
  "at least": (measured, bound) => measured >= bound,
  "at most": (measured, bound) => measured <= bound,
  under: (measured, bound) => measured < bound,
  over: (measured, bound) => measured > bound,
};

function findReference(against: Reference, target: Target, cell: Cell, cells: readonly Cell[]): Cell | undefined {
  if (!("setups" in against)) {
    const { row, setup, protocol } = { ...cell, ...against };
    return cells.find((other) => other.row === row && other.setup === setup && other.protocol === protocol);
  }
  const rivals = cells
    .filter((other) => other.row === cell.row && against.setups.includes(other.setup))
    .filter((other) => !against.sameProtocol || other.protocol === cell.protocol);
  // A rival that is absent or failed might have been the best.
  const complete =
    against.setups.every((setup) => rivals.some((rival) => rival.setup === setup)) &&
    (against.needs === undefined || rivals.some(({ protocol }) => protocol === against.needs)) &&
    rivals.every(({ failure }) => failure === undefined);
  return complete ? bestOf(rivals, target.metric) : undefined;
}

function judge(target: Target, cell: Cell, cells: readonly Cell[]): Verdict {
  // A target holds for the full size, and a smaller run says nothing about it.
  if ((cell.scale ?? 1) !== 1) return { target, cell, result: "not measured" };
  const reference = target.against && findReference(target.against, target, cell, cells);
  const measured = target.against ? ratioOf(cell, reference, target.metric) : figureOf(cell, target.metric);
  if (measured === undefined) return { target, cell, result: cell.failure === undefined ? "not measured" : "missed" };
  return { target, cell, reference, measured, result: HOLDS[target.must](measured, target.bound) ? "met" : "missed" };
}

/** Each target, on each row and protocol that Posthorn ran. */
export function judgeTargets(cells: readonly Cell[]): Verdict[] {
  return TARGETS.flatMap((target) =>
    target.rows
      .flatMap((row) => cells.filter((cell) => cell.setup === POSTHORN.id && cell.row === row))
      .filter((cell) => target.protocols?.some((protocol) => protocol === cell.protocol) ?? true)
      .map((cell) => judge(target, cell, cells)),
  );
}
