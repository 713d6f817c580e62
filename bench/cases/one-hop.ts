import { Company } from "./company.ts";
import { ratesOf } from "./rounds.ts";
import type { Case } from "./scene.ts";

/** The same traffic through one broker, and from it across a link to a consumer on another. */
export const ONE_HOP: Case = {
  settings: { name: "near" },
  run: (near) =>
    Company.during(near.tools, async (company) => {
      const { broker } = near.instance;
      const settings = { name: "far", network: { peers: [`amqp://127.0.0.1:${near.port}`] } };
      const far = await company.start(broker, company.besideGenerator, settings);
      const consumingAt = (port: number) => ({
        warmupSeconds: broker.warmupSeconds,
        run: async (queue: string, options: string) =>
          (await near.load(queue, `${options} --consumer-port ${port}`)).rate,
      });

      const { local, hop } = await ratesOf(near, { local: consumingAt(near.port), hop: consumingAt(far.port) });
      return { rate: hop, localRate: local, localRatio: hop / local };
    }),
};
