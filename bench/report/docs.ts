import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROWS, type Row } from "../catalog/rows.ts";
import { TABLE_ROWS } from "../catalog/table.ts";
import { MAIN_TARGETS, TARGETS } from "../catalog/targets.ts";
import type { Results } from "../results.ts";
import { BenchError } from "../run/tools.ts";
import { Current } from "./current.ts";
import { paragraphs } from "./format.ts";
import { standaloneSection } from "./markdown.ts";
import * as page from "./performance-page.ts";
import { LEGEND } from "./row-table.ts";
import { targetSummary } from "./target-table.ts";

const PERFORMANCE = "docs/performance.md";
const BENCHMARK = "docs/benchmark.md";
const ON_PERFORMANCE_PAGE = [...TABLE_ROWS, "ramp", "perftest"];
const ROW_HEADING = /^### .*\(`([\w-]+)`\)/;

/** A page's text, in three: up to a block, the block, and the rest. */
function split(path: string, name: string): [string, string, string] {
  const text = readFileSync(path, "utf8");
  const [opening, closing] = [`<!-- ${name}: written by the benchmark -->`, `<!-- end of ${name} -->`];
  const start = text.indexOf(opening);
  const end = text.indexOf(closing, start);
  if (start < 0 || end < 0) throw new BenchError(`${path} needs the line ${opening} and, after it, ${closing}`);
  return [text.slice(0, start + opening.length), text.slice(start + opening.length, end), text.slice(end)];
}

export function fill(path: string, blocks: page.Blocks): void {
  for (const [name, block] of Object.entries(blocks)) {
    const [before, , after] = split(path, name);
    writeFileSync(path, paragraphs(before, block, after));
  }
}

function writeTable(root: string, current: Current): void {
  mkdirSync(join(root, "docs/charts"), { recursive: true });
  for (const [name, svg] of Object.entries(page.charts(current))) writeFileSync(join(root, "docs/charts", name), svg);
  fill(join(root, PERFORMANCE), page.tableBlocks(current));
  const headline = paragraphs(page.headline(current), page.image("persistent", "docs/charts"));
  fill(join(root, "README.md"), { headline });

  const further = TARGETS.filter((target) => !MAIN_TARGETS.includes(target));
  const judged = current.verdicts.filter(({ result }) => result !== "not measured");
  fill(join(root, BENCHMARK), { "further targets": targetSummary(judged, further) });
}

/** Each has a section with its own origin, and one that did not run keeps the section that it has. */
function writeOtherRows(root: string, rows: readonly Row[], runs: readonly Results[]): void {
  const [, figures] = split(join(root, BENCHMARK), "figures");
  const kept = new Map(figures.split(/^(?=### )/m).map((text) => [ROW_HEADING.exec(text)?.[1], text.trim()]));
  const sections = rows.map((row) => {
    const run = runs.findLast(({ finished }) => finished.includes(row.id));
    return run ? standaloneSection(row, run) : (kept.get(row.id) ?? "");
  });
  fill(join(root, BENCHMARK), { figures: paragraphs(LEGEND, ...sections) });
}

/** Replaces the figures that these benchmarks measured, and leaves the others and the prose. Returns remarks. */
export function writeDocs(root: string, runs: readonly Results[]): string[] {
  const pinned = runs.filter(({ unpinned }) => !unpinned);
  const others = ROWS.filter(({ id }) => !ON_PERFORMANCE_PAGE.includes(id));
  const loadRows = ROWS.flatMap(({ kind, id }) => (kind === "load" ? id : []));
  const table = new Current(pinned, TABLE_ROWS);
  const parts = [
    { current: new Current(pinned, ["ramp"]), blocks: page.rampBlocks },
    { current: new Current(pinned, ["perftest"]), blocks: page.perfTestBlocks },
    {
      current: new Current(
        runs.filter(({ unpinned }) => unpinned),
        loadRows,
      ),
      blocks: page.unpinnedBlocks,
    },
  ];
  const otherRows = new Current(
    pinned,
    others.map(({ id }) => id),
  );

  const cells = [table, otherRows, ...parts.map(({ current }) => current)].flatMap((current) => current.cells);
  const failed = cells.find(({ ours, failure }) => ours && failure !== undefined);
  if (failed) return [`The docs were not written, because Posthorn failed in ${failed.row}.`];
  if (cells.some(({ scale = 1 }) => scale !== 1)) return ["The docs were not written, because of --scale."];

  for (const { current, blocks } of parts) if (current.runs.length > 0) fill(join(root, PERFORMANCE), blocks(current));
  if (otherRows.runs.length > 0) writeOtherRows(root, others, pinned);
  if (table.missing.length === 0) writeTable(root, table);
  if (table.missing.length === 0 || table.runs.length === 0) return [];
  const remedy = "Run them, and give both results to --from.";
  return [`The table of targets was not written, because these rows are missing: ${table.missing.join()}. ${remedy}`];
}
