import type { Json } from "../core/store.ts";
import type { BatchWriter } from "./batch-writer.ts";
import { type Block, DELETE_RECORD, PUT_RECORD, RECORD_HEADER_BYTES, textBytes } from "./records/record.ts";

interface Stored {
  value: Json;
  /** Where its record is in the journal. */
  readonly address: number;
  readonly recordBytes: number;
}

interface LatestPut {
  readonly space: string;
  readonly key: string;
  readonly stored: Stored;
  readonly jsonBytes: number;
}

/** The journal's small values: definitions, marks, counters. All are in memory, each space in order of writing. */
export class KeyValues {
  liveBytes = 0;
  readonly #spaces = new Map<string, Map<string, Stored>>();
  /** The last answer of `bytesBefore`, kept up to date, since the same is asked after every sync. */
  readonly #early = { address: 0, bytes: 0 };
  #latest: LatestPut | undefined = undefined;

  get(space: string, key: string): Json | undefined {
    return this.#spaces.get(space)?.get(key)?.value;
  }

  spaces(): Iterable<string> {
    return this.#spaces.keys();
  }

  *values(space: string): Iterable<[string, Json]> {
    for (const [key, stored] of this.#spaces.get(space) ?? []) yield [key, stored.value];
  }

  /** Those of every space that starts so, each with the rest of its space's name. */
  *valuesUnder(prefix: string): Iterable<[rest: string, key: string, value: Json]> {
    for (const space of this.#spaces.keys()) {
      if (space.startsWith(prefix))
        for (const [key, value] of this.values(space)) yield [space.slice(prefix.length), key, value];
    }
  }

  put(writer: BatchWriter, space: string, key: string, value: Json): void {
    const json = JSON.stringify(value);
    if (!this.#overwrite(writer, space, key, value, json)) this.#append(writer, space, key, value, json);
  }

  delete(writer: BatchWriter, space: string, key: string): void {
    if (!this.#forget(space, key)) return;
    this.#latest = undefined;
    const start = writer.allocate(deleteRecordBytes(space, key));
    writeDeleteRecord(writer.block, start, space, key);
  }

  /** Applies a put or delete record. */
  replay(block: Block, start: number, address: number): void {
    const { space, key, value } = readValueRecord(block, start);
    if (value === undefined) this.#forget(space, key);
    else this.#set(space, key, { value, address, recordBytes: block.recordEnd(start) - start });
  }

  /** What the values take that were last written before this address, which the writer has passed. */
  bytesBefore(address: number): number {
    const early = this.#early;
    if (address !== early.address) {
      early.address = address;
      early.bytes = 0;
      for (const [, , stored] of this.#writtenBefore(address)) early.bytes += stored.recordBytes;
    }
    return early.bytes;
  }

  /** Writes again up to so many of the values last written before this address; returns whether that was all. */
  rewriteBefore(writer: BatchWriter, address: number, maxCount: number): boolean {
    let count = 0;
    for (const [space, key, stored] of this.#writtenBefore(address)) {
      if (count++ === maxCount) return false;
      this.#append(writer, space, key, stored.value, JSON.stringify(stored.value));
    }
    return true;
  }

  #append(writer: BatchWriter, space: string, key: string, value: Json, json: string): void {
    const recordBytes = putRecordBytes(space, key, json);
    const start = writer.allocate(recordBytes);
    writePutRecord(writer.block, start, space, key, json);
    const stored = { value, address: writer.page.start + start, recordBytes };
    this.#set(space, key, stored);
    this.#latest = { space, key, stored, jsonBytes: textBytes(json) };
  }

  /**
   * A value that is put over and over, as a producer's sequence is with each send, takes one record a batch.
   * A batch is recovered whole or not at all, so no crash can show the value without what was written before it.
   */
  #overwrite(writer: BatchWriter, space: string, key: string, value: Json, json: string): boolean {
    const latest = this.#latest;
    if (latest?.key !== key || latest.space !== space) return false;
    const { stored, jsonBytes } = latest;
    if (!writer.isOpenAt(stored.address) || textBytes(json) !== jsonBytes) return false;
    writer.block.writeText(stored.address - writer.page.start + stored.recordBytes - jsonBytes, json);
    stored.value = value;
    return true;
  }

  *#writtenBefore(address: number): Iterable<[string, string, Stored]> {
    for (const [space, values] of this.#spaces) {
      for (const [key, stored] of values) {
        if (stored.address >= address) break;
        yield [space, key, stored];
      }
    }
  }

  #set(space: string, key: string, stored: Stored): void {
    this.#forget(space, key);
    const values = this.#spaces.get(space) ?? new Map<string, Stored>();
    this.#spaces.set(space, values.set(key, stored));
    this.liveBytes += stored.recordBytes;
  }

  #forget(space: string, key: string): boolean {
    const values = this.#spaces.get(space);
    const stored = values?.get(key);
    if (values === undefined || stored === undefined) return false;
    values.delete(key);
    if (values.size === 0) this.#spaces.delete(space);
    this.liveBytes -= stored.recordBytes;
    if (stored.address < this.#early.address) this.#early.bytes -= stored.recordBytes;
    return true;
  }
}

export function putRecordBytes(space: string, key: string, json: string): number {
  return RECORD_HEADER_BYTES + textBytes(space) + textBytes(key) + textBytes(json);
}

export function writePutRecord(block: Block, start: number, space: string, key: string, json: string): void {
  block.writeText(writeName(block, start, PUT_RECORD, putRecordBytes(space, key, json), space, key), json);
}

export function deleteRecordBytes(space: string, key: string): number {
  return RECORD_HEADER_BYTES + textBytes(space) + textBytes(key);
}

export function writeDeleteRecord(block: Block, start: number, space: string, key: string): void {
  writeName(block, start, DELETE_RECORD, deleteRecordBytes(space, key), space, key);
}

/** A delete record has no value. */
export function readValueRecord(block: Block, start: number): { space: string; key: string; value: Json | undefined } {
  const keyAt = block.textEnd(start + RECORD_HEADER_BYTES);
  const isPut = block.typeAt(start) === PUT_RECORD;
  return {
    space: block.readText(start + RECORD_HEADER_BYTES),
    key: block.readText(keyAt),
    value: isPut ? JSON.parse(block.readText(block.textEnd(keyAt))) : undefined,
  };
}

function writeName(block: Block, start: number, type: number, length: number, space: string, key: string): number {
  const keyAt = block.writeText(block.writeHeader(start, type, length), space);
  return block.writeText(keyAt, key);
}
