import { setImmediate as nextTurn } from "node:timers/promises";
import { routesIn } from "../../../src/config/routes/check-routes.ts";
import { DiskFaults } from "../../../src/drill/disk-faults.ts";
import { Violation } from "../../../src/drill/ledger/change.ts";
import { promisesSettled, SimulatedLoop } from "../../../src/drill/simulated-loop.ts";
import { Tally } from "../../../src/drill/tally.ts";
import { SeededRandom } from "../../../src/store/disk/seeded-random.ts";
import { SimulatedDisk } from "../../../src/store/disk/simulated-disk.ts";
import { RoutingBroker } from "./routing-broker.ts";
import { Workload } from "./workload.ts";

export const CRASHES_PER_SEED = 20;
const HARM_ODDS = 600;
const RELOAD_ODDS = 25;
/** So that the routes keep up, and crashes find messages in every stage. */
const MAX_UNCONFIRMED = 3;
const PATIENCE_STEPS = 30_000;

/** Runs that many seeds, or until one fails. */
export async function simulateRoutes(firstSeed: number, seeds: number, { ignoreSyncs = false } = {}) {
  const tally = Object.assign(new Tally(), { reloads: 0, counted: 0 });
  for (let seed = firstSeed; seed < firstSeed + seeds; seed++) {
    try {
      await new Story(seed, tally, ignoreSyncs).run();
    } catch (error) {
      return { tally, failure: `Seed ${seed}: ${error instanceof Violation ? error.message : error.stack}` };
    }
    await nextTurn();
  }
  return { tally, failure: undefined };
}

/** One seed: a broker crashes again and again, and in the end every input has to have come out once. */
class Story {
  readonly #random;
  readonly #tally;
  readonly #faults;
  readonly #world;
  readonly #errors = [];
  #broker;

  constructor(seed, tally, ignoreSyncs) {
    const random = new SeededRandom(seed);
    const loop = new SimulatedLoop(random);
    const disk = new SimulatedDisk({ seed, defer: (step) => loop.soon(step), ignoreSyncs });
    this.#random = random;
    this.#tally = tally;
    this.#faults = new DiskFaults(disk, random, tally);
    this.#world = {
      loop,
      sizes: { pageBytes: 512 << random.below(3), segmentBytes: 4096 << random.below(2) },
      workload: new Workload(random, loop),
      unconfirmed: new Set(),
      fail: (error) => this.#errors.push(error),
    };
  }

  async run(): Promise<void> {
    for (let life = 0; life < CRASHES_PER_SEED; life++) {
      await this.#live();
      this.#crash();
    }
    await this.#windDown();
  }

  async #live(): Promise<void> {
    const random = this.#random;
    const broker = this.#startProcess();
    if (!random.oneIn(6)) await this.#runUntil(() => !(broker.isServing || broker.failure) && "recovery");
    for (let steps = random.below(random.oneIn(4) ? 400 : 100); steps > 0; steps--) {
      if (random.oneIn(HARM_ODDS)) this.#faults.harm();
      if (broker.isServing && random.oneIn(6)) this.#move();
      await this.#step();
    }
  }

  #move(): void {
    const random = this.#random;
    const { workload, unconfirmed, loop, fail } = this.#world;
    loop.pass(random.below(10));
    if (random.oneIn(RELOAD_ODDS)) {
      const routes = routesIn(workload.settings);
      this.#broker.restartRoute(routes[random.below(routes.length)]).catch(fail);
      this.#tally.reloads++;
    } else if (random.oneIn(2)) this.#broker.acknowledge(1 + random.below(8));
    else if (unconfirmed.size < MAX_UNCONFIRMED) this.#broker.send(workload.draw());
  }

  #crash(): void {
    const isPowerCut = !this.#random.oneIn(4);
    this.#tally[isPowerCut ? "powerCuts" : "kills"]++;
    if (!this.#broker.hasRecovered) this.#tally.duringRecovery++;
    if (this.#broker.failure) this.#tally.diskFailures++;
    this.#faults.crash(isPowerCut);
    this.#world.loop.clear();
    this.#world.loop.pass(this.#random.below(300));
  }

  async #windDown(): Promise<void> {
    const { workload, unconfirmed } = this.#world;
    this.#faults.free();
    const broker = this.#startProcess();
    await this.#runUntil(() => !broker.isServing && "recovery");
    for (const input of workload.missing()) broker.send(input);
    await this.#runUntil(() => {
      broker.acknowledge(Number.POSITIVE_INFINITY);
      return broker.leftover ?? workload.accounts.outstanding ?? (unconfirmed.size > 0 && "a confirm");
    });
    this.#tally.counted += workload.accounts.counted;
  }

  #startProcess() {
    this.#broker = new RoutingBroker(this.#world, this.#faults.disk);
    return this.#broker;
  }

  /** Until `awaited` names nothing. */
  async #runUntil(awaited): Promise<void> {
    for (let step = 0; awaited(); step++) {
      if (step === PATIENCE_STEPS) throw new Violation(`there was no end to waiting for ${awaited()}`);
      await this.#step();
    }
  }

  async #step(): Promise<void> {
    const { loop } = this.#world;
    if (loop.isIdle) loop.pass(20);
    else loop.runOne();
    await promisesSettled();
    if (this.#errors.length > 0) throw this.#errors[0];
    if (this.#broker.failure && !this.#faults.explainsFailure(false)) throw this.#broker.failure;
    this.#faults.maybeFree();
  }
}
