import { METRICS, type Metric } from "../catalog/metrics.ts";
import { POSTHORN } from "../catalog/posthorn.ts";
import { shortTitle } from "../catalog/table.ts";
import { bestOf, type Cell, ratioOf } from "../results.ts";
import { groupBy } from "./current.ts";
import { formatRatio } from "./format.ts";
import { isPersistent } from "./matrix.ts";

const LATENCIES: Partial<Record<Metric, string>> = {
  confirmP50Ms: "p50 to confirm",
  confirmP99Ms: "p99 to confirm",
  p50Ms: "p50 to delivery",
  p99Ms: "p99 to delivery",
};

function metricsOf({ offeredRate, workload }: Cell): Metric[] {
  if (workload !== undefined) return ["heldRate"];
  return offeredRate === undefined ? ["rate"] : (Object.keys(LATENCIES) as Metric[]);
}

function winnersOf(cells: readonly Cell[], metric: Metric): string[] {
  const ours = bestOf(
    cells.filter(({ setup }) => setup === POSTHORN.id),
    metric,
  );
  const peers = cells.filter((cell) => !cell.ours);
  return groupBy(peers, ({ setup }) => setup).flatMap((own) => {
    const peer = bestOf(own, metric);
    const lead = METRICS[metric].best === "high" ? ratioOf(peer, ours, metric) : ratioOf(ours, peer, metric);
    if (!peer || !lead || lead <= 1) return [];
    return `${peer.title} by ${formatRatio(lead)}${isPersistent(peer.row) && !peer.syncs ? " (no syncs)" : ""}`;
  });
}

/** Every row and figure in which a peer at its best beats Posthorn at its best. */
export function winList(cells: readonly Cell[], scope: string): string {
  const lines = groupBy(cells, ({ row, workload }) => workload ?? row).flatMap((own) =>
    metricsOf(own[0]).flatMap((metric) => {
      const winners = winnersOf(own, metric);
      const what = [own[0].workload ?? shortTitle(own[0].row), LATENCIES[metric]].filter(Boolean).join(", ");
      return winners.length > 0 ? `- ${what}: ${winners.join("; ")}.` : [];
    }),
  );
  return lines.length > 0 ? `${scope}:\n\n${lines.join("\n")}` : `${scope}, no peer wins a row.`;
}
