import { FileBlobs } from "../log/blob-files/file-blobs.ts";
import { DamagedFile } from "../log/files/errors.ts";
import { Lane } from "../log/files/lane.ts";
import { assertNothingUnfinished } from "../log/files/unfinished.ts";
import { Clues } from "./clues.ts";
import { Contents, largeBodiesOf, type OwnedTable, piecesOf, type Summary, summarise } from "./contents.ts";
import type { Damage, TornTail } from "./damage.ts";
import { assertHoldsJournal, type Workplace, whileLocked } from "./directory.ts";
import { rehome } from "./rehome.ts";
import { salvage } from "./salvage.ts";
import { WholeChanges } from "./whole-changes.ts";

export interface CheckReport {
  readonly damage: readonly Damage[];
  readonly tornTails: readonly TornTail[];
  readonly batches: number;
  readonly bytes: number;
  /** Of what can be read. */
  readonly summary: Summary;
}

export interface Examination {
  readonly report: CheckReport;
  readonly contents: Contents;
  readonly clues: Clues;
  readonly tables: readonly OwnedTable[];
  readonly rehomed: readonly OwnedTable[];
  readonly damagedBodies: ReadonlyMap<number, Damage>;
}

export async function checkStore(place: Workplace): Promise<CheckReport> {
  await assertHoldsJournal(place.disk);
  return whileLocked(place.disk, "if it has a lock", async () => {
    assertNothingUnfinished(place.disk, await place.disk.list());
    return (await examine(place)).report;
  });
}

/** Reads every batch, and every large body that is still needed. */
export async function examine({ disk, logger, formats }: Workplace): Promise<Examination> {
  const blobs = new FileBlobs(disk, logger);
  const contents = new Contents(formats, blobs);
  const clues = new Clues(contents.reader);
  const changes = new WholeChanges();
  const found = { damage: [] as Damage[], tornTails: [] as TornTail[], batches: 0, bytes: 0 };

  for await (const finding of salvage(disk)) {
    if (finding.kind === "batch") {
      found.batches++;
      found.bytes += finding.bytes.length;
      for (const batch of changes.add(finding.bytes)) {
        contents.visit(batch.bytes);
        clues.noteKept(batch);
      }
    } else if (finding.kind === "torn tail") {
      found.tornTails.push(finding.tail);
    } else {
      found.damage.push(finding.damage);
      if (finding.kind === "blemish") continue;
      clues.noteLoss(finding.damage);
      changes.lose((batch) => clues.noteDropped(batch, finding.damage));
    }
  }

  const { tables, rehomed } = rehome(contents, clues);
  const damagedBodies = await checkBodies(blobs, tables, clues);
  const report = { ...found, damage: [...found.damage, ...damagedBodies.values()], summary: summarise(tables) };
  return { report, contents, clues, tables, rehomed, damagedBodies };
}

async function checkBodies(blobs: FileBlobs, tables: readonly OwnedTable[], clues: Clues) {
  const damaged = new Map<number, Damage>();
  const lane = new Lane(true);
  blobs.start(lane);
  try {
    for (const [id, body] of largeBodiesOf(tables)) {
      try {
        for await (const _checked of piecesOf(body.open()));
      } catch (error) {
        if (!(error instanceof DamagedFile)) throw error;
        const { file, offset, problem } = error;
        damaged.set(id, { file, offset, problem, bytes: body.sizeBytes, message: clues.ownersOfBodies.get(id) });
      }
    }
  } finally {
    await lane.close();
  }
  return damaged;
}
