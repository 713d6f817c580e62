import { runRamp } from "./cases/ramp.ts";
import { runCases } from "./cases/run.ts";
import { isJms } from "./catalog/protocols.ts";
import { type Options, parseOptions } from "./options.ts";
import { makePlan } from "./plan.ts";
import { writeDocs } from "./report/docs.ts";
import { toJson } from "./report/json.ts";
import { listCatalog } from "./report/list.ts";
import { toMarkdown } from "./report/markdown.ts";
import type { Results } from "./results.ts";
import { Benchmark } from "./run/benchmark.ts";
import { buildJmsDriver } from "./run/jms-driver.ts";
import { buildLoadgen, Loadgen } from "./run/loadgen.ts";
import { chooseCores, describeMachine } from "./run/machine.ts";
import { ResultsLog, readResults } from "./run/results-log.ts";
import { BenchError, progress, ROOT, USAGE_STATUS, UsageError } from "./run/tools.ts";
import { Workspace } from "./run/workspace.ts";

/** Without the path of another Node, which means nothing on a reader's machine. */
function commandLine(): string {
  const args = process.argv.slice(2).join(" ");
  return args ? `npm run bench -- ${args.replace(/--node[ =].*?(?= --|$)/, "--node PATH")}` : "npm run bench";
}

async function measure(options: Options): Promise<Results> {
  const plan = makePlan(options);
  const { timeout: timeoutSeconds, scale, repeat = 1, unpinned } = options;
  const cores = chooseCores(unpinned);
  const program = buildLoadgen();
  if (plan.trials.some(({ route }) => isJms(route.protocol))) buildJmsDriver();
  const brokers = [...plan.brokers, ...plan.caseTrials.map(({ broker }) => broker), ...plan.rampBrokers];
  for (const install of new Set(brokers.map(({ install }) => install))) install();

  const workspace = new Workspace(cores);
  const date = new Date().toISOString().slice(0, 10);
  const machine = describeMachine(workspace.directory);
  const log = new ResultsLog({ date, machine, command: commandLine(), unpinned }, plan.asked);
  progress(`The results are saved as they come, for --from ${log.path}`);

  const loadgen = new Loadgen(program, workspace, timeoutSeconds);
  await new Benchmark(plan, options, workspace, loadgen, log).run();
  loadgen.close();
  const tools = { workspace, loadgen, timeoutSeconds, scale, versions: log.results.versions };
  await runCases(plan, repeat, tools, log);
  if (plan.rampBrokers.length > 0) await runRamp(plan.rampBrokers, options, tools, log);
  loadgen.close();
  progress(`The results are in ${log.path}`);
  return log.results;
}

async function main(options: Options): Promise<void> {
  if (options.list) {
    process.stdout.write(listCatalog());
    return;
  }
  const runs = options.from?.map(readResults) ?? [await measure(options)];
  for (const results of runs) process.stdout.write(options.json ? toJson(results) : toMarkdown(results));
  if (runs.some(({ cells }) => cells.some(({ ours, failure }) => ours && failure !== undefined))) {
    progress("The benchmark failed, because not every run of Posthorn's accounted for all its messages.");
    process.exitCode = 1;
  }
  if (options.writeDocs) for (const remark of writeDocs(ROOT, runs)) progress(remark);
}

try {
  await main(parseOptions());
} catch (error) {
  if (!(error instanceof BenchError)) throw error;
  progress(error.message);
  // Brokers may still be running, and leaving is what stops them.
  process.exit(error instanceof UsageError ? USAGE_STATUS : 1);
}
