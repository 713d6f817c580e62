import { type Cell, fellBehind, figureOf, generatorWasLimit } from "../results.ts";
import { formatNumber, nameOf } from "./format.ts";

const WAITING_SHARE = 0.7;

export const LIMITS_LEGEND = `Limits: "generator" used over 85% of a core, so the rate is a lower bound. Where the broker used under 70% of one, it says
"disk" if it was syncing and "waiting" if not: round trips set the pace, or something else had the core. "behind" did not hold the fixed rate.`;

/** What held a line back, other than the broker's own work. */
export function limitOf(cell: Cell, persistent: boolean): string {
  if (cell.failure !== undefined) return "FAILED";
  if (cell.offeredRate !== undefined) return fellBehind(cell) ? "behind" : "";
  if (generatorWasLimit(cell)) return "generator";
  if ((figureOf(cell, "brokerShare") ?? 1) >= WAITING_SHARE) return "";
  return persistent && cell.syncs ? "disk" : "waiting";
}

function troublesOf(cell: Cell): string[] {
  if (cell.failure !== undefined) return [`no figure (${cell.failure})`];
  const { lapses = [] } = cell;
  return [
    ...(lapses.length > 0 ? [`${lapses.length} of its runs failed (${lapses[0]}), and the others count`] : []),
    ...(fellBehind(cell) ? [`it held only ${formatNumber(figureOf(cell, "rate"))} a second`] : []),
  ];
}

/** A list of what went wrong, or nothing. */
export function troubleList(cells: readonly Cell[]): string {
  const placeOf = ({ row, workload }: Cell) => (workload ? `${row} (${workload})` : row);
  return cells
    .flatMap((cell) => troublesOf(cell).map((trouble) => `- ${placeOf(cell)}, ${nameOf(cell)}: ${trouble}`))
    .join("\n");
}
