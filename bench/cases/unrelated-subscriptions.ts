import { MQTT } from "../catalog/posthorn.ts";
import { median } from "../results.ts";
import { withCrowd } from "./mqtt-crowd.ts";
import { type Case, Scene } from "./scene.ts";

const CLIENTS = 1000;
const FILTERS_EACH = 100;
const MANY_TOPICS = 100_000;
const PAIRS = 5;

/** Near misses: each leads the search for `site/DEVICE/state` some way before it fails. */
const FILTERS = {
  plain: (device: string) => [`site/${device}/command`],
  wildcard: (device: string) => [`site/${device}/command/#`, `+/${device}/command`, `site/+/command-${device}`],
};

async function rateOf(scene: Scene, topics: number): Promise<number> {
  // A shorter time might pass with no delivery at all.
  const length = scene.tools.scale === 1 ? "--seconds 0.5 --warmup 0.1" : `--count ${scene.scaled(MANY_TOPICS)}`;
  const options = `--topics ${topics} --source site/+/state ${length}`;
  const { rate = 0 } = await scene.instance.takeTurn(() => scene.loadBy(MQTT, "site/%d/state", options));
  return rate;
}

async function compare(crowded: Scene, empty: Scene, topics: number) {
  const rates: number[] = [];
  const ratios: number[] = [];
  for (let pair = 0; pair <= crowded.scaled(PAIRS); pair++) {
    const without = await rateOf(empty, topics);
    const rate = await rateOf(crowded, topics);
    // The first pair warms the brokers up.
    if (pair === 0) continue;
    rates.push(rate);
    ratios.push(rate / without);
  }
  return { rate: median(rates), ratio: median(ratios) };
}

/** The same traffic through a broker with many subscriptions that want none of it, and through one with none. */
export function unrelatedSubscriptions(kind: keyof typeof FILTERS): Case {
  const filtersOf = (client: number): string[] =>
    Array.from({ length: FILTERS_EACH }, (_, index) => {
      const device = client * FILTERS_EACH + index;
      const shapes = FILTERS[kind](String(device).padStart(7, "0"));
      return shapes[device % shapes.length] as string;
    });

  return {
    async run(crowded) {
      const clients = crowded.scaled(CLIENTS);
      const empty = await Scene.start(crowded.instance.broker, this, crowded.tools);
      try {
        return await withCrowd(crowded, clients, filtersOf, async () => {
          const one = await compare(crowded, empty, 1);
          const many = await compare(crowded, empty, crowded.scaled(MANY_TOPICS));
          return {
            subscriptions: clients * FILTERS_EACH,
            oneTopicRate: one.rate,
            oneTopicRatio: one.ratio,
            manyTopicsRate: many.rate,
            manyTopicsRatio: many.ratio,
            peakMB: crowded.peakMB,
          };
        });
      } finally {
        await empty.instance.stop();
      }
    },
  };
}
