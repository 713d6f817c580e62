import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "playwright-core";
import { cpuTicks } from "../run/machine.ts";
import { makeQueues } from "./many-queues.ts";
import type { Case, Scene } from "./scene.ts";

const WATCH_MS = 8000;
const ROUNDS = 2;
const MS_PER_TICK = 10;
const LINK_TO_A_QUEUE = 'main a[href^="#/queues/"]';

/** What the web console takes to load in a real browser, and what it costs the broker while it stays open. */
export const CONSOLE: Case = {
  async run(scene) {
    const { launchChromium } = await import("../run/chromium.ts");
    const browser = await launchChromium();
    try {
      await scene.load("bench", `--size 100 --count ${scene.scaled(100_000)} --produce-only --window 10000`);
      const consolePercent = await costOfWatching(scene, await browser.newPage());

      const queues = await makeQueues(scene);
      const page = await browser.newPage();
      const firstPageMs = await timeUntilShown(() => openOverview(scene, page));
      const queueListMs = await timeUntilShown(async () => {
        await page.getByRole("link", { name: "Queues", exact: true }).click();
        await page.getByRole("link", { name: "Next page" }).waitFor();
      });
      const crowdedConsolePercent = await costOfWatching(scene, page);
      return { queues, firstPageMs, queueListMs, consolePercent, crowdedConsolePercent };
    } finally {
      await browser.close();
    }
  },
};

async function openOverview(scene: Scene, page: Page): Promise<void> {
  await page.goto(`http://127.0.0.1:${scene.port}/`);
  await page.locator(LINK_TO_A_QUEUE).first().waitFor();
}

async function timeUntilShown(show: () => Promise<void>): Promise<number> {
  const start = performance.now();
  await show();
  return performance.now() - start;
}

/** In per cent of the broker's core: with the overview open, less without it, by turns. */
async function costOfWatching(scene: Scene, page: Page): Promise<number> {
  let difference = 0;
  for (let round = 0; round < ROUNDS; round++) {
    await page.goto("about:blank");
    difference -= await percentUsed(scene);
    await openOverview(scene, page);
    difference += await percentUsed(scene);
  }
  await page.close();
  return difference / ROUNDS;
}

async function percentUsed(scene: Scene): Promise<number> {
  const [ticks, start] = [cpuTicks(scene.instance.pid), performance.now()];
  await sleep(scene.scaled(WATCH_MS));
  return (100 * MS_PER_TICK * (cpuTicks(scene.instance.pid) - ticks)) / (performance.now() - start);
}
