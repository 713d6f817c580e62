import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod";
import type { Cell, Results } from "../results.ts";
import { ROOT, UsageError } from "./tools.ts";

/** Keeps a benchmark's results in a file as they come, so that an interruption loses little. */
export class ResultsLog {
  readonly path = join(ROOT, ".cache/bench/results", `${new Date().toISOString().replaceAll(":", "-")}.json`);
  readonly results: Results;
  readonly #asked: readonly string[];

  constructor(origin: Pick<Results, "date" | "machine" | "command" | "unpinned">, asked: readonly string[]) {
    this.results = { ...origin, versions: {}, finished: [], cells: [] };
    this.#asked = asked;
  }

  add(cell: Cell): Cell {
    this.results.cells.push(cell);
    return cell;
  }

  finish(row: string): void {
    if (this.#asked.includes(row) && !this.results.finished.includes(row)) this.results.finished.push(row);
    this.save();
  }

  save(): void {
    mkdirSync(dirname(this.path), { recursive: true });
    writeFileSync(`${this.path}.new`, JSON.stringify(this.results));
    renameSync(`${this.path}.new`, this.path);
  }
}

const Saved = z.looseObject({
  date: z.string(),
  machine: z.string(),
  command: z.string(),
  versions: z.record(z.string(), z.string()),
  finished: z.array(z.string()),
  cells: z.array(
    z.looseObject({
      row: z.string(),
      setup: z.string(),
      title: z.string(),
      samples: z.array(z.record(z.string(), z.number().nullable())),
    }),
  ),
});

export function readResults(path: string): Results {
  try {
    return Saved.parse(JSON.parse(readFileSync(path, "utf8")));
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : String(error);
    throw new UsageError(`${path} does not hold the results of a benchmark: ${cause}`);
  }
}
