import { setTimeout as sleep } from "node:timers/promises";
import { isJms } from "../catalog/protocols.ts";
import { isCrowded, type LoadRow, numberAfter } from "../catalog/rows.ts";
import type { Plan, Trial } from "../plan.ts";
import { formatNumber, nameOf } from "../report/format.ts";
import type { Cell } from "../results.ts";
import { Contestant } from "./contestant.ts";
import { outrunCells } from "./heats.ts";
import type { Instance } from "./instance.ts";
import type { Loadgen, Outcome } from "./loadgen.ts";
import { residentMiB } from "./machine.ts";
import type { ResultsLog } from "./results-log.ts";
import { progress } from "./tools.ts";
import type { Workspace } from "./workspace.ts";

export const DEFAULT_SECONDS = 0.7;
export const DEFAULT_REPEAT = 5;
const IDLE_MS = 1000;
const WARMUP_RUN_SECONDS = { least: 0.1, most: 2 };
const JMS_DRIVER_WARMUP_SECONDS = 15;
const MOST_LAPSES = 2;

/** What the user set, over the rows' and brokers' own values. */
export interface Timing {
  readonly seconds?: number;
  readonly repeat?: number;
  readonly warmup?: number;
}

interface Entry {
  readonly trial: Trial;
  readonly contestant: Contestant;
  readonly cell: Cell;
}

const isInPlay = ({ cell }: Entry): boolean =>
  cell.failure === undefined && !cell.outrun && (cell.lapses?.length ?? 0) < MOST_LAPSES;

/** Starts the brokers of a plan, warms them up, and gives them turns at each row. */
export class Benchmark {
  readonly #plan: Plan;
  readonly #timing: Timing;
  readonly #loadgen: Loadgen;
  readonly #log: ResultsLog;
  readonly #contestants: readonly Contestant[];
  readonly #restarted = new Set<Contestant>();

  constructor(plan: Plan, timing: Timing, workspace: Workspace, loadgen: Loadgen, log: ResultsLog) {
    this.#plan = plan;
    this.#timing = timing;
    this.#loadgen = loadgen;
    this.#log = log;
    this.#contestants = plan.brokers.map((broker) => new Contestant(broker, workspace, log.results.versions));
  }

  async run(): Promise<void> {
    await this.#startAll();
    const entries = this.#contestants.flatMap((contestant) =>
      this.#plan.trials
        .filter(({ broker }) => broker === contestant.broker)
        .map((trial) => this.#enter(trial, contestant)),
    );
    for (const contestant of this.#contestants) await this.#warmUp(contestant, entries);

    const rows = this.#plan.rows.filter((row) => row.kind === "load");
    for (const row of rows.toSorted((a, b) => Number(isCrowded(a)) - Number(isCrowded(b)))) {
      const own = entries.filter(({ trial }) => trial.row === row);
      for (const { contestant } of own) await this.#reviveOnce(contestant, entries);
      await this.#measure(row, own);
    }
    for (const contestant of this.#contestants) await contestant.stop();
  }

  /** For the start-up row, each broker is started once a round. Its last instance stays for the other rows. */
  async #startAll(): Promise<void> {
    const row = this.#plan.rows.find(({ kind }) => kind === "startup");
    if (!row) {
      for (const contestant of this.#contestants) await contestant.start();
      return;
    }
    const starts = this.#contestants.map((contestant) => {
      const { id: setup, title, ours } = contestant.broker;
      return { contestant, cell: this.#log.add({ row: row.id, setup, title, ours, samples: [] }) };
    });
    for (let round = 0; round < (this.#timing.repeat ?? DEFAULT_REPEAT); round++) {
      for (const { contestant, cell } of starts) {
        const startMs = await contestant.start();
        const outcome = await contestant.takeTurn(async (instance) => {
          await sleep(IDLE_MS);
          return { sample: { startMs, idleMiB: residentMiB(instance.pid) } };
        });
        this.#record(cell, outcome);
      }
    }
    this.#finish(
      row.id,
      starts.map(({ cell }) => cell),
    );
  }

  #enter(trial: Trial, contestant: Contestant): Entry {
    const { row, broker, setup, route } = trial;
    const cell = this.#log.add({
      row: row.id,
      setup: setup.id,
      title: setup.title,
      ours: broker.ours,
      protocol: route.protocol,
      syncs: setup.syncs,
      offeredRate: numberAfter("--rate", row),
      samples: [],
    });
    return { trial, contestant, cell };
  }

  /** Cycles through the very workloads that will be measured, so that a compiler sees all their paths. */
  async #warmUp(contestant: Contestant, all: readonly Entry[]): Promise<void> {
    // The first broker that the JMS driver meets gets little traffic until the driver itself is warm.
    const meetsColdDriver = all.find(({ trial }) => isJms(trial.route.protocol))?.contestant === contestant;
    const usual = contestant.broker.warmupSeconds + (meetsColdDriver ? JMS_DRIVER_WARMUP_SECONDS : 0);
    const seconds = this.#timing.warmup ?? usual;
    const own = all.filter((entry) => entry.contestant === contestant);
    const roomy = own.filter(({ trial }) => !isCrowded(trial.row));
    const entries = new Set(roomy.length > 0 ? roomy : own);
    if (seconds === 0 || entries.size === 0) return;

    progress(`Warming up ${contestant.broker.title} for ${seconds} s`);
    const { least, most } = WARMUP_RUN_SECONDS;
    const runSeconds = Math.min(Math.max(seconds / entries.size / 2, least), most);
    await contestant.takeTurn(async (instance) => {
      const end = performance.now() + seconds * 1000;
      const warm = async (entry: Entry): Promise<void> => {
        const outcome = await this.#loadgen.run(instance, entry.trial.route, entry.trial.row, runSeconds);
        if ("sample" in outcome) return;
        entries.delete(entry);
        // A peer may do better once it is warm.
        if (entry.cell.ours) this.#record(entry.cell, outcome);
      };
      for (const entry of entries) await warm(entry);
      while (entries.size > 0 && performance.now() < end) {
        for (const entry of entries) if (performance.now() < end) await warm(entry);
      }
      return { sample: {} };
    });
  }

  /** A peer that died or got stuck in one row gets a new life for the next, and a new warm-up with it. */
  async #reviveOnce(contestant: Contestant, entries: readonly Entry[]): Promise<void> {
    if (!contestant.isOut || this.#restarted.has(contestant)) return;
    this.#restarted.add(contestant);
    await contestant.start();
    await this.#warmUp(contestant, entries);
  }

  async #measure(row: LoadRow, entries: readonly Entry[]): Promise<void> {
    const seconds = this.#timing.seconds ?? row.seconds ?? DEFAULT_SECONDS;
    const rounds = this.#timing.repeat ?? row.repeat ?? DEFAULT_REPEAT;
    const cells = entries.map(({ cell }) => cell);
    for (let round = 0; round < rounds; round++) {
      // Reversing every other round keeps a drift in the machine's speed from favouring the first or the last.
      for (const { trial, contestant, cell } of (round % 2 === 0 ? entries : entries.toReversed()).filter(isInPlay)) {
        const began = performance.now();
        const outcome = await contestant.takeTurn((instance) => this.#runFor(seconds, instance, trial));
        this.#record(cell, outcome);
        if ("failure" in outcome) continue;
        const { rate, cpuUs, clientCpuUs } = outcome.sample;
        const figures = `${formatNumber(rate)} msg/s, ${formatNumber(cpuUs ?? clientCpuUs)} µs`;
        const took = formatNumber((performance.now() - began) / 1000);
        progress(`${row.id} ${round + 1}/${rounds}, ${nameOf(cell)}: ${figures}, in ${took} s`);
      }
      if (round === 0 && rounds > 1) for (const cell of outrunCells(cells)) cell.outrun = true;
      this.#log.save();
    }
    this.#finish(row.id, cells);
  }

  /** A broker that delivers in bursts may do none in a short run. Its rate is not 0, so it gets a longer one. */
  async #runFor(seconds: number, instance: Instance, { route, row }: Trial): Promise<Outcome> {
    const outcome = await this.#loadgen.run(instance, route, row, seconds);
    const wasSilent = "sample" in outcome && outcome.sample.rate === 0;
    return wasSilent ? this.#loadgen.run(instance, route, row, 4 * seconds) : outcome;
  }

  #record(cell: Cell, outcome: Outcome): void {
    if ("sample" in outcome) {
      cell.samples.push(outcome.sample);
      return;
    }
    if (cell.ours) cell.failure = outcome.failure;
    else cell.lapses = [...(cell.lapses ?? []), outcome.failure];
    progress(`FAILED ${cell.row}, ${nameOf(cell)}: ${outcome.failure}`);
  }

  #finish(row: string, cells: readonly Cell[]): void {
    for (const cell of cells) if (cell.samples.length === 0) cell.failure ??= cell.lapses?.[0];
    this.#log.finish(row);
  }
}
