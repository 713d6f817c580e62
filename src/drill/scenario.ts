import type { HostSettings } from "../core/settings.ts";
import { SeededRandom } from "../store/disk/seeded-random.ts";
import type { Client } from "./client.ts";
import { Ledger } from "./ledger/ledger.ts";
import { PARTS } from "./parts/index.ts";
import type { Setup } from "./simulated-broker.ts";
import { SimulatedLoop } from "./simulated-loop.ts";
import type { Stage } from "./stage.ts";

const MEMORY_LIMIT_BYTES = 24 * 1024;
const MIN_BODY_BYTES = 16;
const BODY_STARTS = 2 ** 15;
const noise = makeNoise(2 * BODY_STARTS);

export interface Scenario extends Setup {
  /** The move of each client. */
  readonly moves: readonly ((client: Client) => void)[];
  readonly lastTasks: readonly ((client: Client) => void)[];
}

/**
 * Draws a seed's sizes and its parts of the workload. A few parts at a time go deeper than all at once would, and
 * pages and segments are tiny so that a few messages reach eviction, rolling and compaction.
 */
export function drawScenario(random: SeededRandom, fail: Stage["fail"]): Scenario {
  const loop = new SimulatedLoop(random);
  const pageBytes = 512 << random.below(3);
  const sizes = { pageBytes, segmentBytes: 2048 << random.below(2) };
  let bodies = 0;
  const body = (sizeBytes = MIN_BODY_BYTES + random.below(random.oneIn(16) ? 2 * pageBytes : 200)): Uint8Array => {
    const start = bodies++ % BODY_STARTS;
    return noise.subarray(start, start + sizeBytes);
  };
  const lastTasks: ((client: Client) => void)[] = [];
  const beforeWindDown = lastTasks.push.bind(lastTasks);
  const stage: Stage = { random, ledger: new Ledger(), clock: loop, body, beforeWindDown, fail };

  const certain = random.below(PARTS.length);
  const parts = PARTS.filter((_, index) => index === certain || random.oneIn(5));
  const host: HostSettings = {
    queues: Object.assign({}, ...parts.map((part) => part.settings?.queues)),
    topics: Object.assign({}, ...parts.map((part) => part.settings?.topics)),
  };
  const settings = { memoryLimitBytes: MEMORY_LIMIT_BYTES, maxMessageBytes: noise.length, vhosts: { "/": host } };
  const minFreeDiskBytes = random.below(3) * sizes.segmentBytes;
  const moves = parts.map((part) => part.prepare(stage));
  return { stage, loop, settings, sizes, minFreeDiskBytes, clientCount: moves.length, moves, lastTasks };
}

function makeNoise(length: number): Uint8Array {
  const random = new SeededRandom(0);
  return Buffer.from(Uint32Array.from({ length: length / 4 }, () => random.below(2 ** 32)).buffer);
}
