import { METRICS } from "../catalog/metrics.ts";
import { BASELINE_ID, POSTHORN } from "../catalog/posthorn.ts";
import { ROWS, type Row } from "../catalog/rows.ts";
import type { Target } from "../catalog/targets.ts";
import { type Cell, figureOf, generatorWasLimit, type Results, ratioOf } from "../results.ts";
import { formatNumber, formatRatio, nameOf, protocolOf, table } from "./format.ts";
import { LEGEND, rowTable } from "./row-table.ts";
import { judgeTargets, type Verdict } from "./verdicts.ts";

function section(title: string, body: string): string {
  return `### ${title}\n\n${body}`;
}

function titleOf(row: Row): string {
  return `${row.title} (\`${row.id}\`)`;
}

function rowSections(cells: readonly Cell[]): string[] {
  return ROWS.flatMap((row) => {
    const own = cells.filter((cell) => cell.row === row.id);
    return own.length > 0 ? section(titleOf(row), rowTable(row, own)) : [];
  });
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

function describeTarget({ metric, must, bound, against }: Target): string {
  const amount = against ? `${formatRatio(bound)} ${against.title}` : formatNumber(bound);
  return `${METRICS[metric].title} ${must} ${amount}`;
}

function caveatOf({ target, cell, reference }: Verdict): string {
  if (target.metric !== "rate" || !reference) return "";
  if (generatorWasLimit(reference)) return "the generator limited the reference";
  return generatorWasLimit(cell) ? "a lower bound" : "";
}

function targetTables(verdicts: readonly Verdict[]): string[] {
  if (verdicts.every(({ result }) => result === "not measured")) return [];
  const body = table(verdicts, [
    { title: "row", text: ({ cell }) => cell.row },
    { title: "protocol", text: ({ cell }) => protocolOf(cell) },
    { title: "target", text: ({ target }) => describeTarget(target) },
    { title: "measured", numeric: true, text: (v) => (v.reference ? formatRatio : formatNumber)(v.measured) },
    { title: "result", text: ({ result }) => result },
    { title: "note", text: caveatOf },
  ]);
  return [body];
}

function failureSections(cells: readonly Cell[]): string[] {
  const lines = cells.flatMap((cell) => (cell.failure ? `- ${cell.row}, ${nameOf(cell)}: ${cell.failure}` : []));
  return lines.length > 0 ? [section("Failed runs", lines.join("\n"))] : [];
}

function origin({ date, machine, command, versions }: Results): string {
  const brokers = Object.entries(versions).map(([title, version]) => `${title} ${version}`);
  return `Measured on ${date} by \`${command}\`. ${machine}. ${brokers.join("; ")}.`;
}

/** A row with its targets and origin, so that it can stand among rows from other runs. */
export function standaloneSection(row: Row, results: Results, scope: string): string | undefined {
  const own = results.cells.filter((cell) => cell.row === row.id);
  if (own.length === 0) return undefined;
  const verdicts = judgeTargets(results.cells).filter(
    ({ cell, result }) => own.includes(cell) && result !== "not measured",
  );
  return section(titleOf(row) + scope, [rowTable(row, own), ...targetTables(verdicts), origin(results)].join("\n\n"));
}

export function toMarkdown(results: Results): string {
  const { cells } = results;
  const blocks = [
    origin(results),
    LEGEND,
    ...rowSections(cells),
    ...baselineSections(cells),
    ...targetTables(judgeTargets(cells)).map((body) => section("Targets", body)),
    ...failureSections(cells),
  ];
  return `${blocks.join("\n\n")}\n`;
}
