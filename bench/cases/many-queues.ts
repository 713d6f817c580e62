import { readdirSync } from "node:fs";
import { filesIn } from "./files.ts";
import type { Case, Scene } from "./scene.ts";

const QUEUES = 100_000;
const QUEUES_PER_CONFIRM = 2000;

/** Each queue is made by a persistent message, which stays in it. Returns how many. */
export async function makeQueues(scene: Scene): Promise<number> {
  const queues = scene.scaled(QUEUES);
  const names = Array.from({ length: queues }, (_, index) => `orders.${index}`);
  const client = await scene.connect();
  for (let at = 0; at < queues; at += QUEUES_PER_CONFIRM)
    await client.send(...names.slice(at, at + QUEUES_PER_CONFIRM));
  client.close();
  return queues;
}

export const MANY_QUEUES: Case = {
  async run(scene) {
    const queues = await makeQueues(scene);
    const files = filesIn(scene.dataDirectory).length;
    const descriptors = readdirSync(`/proc/${scene.instance.pid}/fd`).length;
    const recoverySeconds = await scene.killAndRestart();
    const { peakMB } = scene;
    for (const index of [0, queues >> 1, queues - 1]) await scene.expectWaiting(`orders.${index}`, 1);
    return { queues, peakMB, files, descriptors, recoverySeconds };
  },
};
