import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { cpus, release, totalmem } from "node:os";
import { BenchError, runTool } from "./tools.ts";

/** As lists for `taskset`. */
export interface Cores {
  readonly broker: string;
  readonly generator: string;
}

function statusField(pid: number, name: string): string {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  return new RegExp(`^${name}:\\s*(\\S+)`, "m").exec(status)?.[1] ?? "";
}

/** The first and last that we may use, which are seldom two threads of one core. */
export function chooseCores(unpinned = false): Cores {
  if (process.platform !== "linux") throw new BenchError("The benchmark runs on Linux only.");
  const all = statusField(process.pid, "Cpus_allowed_list");
  if (unpinned) return { broker: all, generator: all };
  const allowed = all.split(/[,-]/).map(Number);
  const cores = { broker: String(Math.min(...allowed)), generator: String(Math.max(...allowed)) };
  if (cores.broker === cores.generator) {
    throw new BenchError("The benchmark needs two cores: one for the broker and one for the load generator.");
  }
  return cores;
}

export function residentMiB(pid: number): number {
  return Number(statusField(pid, "VmRSS")) / 1024;
}

/** The kernel's high-water mark, so no peak falls between samples. It is 0 for a process that is ending. */
export function peakResidentMB(pid: number): number {
  return (Number(statusField(pid, "VmHWM")) * 1024) / 1e6;
}

/** User and system time so far, in ticks of 10 ms. */
export function cpuTicks(pid: number): number {
  const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return Number(fields[11]) + Number(fields[12]);
}

export function describeMachine(directory: string): string {
  const fileSystem = runTool(["df", "--output=fstype", directory]).trim().split("\n").at(-1);
  const memory = Math.round(totalmem() / 2 ** 30);
  const kernel = release().split(/[-+]/)[0];
  return `${cpus()[0]?.model.trim()}, ${cpus().length} cores, ${memory} GiB, Linux ${kernel}, data on ${fileSystem}`;
}

const PORTS_PER_BROKER = 10;
// Below the range that Linux gives to outgoing connections.
const PORTS = { first: 21_000, blocks: 1000 };

async function isFree(port: number): Promise<boolean> {
  const server = createServer().listen(port, "127.0.0.1");
  try {
    await once(server, "listening");
  } catch {
    return false;
  }
  await once(server.close(), "close");
  return true;
}

/** The first of ten free ports. It is chosen at random, so that two benchmarks do not race for the same. */
export async function freeBasePort(): Promise<number> {
  for (let attempt = 0; attempt < 100; attempt++) {
    const base = PORTS.first + PORTS_PER_BROKER * Math.floor(Math.random() * PORTS.blocks);
    const free = await Promise.all(Array.from({ length: PORTS_PER_BROKER }, (_, i) => isFree(base + i)));
    if (free.every(Boolean)) return base;
  }
  throw new BenchError(`Found no ${PORTS_PER_BROKER} free ports in a row from ${PORTS.first} up.`);
}
