import { type Broker, carries, type Route, type Setup } from "../catalog/broker.ts";
import type { Sample } from "../catalog/metrics.ts";
import type { Protocol } from "../catalog/protocols.ts";
import { isDurable, type LoadRow } from "../catalog/rows.ts";
import { formatNumber, nameOf } from "../report/format.ts";
import type { Timing } from "../run/benchmark.ts";
import { Contestant } from "../run/contestant.ts";
import type { Outcome } from "../run/loadgen.ts";
import type { ResultsLog } from "../run/results-log.ts";
import { BenchError, progress } from "../run/tools.ts";
import { climb, LADDER } from "./ladder.ts";
import type { Tools } from "./scene.ts";

const PHASE_SECONDS = 10;
const PROBE_SHARE = 0.15;
/** To save time. A peer is probed on all its usual ones. */
const OUR_PROTOCOLS: readonly Protocol[] = ["amqp1", "stomp"];

const WORKLOADS: readonly LoadRow[] = [true, false].flatMap((persistent) =>
  [100, 1000, 10_000].map((bytes) => ({
    kind: "load",
    id: "ramp",
    title: `${persistent ? "Persistent" : "Non-persistent"}, ${bytes / 1000} KB`,
    options: [...(persistent ? ["--durable"] : []), "--size", String(bytes)],
  })),
);

interface Line {
  readonly setup: Setup;
  readonly route: Route;
}

function linesOf({ setups, ours }: Broker, workload: LoadRow): Line[] {
  return setups
    .filter((setup) => setup.supports?.(workload) ?? true)
    .flatMap((setup) => setup.routes.map((route) => ({ setup, route })))
    .filter(({ route }) => carries(route, workload) && (route.supports?.(workload) ?? true))
    .filter(({ route }) => (ours ? OUR_PROTOCOLS.includes(route.protocol) : !route.optional?.(workload)));
}

/** One broker's way up the ladder, for each workload. */
class Ramp {
  readonly contestant: Contestant;
  readonly #tools: Tools;
  readonly #log: ResultsLog;
  readonly #phaseSeconds: number;
  #queues = 0;

  constructor(broker: Broker, phaseSeconds: number, tools: Tools, log: ResultsLog) {
    this.contestant = new Contestant(broker, tools.workspace, tools.versions);
    this.#phaseSeconds = phaseSeconds;
    this.#tools = tools;
    this.#log = log;
  }

  async warmUp(seconds: number): Promise<void> {
    const { broker } = this.contestant;
    progress(`Warming up ${broker.title} for ${seconds} s`);
    const runs = WORKLOADS.flatMap((workload) => linesOf(broker, workload).map((line) => ({ workload, line })));
    const end = performance.now() + seconds * 1000;
    const mayGoOn = () => performance.now() < end && !this.contestant.isOut;
    while (runs.length > 0 && mayGoOn()) {
      for (const { workload, line } of runs) {
        if (!mayGoOn()) return;
        const outcome = await this.#run(line, workload, Math.max(0.1, seconds / runs.length / 2));
        if ("failure" in outcome && broker.ours) throw new BenchError(`The ramp's warm-up failed: ${outcome.failure}`);
      }
    }
  }

  async measure(workload: LoadRow): Promise<void> {
    const { broker } = this.contestant;
    const probes = [];
    for (const line of linesOf(broker, workload)) {
      const outcome = await this.#run(line, workload, this.#phaseSeconds * PROBE_SHARE);
      probes.push({ line, outcome, rate: "sample" in outcome ? (outcome.sample.rate ?? 0) : 0 });
    }
    const best = probes.toSorted((a, b) => b.rate - a.rate)[0];
    if (!best) return;

    const { setup, route } = best.line;
    const names = { row: "ramp", workload: workload.title, setup: setup.id, title: setup.title };
    const syncs = setup.syncs && isDurable(workload);
    const cell = this.#log.add({ ...names, ours: broker.ours, protocol: route.protocol, syncs, samples: [] });
    const failures = probes.flatMap(({ outcome }) => ("failure" in outcome ? outcome.failure : []));
    const phases = new Map<number | undefined, Sample>();
    const { heldRate, unbeaten } = await climb(best.rate, async (rate) => {
      const outcome = await this.#run(best.line, workload, this.#phaseSeconds, ["--rate", String(rate)]);
      if ("failure" in outcome) failures.push(outcome.failure);
      else phases.set(rate, outcome.sample);
      const delivered = phases.get(rate)?.rate ?? 0;
      progress(`ramp, ${workload.title}, ${nameOf(cell)}: ${formatNumber(delivered)} of ${formatNumber(rate)} msg/s`);
      return delivered;
    });

    // The phase that it could not hold shows what the limit was.
    const failedPhase = phases.get(LADDER.find((rate) => rate > (heldRate ?? 0)));
    const { generatorShare, brokerShare } = failedPhase ?? {};
    cell.samples.push({ heldRate, p99Ms: phases.get(heldRate)?.p99Ms, generatorShare, brokerShare });
    cell.unbeaten = unbeaten;
    if (broker.ours || heldRate === undefined) cell.failure = failures[0];
    else if (failures.length > 0) cell.lapses = failures;
  }

  #run({ route }: Line, workload: LoadRow, seconds: number, pace: string[] = []): Promise<Outcome> {
    const timing = ["--seconds", String(seconds), "--warmup", pace.length > 0 ? "0" : String(seconds / 6), ...pace];
    const queue = `ramp${++this.#queues}`;
    return this.contestant.takeTurn((instance) => this.#tools.loadgen.runOn(instance, route, workload, queue, timing));
  }
}

/** The brokers take turns at each workload. */
export async function runRamp(brokers: readonly Broker[], timing: Timing, tools: Tools, log: ResultsLog) {
  const ramps = brokers.map((broker) => new Ramp(broker, timing.seconds ?? PHASE_SECONDS, tools, log));
  for (const ramp of ramps) {
    await ramp.contestant.start();
    await ramp.warmUp(timing.warmup ?? ramp.contestant.broker.warmupSeconds);
  }
  for (const workload of WORKLOADS) {
    for (const ramp of ramps) await ramp.measure(workload);
    // Its workloads do not depend on each other, so even some of them make a table.
    log.finish("ramp");
  }
  for (const { contestant } of ramps) await contestant.stop();
}
