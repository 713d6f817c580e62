import { onTestFinished } from "vitest";
import { connect } from "../../src/client/index.ts";
import { MemoryLog } from "../../src/store/log/memory-log.ts";
import { get, until } from "../admin/support.ts";
import { takeAll } from "../client/support.ts";
import { startTestBroker } from "../support/index.ts";

/** A broker with these routes, and a client. */
export async function startRoutes(routes, config = {}) {
  let log = new MemoryLog();
  const rig = {
    broker: undefined,
    client: undefined,
    send: (body, options = {}, queue = "in") => rig.client.queue(queue).send(body, options),
    status: async (name = "r") => (await get(rig.broker, "routes")).items.find((route) => route.name === name),
    depth: async (queue) => (await get(rig.broker, `queues/${queue}`)).ready ?? 0,

    /** Waits for that many, and takes all that are there. */
    async take(count, queue = "out") {
      await until(async () => (await rig.depth(queue)) >= count);
      return takeAll(rig.client.queue(queue));
    },

    /** As a power cut and a new start. */
    async crash() {
      log = log.crash();
      await stop();
      await start();
    },
  };
  const start = async () => {
    rig.broker = await startTestBroker({ log, routes, ...config });
    rig.client = await connect(rig.broker);
  };
  const stop = async () => {
    await rig.client.close().catch(() => {});
    await rig.broker.close().catch(() => {});
  };
  await start();
  onTestFinished(stop);
  return rig;
}

/** One route, `r`, from the queue `in`. */
export const startSteps = (steps, { route = {}, ...config } = {}) =>
  startRoutes({ r: { from: "queue:in", steps, ...route } }, config);
