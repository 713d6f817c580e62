import { PROTOCOLS } from "../catalog/protocols.ts";
import type { Cell } from "../results.ts";

const THREE_DIGITS = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export function formatNumber(value: number | undefined): string {
  return value === undefined ? "" : THREE_DIGITS.format(value);
}

export function formatRatio(value: number | undefined): string {
  return value === undefined ? "" : `${formatNumber(value)}×`;
}

export function protocolOf(cell: Cell): string {
  return cell.protocol ? PROTOCOLS[cell.protocol].title : "";
}

export function nameOf(cell: Cell): string {
  return cell.protocol ? `${cell.title} on ${protocolOf(cell)}` : cell.title;
}

/** Less the empty ones. */
export function paragraphs(...texts: readonly string[]): string {
  return texts.filter(Boolean).join("\n\n");
}

export interface Column<T> {
  readonly title: string;
  readonly text: (item: T) => string;
  readonly numeric?: boolean;
}

/** A Markdown table, padded so that it also reads well in a terminal. Empty columns are left out. */
export function table<T>(items: readonly T[], columns: readonly Column<T>[]): string {
  if (items.length === 0) return "";
  const padded = columns
    .map((column) => ({ ...column, texts: items.map(column.text) }))
    .filter(({ texts }) => texts.some(Boolean))
    .map(({ title, texts, numeric }) => {
      const width = Math.max(3, title.length, ...texts.map((text) => text.length));
      const rule = (numeric ? ":" : "").padStart(width, "-");
      return [title, rule, ...texts].map((text) => (numeric ? text.padStart(width) : text.padEnd(width)));
    });
  const lines = Array.from({ length: items.length + 2 }, (_, line) => padded.map((column) => column[line]));
  return lines.map((line) => `| ${line.join(" | ")} |`).join("\n");
}
