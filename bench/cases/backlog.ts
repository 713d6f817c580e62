import { progress } from "../run/tools.ts";
import type { Case } from "./scene.ts";

/** Fills a queue, kills the broker, and drains the queue; then passes messages through an empty one, to compare. */
export function backlog(fullCount: number): Case {
  return {
    async run(scene) {
      const messages = scene.scaled(fullCount);
      await scene.load("backlog", `--size 100 --count ${messages} --produce-only --window 10000`);
      progress(`Stored ${messages} messages`);
      const recoverySeconds = await scene.killAndRestart();
      const drain = await scene.load("backlog", `--size 100 --count ${messages} --consume-only`);
      const { peakMB } = scene;
      const empty = await scene.load("empty", "--size 100 --seconds 1.5 --warmup 1");
      const drainRatio = drain.rate && empty.rate && drain.rate / empty.rate;
      return { messages, peakMB, recoverySeconds, drainRate: drain.rate, emptyRate: empty.rate, drainRatio };
    },
  };
}
