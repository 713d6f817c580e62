import type { Sample } from "../catalog/metrics.ts";
import { ROWS } from "../catalog/rows.ts";
import { formatNumber } from "../report/format.ts";
import { progress } from "../run/tools.ts";
import { Company } from "./company.ts";
import type { Case, Scene } from "./scene.ts";

const ROUNDS = 5;

/** Runs a workload of some size on a broker, and returns what it measured. */
type Workload = (scene: Scene, size: number) => Promise<Sample>;

/** A workload at one size and at ten times that. Each has a broker of its own, so the small one has no leftovers. */
function tenfold(smallSize: number, workload: Workload): Case {
  return {
    run: (small) =>
      Company.during(small.tools, async (company) => {
        small.instance.freeze();
        const large = await company.start(small.instance.broker, () => ({}));
        large.instance.freeze();
        const size = small.scaled(smallSize);
        const cost = async (scene: Scene): Promise<number | undefined> => {
          const { cpuUs } = await scene.instance.takeTurn(() => workload(scene, scene === small ? size : 10 * size));
          return cpuUs;
        };

        // The small broker warms up the longer, since a cold one would make the growth look less.
        for (const scene of [small, large, small]) await cost(scene);
        const samples: Sample[] = [];
        for (let round = 0; round < small.scaled(ROUNDS); round++) {
          const costs = new Map<Scene, number | undefined>();
          for (const scene of round % 2 === 0 ? [small, large] : [large, small]) costs.set(scene, await cost(scene));
          const [smallCpuUs, largeCpuUs] = [costs.get(small), costs.get(large)];
          samples.push({ smallCpuUs, largeCpuUs, cpuGrowth: smallCpuUs && largeCpuUs && largeCpuUs / smallCpuUs });
          progress(`${formatNumber(smallCpuUs)} µs, and at ten times the size ${formatNumber(largeCpuUs)} µs`);
        }
        return samples;
      }),
  };
}

/**
 * A row's traffic on AMQP 1.0, with some of its options given anew. It is a count of messages, since with so many in
 * flight a slice of time would hold the cost of some and the deliveries of others.
 */
function loadLike(id: string, scene: Scene, changes: string, fullCount: number): Promise<Sample> {
  const row = ROWS.find((row) => row.id === id);
  if (row?.kind !== "load") throw new Error(`There is no load row ${id}.`);
  const [route] = scene.instance.broker.setups[0].routes;
  return scene.loadBy(route, "tenfold", `${row.options.join(" ")} ${changes} --count ${scene.scaled(fullCount)}`);
}

export const QUEUES = tenfold(100, (scene, queues) => loadLike("queues-1000", scene, `--queues ${queues}`, 300_000));

export const SUBSCRIBERS = tenfold(100, (scene, subscribers) =>
  loadLike("fan-out-1000", scene, `--consumers ${subscribers}`, 500_000 / subscribers),
);

// With a fixed prefetch the consumer would hold the larger crowd back, and its sends would then trickle in singly.
export const CONNECTIONS = tenfold(100, (scene, producers) =>
  loadLike("durable-100", scene, `--producers ${producers} --window 10 --prefetch ${10 * producers}`, 100_000),
);

export const BACKLOG = tenfold(100_000, async (scene, messages) => {
  await scene.load("backlog", `--size 100 --count ${messages} --produce-only --window 10000`);
  return scene.load("backlog", `--size 100 --count ${messages} --consume-only`);
});
