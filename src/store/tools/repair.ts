import { join } from "node:path";
import type { Definition } from "../../core/routing/definitions.ts";
import type { Disk } from "../disk/disk.ts";
import { TABLE_SPACE } from "../journal-state.ts";
import { blobName, numbersAmong } from "../log/files/names.ts";
import { UNFINISHED } from "../log/files/unfinished.ts";
import type { Place } from "../records/record.ts";
import { type CheckReport, type Examination, examine } from "./check.ts";
import { largeBodiesOf, summarise } from "./contents.ts";
import { assertHoldsJournal, namesIn, type Workplace, whileLocked } from "./directory.ts";
import { ID_LEAP, type LogBuilder } from "./log-builder.ts";
import { replaceJournal, resumeReplacing } from "./replace-journal.ts";
import { ownerlessValues } from "./spaces.ts";
import { wholeBatches } from "./whole-changes.ts";

export interface RepairReport extends CheckReport {
  /** It began by finishing work that a crash had interrupted. */
  readonly resumed: boolean;
  /** Messages whose queue's definition was lost, by where they are now. */
  readonly rehomed: readonly (Definition & { readonly messages: number })[];
  /** Absent if there was no damage, and so nothing was changed. */
  readonly setAside?: { readonly directory: string; readonly files: readonly string[] };
}

/** Writes the journal again from all that can be read of it. */
export async function repairStore(place: Workplace): Promise<RepairReport> {
  const { disk } = place;
  if (!(await namesIn(disk)).some((name) => name.startsWith(UNFINISHED))) await assertHoldsJournal(disk);
  return whileLocked(disk, "always", async () => {
    const resumed = await resumeReplacing(disk);
    await assertHoldsJournal(disk);
    const found = await examine(place);
    if (found.report.damage.length === 0) return { ...found.report, resumed, rehomed: [] };

    const bodiless = removeBodiless(found);
    const directory = `damaged-${new Date().toISOString().replace(/[-:.]/g, "")}`;
    const files = await filesToSetAside(disk, found);
    const report: RepairReport = {
      ...found.report,
      summary: summarise(found.tables),
      resumed,
      rehomed: found.rehomed.map(({ table, definition }) => ({ ...definition, messages: table.size })),
      setAside: { directory: join(disk.directory, directory), files },
    };
    await replaceJournal(place, (builder) => rebuild(disk, builder, found, bodiless), { directory, files, report });
    return report;
  });
}

async function rebuild(disk: Disk, builder: LogBuilder, found: Examination, bodiless: readonly Place[]): Promise<void> {
  for await (const batch of wholeBatches(disk, () => {})) await builder.copy(batch);
  for (const { table, definition } of found.rehomed) await builder.put(TABLE_SPACE, String(table.id), definition);
  for (const [space, key] of ownerlessValues(found.contents, found.tables)) await builder.delete(space, key);
  for (const place of bodiless) await builder.remove(place);
  await builder.leapTo(found.clues.highestId + ID_LEAP);
}

function removeBodiless({ tables, damagedBodies }: Examination): Place[] {
  const removed: Place[] = [];
  for (const { table } of damagedBodies.size > 0 ? tables : []) {
    for (let entry = table.firstFrom(0); entry; entry = table.firstFrom(entry.position + 1)) {
      if (entry.large === undefined || !damagedBodies.has(entry.large.id)) continue;
      removed.push({ table, position: entry.position });
      table.remove(entry);
    }
  }
  return removed;
}

/** A body that no message names any more may be a lost message's, and the next start would delete it. */
async function filesToSetAside(disk: Disk, { report, tables }: Examination): Promise<string[]> {
  const names = await disk.list();
  const needed = largeBodiesOf(tables);
  const unneeded = numbersAmong(names, blobName).filter((id) => !needed.has(id));
  const flawed = new Set([...report.damage, ...report.tornTails].map(({ file }) => file));
  return [...new Set([...names.filter((name) => flawed.has(name)), ...unneeded.map(blobName)])];
}
