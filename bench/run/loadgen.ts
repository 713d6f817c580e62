import { once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { z } from "zod";
import type { Route } from "../catalog/broker.ts";
import type { Sample } from "../catalog/metrics.ts";
import { isJms, isLibrary, wireNameOf } from "../catalog/protocols.ts";
import { hasManyQueues, isScheduled, type LoadRow } from "../catalog/rows.ts";
import type { Instance } from "./instance.ts";
import { jmsDriverCommand } from "./jms-driver.ts";
import { runPerfTest } from "./perftest.ts";
import { ResidentDriver } from "./resident-driver.ts";
import { buildOnce, ROOT, runTool } from "./tools.ts";
import type { Workspace } from "./workspace.ts";

const JOB_DRIVER = fileURLToPath(new URL("../jobs/driver.js", import.meta.url));

const figure = z
  .number()
  .nullish()
  .transform((value) => value ?? undefined);

const Output = z.object({
  ok: z.boolean(),
  msgs_per_s: figure,
  added_per_s: figure,
  processed_per_s: figure,
  client_cpu_us_per_msg: figure,
  p50_us: figure,
  p99_us: figure,
  confirm_p50_us: figure,
  confirm_p99_us: figure,
  broker_cpu_us_per_msg: figure,
  broker_cpu_share: figure,
  generator_cpu_share: figure,
  broker_peak_rss_mb: figure,
  early: figure,
  sent: z.number(),
  lost: z.number(),
  duplicates: z.number(),
  unexpected: z.number(),
  out_of_order: z.number(),
  unconfirmed: z.number(),
});

const FAULTS = ["lost", "duplicates", "unexpected", "out_of_order", "unconfirmed"] as const;

export type Outcome = { readonly sample: Sample } | { readonly failure: string };

/** Compiles loadgen, unless these sources have been compiled before, and returns its path. */
export function buildLoadgen(): string {
  const folder = join(ROOT, "bench/loadgen");
  const sources = readdirSync(folder)
    .filter((name) => /\.[ch]$/.test(name))
    .map((name) => join(folder, name));
  const units = sources.filter((source) => source.endsWith(".c"));
  return buildOnce("loadgen", sources, (output) =>
    runTool(["cc", "-std=c11", "-O2", "-Wall", "-Wextra", "-o", output, ...units]),
  );
}

function toSample(output: z.infer<typeof Output>): Sample {
  return {
    rate: output.msgs_per_s,
    addRate: output.added_per_s,
    processRate: output.processed_per_s,
    clientCpuUs: output.client_cpu_us_per_msg,
    cpuUs: output.broker_cpu_us_per_msg,
    p50Ms: output.p50_us && output.p50_us / 1000,
    p99Ms: output.p99_us && output.p99_us / 1000,
    confirmP50Ms: output.confirm_p50_us && output.confirm_p50_us / 1000,
    confirmP99Ms: output.confirm_p99_us && output.confirm_p99_us / 1000,
    early: output.early,
    peakMiB: output.broker_peak_rss_mb,
    brokerShare: output.broker_cpu_share,
    generatorShare: output.generator_cpu_share,
  };
}

function toOutcome(json: string, complaint = ""): Outcome {
  const output = Output.parse(JSON.parse(json));
  if (output.ok) return { sample: toSample(output) };
  const faults = FAULTS.filter((fault) => output[fault] > 0).map((fault) => `${fault}: ${output[fault]}`);
  return { failure: [`sent: ${output.sent}`, ...faults, complaint].filter(Boolean).join(", ") };
}

/** Sends a row's traffic through a broker, to a new destination each time. */
export class Loadgen {
  readonly #program: string;
  readonly #workspace: Workspace;
  readonly #timeoutSeconds: number;
  #destinations = 0;
  readonly #drivers = new Map<string, ResidentDriver>();

  constructor(program: string, workspace: Workspace, timeoutSeconds: number) {
    this.#program = program;
    this.#workspace = workspace;
    this.#timeoutSeconds = timeoutSeconds;
  }

  run(instance: Instance, route: Route, row: LoadRow, seconds: number): Promise<Outcome> {
    const name = `bench${++this.#destinations}`;
    if (row.perfTest) {
      return runPerfTest(this.#workspace, instance, [...route.options(name, row), ...row.options], seconds);
    }
    // A schedule uses this time to store its messages before the first falls due.
    const leadSeconds = isScheduled(row) ? seconds / 10 : Math.min(seconds / 6, 1);
    const timing = ["--seconds", String(seconds), "--warmup", String(leadSeconds)];
    return this.runOn(instance, route, row, name, timing);
  }

  /** The same on a destination of the caller's. */
  async runOn(instance: Instance, route: Route, row: LoadRow, name: string, timing: string[] = []): Promise<Outcome> {
    const optionsFor = ({ protocol, options }: Route): string[] => [
      ...["--port", String(instance.launch.port(protocol)), "--timeout", String(this.#timeoutSeconds)],
      ...options(hasManyQueues(row) ? `${name}-%d` : name, row),
      ...row.options,
    ];
    if (route.declareBy) {
      const declared = await this.#execute(route.declareBy, [...optionsFor(route.declareBy), "--count", "0"]);
      if ("failure" in declared) return declared;
    }
    const options = [...optionsFor(route), ...timing, "--pid", String(instance.pid)];
    if (isJms(route.protocol)) return this.#askDriver("jms", jmsDriverCommand, [route.protocol, ...options]);
    if (!isLibrary(route.protocol)) return this.#execute(route, options);
    const library = [route.protocol, instance.launch.home];
    return this.#askDriver(library.join(), () => [process.execPath, JOB_DRIVER, ...library], options);
  }

  close(): void {
    for (const driver of this.#drivers.values()) driver.stop();
    this.#drivers.clear();
  }

  async #execute({ protocol }: Route, options: readonly string[]): Promise<Outcome> {
    const core = this.#workspace.cores.generator;
    const command = [this.#program, wireNameOf(protocol), ...options];
    const child = this.#workspace.spawn(core, command, ["ignore", "pipe", "pipe"]);
    const [stdout, stderr] = await Promise.all([
      child.stdout ? text(child.stdout) : "",
      child.stderr ? text(child.stderr) : "",
      once(child, "close"),
    ]);
    const complaint = stderr.trim().replaceAll(/\s+/g, " ");
    if (!stdout) return { failure: complaint || `loadgen ended with ${child.exitCode ?? child.signalCode}` };
    return toOutcome(stdout, complaint);
  }

  async #askDriver(key: string, command: () => string[], options: readonly string[]): Promise<Outcome> {
    const driver = this.#drivers.get(key) ?? new ResidentDriver(command(), this.#workspace);
    this.#drivers.set(key, driver);
    const answer = await driver.run(options);
    const outcome = answer.startsWith("{") ? toOutcome(answer) : { failure: answer };
    // A failed run leaves its connections and threads in the driver.
    if ("failure" in outcome) {
      driver.stop();
      this.#drivers.delete(key);
    }
    return outcome;
  }
}
