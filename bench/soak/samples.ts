import { appendFileSync, readdirSync, writeFileSync } from "node:fs";
import { loadavg } from "node:os";
import { join } from "node:path";
import type { RecordableHistogram } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { diskMB } from "../cases/files.ts";
import type { Instance } from "../run/instance.ts";
import { cpuTicks, residentMiB } from "../run/machine.ts";
import type { Gauges } from "./level.ts";
import type { Run } from "./run.ts";

const SAMPLES = 240;
const LEAST_INTERVAL_MS = 500;
/** A message may wait in a backlog for a cycle, and an HTTP client's for its lease. */
const LEAST_MEMORY_MS = 60_000;

export const dataOf = (broker: Instance): string => join(broker.directory, "data");

/** An interval in which nothing was confirmed or delivered counts as the slowest. */
function takeP99Ms(micros: RecordableHistogram, intervalMs: number): number {
  const p99 = micros.count > 0 ? micros.percentile(99) / 1000 : intervalMs;
  micros.reset();
  return p99;
}

/** Samples the broker for the length of the run, and writes each sample to `path` as a line of JSON. */
export async function takeSamples(run: Run, broker: Instance, path: string): Promise<Gauges[]> {
  const intervalMs = Math.max(run.lengthMs / SAMPLES, LEAST_INTERVAL_MS);
  const samples: Gauges[] = [];
  writeFileSync(path, "");
  for (let dueMs = intervalMs; Math.floor(dueMs) <= run.lengthMs; dueMs += intervalMs) {
    await sleep(Math.max(0, dueMs - run.elapsedMs));
    const gauges = {
      residentMiB: residentMiB(broker.pid),
      diskMB: diskMB(dataOf(broker)),
      descriptors: readdirSync(`/proc/${broker.pid}/fd`).length,
      confirmP99Ms: takeP99Ms(run.confirmMicros, intervalMs),
      deliveryP99Ms: takeP99Ms(run.deliveryMicros, intervalMs),
    };
    samples.push(gauges);
    for (const account of run.accounts) account.forgetBefore(performance.now() - run.cycleMs - LEAST_MEMORY_MS);

    const context = {
      ...run.counts,
      owed: run.total("owed"),
      remembered: run.total("remembered"),
      brokerCpuSeconds: cpuTicks(broker.pid) / 100,
      clientCpuSeconds: cpuTicks(process.pid) / 100,
      clientMiB: residentMiB(process.pid),
      machineLoad: loadavg()[0],
    };
    appendFileSync(path, `${JSON.stringify({ seconds: Math.round(dueMs / 1000), ...gauges, ...context })}\n`);
  }
  return samples;
}
