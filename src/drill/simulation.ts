import { SeededRandom } from "../store/disk/seeded-random.ts";
import { SimulatedDisk } from "../store/disk/simulated-disk.ts";
import type { Client } from "./client.ts";
import { DiskFaults } from "./disk-faults.ts";
import { Violation } from "./ledger/change.ts";
import { drawScenario, type Scenario } from "./scenario.ts";
import { SimulatedBroker } from "./simulated-broker.ts";
import { promisesSettled } from "./simulated-loop.ts";
import { checkSpace } from "./space.ts";
import type { Tally } from "./tally.ts";

/** Most runs of the broker are short, for the sake of more crashes; a few are long enough to fill its memory. */
const SHORT_LIFE_STEPS = 60;
const LONG_LIFE_STEPS = 500;
/** The disk is harmed once in so many steps. */
const HARM_ODDS = 300;
const HARM_ODDS_IN_RECOVERY = 150;
/** About how many of recovery's steps write. They are its last. */
const RECOVERY_WRITING_STEPS = 25;
/** Far more than anything takes that is not stuck. */
const PATIENCE_STEPS = 50_000;

export interface SimulationOptions {
  readonly seed: number;
  /** Makes the disk lie, to show that the checks notice. */
  readonly ignoreSyncs?: boolean;
}

/** One seed's story: a broker on one disk, which crashes again and again, and in the end has to give back everything. */
export class Simulation {
  readonly #random: SeededRandom;
  readonly #scenario: Scenario;
  readonly #tally: Tally;
  readonly #faults: DiskFaults;
  #broker!: SimulatedBroker;
  #errors: unknown[] = [];
  #recoverySteps = 0;

  constructor({ seed, ignoreSyncs }: SimulationOptions, tally: Tally) {
    this.#random = new SeededRandom(seed);
    this.#scenario = drawScenario(this.#random, (error) => this.#errors.push(error));
    this.#tally = tally;
    const defer = (step: () => void): void => this.#scenario.loop.soon(step);
    const disk = new SimulatedDisk({ seed: this.#random.below(2 ** 32), defer, ignoreSyncs });
    this.#faults = new DiskFaults(disk, this.#random, tally);
  }

  /** Rejects at the first broken promise. */
  async run(crashes: number): Promise<void> {
    const goal = this.#tally.crashes + crashes;
    while (this.#tally.crashes < goal) {
      await this.#live();
      this.#endProcess();
    }
    await this.#windDown();
    this.#tally.confirmedSends += this.#scenario.stage.ledger.confirmedSends;
  }

  async #live(): Promise<void> {
    const random = this.#random;
    const broker = this.#startProcess();
    if (random.oneIn(5)) {
      const stepsShort = random.below(random.oneIn(4) ? this.#recoverySteps : RECOVERY_WRITING_STEPS);
      await this.#runFor(this.#recoverySteps - stepsShort, HARM_ODDS_IN_RECOVERY);
      return;
    }
    const hasStarted = (): boolean => broker.phase === "serving" || broker.phase === "stopped";
    this.#recoverySteps = await this.#runUntil("recovery", () => broker.phase !== "recovering");
    await this.#runUntil("reading the store", hasStarted);
    await this.#runFor(random.below(random.oneIn(8) ? LONG_LIFE_STEPS : SHORT_LIFE_STEPS), HARM_ODDS);
    if (broker.phase !== "serving" || !random.oneIn(8)) return;
    broker.stop();
    await this.#runFor(random.below(2 * SHORT_LIFE_STEPS), HARM_ODDS);
  }

  /** With a disk that behaves, every message has to come out, and the space has to come back. */
  async #windDown(): Promise<void> {
    const { stage, loop, sizes } = this.#scenario;
    this.#faults.free();
    const broker = this.#startProcess();
    await this.#runUntil("recovery", () => broker.phase === "serving");
    await this.#runFor(this.#random.below(LONG_LIFE_STEPS));
    for (const client of broker.clients) client.retire();
    for (const task of this.#scenario.lastTasks) task(broker.clients[0] as Client);
    await this.#runUntil(
      () => `waiting for ${stage.ledger.outstanding()?.name}`,
      () => loop.isIdle && stage.ledger.outstanding() === undefined,
      () => loop.isIdle && this.#consumeEverything(broker.clients[0] as Client),
    );
    let isMeasured = false;
    checkSpace(this.#faults.disk, stage.ledger, sizes.segmentBytes).then(() => {
      isMeasured = true;
    }, stage.fail);
    await this.#runUntil("measuring the files", () => isMeasured);
    broker.stop();
    await this.#runUntil("stopping", () => broker.phase === "stopped");
    this.#endProcess();

    const last = this.#startProcess();
    await this.#runUntil("recovery", () => last.phase === "serving");
  }

  #consumeEverything(client: Client): void {
    for (const place of this.#scenario.stage.ledger.places) {
      if (place.isConsumed) client.reader(place).acknowledgeAll();
    }
    client.sync();
    this.#scenario.loop.pass(100);
  }

  #startProcess(): SimulatedBroker {
    this.#broker = new SimulatedBroker(this.#scenario, this.#faults.disk);
    return this.#broker;
  }

  #endProcess(): void {
    const { loop, stage } = this.#scenario;
    const { phase, failure } = this.#broker;
    const isPowerCut = !this.#random.oneIn(3);
    if (phase !== "stopped") this.#tally[isPowerCut ? "powerCuts" : "kills"]++;
    if (phase === "recovering") this.#tally.duringRecovery++;
    if (failure !== undefined) this.#tally.diskFailures++;
    this.#faults.crash(isPowerCut);
    loop.clear();
    loop.pass(this.#random.below(300));
    stage.ledger.interrupt();
  }

  /** Lets the clients work, each run at a pace of its own. With `faultOdds`, one step in so many harms the disk. */
  async #runFor(steps: number, faultOdds?: number): Promise<void> {
    const random = this.#random;
    const movesInEight = 1 + random.below(5);
    for (let step = 0; step < steps && this.#broker.phase !== "stopped"; step++) {
      if (faultOdds !== undefined && random.oneIn(faultOdds)) this.#faults.harm();
      const isServing = this.#broker.phase === "serving";
      if (isServing && (this.#scenario.loop.isIdle || random.below(8) < movesInEight)) this.#move();
      else this.#advance();
      await promisesSettled();
      this.#endStep();
    }
  }

  /** Returns how many steps that took. */
  async #runUntil(what: string | (() => string), isDone: () => boolean, beforeStep?: () => void): Promise<number> {
    for (let step = 0; step < PATIENCE_STEPS; step++) {
      if (isDone()) return step;
      beforeStep?.();
      this.#advance();
      await promisesSettled();
      this.#endStep();
    }
    throw new Violation(`there was no end to ${typeof what === "string" ? what : what()}`);
  }

  #move(): void {
    const { moves, loop } = this.#scenario;
    const index = this.#random.below(moves.length);
    const client = this.#broker.clients[index] as Client;
    loop.pass(this.#random.oneIn(50) ? this.#random.below(800) : 1 + this.#random.below(8));
    moves[index]?.(client);
    if (this.#random.oneIn(3)) client.sync();
  }

  #advance(): void {
    const { loop } = this.#scenario;
    if (loop.isIdle) loop.pass(50);
    else loop.runOne();
  }

  #endStep(): void {
    const { failure, wasStopped } = this.#broker;
    if (this.#errors.length > 0) throw this.#errors[0];
    if (failure !== undefined && !this.#faults.explainsFailure(wasStopped)) {
      throw new Violation(`the store failed, though no write or sync had: ${failure.message}`);
    }
    this.#faults.maybeFree();
  }
}
