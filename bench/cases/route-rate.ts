import { CAMEL } from "../catalog/peers.ts";
import { ACTIVEMQ_STOMP } from "../catalog/posthorn.ts";
import { Company } from "./company.ts";
import { ratesOf } from "./rounds.ts";
import type { Case, Scene } from "./scene.ts";

const triage = {
  from: "queue:requests",
  steps: [
    { filter: "amount > 0" },
    { choice: [{ when: "lane = 'v0000000'", to: "queue:requests-0" }, { otherwise: "queue:requests-1" }] },
  ],
};

/** The same traffic through a plain queue, through a route, and through that route in Camel. */
export const ROUTE_RATE: Case = {
  settings: { routes: { triage } },
  run: (posthorn) =>
    Company.during(posthorn.tools, async (company) => {
      const camel = await company.start(CAMEL, () => ({}));
      camel.instance.freeze();
      const { warmupSeconds } = posthorn.instance.broker;

      const rates = await ratesOf(posthorn, {
        // The two share their code, and so their warm-up.
        concurrent: routed(camel, "concurrent", CAMEL.warmupSeconds / 2, "--unordered"),
        camel: routed(camel, "requests", CAMEL.warmupSeconds / 2),
        route: routed(posthorn, "requests", warmupSeconds),
        plain: { warmupSeconds, run: (queue, options) => rateOf(posthorn, queue, options) },
      });
      return {
        rate: rates.route,
        plainRate: rates.plain,
        plainRatio: rates.route / rates.plain,
        camelRate: rates.camel,
        concurrentCamelRate: rates.concurrent,
        camelRatio: rates.route / Math.max(rates.camel, rates.concurrent),
      };
    }),
};

function routed(scene: Scene, queue: string, warmupSeconds: number, ...more: string[]) {
  const lanes = `--selectors --routed --consumers 2 --source /queue/${queue}-%d`;
  return {
    warmupSeconds,
    run: (_: string, options: string) => rateOf(scene, queue, [options, lanes, ...more].join(" ")),
  };
}

async function rateOf(scene: Scene, queue: string, options: string): Promise<number | undefined> {
  return (await scene.instance.takeTurn(() => scene.loadBy(ACTIVEMQ_STOMP, queue, `--durable ${options}`))).rate;
}
