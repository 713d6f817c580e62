import { METRICS } from "../catalog/metrics.ts";
import { shortTitle } from "../catalog/table.ts";
import type { Target } from "../catalog/targets.ts";
import { fellBehind, generatorWasLimit } from "../results.ts";
import { groupBy } from "./current.ts";
import { formatNumber, formatRatio, nameOf, protocolOf, table } from "./format.ts";
import type { Verdict } from "./verdicts.ts";

function describeTarget({ metric, must, bound, against }: Target): string {
  const times = bound === 1 ? "" : `${formatRatio(bound)} `;
  return `${METRICS[metric].title} ${must} ${against ? times + against.title : formatNumber(bound)}`;
}

const measuredOf = ({ reference, measured }: Verdict): string => (reference ? formatRatio : formatNumber)(measured);

function caveatsOf({ target, cell, reference, absent }: Verdict): string[] {
  const isRate = target.metric === "rate";
  return [
    reference && absent.length > 0 && `without ${absent.join(", ")}`,
    fellBehind(cell) && "Posthorn fell behind",
    reference && !reference.ours && fellBehind(reference) && "the peer fell behind",
    isRate && reference && generatorWasLimit(reference) && "the generator limited the reference",
    isRate && reference && generatorWasLimit(cell) && "the generator limited Posthorn",
  ].filter((caveat) => typeof caveat === "string");
}

/** A line for each verdict. */
export function verdictTable(verdicts: readonly Verdict[]): string {
  if (verdicts.every(({ result }) => result === "not measured")) return "";
  return table(verdicts, [
    { title: "row", text: ({ cell }) => cell.row },
    { title: "protocol", text: ({ cell }) => protocolOf(cell) },
    { title: "target", text: ({ target }) => describeTarget(target) },
    { title: "measured", numeric: true, text: measuredOf },
    { title: "result", text: ({ result }) => result },
    { title: "note", text: (verdict) => caveatsOf(verdict).join("; ") },
  ]);
}

const WORST_FIRST: readonly Verdict["result"][] = ["missed", "not measured", "undecided", "met"];

function worstOf([first, ...others]: readonly [Verdict, ...Verdict[]]): Verdict {
  const direction = METRICS[first.target.metric].best === "high" ? 1 : -1;
  const worstFirst = (a: Verdict, b: Verdict) =>
    WORST_FIRST.indexOf(a.result) - WORST_FIRST.indexOf(b.result) ||
    direction * ((a.measured ?? 0) - (b.measured ?? 0));
  return [first, ...others].sort(worstFirst)[0] ?? first;
}

/** Shorter: a target for one protocol gets a single line, with its worst row. */
export function targetSummary(verdicts: readonly Verdict[], targets: readonly Target[]): string {
  const lines = targets.flatMap((target) => {
    const own = verdicts.filter((verdict) => verdict.target === target);
    const groups = groupBy(own, ({ cell }) => (Array.isArray(target.protocols) ? cell.protocol : cell.row));
    return groups.map((group) => ({ worst: worstOf(group), group }));
  });
  const rowsOf = (group: readonly Verdict[]): string[] => {
    const missed = group.filter(({ result }) => result === "missed").length;
    if (group.length === 1) return [];
    return [`the worst of ${group.length} rows${missed > 0 ? `, of which ${missed} missed` : ""}`];
  };
  const rivalOf = ({ reference }: Verdict) => reference && (reference.ours ? protocolOf(reference) : nameOf(reference));
  return table(lines, [
    { title: "Workload", text: ({ worst }) => shortTitle(worst.cell.row) },
    { title: "On", text: ({ worst }) => protocolOf(worst.cell) },
    { title: "Target", text: ({ worst }) => describeTarget(worst.target) },
    { title: "Measured", numeric: true, text: ({ worst }) => measuredOf(worst) },
    { title: "Against", text: ({ worst }) => rivalOf(worst) ?? "" },
    { title: "Result", text: ({ worst }) => (worst.result === "missed" ? "**missed**" : worst.result) },
    { title: "Note", text: ({ worst, group }) => [...rowsOf(group), ...caveatsOf(worst)].join("; ") },
  ]);
}
