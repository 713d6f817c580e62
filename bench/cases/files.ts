import { readdirSync, type Stats, statSync } from "node:fs";
import { join } from "node:path";

const BLOCK_BYTES = 512;

export function filesIn(directory: string): Stats[] {
  return readdirSync(directory, { recursive: true, encoding: "utf8" })
    .flatMap((name) => statSync(join(directory, name), { throwIfNoEntry: false }) ?? [])
    .filter((entry) => entry.isFile());
}

/** What the files take, which counts room that is set aside and not yet written. */
export function diskMB(directory: string): number {
  return filesIn(directory).reduce((sum, { blocks }) => sum + blocks * BLOCK_BYTES, 0) / 1e6;
}
