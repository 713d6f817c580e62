import type { Logger } from "../core/logger.ts";
import type { Scheduler } from "../core/scheduler.ts";
import type { MessageFormat } from "../message/content.ts";
import { BatchWriter } from "./batch-writer.ts";
import { type Budget, budgetFor, type Sizes } from "./budget.ts";
import { Compactor } from "./compactor.ts";
import type { JournalState } from "./journal-state.ts";
import { JournalledSpace } from "./journalled-space.ts";
import { LargeBodies } from "./large-bodies.ts";
import { FellBehind, type Log, type Visit } from "./log/log.ts";
import { assertNotMoved, isBeingFilled } from "./move-marks.ts";
import { BlockPool } from "./pages/block-pool.ts";
import { PageCache } from "./pages/page-cache.ts";
import { MessageRecordReader } from "./records/message-record-reader.ts";
import { Replay } from "./replay.ts";
import { Room, type RoomOptions, type Usage } from "./room.ts";
import { Spill } from "./spill.ts";
import { TransientSpace } from "./transient-space.ts";

/** An entry's row, and about as much again for its share of a part-empty chunk and of the optional columns. */
const INDEX_BYTES_PER_ENTRY = 32;

export interface JournalOptions {
  readonly log: Log;
  readonly formats: readonly MessageFormat[];
  readonly scheduler: Scheduler;
  readonly logger: Logger;
  readonly memoryLimitBytes: number;
  readonly minFreeDiskBytes?: number;
  readonly compressLargeBodies?: boolean;
  /** Small sizes let a test reach rolling and compaction with little data. */
  readonly sizes?: Sizes;
  readonly onAlarm?: RoomOptions["onAlarm"];
  /** A write or sync has failed. Nothing is confirmed from then on. */
  onFailure(error: Error): void;
}

interface Recovered {
  readonly budget: Budget;
  readonly bodies: LargeBodies;
  readonly reader: MessageRecordReader;
  readonly state: JournalState;
}

export interface JournalParts extends Recovered {
  readonly cache: PageCache;
  readonly writer: BatchWriter;
  readonly room: Room;
  readonly journalled: JournalledSpace;
  readonly transient: TransientSpace;
  readonly compactor: Compactor;
  /** Resolves if a write fails. */
  readonly failure: Promise<Error>;
}

/** Opens the log, and works out what it holds. */
export async function recoverJournal(options: JournalOptions): Promise<Recovered> {
  const { log, logger, formats, memoryLimitBytes, sizes } = options;
  const budget = budgetFor(memoryLimitBytes, log.holdsMemory === true, sizes);
  const bodies = new LargeBodies(log, logger);
  const reader = new MessageRecordReader(formats, bodies);
  const replay = new Replay(reader, budget.pageBytes);
  let mayBeOverwritten = false;
  const visit: Visit = (batch, offset, startsSegment) => {
    const isFirst = replay.state.pages.all.length === 0;
    bodies.replayedOffset = offset;
    replay.visit(batch, offset, startsSegment);
    if (startsSegment && !isFirst) mayBeOverwritten ||= isBeingFilled(replay.state.values);
  };
  const forgetBefore = (offset: number): void => {
    // Unlike compaction, a move drops segments whose contents are still alive in what was replayed.
    if (mayBeOverwritten) throw new FellBehind();
    replay.forgetBefore(offset);
    bodies.forgetBefore(offset);
  };
  try {
    await log.open(visit, forgetBefore);
  } catch (error) {
    if (error instanceof FellBehind) return recoverJournal(options);
    throw error;
  }
  try {
    assertNotMoved(replay.state.values);
    const state = replay.finish();
    await bodies.deleteOrphans();
    return { budget, bodies, reader, state };
  } catch (error) {
    await log.close();
    throw error;
  }
}

export function assembleJournal(options: JournalOptions, recovered: Recovered, nextId: () => number): JournalParts {
  const { log, scheduler, logger, minFreeDiskBytes = 0 } = options;
  const { budget, bodies, reader, state } = recovered;
  const { segmentBytes, spillAtBytes } = budget;
  let onFailure: (error: Error) => void = () => {};
  const failure = new Promise<Error>((resolve) => {
    onFailure = resolve;
  });

  const pool = new BlockPool(scheduler, budget.pageBytes);
  const cache = new PageCache(scheduler, logger, pool, budget.cacheBytes);
  const writer = new BatchWriter({
    log,
    scheduler,
    pool,
    segmentBytes,
    pages: state.pages,
    onFailure,
    onPageWritten: (page) => {
      cache.adopt(page);
      if (page.liveEntries === 0) cache.evict(page);
    },
    onSynced: (bytes) => {
      room.noteWritten(bytes);
      compactor.consider();
      room.review();
    },
  });
  bodies.afterSync = (callback) => writer.afterSync(callback);

  const usage: Usage = {
    residentBytes: () => {
      const indexBytes = (state.pages.liveEntries + transient.pages.liveEntries) * INDEX_BYTES_PER_ENTRY;
      const logBytes = log.holdsMemory ? state.pages.liveBytes + bodies.totalBytes : 0;
      return indexBytes + logBytes + transient.heldBytes;
    },
    unwrittenBytes: () => writer.unsyncedBytes + transient.bytesToSpill,
  };
  const onShortage = (): void => {
    transient.repackIfWasteful();
    compactor.consider();
  };
  const room: Room = new Room({
    log,
    scheduler,
    logger,
    budget,
    usage,
    minFreeDiskBytes,
    onShortage,
    onAlarm: options.onAlarm,
  });

  const spill = new Spill(log.blobs, nextId);
  const transient = new TransientSpace({ scheduler, logger, pool, cache, reader, state, room, spill, spillAtBytes });
  const journalled = new JournalledSpace({ log, scheduler, writer, cache, reader, state });
  const compactor = new Compactor({ log, scheduler, state, cache, budget, writer, journalled, disk: room.disk });
  return { ...recovered, cache, writer, room, journalled, transient, compactor, failure };
}
