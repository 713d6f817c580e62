import { type ChildProcess, type StdioOptions, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import type { Cores } from "./machine.ts";
import { ROOT, runTool } from "./tools.ts";

/** Owns the processes and files of one benchmark, and leaves none behind, however it ends. */
export class Workspace {
  readonly cores: Cores;
  readonly directory: string;
  readonly #running = new Set<ChildProcess>();

  constructor(cores: Cores) {
    this.cores = cores;
    runTool(["setpriv", "--version"]);
    runTool(["taskset", "--all-tasks", "--pid", "--cpu-list", cores.generator, String(process.pid)]);

    process.on("exit", () => this.#cleanUp());
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
      process.on(signal, () => process.exit(128 + constants.signals[signal]));
    }
    // Not the temporary folder, which is often in memory, where a sync costs nothing.
    const parent = join(ROOT, ".cache/bench");
    mkdirSync(parent, { recursive: true });
    this.directory = mkdtempSync(join(parent, "run-"));
  }

  /** Starts a program on these cores, in a process group of its own. The kernel ends it even if we are killed outright. */
  spawn(cores: string, command: readonly string[], stdio: StdioOptions): ChildProcess {
    // A broker is measured with its default settings, whatever the user's shell has set.
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("POSTHORN_")));
    const args = ["--pdeathsig", "KILL", "taskset", "--cpu-list", cores, ...command];
    const child = spawn("setpriv", args, { cwd: this.directory, detached: true, env, stdio });
    this.#running.add(child);
    child.on("exit", () => this.#running.delete(child));
    return child;
  }

  /** Signals a program and its helpers, unless it has ended, after which its id could be another's. */
  signal(child: ChildProcess, signal: NodeJS.Signals): void {
    if (child.pid && this.#running.has(child)) process.kill(-child.pid, signal);
  }

  #cleanUp(): void {
    for (const child of this.#running) this.signal(child, "SIGKILL");
    rmSync(this.directory, { recursive: true, force: true, maxRetries: 5 });
  }
}
