import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";

/** The checkout. npm runs scripts from there. */
export const ROOT = process.cwd();

/** A failure that its message explains, with no need for a stack. */
export class BenchError extends Error {}

export class UsageError extends BenchError {}
export const USAGE_STATUS = 2;

const REMEDIES: Record<string, string> = {
  cc: "Install a C compiler, for example with: apt-get install gcc libc6-dev",
  mvn: "Install Maven, for example with: apt-get install maven",
  javac: "Install a JDK of version 17 or later, for example with: apt-get install default-jdk-headless",
  taskset: "It is part of util-linux.",
  setpriv: "It is part of util-linux.",
};

/** Runs a short-lived program to its end and returns its output. Its errors go to ours. */
export function runTool([program = "", ...args]: readonly string[], env: Record<string, string> = {}): string {
  const { error, status, stdout } = spawnSync(program, args, {
    env: { ...process.env, ...env },
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
  });
  if (error) throw new BenchError(`The benchmark needs ${program} (${error.message}). ${REMEDIES[program] ?? ""}`);
  if (status !== 0) throw new BenchError(`${stdout}This failed: ${program} ${args.join(" ")}`);
  return stdout;
}

/** Has `make` write a file or folder, unless it has been made from these sources before, and returns its path. */
export function buildOnce(name: string, sources: readonly string[], make: (output: string) => void): string {
  const hash = createHash("sha256");
  for (const source of sources) hash.update(readFileSync(source));
  const built = join(ROOT, ".cache/bench", `${name}-${hash.digest("hex").slice(0, 12)}`);
  if (existsSync(built)) return built;

  mkdirSync(dirname(built), { recursive: true });
  const unfinished = `${built}.${process.pid}`;
  make(unfinished);
  renameSync(unfinished, built);
  return built;
}

export function progress(line: string): void {
  process.stderr.write(`${line}\n`);
}
