import type { MessageFormat } from "../../../message/content.ts";
import { BrokerError } from "../../../message/errors.ts";
import type { LargeBody } from "../../../message/large-body.ts";
import { MessageRecordReader } from "../../records/message-record-reader.ts";
import { Block, MESSAGE_RECORD } from "../../records/record.ts";
import type { Snapshot } from "../../snapshot.ts";
import { largeBodiesOf, piecesOf } from "../contents.ts";
import { type AnyPlace, withOpenLog } from "../directory.ts";
import { writeFileDurably } from "../write-file.ts";
import {
  BATCHES_FRAME,
  BODY_FRAME,
  decodeFrames,
  END_FRAME,
  encodeFrames,
  FAILURE_FRAME,
  type Frame,
  PIECE_FRAME,
  START_FRAME,
} from "./frames.ts";

export interface BackupReport {
  readonly file: string;
  readonly bytes: number;
}

/** The bytes of a backup, each piece valid until the next is asked for. The snapshot lasts as long as the reading. */
export function backupOf(take: () => Promise<Snapshot>, formats: readonly MessageFormat[]): AsyncGenerator<Uint8Array> {
  return encodeFrames(framesOf(take, formats));
}

/** Checks the backup on its way to the file. */
export async function saveBackup(source: AsyncIterable<Uint8Array>, file: string): Promise<BackupReport> {
  let bytes = 0;
  async function* checked(): AsyncGenerator<Uint8Array> {
    for await (const piece of encodeFrames(decodeFrames(source, "The backup that was received"))) {
      bytes += piece.length;
      yield piece;
    }
  }
  await writeFileDurably(file, checked());
  return { file, bytes };
}

export function backUpStopped(place: AnyPlace, file: string): Promise<BackupReport> {
  return withOpenLog(place, (log, contents) => {
    const bodyIds = new Set(largeBodiesOf(contents.tables()).keys());
    const snapshot = { log, runs: contents.state.pages.all, bodyIds, release: () => {} };
    return saveBackup(
      backupOf(async () => snapshot, place.formats),
      file,
    );
  });
}

async function* framesOf(take: () => Promise<Snapshot>, formats: readonly MessageFormat[]): AsyncGenerator<Frame> {
  const snapshot = await take();
  try {
    yield jsonFrame(START_FRAME, { takenAt: Date.now() });
    const bodies = yield* batchFrames(snapshot, formats);
    for (const body of bodies) {
      yield jsonFrame(BODY_FRAME, { id: body.id });
      for await (const content of piecesOf(body.open())) yield { type: PIECE_FRAME, content };
    }
    yield jsonFrame(END_FRAME, {});
  } catch (error) {
    // By now an HTTP status has been sent, so this is the only way to tell the reader why.
    if (error instanceof BrokerError) yield { type: FAILURE_FRAME, content: Buffer.from(error.message) };
    throw error;
  } finally {
    snapshot.release();
  }
}

/** Returns the snapshot's bodies that the batches name: not those still arriving, nor non-persistent messages'. */
async function* batchFrames({ log, runs, bodyIds }: Snapshot, formats: readonly MessageFormat[]) {
  const named = new Map<number, LargeBody>();
  const reader = new MessageRecordReader(formats, {
    get: (id, kind, sizeBytes) => ({ id, kind, sizeBytes, open: () => log.blobs.open(id) }),
  });
  let block = new Block(new Uint8Array(0));
  const noteBody = (start: number): void => {
    if (block.typeAt(start) !== MESSAGE_RECORD) return;
    reader.readEnvelope(block, start);
    if (reader.large && bodyIds.has(reader.large.id)) named.set(reader.large.id, reader.large);
  };
  for (const { start, length } of runs) {
    if (block.bytes.length < length) block = new Block(new Uint8Array(length));
    const content = block.slice(0, length);
    await log.read(start, content);
    for (let at = 0; at < length && named.size < bodyIds.size; ) at = block.forEachRecord(at, noteBody);
    yield { type: BATCHES_FRAME, content };
  }
  return named.values();
}

function jsonFrame(type: number, value: object): Frame {
  return { type, content: Buffer.from(JSON.stringify(value)) };
}
