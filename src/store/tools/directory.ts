import { resolve } from "node:path";
import type { Logger } from "../../core/logger.ts";
import type { MessageFormat } from "../../message/content.ts";
import { BrokerError } from "../../message/errors.ts";
import type { Disk } from "../disk/disk.ts";
import { isMissing } from "../disk/disk-errors.ts";
import { LOCK_FILE } from "../disk/node-disk.ts";
import { FileLog } from "../log/file-log.ts";
import { explained } from "../log/files/errors.ts";
import { HEAD_FILE, numbersAmong, segmentName } from "../log/files/names.ts";
import { assertNothingUnfinished } from "../log/files/unfinished.ts";
import type { Log } from "../log/log.ts";
import type { PostgresLog } from "../log/postgres-log.ts";
import { assertNotMoved, isBeingFilled } from "../move-marks.ts";
import { Contents } from "./contents.ts";

/** What every tool is given: a stopped broker's data directory, and the means to read its messages. */
export interface Workplace {
  readonly disk: Disk;
  readonly logger: Logger;
  readonly formats: readonly MessageFormat[];
}

/** The same for a stopped group's store in PostgreSQL. */
export interface DatabasePlace extends Omit<Workplace, "disk"> {
  readonly log: PostgresLog;
}

export type AnyPlace = Workplace | DatabasePlace;
type WorkOnLog<T> = (log: Log, contents: Contents) => Promise<T>;

/** A file that a tool reads, once and in order. */
export interface Source {
  readonly name: string;
  readonly bytes: AsyncIterable<Uint8Array>;
}

export function journalFilesAmong(names: readonly string[]): string[] {
  return [...numbersAmong(names, segmentName).map(segmentName), ...names.filter((name) => name === HEAD_FILE)];
}

export async function namesIn(disk: Disk): Promise<string[]> {
  try {
    return await disk.list();
  } catch (error) {
    if (isMissing(error)) return [];
    throw explained(disk, error);
  }
}

/** A mistyped path must not pass for a store that is sound and empty. */
export async function assertHoldsJournal(disk: Disk): Promise<void> {
  const names = await namesIn(disk);
  if (journalFilesAmong(names).length > 0) return;
  assertNothingUnfinished(disk, names);
  throw new BrokerError("NOT_FOUND", `${disk.directory} holds no journal. Name the data directory with --data.`);
}

/** A directory with no lock file has no broker, so a tool that only reads need not make one. */
export async function whileLocked<T>(disk: Disk, when: "always" | "if it has a lock", work: () => Promise<T>) {
  try {
    const lock = when === "always" || (await disk.list()).includes(LOCK_FILE) ? await disk.lock() : undefined;
    return await work().finally(() => lock?.release());
  } catch (error) {
    throw explained(disk, error);
  }
}

export function nameOf(place: AnyPlace): string {
  return "disk" in place ? resolve(place.disk.directory) : place.log.description;
}

/** Opens the log as a start does, but appends nothing. It refuses a store that is not there, or not whole. */
export async function withOpenLog<T>(place: AnyPlace, work: WorkOnLog<T>): Promise<T> {
  await ("disk" in place ? assertHoldsJournal(place.disk) : place.log.assertExists());
  return withAnyLog(place, async (log, contents) => {
    if (isBeingFilled(contents.state.values)) assertNotMoved(contents.state.values);
    return work(log, contents);
  });
}

/** Makes the store if need be. */
export async function withAnyLog<T>(place: AnyPlace, work: WorkOnLog<T>): Promise<T> {
  const log: Log = "disk" in place ? new FileLog(place) : place.log;
  const contents = new Contents(place.formats, log.blobs);
  await log.open((batch, offset, startsSegment) => contents.visit(batch, offset, startsSegment));
  return work(log, contents).finally(() => log.close());
}
