import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Broker, Launch } from "../catalog/broker.ts";
import { PROTOCOLS } from "../catalog/protocols.ts";
import { cpuTicks, freeBasePort } from "./machine.ts";
import { BenchError, runTool } from "./tools.ts";
import type { Workspace } from "./workspace.ts";

const START_LIMIT_MS = 120_000;
const START_POLL_MS = 2;
const SETTLE_LIMIT_MS = 400;
const SETTLE_POLL_MS = 20;

function answers(port: number, greeting: string): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(port, "127.0.0.1", () => socket.write(greeting, "latin1"));
    socket.setTimeout(START_LIMIT_MS, () => socket.destroy());
    socket.on("data", () => {
      resolve(true);
      socket.destroy();
    });
    socket.on("error", () => resolve(false));
    socket.on("close", () => resolve(false));
  });
}

/** A broker's process. It is frozen outside its turns, so that its timers and collector cost the others nothing. */
export class Instance {
  readonly broker: Broker;
  readonly launch: Launch;
  readonly directory: string;
  readonly #workspace: Workspace;
  #process: ChildProcess;

  /** Starts a broker with no data, and times it from launch to the first connection that it answers. */
  static async start(broker: Broker, workspace: Workspace): Promise<{ instance: Instance; startMs: number }> {
    const directory = mkdtempSync(join(workspace.directory, `${broker.id}-`));
    const launch = broker.prepare(directory, await freeBasePort());

    const launchedAt = performance.now();
    const instance = new Instance(broker, launch, workspace, directory);
    try {
      await instance.#untilAnswering();
    } catch (error) {
      await instance.discard();
      throw error;
    }
    return { instance, startMs: performance.now() - launchedAt };
  }

  private constructor(broker: Broker, launch: Launch, workspace: Workspace, directory: string) {
    this.broker = broker;
    this.launch = launch;
    this.#workspace = workspace;
    this.directory = directory;
    this.#process = this.#spawn();
  }

  get pid(): number {
    this.#checkAlive();
    return this.#process.pid ?? 0;
  }

  /** Lets the broker run, alone on its core, for the length of `work`. */
  async takeTurn<T>(work: () => Promise<T>): Promise<T> {
    this.#workspace.signal(this.#process, "SIGCONT");
    await this.#settle();
    const result = await work();
    await this.#settle();
    this.freeze();
    // What it wrote without syncing would otherwise reach the disk in the next broker's turn.
    runTool(["sync", "--file-system", this.directory]);
    return result;
  }

  freeze(): void {
    this.#workspace.signal(this.#process, "SIGSTOP");
  }

  async stop(): Promise<void> {
    this.#checkAlive();
    await this.discard();
  }

  /** Like `stop`, for one that may have stopped by itself. */
  async discard(): Promise<void> {
    if ((this.#process.exitCode ?? this.#process.signalCode) === null) await this.#kill();
    rmSync(this.directory, { recursive: true, force: true, maxRetries: 5 });
  }

  /** Kills it outright, and starts it again on the same data once `meanwhile` is done. */
  async restart(meanwhile?: () => Promise<void>): Promise<void> {
    await this.#kill();
    await meanwhile?.();
    this.#process = this.#spawn();
    await this.#untilAnswering();
  }

  #spawn(): ChildProcess {
    const log = openSync(join(this.directory, "log"), "a");
    const child = this.#workspace.spawn(this.#workspace.cores.broker, this.launch.command, ["ignore", log, log]);
    closeSync(log);
    return child;
  }

  async #untilAnswering(): Promise<void> {
    const { protocol } = this.broker.setups[0].routes[0];
    const { greeting = PROTOCOLS[protocol].greeting } = this.launch;
    const deadline = performance.now() + START_LIMIT_MS;
    while (!(await answers(this.launch.port(protocol), greeting))) {
      this.#checkAlive();
      if (performance.now() > deadline) throw this.#failure("did not start");
      await sleep(START_POLL_MS);
    }
  }

  async #kill(): Promise<void> {
    this.#checkAlive();
    this.#workspace.signal(this.#process, "SIGKILL");
    await once(this.#process, "exit");
  }

  /** Waits for work left over from a run, or for timers that fell due while it was frozen. */
  async #settle(): Promise<void> {
    for (let waitedMs = 0; waitedMs < SETTLE_LIMIT_MS; waitedMs += SETTLE_POLL_MS) {
      const before = cpuTicks(this.pid);
      await sleep(SETTLE_POLL_MS);
      if (cpuTicks(this.pid) === before) return;
    }
  }

  #checkAlive(): void {
    const end = this.#process.exitCode ?? this.#process.signalCode;
    if (end !== null) throw this.#failure(`stopped by itself (${end})`);
  }

  #failure(what: string): BenchError {
    const log = readFileSync(join(this.directory, "log"), "utf8").split("\n").slice(-30).join("\n");
    return new BenchError(`${this.broker.title} ${what}. The end of its log:\n${log}`);
  }
}
