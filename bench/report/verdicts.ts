import { POSTHORN } from "../catalog/posthorn.ts";
import { type Reference, TARGETS, type Target } from "../catalog/targets.ts";
import { bestOf, type Cell, cellsOf, fellBehind, figureOf, ratioOf } from "../results.ts";
import { nameOf } from "./format.ts";

export interface Verdict {
  readonly target: Target;
  readonly cell: Cell;
  readonly reference?: Cell;
  /** The ratio to the reference, or the figure itself. */
  readonly measured?: number;
  /** The peers that the target names but that have no figure. */
  readonly absent: readonly string[];
  /** "undecided" holds against the peers that have a figure, but an absent one might have been the best. */
  readonly result: "met" | "missed" | "undecided" | "not measured";
}

const HOLDS: Record<Target["must"], (measured: number, bound: number) => boolean> = {
  "at least": (measured, bound) => measured >= bound,
  "at most": (measured, bound) => measured <= bound,
  under: (measured, bound) => measured < bound,
  over: (measured, bound) => measured > bound,
};

function posthornCells(cells: readonly Cell[], row: string): Cell[] {
  return cellsOf(cells, row).filter(({ setup }) => setup === POSTHORN.id);
}

function candidatesFor(against: Reference, target: Target, cell: Cell, cells: readonly Cell[]): Cell[] {
  if ("setups" in against) return cellsOf(cells, cell.row).filter(({ setup }) => against.setups.includes(setup));
  const sameProtocol = target.protocols === "best" ? "best" : cell.protocol;
  const { row, protocol } = { row: cell.row, protocol: sameProtocol, ...against };
  return posthornCells(cells, row).filter((other) => protocol === "best" || other.protocol === protocol);
}

function absentPeers({ against, metric }: Target, rivals: readonly Cell[]): string[] {
  if (!against || !("setups" in against)) return [];
  const leftOut = against.setups.filter((setup) => !rivals.some((rival) => rival.setup === setup));
  return [...leftOut, ...rivals.filter((rival) => !figureOf(rival, metric)).map(nameOf)];
}

function judge(target: Target, cell: Cell, cells: readonly Cell[]): Verdict {
  const { against, metric, must, bound } = target;
  const candidates = against ? candidatesFor(against, target, cell, cells) : [];
  const reference = bestOf(candidates, metric);
  const absent = absentPeers(target, candidates);
  const measured = against ? ratioOf(cell, reference, metric) : figureOf(cell, metric);

  // A target holds for the full size, and a smaller run says nothing about it.
  if ((cell.scale ?? 1) !== 1) return { target, cell, absent, result: "not measured" };
  if (measured === undefined) {
    return { target, cell, absent, result: cell.failure === undefined ? "not measured" : "missed" };
  }
  const facts = { target, cell, reference, measured, absent };
  if (!HOLDS[must](measured, bound) || fellBehind(cell)) return { ...facts, result: "missed" };
  return { ...facts, result: absent.length > 0 ? "undecided" : "met" };
}

function subjectsOf({ protocols, metric }: Target, ours: readonly Cell[]): Cell[] {
  if (protocols !== "best") return ours.filter((cell) => protocols?.some((name) => name === cell.protocol) ?? true);
  // A loss on one protocol is not made good by another's speed.
  const subject = ours.find(({ failure }) => failure !== undefined) ?? bestOf(ours, metric);
  return subject ? [subject] : [];
}

/** Each target, on each row and protocol that Posthorn ran. */
export function judgeTargets(cells: readonly Cell[], targets = TARGETS): Verdict[] {
  return targets.flatMap((target) =>
    target.rows
      .flatMap((row) => subjectsOf(target, posthornCells(cells, row)))
      .map((cell) => judge(target, cell, cells)),
  );
}
