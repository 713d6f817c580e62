import { setTimeout as sleep } from "node:timers/promises";
import { residentMiB } from "../run/machine.ts";
import { withCrowd } from "./mqtt-crowd.ts";
import type { Case } from "./scene.ts";

const CONNECTIONS = 10_000;
const IDLE_MS = 2000;

export function idleConnections(subscriptionsEach: 0 | 1): Case {
  const filtersOf = (client: number): string[] => (subscriptionsEach ? [`site/${client}/command`] : []);
  return {
    run(scene) {
      const connections = scene.scaled(CONNECTIONS);
      return withCrowd(scene, connections, filtersOf, async () => {
        await sleep(scene.scaled(IDLE_MS));
        const residentMB = (residentMiB(scene.instance.pid) * 2 ** 20) / 1e6;
        return { connections, subscriptions: connections * subscriptionsEach, residentMB, peakMB: scene.peakMB };
      });
    },
  };
}
