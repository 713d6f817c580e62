import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import { type Overview, overviewOperation } from "../admin/operations/overview.ts";
import { roughDuration } from "../admin/words/phrases.ts";
import { BrokerError } from "../message/errors.ts";
import { request } from "./admin/request.ts";
import { formatJson, formatTable, harmless } from "./admin/text.ts";
import { addBrokerFlags, type BrokerFlags, durationFlag } from "./messaging/flags.ts";

const MIN_INTERVAL_MS = 100;
const MAX_INTERVAL_MS = 3_600_000;
const MAX_NAME_WIDTH = 40;
const MAX_ATTENTION = 5;
const QUEUES_SHOWN = 50;
const COLUMNS = ["queue", "ready", "unacked", "consumers", "in/s", "out/s", "oldest"];
// Its own screen, with no cursor and with long lines cut off; and back again.
const ENTER = "\u001b[?1049h\u001b[?25l\u001b[?7l";
const LEAVE = "\u001b[?7h\u001b[?25h\u001b[?1049l";
const CLEAR = "\u001b[H\u001b[J";

const SIZE = new Intl.NumberFormat("en", { notation: "compact", style: "unit", unit: "byte", unitDisplay: "narrow" });

interface Flags extends BrokerFlags {
  readonly interval: number;
  readonly once?: boolean;
  readonly json?: boolean;
}

export function addTopCommand(program: Command): void {
  const command = program
    .command("top")
    .description("watch the busiest queues, and what needs attention")
    .option("--interval <duration>", "the time between updates", durationFlag, 1000)
    .option("--once", "print it once, as when the output is no terminal")
    .option("--json", "print it once, as JSON");
  addBrokerFlags(command).action(run);
}

async function run(flags: Flags): Promise<void> {
  const read = async () =>
    (await request(flags, overviewOperation, { vhost: flags.vhost, top: QUEUES_SHOWN })) as Overview;
  const first = await read();
  if (flags.json) console.log(formatJson(first));
  else if (flags.once || !process.stdout.isTTY) console.log(linesOf(first).join("\n"));
  else await watch(first, read, Math.min(Math.max(flags.interval, MIN_INTERVAL_MS), MAX_INTERVAL_MS));
}

async function watch(first: Overview, read: () => Promise<Overview>, intervalMs: number): Promise<never> {
  const { stdout } = process;
  process.once("exit", () => stdout.write(LEAVE));
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(0));
  stdout.write(ENTER);
  let lines = linesOf(first);
  for (;;) {
    stdout.write(CLEAR + lines.slice(0, stdout.rows || undefined).join("\n"));
    await sleep(intervalMs);
    lines = await read().then(linesOf, (error) => {
      if (!(error instanceof BrokerError)) throw error;
      return [harmless(error.message), "Trying again. Ctrl-C ends this."];
    });
  }
}

function linesOf({ at, totals, rates, memory, disk, busiest, attention, attentionCount }: Overview): string[] {
  const rows = busiest.map(({ destination, subscription, ready, unacknowledged, consumers, rates, oldestAge }) => ({
    queue: shortened(
      subscription === undefined ? destination.replace(/^queue:/, "") : `${subscription} on ${destination}`,
    ),
    ready,
    unacked: unacknowledged,
    consumers,
    "in/s": Math.round(rates.enqueued),
    "out/s": Math.round(rates.acknowledged),
    oldest: oldestAge === null ? "-" : roughDuration(oldestAge),
  }));
  const warnings = attention.slice(0, MAX_ATTENTION).map(({ explanation }) => `! ${harmless(explanation)}`);
  if (attentionCount > warnings.length) warnings.push(`! And ${attentionCount - warnings.length} more.`);
  return [
    `${at}   queues ${totals.queues}   connections ${totals.connections ?? "-"}   consumers ${totals.consumers}`,
    `Messages  ${totals.ready} ready, ${totals.unacknowledged} unacknowledged, ${totals.scheduled} scheduled`,
    `Rates     ${Math.round(rates.enqueued)}/s in, ${Math.round(rates.acknowledged)}/s out`,
    `Memory    ${size(memory.used)} of ${size(memory.limit)}; the process has ${size(memory.process)}`,
    ...(disk
      ? [`Disk      ${size(disk.used)} used, ${size(disk.free)} free; the alarm is at ${size(disk.minFree)}`]
      : []),
    "",
    ...(warnings.length > 0 ? [...warnings, ""] : []),
    ...formatTable(rows, COLUMNS).split("\n"),
  ];
}

function shortened(name: string): string {
  return name.length > MAX_NAME_WIDTH ? `${name.slice(0, MAX_NAME_WIDTH - 1)}…` : name;
}

/** The compact form of a billion is B, and not G. */
function size(bytes: number): string {
  return SIZE.format(bytes).replace("BB", "GB");
}
