import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Sample } from "../catalog/metrics.ts";
import type { Instance } from "./instance.ts";
import { copyLibraries, POM } from "./jms-driver.ts";
import type { Outcome } from "./loadgen.ts";
import { cpuTicks, residentMiB } from "./machine.ts";
import { buildOnce } from "./tools.ts";
import type { Workspace } from "./workspace.ts";

const TICKS_PER_SECOND = 100;
const GRACE_MS = 60_000;
const SECOND_LINE = /time ([\d.]+) s, .*nacked: ([\d.]+) msg\/s, received: ([\d.]+) msg\/s/;

/** The clocks when PerfTest printed one of its lines, and what that line says of the time since the last. */
export interface Reading {
  readonly seconds: number;
  readonly rate: number;
  readonly refusedRate: number;
  readonly brokerTicks: number;
  readonly ownTicks: number;
  readonly brokerMiB: number;
}

export function parseSecond(line: string): Pick<Reading, "seconds" | "rate" | "refusedRate"> | undefined {
  const [, seconds, refusedRate, rate] = SECOND_LINE.exec(line) ?? [];
  return seconds ? { seconds: Number(seconds), rate: Number(rate), refusedRate: Number(refusedRate) } : undefined;
}

/** The figures from the first reading to the last. */
export function summarise(readings: readonly Reading[]): Sample | undefined {
  const [first, ...rest] = readings;
  let messages = 0;
  let last = first;
  if (!first || !last) return undefined;
  for (const reading of rest) {
    messages += reading.rate * (reading.seconds - last.seconds);
    last = reading;
  }
  if (messages === 0) return undefined;

  const seconds = last.seconds - first.seconds;
  const brokerSeconds = (last.brokerTicks - first.brokerTicks) / TICKS_PER_SECOND;
  return {
    rate: messages / seconds,
    cpuUs: (brokerSeconds * 1e6) / messages,
    peakMiB: Math.max(...readings.map(({ brokerMiB }) => brokerMiB)),
    brokerShare: brokerSeconds / seconds,
    generatorShare: (last.ownTicks - first.ownTicks) / TICKS_PER_SECOND / seconds,
  };
}

function perfTestCommand(): string[] {
  const libraries = buildOnce("perftest", [POM], (output) => copyLibraries("perftest", output));
  const java = ["java", "-Xms512M", "-Xmx512M", "-Duser.language=en", "-Duser.country=US"];
  // It brings a logger of its own, and would complain of finding two.
  const logger = [
    "-Dslf4j.provider=ch.qos.logback.classic.spi.LogbackServiceProvider",
    "-Dslf4j.internal.verbosity=WARN",
  ];
  return [...java, ...logger, "-cp", join(libraries, "*"), "com.rabbitmq.perf.PerfTest"];
}

/** Runs RabbitMQ's own tool, unchanged. It runs for as long again before it is measured, while Java compiles it. */
export async function runPerfTest(
  workspace: Workspace,
  instance: Instance,
  options: readonly string[],
  seconds: number,
): Promise<Outcome> {
  const leadSeconds = Math.ceil(seconds);
  const lastSecond = 2 * leadSeconds;
  const uri = `amqp://127.0.0.1:${instance.launch.port("perftest")}`;
  const command = [...perfTestCommand(), "--uri", uri, "--time", String(lastSecond + 1), ...options];
  const child = workspace.spawn(workspace.cores.generator, command, ["ignore", "pipe", "inherit"]);
  const closed = once(child, "close");
  const limit = setTimeout(() => workspace.signal(child, "SIGKILL"), lastSecond * 1000 + GRACE_MS);

  const readings: Reading[] = [];
  let lastLine = "";
  for await (const line of child.stdout ? createInterface(child.stdout) : []) {
    lastLine = line || lastLine;
    const second = parseSecond(line);
    if (!second || !child.pid || child.exitCode !== null || Math.round(second.seconds) > lastSecond) continue;
    const clocks = { brokerTicks: cpuTicks(instance.pid), ownTicks: cpuTicks(child.pid) };
    readings.push({ ...second, ...clocks, brokerMiB: residentMiB(instance.pid) });
  }
  await closed;
  clearTimeout(limit);

  if (child.exitCode !== 0)
    return { failure: `PerfTest ended with ${child.exitCode ?? child.signalCode}: ${lastLine}` };
  if (readings.some(({ refusedRate }) => refusedRate > 0)) return { failure: "the broker refused messages" };
  const sample = summarise(readings.filter((reading) => Math.round(reading.seconds) >= leadSeconds));
  return sample ? { sample } : { failure: `PerfTest received nothing: ${lastLine}` };
}
