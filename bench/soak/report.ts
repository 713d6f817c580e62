import { formatNumber, paragraphs, table } from "../report/format.ts";
import type { Level } from "./level.ts";
import type { Run } from "./run.ts";

export interface Outcome {
  readonly run: Run;
  readonly levels: readonly Level[];
  /** Where the broker's own figures differ from the ledger's. */
  readonly findings: readonly string[];
  readonly segments: number;
  readonly origin: string;
}

export function failuresOf({ run, levels, findings }: Outcome): string[] {
  return [
    ...levels.filter(({ isLevel }) => !isLevel).map(({ title }) => `Not level: ${title}`),
    ...run.accounts.filter(({ owed }) => owed > 0).map(({ name, owed }) => `${name} lost ${owed}`),
    ...run.firstFaults,
    ...findings,
  ];
}

export function toMarkdown(outcome: Outcome): string {
  const { run, levels, findings, segments, origin } = outcome;
  const gauges = table(levels, [
    { title: "Median of quarter", text: ({ title }) => title },
    ...[0, 1, 2, 3].map((i) => ({
      title: String(i + 1),
      text: ({ quarters }: Level) => formatNumber(quarters[i]),
      numeric: true,
    })),
    { title: "Allowed in 4", text: ({ allowed }) => formatNumber(allowed), numeric: true },
    { title: "Level", text: ({ isLevel }) => (isLevel ? "yes" : "no") },
    { title: "Highest sample", text: ({ highest }) => formatNumber(highest), numeric: true },
  ]);
  const counts = Object.entries({
    "Messages confirmed": run.counts.confirmed,
    "Their size, MB": Math.round(run.counts.bytes / 1e6),
    "Journal segments begun": segments,
    "Sends cut off before their confirm": run.counts.doubtful,
    "Sends rolled back": run.counts.rolledBack,
    "Connections closed": run.counts.closed,
    "Connections dropped": run.counts.dropped,
    "Arrivals, over all queues and subscriptions": run.total("arrived"),
    "Deliveries failed on purpose": run.total("retried"),
    "Repeats after a dropped connection": run.total("repeated"),
    Lost: run.total("owed"),
    "Damaged, unknown or wrongly repeated": run.total("unexpected"),
    "Errors that clients met": run.counts.faults - run.total("unexpected"),
    "Differences from the broker's own counts": findings.length,
  });
  const ledger = table(counts, [
    { title: "Ledger", text: ([title]) => title },
    { title: "Count", text: ([, count]) => count.toLocaleString("en"), numeric: true },
  ]);
  const failures = failuresOf(outcome).map((failure) => `- ${failure}`);
  const verdict = failures.length > 0 ? `The soak failed:\n\n${failures.join("\n")}` : "The soak passed.";
  return paragraphs(gauges, ledger, verdict, origin);
}
