import { open } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import type { Command } from "commander";
import { backup as backupOperation } from "../../admin/operations/store.ts";
import { counted } from "../../admin/words/phrases.ts";
import { COMMON_FORMAT, FORMATS } from "../../broker.ts";
import { BrokerError } from "../../message/errors.ts";
import { backUpStopped, saveBackup } from "../../store/tools/backup/backup.ts";
import { restoreStore } from "../../store/tools/backup/restore.ts";
import { checkStore } from "../../store/tools/check.ts";
import { nameOf, type Source } from "../../store/tools/directory.ts";
import { moveStore } from "../../store/tools/move.ts";
import { exportStore } from "../../store/tools/portable/export.ts";
import { importStore } from "../../store/tools/portable/import.ts";
import { repairStore } from "../../store/tools/repair.ts";
import { writeFileDurably } from "../../store/tools/write-file.ts";
import { WorkerXPath } from "../../system/xpath.ts";
import { download } from "../admin/request.ts";
import { formatJson, harmless } from "../admin/text.ts";
import type { BrokerFlags } from "../messaging/flags.ts";
import { placeOf, type StoreFlags, targetOf, workplaceOf } from "./place.ts";
import { describeCheck, describeRepair, describeSummary } from "./text.ts";

const ONLY_RESUMED =
  "An earlier run had been interrupted with all its data written. It is now finished; nothing was read.";

interface Flags extends BrokerFlags, StoreFlags {
  readonly json?: boolean;
}

export async function check(flags: Flags): Promise<void> {
  const place = await workplaceOf(flags);
  const report = await checkStore(place);
  console.log(flags.json ? formatJson(report) : asText(describeCheck(report, place.disk.directory)));
  if (report.damage.length === 0) return;
  const remedy = 'Keep the rest with "posthorn store repair", or bring back a backup with "posthorn store restore".';
  throw new BrokerError(
    "STORE_DAMAGED",
    `The store is damaged in ${counted(report.damage.length, "place")}. ${remedy}`,
  );
}

export async function repair(flags: Flags): Promise<void> {
  const place = await workplaceOf(flags);
  const report = await repairStore(place);
  console.log(flags.json ? formatJson(report) : asText(describeRepair(report, place.disk.directory)));
}

export async function backup(target: string, command: Command): Promise<void> {
  const flags = command.opts<Flags>();
  if (target === "-") throw new BrokerError("INVALID_ARGUMENT", "A backup is written to a file. Name one.");
  const report = isOfStoppedBroker(command)
    ? await backUpStopped(await placeOf(flags), target)
    : await saveBackup(download(flags, backupOperation), target);
  tell(flags, report, `Wrote a backup of ${counted(report.bytes, "byte")} to ${target}.`);
}

export async function restore(file: string, flags: Flags): Promise<void> {
  const place = await workplaceOf(flags);
  const report = await withSource(file, (source) => restoreStore(place, source, place.compress));
  if (report === undefined) tell(flags, { resumed: true }, ONLY_RESUMED);
  else tell(flags, report, `Restored ${describeSummary(report.summary)}, as of ${report.takenAt}.`);
}

export async function exportLines(file: string | undefined, flags: Flags): Promise<void> {
  const summary = await exportStore(await placeOf(flags), (text) =>
    file === undefined || file === "-" ? print(text) : writeFileDurably(file, text),
  );
  console.error(`Exported ${describeSummary(summary)}.`);
}

export async function importLines(file: string, flags: Flags): Promise<void> {
  const place = await workplaceOf(flags);
  const options = {
    format: COMMON_FORMAT,
    formats: FORMATS,
    compress: place.compress,
    xpath: new WorkerXPath(place.logger),
  };
  const summary = await withSource(file, (source) => importStore(place, source, options));
  if (summary === undefined) tell(flags, { resumed: true }, ONLY_RESUMED);
  else tell(flags, { summary }, `Imported ${describeSummary(summary)}.`);
}

export async function move(target: string, flags: Flags): Promise<void> {
  const [from, to] = [await placeOf(flags), await targetOf(target, flags)];
  const summary = await moveStore(from, to, to.compress);
  tell(flags, { summary }, `Moved ${describeSummary(summary)} to ${nameOf(to)}. Start the broker there.`);
}

/** A flag beats an environment variable; and where both variables are set, the broker is taken to be running. */
function isOfStoppedBroker(command: Command): boolean {
  const sources = ["data", "store", "config"].map((name) => command.getOptionValueSource(name));
  const urlSource = command.getOptionValueSource("url");
  if (!sources.includes("cli")) return urlSource === undefined && sources.includes("env");
  if (urlSource !== "cli") return true;
  throw new BrokerError("INVALID_ARGUMENT", "Give --url for a running broker or --data for a stopped one, not both.");
}

async function withSource<T>(file: string, work: (source: Source) => Promise<T>): Promise<T> {
  if (file === "-") return work({ name: "Standard input", bytes: process.stdin });
  const unreadable = (cause: string) => new BrokerError("NOT_FOUND", `${file} cannot be read (${cause}).`);
  await using handle = await open(file).catch((error: Error) => {
    throw unreadable(error.message);
  });
  if ((await handle.stat()).isDirectory()) throw unreadable("it is a directory");
  return await work({ name: file, bytes: handle.createReadStream({ autoClose: false, highWaterMark: 2 ** 20 }) });
}

async function print(text: AsyncIterable<string>): Promise<void> {
  await pipeline(text, process.stdout).catch((error: NodeJS.ErrnoException) => {
    if (error.syscall !== "write") throw error;
    throw new BrokerError("CLOSED", `The export could not be written to its end (${error.message}).`);
  });
}

function tell({ json }: Flags, report: object, sentence: string): void {
  if (json) console.log(formatJson(report));
  else console.error(harmless(sentence));
}

function asText(lines: readonly string[]): string {
  return lines.map(harmless).join("\n");
}
