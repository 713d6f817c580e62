import { randomUUID } from "node:crypto";
import { BrokerError } from "../../message/errors.ts";
import { BROKER_ID_KEY, IDENTITY_SPACE, storedBrokerId } from "../broker-id.ts";
import { ID_SPACE } from "../id-sequence.ts";
import type { Log } from "../log/log.ts";
import { assertNotMoved, MOVE_SPACE, type MoveMark, moveMarkOf } from "../move-marks.ts";
import { BATCH_LENGTH_AT, Block } from "../records/record.ts";
import { type Contents, largeBodiesOf, piecesOf, type Summary, summarise } from "./contents.ts";
import { type AnyPlace, nameOf, withAnyLog, withOpenLog } from "./directory.ts";
import { LogBuilder } from "./log-builder.ts";
import { WholeChanges } from "./whole-changes.ts";

/** What a broker writes though it is never used. */
const SPACES_WITHOUT_DATA = [ID_SPACE, IDENTITY_SPACE];

interface End {
  readonly name: string;
  readonly log: Log;
  readonly contents: Contents;
  readonly builder: LogBuilder;
}

/**
 * Moves a stopped broker's data. The target is marked, then filled; the source is marked; and the target's mark goes.
 * So a broker can never start on both, and a second run carries on wherever the first was interrupted.
 */
export function moveStore(from: AnyPlace, to: AnyPlace, compress: boolean): Promise<Summary> {
  const endAt = (place: AnyPlace, log: Log, contents: Contents): End => {
    log.stopWaitingForRoom?.();
    return { name: nameOf(place), log, contents, builder: new LogBuilder(log) };
  };
  return withOpenLog(from, (sourceLog, held) => {
    // Before the target is opened, since that makes it.
    if (moveMarkOf(held.state.values)?.other !== nameOf(to)) assertNotMoved(held.state.values);
    return withAnyLog(to, (targetLog, found) =>
      moveBetween(endAt(from, sourceLog, held), endAt(to, targetLog, found), compress),
    );
  });
}

async function moveBetween(source: End, target: End, compress: boolean): Promise<Summary> {
  let move = moveMarkOf(source.contents.state.values)?.move;
  const waiting = moveMarkOf(target.contents.state.values);
  const isCopied = waiting?.role === "target" && waiting.move === move;
  if (move === undefined || !isCopied) {
    assertNotMoved(source.contents.state.values);
    move = await handOver(source, target, compress);
  }
  await unmark(target, move);
  return summarise(source.contents.tables());
}

/** Returns the id of the move. */
async function handOver(source: End, target: End, compress: boolean): Promise<string> {
  const move = randomUUID();
  const brokerId = storedBrokerId(source.contents.state.values) ?? randomUUID();
  assertMayBeOverwritten(target, brokerId);
  await source.builder.put(IDENTITY_SPACE, BROKER_ID_KEY, brokerId);
  await source.builder.finish();

  const arriving: MoveMark = { role: "target", brokerId, other: source.name };
  await clear(target, move, arriving);
  try {
    await copyRecords(source, target);
    await copyBodies(source, target, compress);
    await target.builder.put(IDENTITY_SPACE, BROKER_ID_KEY, brokerId);
    await target.builder.finish();
  } catch (error) {
    // A target that has failed too keeps its mark.
    await clear(target, move, arriving)
      .then(() => unmark(target, move))
      .catch(() => {});
    throw error;
  }

  await source.builder.put(MOVE_SPACE, move, { role: "source", brokerId, other: target.name } satisfies MoveMark);
  await source.builder.finish();
  return move;
}

/** It may hold nothing, or what an earlier move of this same broker left there. */
function assertMayBeOverwritten({ name, contents }: End, brokerId: string): void {
  const { values } = contents.state;
  const holdsData = (space: string) => !SPACES_WITHOUT_DATA.includes(space) && !isEmpty(values.values(space));
  if (moveMarkOf(values)?.brokerId === brokerId || ![...values.spaces()].some(holdsData)) return;
  throw new BrokerError(
    "IN_USE",
    `There is data in ${name} already. Move to a new store, so that nothing is overwritten.`,
  );
}

function isEmpty(items: Iterable<unknown>): boolean {
  return items[Symbol.iterator]().next().done === true;
}

/** Leaves nothing but the mark. */
async function clear({ log, builder }: End, move: string, mark: MoveMark): Promise<void> {
  builder.startAfresh();
  await builder.put(MOVE_SPACE, move, mark);
  await builder.finish();
  log.dropBefore(log.segmentStarts.at(-1) ?? 0);
  await builder.finish();
  for (const id of await log.blobs.list()) await log.blobs.delete(id);
}

async function unmark({ builder }: End, move: string): Promise<void> {
  await builder.delete(MOVE_SPACE, move);
  await builder.finish();
}

async function copyRecords({ log, contents }: End, { builder }: End): Promise<void> {
  const changes = new WholeChanges();
  for (const { start, length } of contents.state.pages.all) {
    const page = new Block(new Uint8Array(length));
    await log.read(start, page.bytes);
    for (let at = 0; at < length; ) {
      const end = at + page.view.getUint32(at + BATCH_LENGTH_AT);
      for (const batch of changes.add(page.slice(at, end))) await builder.copy(batch);
      at = end;
    }
  }
}

async function copyBodies({ contents }: End, { log }: End, compress: boolean): Promise<void> {
  for (const [id, body] of largeBodiesOf(contents.tables())) {
    const writer = log.blobs.create(id, { durable: true, compress });
    try {
      for await (const piece of piecesOf(body.open())) await writer.append(piece);
      await writer.finish();
    } catch (error) {
      await writer.abandon();
      throw error;
    }
  }
}
