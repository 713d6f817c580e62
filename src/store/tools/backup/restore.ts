import { BrokerError } from "../../../message/errors.ts";
import { decodeText } from "../../../message/text.ts";
import { LOCK_FILE } from "../../disk/node-disk.ts";
import type { BlobWriter } from "../../log/blobs.ts";
import { UNFINISHED } from "../../log/files/unfinished.ts";
import { MOVE_SPACE, moveMarkOf } from "../../move-marks.ts";
import { BATCH_LENGTH_AT, Block, FIRST_RECORD_AT } from "../../records/record.ts";
import { Contents, largeBodiesOf, type Summary, summarise } from "../contents.ts";
import { namesIn, type Source, type Workplace, whileLocked } from "../directory.ts";
import { ID_LEAP, type LogBuilder } from "../log-builder.ts";
import { replaceJournal, resumeReplacing } from "../replace-journal.ts";
import { WholeChanges } from "../whole-changes.ts";
import { BATCHES_FRAME, BODY_FRAME, decodeFrames, END_FRAME, type Frame, PIECE_FRAME, START_FRAME } from "./frames.ts";

// The original may have served ever since the backup, so the leap grows with its age, by a million ids a second.
const IDS_PER_MS = 1000;
const MAX_LEAP_FOR_AGE = 2 ** 45;
/** A volume of its own has the second from the start. */
const HARMLESS_NAMES = [LOCK_FILE, "lost+found"];

export interface RestoreReport {
  readonly takenAt: string;
  readonly summary: Summary;
}

/** Gives nothing if it only had to finish an earlier run that was interrupted. */
export async function restoreStore(place: Workplace, source: Source, compress: boolean) {
  const { disk } = place;
  const assertEmpty = (names: readonly string[]): void => {
    const [present] = names.filter((name) => !HARMLESS_NAMES.includes(name));
    if (present === undefined) return;
    const cause = `${disk.directory} is not empty: it holds ${present}.`;
    throw new BrokerError("IN_USE", `${cause} Restore into an empty or new directory, so that nothing is overwritten.`);
  };
  const names = await namesIn(disk);
  if (!names.some((name) => name.startsWith(UNFINISHED))) assertEmpty(names);
  return whileLocked(disk, "always", async () => {
    if (await resumeReplacing(disk)) return undefined;
    assertEmpty(await disk.list());
    return replaceJournal(place, async (builder) => {
      const restoration = new Restoration(builder, new Contents(place.formats, builder.log.blobs), compress);
      for await (const frame of decodeFrames(source.bytes, source.name)) await restoration.take(frame);
      return restoration.finish();
    });
  });
}

class Restoration {
  readonly #builder: LogBuilder;
  readonly #contents: Contents;
  readonly #compress: boolean;
  readonly #changes = new WholeChanges();
  readonly #bodySizes = new Map<number, number>();
  #body: { readonly id: number; readonly writer: BlobWriter; sizeBytes: number } | undefined = undefined;
  #takenAt = 0;

  constructor(builder: LogBuilder, contents: Contents, compress: boolean) {
    this.#builder = builder;
    this.#contents = contents;
    this.#compress = compress;
  }

  async take({ type, content }: Frame): Promise<void> {
    if (type === PIECE_FRAME && this.#body) {
      this.#body.sizeBytes += content.length;
      return this.#body.writer.append(content);
    }
    await this.#finishBody();
    if (type === START_FRAME) this.#takenAt = JSON.parse(decodeText(content)).takenAt;
    else if (type === BATCHES_FRAME) await this.#takeBatches(new Block(content));
    else if (type === BODY_FRAME) this.#beginBody(JSON.parse(decodeText(content)).id);
    else if (type !== END_FRAME) throw inconsistent(`it has a frame of type ${type} where none is expected`);
  }

  async finish(): Promise<RestoreReport> {
    const tables = this.#contents.tables();
    for (const [id, { sizeBytes }] of largeBodiesOf(tables)) {
      if (this.#bodySizes.get(id) !== sizeBytes) throw inconsistent(`it lacks the large body numbered ${id}`);
    }
    const leapForAge = Math.min(Math.max(Date.now() - this.#takenAt, 0) * IDS_PER_MS, MAX_LEAP_FOR_AGE);
    await this.#builder.leapTo(this.#contents.nextId + ID_LEAP + leapForAge);
    const mark = moveMarkOf(this.#contents.state.values);
    if (mark?.role === "source") await this.#builder.delete(MOVE_SPACE, mark.move);
    return { takenAt: new Date(this.#takenAt).toISOString(), summary: summarise(tables) };
  }

  async #takeBatches(run: Block): Promise<void> {
    for (let at = 0; at < run.bytes.length; ) {
      const length = at + FIRST_RECORD_AT <= run.bytes.length ? run.view.getUint32(at + BATCH_LENGTH_AT) : 0;
      if (length < FIRST_RECORD_AT || at + length > run.bytes.length) throw inconsistent("a batch has a wrong length");
      for (const batch of this.#changes.add(run.slice(at, at + length))) {
        this.#contents.visit(batch.bytes);
        await this.#builder.copy(batch);
      }
      at += length;
    }
  }

  #beginBody(id: number): void {
    const writer = this.#builder.log.blobs.create(id, { durable: true, compress: this.#compress });
    this.#body = { id, writer, sizeBytes: 0 };
  }

  async #finishBody(): Promise<void> {
    if (this.#body === undefined) return;
    await this.#body.writer.finish();
    this.#bodySizes.set(this.#body.id, this.#body.sizeBytes);
    this.#body = undefined;
  }
}

function inconsistent(problem: string): BrokerError {
  return new BrokerError("STORE_DAMAGED", `The backup cannot be restored, because ${problem}.`);
}
