import { copyFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Command, InvalidArgumentError } from "commander";
import { POSTHORN } from "../catalog/posthorn.ts";
import { fill } from "../report/docs.ts";
import { Instance } from "../run/instance.ts";
import { buildJmsDriver } from "../run/jms-driver.ts";
import { chooseCores, describeMachine } from "../run/machine.ts";
import { BenchError, progress, ROOT, runTool, USAGE_STATUS } from "../run/tools.ts";
import { Workspace } from "../run/workspace.ts";
import { audit, untilDrained } from "./audit.ts";
import { amqp1 } from "./clients/amqp1.ts";
import { amqp091 } from "./clients/amqp091.ts";
import { HOST } from "./clients/client.ts";
import { http } from "./clients/http.ts";
import { mqtt } from "./clients/mqtt.ts";
import { openWire } from "./clients/openwire.ts";
import { overTcp, overWebSocket, stomp } from "./clients/stomp.ts";
import { judgeLevels } from "./level.ts";
import { failuresOf, type Outcome, toMarkdown } from "./report.ts";
import { Run } from "./run.ts";
import { dataOf, takeSamples } from "./samples.ts";
import { produce, startConsumers } from "./traffic.ts";

interface Options {
  readonly minutes: number;
  readonly samples: string;
  readonly writeDocs?: boolean;
}

function minutes(value: string): number {
  if (Number(value) >= 0.05 && Number(value) <= 1440) return Number(value);
  throw new InvalidArgumentError("Give a number of minutes from 0.05 to 1440.");
}

function parseOptions(): Options {
  return new Command("npm run soak --")
    .description("Runs mixed traffic through Posthorn, and checks that it stays level. docs/soak.md has the method.")
    .option("--minutes <n>", "how long to send", minutes, 60)
    .option("--samples <file>", "where the samples go; the broker's log goes beside it", ".cache/bench/soak.jsonl")
    .option("--write-docs", "put the figures in docs/soak.md")
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : USAGE_STATUS))
    .parse()
    .opts<Options>();
}

function newestSegment(data: string): number {
  return Math.max(...readdirSync(data).map((name) => Number(/^journal-(\d+)\.log$/.exec(name)?.[1] ?? 0)));
}

async function soak({ minutes, samples: samplesPath }: Options): Promise<Outcome> {
  // Unpinned, as a broker is in service.
  const cores = chooseCores(true);
  const commit = runTool(["git", "describe", "--always", "--dirty", "--exclude=*"]).trim();
  const classPath = buildJmsDriver();
  POSTHORN.install();
  const workspace = new Workspace(cores);
  const { instance: broker } = await Instance.start(POSTHORN, workspace);
  // Before the workspace removes it.
  process.prependListener("exit", () => copyFileSync(join(broker.directory, "log"), `${samplesPath}.log`));

  const clients = {
    amqp1,
    amqp091,
    mqtt3: mqtt({ protocol: "mqtt", protocolVersion: 4, publishQos: 1 }),
    "mqtt5-ws": mqtt({ protocol: "ws", protocolVersion: 5, publishQos: 2 }),
    stomp: stomp(overTcp),
    "stomp-ws": stomp(overWebSocket),
    http,
    openwire: openWire(workspace, classPath),
  };
  const run = new Run(broker.launch.port("amqp1"), clients, minutes * 60_000);
  const consumers = await startConsumers(run);
  process.on("uncaughtException", (error) => run.fault("A client library", error.stack));
  progress(`Soaking http://${HOST}:${run.port} for ${minutes} minutes. The samples go to ${samplesPath}.`);

  run.start();
  const producers = produce(run);
  const samples = await takeSamples(run, broker, samplesPath);
  run.phase = "draining";
  await producers;
  await untilDrained(run);
  run.phase = "over";
  await Promise.all(consumers);

  const date = new Date().toISOString().slice(0, 10);
  const origin =
    `Measured on ${date} by \`npm run soak -- --minutes ${minutes}\`, with Posthorn ${broker.launch.version} ` +
    `at commit ${commit}, on ${describeMachine(workspace.directory)}.`;
  const segments = newestSegment(dataOf(broker));
  return { run, levels: judgeLevels(samples), findings: await audit(run), segments, origin };
}

try {
  const options = parseOptions();
  const outcome = await soak(options);
  const figures = toMarkdown(outcome);
  console.log(figures);
  if (options.writeDocs) fill(join(ROOT, "docs/soak.md"), { figures });
  // Leaving is what stops the broker.
  process.exit(failuresOf(outcome).length > 0 ? 1 : 0);
} catch (error) {
  console.error(error instanceof BenchError ? error.message : error);
  process.exit(1);
}
