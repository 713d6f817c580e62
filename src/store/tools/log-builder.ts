import { randomUUID } from "node:crypto";
import type { Json } from "../../core/store.ts";
import type { Message } from "../../message/message.ts";
import { IDENTITY_SPACE, RESTORE_ID_KEY } from "../broker-id.ts";
import { ID_KEY, ID_SPACE } from "../id-sequence.ts";
import { deleteRecordBytes, putRecordBytes, writeDeleteRecord, writePutRecord } from "../key-values.ts";
import type { Log } from "../log/log.ts";
import {
  ENTRY_RECORD_BYTES,
  type EntryProgress,
  REMOVE_RECORD_BYTES,
  writeEntryRecord,
  writeRemoveRecord,
} from "../records/entry-records.ts";
import { MessageRecordWriter } from "../records/message-record.ts";
import { BATCH_LENGTH_AT, Block, FIRST_RECORD_AT, type Place } from "../records/record.ts";

/** Large enough that syncs do not set the pace, and small enough that later damage takes little. */
const BATCH_BYTES = 128 * 2 ** 10;
const SEGMENT_BYTES = 32 * 2 ** 20;

/** How far ids jump after a repair or a restore, to be clear of those given out unseen. */
export const ID_LEAP = 2 ** 40;

/** Packs records into a new log. That counts only once it is finished, so no batch needs to be atomic with another. */
export class LogBuilder {
  readonly log: Log;
  readonly #messages = new MessageRecordWriter();
  #block = new Block(new Uint8Array(BATCH_BYTES));
  #length = FIRST_RECORD_AT;
  #startsSegment = false;

  constructor(log: Log) {
    this.log = log;
  }

  /** Adds the records of a batch whose change is whole. */
  copy({ bytes }: Block): Promise<void> {
    const records = bytes.subarray(FIRST_RECORD_AT);
    return this.#add(records.length, (block, start) => block.bytes.set(records, start));
  }

  put(space: string, key: string, value: Json): Promise<void> {
    const json = JSON.stringify(value);
    return this.#add(putRecordBytes(space, key, json), (block, start) =>
      writePutRecord(block, start, space, key, json),
    );
  }

  delete(space: string, key: string): Promise<void> {
    return this.#add(deleteRecordBytes(space, key), (block, start) => writeDeleteRecord(block, start, space, key));
  }

  setNextId(id: number): Promise<void> {
    return this.put(ID_SPACE, ID_KEY, id);
  }

  /** For a store that has lost its latest part, and so may give out ids and positions for a second time. */
  async leapTo(nextId: number): Promise<void> {
    await this.setNextId(nextId);
    // The broker's own id stays, since by that its neighbours know which of its messages they have had.
    await this.put(IDENTITY_SPACE, RESTORE_ID_KEY, randomUUID());
  }

  addMessage(message: Message, place: Place): Promise<void> {
    const length = this.#messages.measure(message, 1);
    return this.#add(length, (block, start) => this.#messages.write(block, start, length, message, [place]));
  }

  update(entry: Place & EntryProgress): Promise<void> {
    return this.#add(ENTRY_RECORD_BYTES, (block, start) => writeEntryRecord(block, start, entry));
  }

  remove(place: Place): Promise<void> {
    return this.#add(REMOVE_RECORD_BYTES, (block, start) => writeRemoveRecord(block, start, place));
  }

  /** Forgets what has not been appended, and puts what comes next in a new segment. */
  startAfresh(): void {
    this.#length = FIRST_RECORD_AT;
    this.#startsSegment = true;
  }

  async finish(): Promise<void> {
    await this.#append();
    // With no records, this is a seal.
    await this.#append();
  }

  async #add(length: number, write: (block: Block, start: number) => void): Promise<void> {
    if (this.#length > FIRST_RECORD_AT && this.#length + length > BATCH_BYTES) await this.#append();
    if (this.#length + length > this.#block.bytes.length)
      this.#block = new Block(new Uint8Array(this.#length + length));
    write(this.#block, this.#length);
    this.#length += length;
  }

  #append(): Promise<void> {
    const { log } = this;
    const batch = this.#block.slice(0, this.#length);
    this.#block.view.setUint32(BATCH_LENGTH_AT, batch.length);
    this.#length = FIRST_RECORD_AT;
    const startsSegment = this.#startsSegment || log.end - (log.segmentStarts.at(-1) ?? 0) >= SEGMENT_BYTES;
    this.#startsSegment = false;
    return new Promise((resolve, reject) => {
      log.append(batch, startsSegment, (error) => (error ? reject(error) : resolve()));
    });
  }
}
