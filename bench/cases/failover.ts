import { setTimeout as sleep } from "node:timers/promises";
import { BenchError, progress } from "../run/tools.ts";
import { Company } from "./company.ts";
import type { Case, Scene } from "./scene.ts";

const MESSAGES = 1_000_000;
const RETRY_MS = 10;
const LIMIT_MS = 60_000;
/** A standby hangs up on every protocol but this. */
const HTTP_GREETING = "GET /health/ready HTTP/1.0\r\n\r\n";

/** A pair on PostgreSQL: one is filled and killed, the other takes over and is frozen, and the first drains the queue. */
export const FAILOVER: Case = {
  run: (onFiles) =>
    Company.during(onFiles.tools, async (company) => {
      const { url } = await company.startDatabase();
      const join = async (state: string): Promise<Scene> => {
        const member = await company.start(onFiles.instance.broker, ({ command }) => ({
          command: [...command, "--store", url],
          greeting: HTTP_GREETING,
        }));
        await untilItSays(member, state);
        return member;
      };
      const [first, second] = [await join("ready"), await join("standby")];
      const messages = first.scaled(MESSAGES);
      await first.load("backlog", `--size 100 --count ${messages} --produce-only --window 10000`);
      progress(`Stored ${messages} messages`);

      let killSeconds = 0;
      const killedAt = performance.now();
      await first.instance.restart(async () => {
        killSeconds = await secondsUntilServing(second, killedAt);
      });
      await second.expectWaiting("backlog", messages);
      await untilItSays(first, "standby");

      const frozenAt = performance.now();
      second.instance.freeze();
      const freezeSeconds = await secondsUntilServing(first, frozenAt);
      const drain = await first.load("backlog", `--size 100 --count ${messages} --consume-only`);
      return { messages, killSeconds, freezeSeconds, drainRate: drain.rate, peakMB: first.peakMB };
    }),
};

function untilItSays({ port }: Scene, state: string): Promise<void> {
  return keepTrying(async () => {
    const response = await fetch(`http://127.0.0.1:${port}/health/ready`, { signal: AbortSignal.timeout(LIMIT_MS) });
    const text = await response.text();
    if (!(state === "ready" ? response.ok : text.includes(state)))
      throw new BenchError(`the broker is not ${state}: ${text}`);
  });
}

/** Until a persistent send is confirmed. */
async function secondsUntilServing(standby: Scene, since: number): Promise<number> {
  await keepTrying(async () => {
    const client = await standby.connect();
    await client.send("after-takeover").finally(() => client.close());
  });
  return (performance.now() - since) / 1000;
}

async function keepTrying(attempt: () => Promise<void>): Promise<void> {
  for (const deadline = performance.now() + LIMIT_MS; ; await sleep(RETRY_MS)) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof BenchError) || performance.now() > deadline) throw error;
    }
  }
}
