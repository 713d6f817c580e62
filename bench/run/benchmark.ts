import { setTimeout as sleep } from "node:timers/promises";
import type { Broker } from "../catalog/broker.ts";
import type { LoadRow } from "../catalog/rows.ts";
import type { Plan, Trial } from "../plan.ts";
import { formatNumber, nameOf } from "../report/format.ts";
import type { Cell } from "../results.ts";
import { Instance } from "./instance.ts";
import type { Loadgen } from "./loadgen.ts";
import { residentMiB } from "./machine.ts";
import { progress } from "./tools.ts";
import type { Workspace } from "./workspace.ts";

export const DEFAULT_SECONDS = 1.5;
export const DEFAULT_REPEAT = 3;
const IDLE_MS = 1000;
const WARMUP_RUN_SECONDS = { least: 0.1, most: 2 };
const JMS_DRIVER_WARMUP_SECONDS = 15;

/** What the user set, over the rows' and brokers' own values. */
export interface Timing {
  readonly seconds?: number;
  readonly repeat?: number;
  readonly warmup?: number;
}

interface Entry {
  readonly trial: Trial;
  readonly instance: Instance;
  readonly cell: Cell;
}

/** Starts the brokers of a plan, warms them up, and gives them turns at each row. */
export class Benchmark {
  readonly cells: Cell[] = [];
  readonly versions: Record<string, string> = {};
  readonly #plan: Plan;
  readonly #timing: Timing;
  readonly #workspace: Workspace;
  readonly #loadgen: Loadgen;

  constructor(plan: Plan, timing: Timing, workspace: Workspace, loadgen: Loadgen) {
    this.#plan = plan;
    this.#timing = timing;
    this.#workspace = workspace;
    this.#loadgen = loadgen;
  }

  async run(): Promise<void> {
    const instances = await this.#startAll();
    const entries = instances.flatMap((instance) =>
      this.#plan.trials.filter(({ broker }) => broker === instance.broker).map((trial) => this.#enter(trial, instance)),
    );
    // The first broker that the JMS driver meets gets little traffic until the driver itself is warm.
    const meetsColdDriver = entries.find(({ trial }) => trial.row.jms)?.instance;
    for (const instance of instances) {
      const seconds = instance.broker.warmupSeconds + (instance === meetsColdDriver ? JMS_DRIVER_WARMUP_SECONDS : 0);
      const own = entries.filter((entry) => entry.instance === instance);
      await this.#warmUp(instance, own, this.#timing.warmup ?? seconds);
    }
    for (const row of this.#plan.rows.filter((row) => row.kind === "load")) {
      await this.#measure(
        row,
        entries.filter(({ trial }) => trial.row === row),
      );
    }
    for (const instance of instances) await instance.stop();
  }

  /** For the start-up row, each broker is started once a round. Its last instance stays for the other rows. */
  async #startAll(): Promise<Instance[]> {
    const row = this.#plan.rows.find(({ kind }) => kind === "startup");
    const rounds = row ? (this.#timing.repeat ?? DEFAULT_REPEAT) : 1;
    const instances = new Map<Broker, Instance>();
    const starts = this.#plan.brokers.map((broker) => {
      const cell: Cell | undefined = row && { row: row.id, setup: broker.id, title: broker.title, samples: [] };
      if (cell) this.cells.push(cell);
      return { broker, cell };
    });
    for (let round = 0; round < rounds; round++) {
      for (const { broker, cell } of starts) {
        await instances.get(broker)?.stop();
        instances.set(broker, await this.#start(broker, cell));
      }
    }
    return [...instances.values()];
  }

  async #start(broker: Broker, cell: Cell | undefined): Promise<Instance> {
    const { instance, startMs } = await Instance.start(broker, this.#workspace);
    this.versions[broker.title] = instance.launch.version;
    progress(`Started ${broker.title} ${instance.launch.version} in ${formatNumber(startMs)} ms`);
    await instance.takeTurn(async () => {
      if (!cell) return;
      await sleep(IDLE_MS);
      cell.samples.push({ startMs, idleMiB: residentMiB(instance.pid) });
    });
    return instance;
  }

  #enter(trial: Trial, instance: Instance): Entry {
    const { row, setup, route } = trial;
    const { id, title, syncs } = setup;
    const cell = { row: row.id, setup: id, title, protocol: route.protocol, syncs, samples: [] };
    this.cells.push(cell);
    return { trial, instance, cell };
  }

  /** Cycles through the very workloads that will be measured, so that a compiler sees all their paths. */
  async #warmUp(instance: Instance, entries: readonly Entry[], seconds: number): Promise<void> {
    if (seconds === 0 || entries.length === 0) return;
    progress(`Warming up ${instance.broker.title} for ${seconds} s`);
    const { least, most } = WARMUP_RUN_SECONDS;
    const runSeconds = Math.min(Math.max(seconds / entries.length / 2, least), most);

    await instance.takeTurn(async () => {
      const end = performance.now() + seconds * 1000;
      const mayGoOn = () => performance.now() < end && entries.some(({ cell }) => cell.failure === undefined);
      for (const entry of entries) await this.#runOnce(entry, runSeconds);
      while (mayGoOn()) {
        for (const entry of entries) if (mayGoOn()) await this.#runOnce(entry, runSeconds);
      }
    });
    for (const { cell } of entries) cell.samples.length = 0;
  }

  async #measure(row: LoadRow, entries: readonly Entry[]): Promise<void> {
    const seconds = this.#timing.seconds ?? row.seconds ?? DEFAULT_SECONDS;
    const rounds = this.#timing.repeat ?? row.repeat ?? DEFAULT_REPEAT;
    for (let round = 0; round < rounds; round++) {
      // Reversing every other round keeps a drift in the machine's speed from favouring the first or the last.
      for (const entry of round % 2 === 0 ? entries : entries.toReversed()) {
        await entry.instance.takeTurn(() => this.#runOnce(entry, seconds));
        const sample = entry.cell.samples[round];
        if (!sample) continue;
        const figures = `${formatNumber(sample.rate)} msg/s, ${formatNumber(sample.cpuUs ?? sample.clientCpuUs)} µs`;
        progress(`${row.id} ${round + 1}/${rounds}, ${nameOf(entry.cell)}: ${figures}`);
      }
    }
  }

  async #runOnce({ trial, instance, cell }: Entry, seconds: number): Promise<void> {
    if (cell.failure !== undefined) return;
    const outcome = await this.#loadgen.run(instance, trial.route, trial.row, seconds);
    if ("sample" in outcome) {
      cell.samples.push(outcome.sample);
      return;
    }
    cell.failure = outcome.failure;
    progress(`FAILED ${cell.row}, ${nameOf(cell)}: ${outcome.failure}`);
  }
}
