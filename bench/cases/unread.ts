import { setTimeout as sleep } from "node:timers/promises";
import { UNREAD_DISK_MB } from "../catalog/targets.ts";
import { diskMB } from "./files.ts";
import type { Case } from "./scene.ts";

const UNREAD_MESSAGES = 40;
const TRAFFIC_BYTES = 2e9;
const MESSAGE_BYTES = 10_000;
const SETTLE_LIMIT_MS = 20_000;
const POLL_MS = 1000;

/** Stops early only when the size is within the target and no longer changing. */
async function settledDiskMB(directory: string): Promise<number> {
  let size = diskMB(directory);
  for (let waitedMs = 0; waitedMs < SETTLE_LIMIT_MS; waitedMs += POLL_MS) {
    const before = size;
    await sleep(POLL_MS);
    size = diskMB(directory);
    if (size === before && size <= UNREAD_DISK_MB) break;
  }
  return size;
}

/** Spreads messages that nobody reads evenly through traffic that is read, so that each could pin a journal file. */
export const UNREAD: Case = {
  async run(scene) {
    const count = scene.scaled(TRAFFIC_BYTES / MESSAGE_BYTES / UNREAD_MESSAGES);
    const client = await scene.connect();
    for (let sent = 0; sent < UNREAD_MESSAGES; sent++) {
      await client.send("unread");
      await scene.load("traffic", `--size ${MESSAGE_BYTES} --count ${count}`);
    }
    client.close();
    const figures = {
      trafficMB: (UNREAD_MESSAGES * count * MESSAGE_BYTES) / 1e6,
      diskMB: await settledDiskMB(scene.dataDirectory),
      peakMB: scene.peakMB,
    };
    await scene.killAndRestart();
    await scene.expectWaiting("unread", UNREAD_MESSAGES);
    await scene.expectWaiting("traffic", 0);
    return figures;
  },
};
