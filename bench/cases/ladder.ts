import { keptUp } from "../results.ts";

/** From 100 to 8 million messages a second, each about a quarter above the last. */
export const LADDER = [1, 10, 100, 1000, 10_000].flatMap((decade) =>
  [100, 125, 160, 200, 250, 320, 400, 500, 630, 800].map((rate) => rate * decade),
);

const MOST_PHASES = 4;

const rungAtMost = (rate: number): number =>
  Math.max(
    0,
    LADDER.findLastIndex((rung) => rung <= rate),
  );

export interface Climb {
  /** The highest rate that was held, if any was. */
  readonly heldRate?: number;
  /** The next rung was never tried. */
  readonly unbeaten: boolean;
}

/** Starts just under `probedRate`, and looks for the rung that is held when the next is not. */
export async function climb(probedRate: number, deliveredAt: (rate: number) => Promise<number>): Promise<Climb> {
  let held = -1;
  let failed = LADDER.length;
  let rung = rungAtMost(probedRate);
  // One that has held nothing yet gets further tries, so that it has a figure.
  for (let phase = 0; phase < MOST_PHASES * (held < 0 ? 2 : 1) && held + 1 < failed; phase++) {
    const offered = LADDER[rung] ?? 0;
    const delivered = await deliveredAt(offered);
    if (keptUp(delivered, offered)) held = rung;
    else failed = rung;
    // Longer strides make up for a probe that was too low. A phase that fails shows about what can be held.
    const stride = failed === LADDER.length ? phase + 1 : 1;
    const guess = rung === held ? held + stride : rungAtMost(delivered || offered / 2);
    rung = Math.min(Math.max(guess, held + 1), failed - 1);
  }
  return { heldRate: LADDER[held], unbeaten: held >= 0 && held + 1 < failed };
}
