import { BASELINE_ID, POSTHORN } from "../catalog/posthorn.ts";
import { ROWS, type Row } from "../catalog/rows.ts";
import { type Cell, cellsOf, figureOf, type Results, ratioOf } from "../results.ts";
import { formatNumber, formatRatio, paragraphs, protocolOf, table } from "./format.ts";
import { troubleList } from "./limits.ts";
import { LEGEND, rowTable } from "./row-table.ts";
import { verdictTable } from "./target-table.ts";
import { judgeTargets } from "./verdicts.ts";

function section(title: string, body: string): string {
  return body && `### ${title}\n\n${body}`;
}

function titleOf(row: Row): string {
  return `${row.title} (\`${row.id}\`)`;
}

function baselineSections(cells: readonly Cell[]): string[] {
  const pairs = cells
    .filter(({ setup, protocol }) => setup === BASELINE_ID && protocol)
    .flatMap((before) =>
      cells
        .filter(
          ({ setup, row, protocol }) => setup === POSTHORN.id && row === before.row && protocol === before.protocol,
        )
        .map((now) => ({ before, now })),
    );
  if (pairs.length === 0) return [];
  const body = table(pairs, [
    { title: "row", text: ({ now }) => now.row },
    { title: "protocol", text: ({ now }) => protocolOf(now) },
    { title: "baseline CPU µs/msg", numeric: true, text: ({ before }) => formatNumber(figureOf(before, "cpuUs")) },
    { title: "this build", numeric: true, text: ({ now }) => formatNumber(figureOf(now, "cpuUs")) },
    { title: "CPU ratio", numeric: true, text: ({ now, before }) => formatRatio(ratioOf(now, before, "cpuUs")) },
    { title: "rate ratio", numeric: true, text: ({ now, before }) => formatRatio(ratioOf(now, before, "rate")) },
  ]);
  return [section("This build over the baseline", body)];
}

export function origin({ date, machine, command, versions }: Results): string {
  const brokers = Object.entries(versions).map(([title, version]) => `${title} ${version}`);
  return `Measured on ${date} by \`${command}\`. ${machine}. ${brokers.join("; ")}.`;
}

/** A row with its targets and origin, so that it can stand among rows from other runs. */
export function standaloneSection(row: Row, results: Results): string {
  const own = cellsOf(results.cells, row.id);
  const verdicts = judgeTargets(results.cells).filter(
    ({ cell, result }) => own.includes(cell) && result !== "not measured",
  );
  const body = paragraphs(rowTable(row, own), verdictTable(verdicts), troubleList(own), origin(results));
  return section(titleOf(row), body);
}

export function toMarkdown(results: Results): string {
  const { cells } = results;
  const report = paragraphs(
    origin(results),
    LEGEND,
    ...ROWS.map((row) => section(titleOf(row), rowTable(row, cellsOf(cells, row.id)))),
    ...baselineSections(cells),
    // A target is set for one core.
    section("Targets", results.unpinned ? "" : verdictTable(judgeTargets(cells))),
    section("Runs that failed or fell behind", troubleList(cells)),
  );
  return `${report}\n`;
}
