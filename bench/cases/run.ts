import type { Broker } from "../catalog/broker.ts";
import type { CaseRow } from "../catalog/rows.ts";
import type { Plan } from "../plan.ts";
import type { Cell } from "../results.ts";
import type { ResultsLog } from "../run/results-log.ts";
import { BenchError, progress } from "../run/tools.ts";
import { backlog } from "./backlog.ts";
import { CONSOLE } from "./console.ts";
import { FAILOVER } from "./failover.ts";
import { idleConnections } from "./idle-connections.ts";
import { LARGE_MESSAGE } from "./large-message.ts";
import { MANY_QUEUES } from "./many-queues.ts";
import { ONE_HOP } from "./one-hop.ts";
import { PAGES } from "./pages.ts";
import { POSTGRES_RATE } from "./postgres-rate.ts";
import { ROUTE_RATE } from "./route-rate.ts";
import { type Case, Scene, type Tools } from "./scene.ts";
import * as tenfold from "./tenfold.ts";
import { UNREAD } from "./unread.ts";
import { unrelatedSubscriptions } from "./unrelated-subscriptions.ts";

const CASES: Record<CaseRow["id"], Case> = {
  "tenfold-queues": tenfold.QUEUES,
  "tenfold-subscribers": tenfold.SUBSCRIBERS,
  "tenfold-connections": tenfold.CONNECTIONS,
  "tenfold-backlog": tenfold.BACKLOG,
  "backlog-10m": backlog(10_000_000),
  "backlog-1m": backlog(1_000_000),
  unread: UNREAD,
  "large-message": LARGE_MESSAGE,
  "many-queues": MANY_QUEUES,
  pages: PAGES,
  console: CONSOLE,
  failover: FAILOVER,
  "postgres-1k": POSTGRES_RATE,
  "one-hop": ONE_HOP,
  "route-1k": ROUTE_RATE,
  "idle-mqtt": idleConnections(0),
  "idle-subscribers": idleConnections(1),
  "unrelated-plain": unrelatedSubscriptions("plain"),
  "unrelated-wildcard": unrelatedSubscriptions("wildcard"),
};

async function runCase(row: CaseRow, broker: Broker, cell: Cell, repeat: number, tools: Tools): Promise<void> {
  for (let round = 1; round <= repeat && cell.failure === undefined; round++) {
    progress(`${row.id} ${round}/${repeat}, ${broker.title}`);
    const scene = await Scene.start(broker, CASES[row.id], tools);
    tools.versions[broker.title] = scene.instance.launch.version;
    try {
      cell.samples.push(...[await CASES[row.id].run(scene)].flat());
    } catch (error) {
      if (!(error instanceof BenchError)) throw error;
      cell.failure = error.message;
      progress(`FAILED ${row.id}, ${broker.title}: ${error.message}`);
    }
    await scene.instance.stop();
  }
}

/** Runs the plan's cases, each on a new broker with no data. */
export async function runCases(plan: Plan, repeat: number, tools: Tools, log: ResultsLog): Promise<void> {
  for (const { row, broker } of plan.caseTrials) {
    const { id: setup, title } = broker;
    const cell = log.add({ row: row.id, setup, title, ours: true, scale: tools.scale, samples: [] });
    await runCase(row, broker, cell, repeat, tools);
    log.finish(row.id);
  }
}
