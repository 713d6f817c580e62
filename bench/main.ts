import { join } from "node:path";
import { runCases } from "./cases/run.ts";
import { type Options, parseOptions } from "./options.ts";
import { makePlan, type Plan } from "./plan.ts";
import { writeFigures } from "./report/docs.ts";
import { toJson } from "./report/json.ts";
import { listCatalog } from "./report/list.ts";
import { toMarkdown } from "./report/markdown.ts";
import type { Results } from "./results.ts";
import { Benchmark } from "./run/benchmark.ts";
import { buildJmsDriver } from "./run/jms-driver.ts";
import { buildLoadgen, Loadgen } from "./run/loadgen.ts";
import { chooseCores, describeMachine } from "./run/machine.ts";
import { BenchError, progress, ROOT, USAGE_STATUS, UsageError } from "./run/tools.ts";
import { Workspace } from "./run/workspace.ts";

async function measure(plan: Plan, options: Options): Promise<Results> {
  const cores = chooseCores();
  const program = buildLoadgen();
  if (plan.trials.some(({ row }) => row.jms)) buildJmsDriver();
  for (const broker of new Set([...plan.brokers, ...plan.caseTrials.map(({ broker }) => broker)])) broker.install();

  const workspace = new Workspace(cores);
  const machine = describeMachine(workspace.directory);
  const { timeout: timeoutSeconds, scale, repeat = 1 } = options;
  const loadgen = new Loadgen(program, workspace, timeoutSeconds);
  const benchmark = new Benchmark(plan, options, workspace, loadgen);
  await benchmark.run();
  loadgen.close();
  const cases = await runCases(plan, repeat, { workspace, loadgen, timeoutSeconds, scale, versions: {} });

  const args = process.argv.slice(2);
  return {
    date: new Date().toISOString().slice(0, 10),
    machine,
    command: args.length > 0 ? `npm run bench -- ${args.join(" ")}` : "npm run bench",
    versions: { ...benchmark.versions, ...cases.versions },
    cells: [...benchmark.cells, ...cases.cells],
  };
}

async function main(options: Options): Promise<void> {
  if (options.list) {
    process.stdout.write(listCatalog());
    return;
  }
  const plan = makePlan(options);
  const results = await measure(plan, options);
  process.stdout.write(options.json ? toJson(results) : toMarkdown(results));
  if (results.cells.some(({ failure }) => failure !== undefined)) {
    progress("The benchmark failed, because not every run accounted for all its messages.");
    process.exitCode = 1;
  } else if (options.writeDocs) {
    writeFigures(join(ROOT, "docs/performance.md"), results, plan.asked, options.protocol);
  }
}

try {
  await main(parseOptions());
} catch (error) {
  if (!(error instanceof BenchError)) throw error;
  progress(error.message);
  // Brokers may still be running, and leaving is what stops them.
  process.exit(error instanceof UsageError ? USAGE_STATUS : 1);
}
