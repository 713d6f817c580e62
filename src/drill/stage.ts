import type { Clock } from "../core/clock.ts";
import type { HostSettings } from "../core/settings.ts";
import type { SeededRandom } from "../store/disk/seeded-random.ts";
import type { Client } from "./client.ts";
import type { Ledger } from "./ledger/ledger.ts";

/** What lasts through all the crashes of one seed. */
export interface Stage {
  readonly random: SeededRandom;
  readonly ledger: Ledger;
  readonly clock: Pick<Clock, "now">;
  /** A body that no other message of this run has. Without a size it is small, and now and then larger than a page. */
  body(sizeBytes?: number): Uint8Array;
  /** For a part that must let go of something before every message can come out. */
  beforeWindDown(task: (client: Client) => void): void;
  /** Ends the run. For callbacks whose errors the broker would swallow; elsewhere, throwing does the same. */
  fail(error: unknown): void;
}

/** One feature's share of the workload. It keeps to destinations of its own, and has a session to itself. */
export interface Part {
  readonly settings?: HostSettings;
  /** Enters its places in the ledger, and returns one move of its client, which is made again and again. */
  prepare(stage: Stage): (client: Client) => void;
}
