import { readFileSync, writeFileSync } from "node:fs";
import { PROTOCOLS } from "../catalog/protocols.ts";
import { ROWS, type Row } from "../catalog/rows.ts";
import type { Results } from "../results.ts";
import { BenchError } from "../run/tools.ts";
import { standaloneSection } from "./markdown.ts";
import { LEGEND } from "./row-table.ts";

const START = "<!-- figures: written by the benchmark -->";
const END = "<!-- end of figures -->";
const ROW_HEADING = /^### .*\(`([\w-]+)`\)(.*)$/m;

/** A row's sections, by what their headings say after its id. */
function sectionsOf(row: Row, figures: string): Map<string, string> {
  const sections = new Map<string, string>();
  for (const section of figures.split(/^(?=### )/m)) {
    const [, id, scope = ""] = ROW_HEADING.exec(section) ?? [];
    if (id === row.id) sections.set(scope, section.trim());
  }
  return sections;
}

/**
 * Replaces the figures of the rows that were asked for, and leaves the others and the prose. A row that ran only
 * for comparison ran without its peers, so it fills a gap and replaces nothing. One that ran on only some
 * `protocols` gets a section of its own.
 */
export function writeFigures(
  path: string,
  results: Results,
  asked: readonly string[],
  protocols?: readonly string[],
): void {
  const page = readFileSync(path, "utf8");
  const start = page.indexOf(START);
  const end = page.indexOf(END, start);
  if (start < 0 || end < 0) throw new BenchError(`${path} needs the line ${START} and, after it, ${END}`);
  const titles = Object.entries(PROTOCOLS).flatMap(([name, { title }]) => (protocols?.includes(name) ? title : []));
  const sections = ROWS.flatMap((row) => {
    const kept = sectionsOf(row, page.slice(start, end));
    const scope = protocols && row.kind === "load" ? ` on ${titles.join(", ")}` : "";
    const fresh = standaloneSection(row, results, scope);
    if (fresh !== undefined && (asked.includes(row.id) || kept.size === 0)) kept.set(scope, fresh);
    return [...kept.values()];
  });
  const figures = [START, LEGEND, ...sections].join("\n\n");
  writeFileSync(path, `${page.slice(0, start)}${figures}\n\n${page.slice(end)}`);
}
