import { EntryTable } from "../core/entries/entry-table.ts";
import { writtenByNewerVersion } from "../message/errors.ts";
import { JournalState, TABLE_SPACE } from "./journal-state.ts";
import { Page } from "./pages/page.ts";
import { applyEntryRecord, positionOf, removedCountOf, tableIdOf } from "./records/entry-records.ts";
import { destinationAt, PLACE_BYTES, PLACES_AT, placeCount } from "./records/message-record.ts";
import type { MessageRecordReader } from "./records/message-record-reader.ts";
import {
  BATCH_FLAGS_AT,
  Block,
  CONTINUED_IN_NEXT,
  CONTINUES_PREVIOUS,
  DELETE_RECORD,
  ENTRY_RECORD,
  FIRST_RECORD_AT,
  MESSAGE_RECORD,
  PUT_RECORD,
  REMOVE_RECORD,
} from "./records/record.ts";

/**
 * Rebuilds the state from the log's batches, keeping no message bodies. Compaction writes things again as they
 * stand, so a record may repeat an earlier one, or name a table whose definition comes later.
 */
export class Replay {
  readonly state = new JournalState();
  readonly #reader: MessageRecordReader;
  readonly #pageBytes: number;
  /** The batches so far of an atomic change whose last batch has not been seen. */
  #unfinished: { block: Block; offset: number }[] = [];

  constructor(reader: MessageRecordReader, pageBytes: number) {
    this.#reader = reader;
    this.#pageBytes = pageBytes;
  }

  visit(batch: Uint8Array, offset: number, startsSegment: boolean): void {
    this.#extendPages(batch.length, offset, startsSegment);
    const flags = batch[BATCH_FLAGS_AT] ?? 0;
    if ((flags & CONTINUES_PREVIOUS) === 0) this.#unfinished.length = 0;
    if (flags & CONTINUED_IN_NEXT) {
      this.#unfinished.push({ block: new Block(new Uint8Array(batch)), offset });
      return;
    }
    for (const earlier of this.#unfinished) this.#applyBatch(earlier.block, earlier.offset);
    this.#unfinished.length = 0;
    if (batch.length > FIRST_RECORD_AT) this.#applyBatch(new Block(batch), offset);
  }

  /** All that was alive before this offset has been seen again since, so a table that is undefined now stays so. */
  forgetBefore(offset: number): void {
    this.state.pages.removeBefore(offset);
    this.#forgetUndefinedTables();
  }

  finish(): JournalState {
    const { values, pages } = this.state;
    this.#forgetUndefinedTables();
    for (const [id] of values.values(TABLE_SPACE)) {
      const table = this.table(Number(id));
      table.tidy();
      table.visitAll((entry) => pages.retain(entry));
    }
    return this.state;
  }

  #forgetUndefinedTables(): void {
    const { tables, values } = this.state;
    for (const id of tables.keys()) {
      if (values.get(TABLE_SPACE, String(id)) === undefined) tables.delete(id);
    }
  }

  #extendPages(length: number, offset: number, startsSegment: boolean): void {
    let page = this.state.pages.all.at(-1);
    if (page === undefined || startsSegment || page.length + length > this.#pageBytes) {
      page = new Page(offset, undefined);
      this.state.pages.push(page);
    }
    page.length += length;
  }

  #applyBatch(block: Block, offset: number): void {
    block.forEachRecord(0, (start) => {
      const type = block.typeAt(start);
      if (type === MESSAGE_RECORD) this.#applyMessage(block, start, offset + start);
      else if (type === REMOVE_RECORD) this.#applyRemove(block, start);
      else if (type === ENTRY_RECORD) this.#applyEntry(block, start);
      else if (type === PUT_RECORD || type === DELETE_RECORD) this.state.values.replay(block, start, offset + start);
      else throw writtenByNewerVersion(`a record of type ${type}`);
    });
  }

  #applyMessage(block: Block, start: number, address: number): void {
    const envelope = this.#reader;
    envelope.readEnvelope(block, start);
    const sizeBytes = block.recordEnd(start) - envelope.bytesAt;
    const sharers = placeCount(block, start);
    const placesEnd = destinationAt(block, start);
    for (let at = start + PLACES_AT; at < placesEnd; at += PLACE_BYTES) {
      const table = this.table(block.view.getFloat64(at));
      const position = block.view.getFloat64(at + 8);
      const known = position < table.nextPosition ? table.find(position) : undefined;
      const entry = known ?? table.insert(position, envelope, sizeBytes, true);
      entry.locate(address, sharers, block.recordEnd(start) - start - sharers * PLACE_BYTES);
    }
  }

  #applyEntry(block: Block, start: number): void {
    const entry = this.state.tables.get(tableIdOf(block, start))?.find(positionOf(block, start));
    if (entry) applyEntryRecord(block, start, entry);
  }

  #applyRemove(block: Block, start: number): void {
    const table = this.state.tables.get(tableIdOf(block, start));
    if (table === undefined) return;
    const first = positionOf(block, start);
    const end = first + removedCountOf(block, start);
    for (let position = first; position < end; position++) {
      const entry = table.find(position);
      if (entry) table.remove(entry);
    }
    table.tidy();
  }

  /** The table with this id, which is made if no record has named it yet. */
  table(id: number): EntryTable {
    let table = this.state.tables.get(id);
    if (table === undefined) {
      table = new EntryTable(id, true);
      this.state.tables.set(id, table);
    }
    return table;
  }
}
