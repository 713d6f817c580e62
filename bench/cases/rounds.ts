import { median } from "../results.ts";
import { progress } from "../run/tools.ts";
import type { Scene } from "./scene.ts";

const ROUNDS = 5;
const RUN_SECONDS = 1.5;

/** Sends persistent messages of 1 KiB to a new queue, with these further options, and returns their rate. */
export type Contender = (queue: string, options: string) => Promise<number | undefined>;

/** The median rate of each. They warm up first, and then take turns, every other round in reverse. */
export async function ratesOf<Name extends string>(
  scene: Scene,
  contenders: Record<Name, { readonly warmupSeconds: number; readonly run: Contender }>,
): Promise<Record<Name, number>> {
  const entries = (Object.keys(contenders) as Name[]).map((name) => ({
    name,
    ...contenders[name],
    rates: [] as number[],
  }));
  let queues = 0;
  const runFor = async (run: Contender, seconds: number): Promise<number> => {
    // A short time might pass with no delivery at all.
    const length = scene.tools.scale === 1 ? `--seconds ${seconds} --warmup 0.25` : `--count ${scene.scaled(100_000)}`;
    return (await run(`round${++queues}`, `--size 1024 ${length}`)) ?? 0;
  };

  for (const { run, warmupSeconds } of entries) await runFor(run, warmupSeconds);
  for (let round = 0; round < scene.scaled(ROUNDS); round++) {
    for (const { name, run, rates } of round % 2 === 0 ? entries : entries.toReversed()) {
      rates.push(await runFor(run, RUN_SECONDS));
      progress(`${name}: ${rates.at(-1)} msg/s`);
    }
  }
  return Object.fromEntries(entries.map(({ name, rates }) => [name, median(rates)])) as Record<Name, number>;
}
