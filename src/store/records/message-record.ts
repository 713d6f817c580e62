import type { Destination } from "../../message/destination.ts";
import type { Message } from "../../message/message.ts";
import { type Block, MESSAGE_RECORD, type Place, RECORD_HEADER_BYTES, textBytes } from "./record.ts";
import { Spellings } from "./spellings.ts";

// The fixed fields, from the start of the record. The places follow, then the destination, the optional fields
// that the flags name (in the order of their bits), and last the message's bytes.
export const ID_AT = RECORD_HEADER_BYTES;
export const RECEIVED_AT = ID_AT + 8;
export const FORMAT_AT = RECEIVED_AT + 8;
export const PRIORITY_AT = FORMAT_AT + 1;
export const FLAGS_AT = PRIORITY_AT + 1;
const PLACE_COUNT_AT = FLAGS_AT + 2;
export const PLACES_AT = PLACE_COUNT_AT + 4;
/** A place is a table's id and a position in it. */
export const PLACE_BYTES = 16;

export const IS_DURABLE = 1;
export const HAS_EXPIRY = 1 << 1;
export const HAS_DELIVERY_TIME = 1 << 2;
export const HAS_GROUP = 1 << 3;
export const HAS_LAST_VALUE_KEY = 1 << 4;
export const HAS_PUBLISHER = 1 << 5;
export const HAS_RECURRENCE = 1 << 6;
export const HAS_LARGE_BODY = 1 << 7;
export const HAS_LABEL = 1 << 8;
export const HAS_DEATHS = 1 << 9;
/** Its id, its size, and whether it is text. */
export const LARGE_BODY_FIELD_BYTES = 17;

/** Lays out message records. */
export class MessageRecordWriter {
  readonly #spellings = new Spellings();

  measure(message: Message, placeCount: number): number {
    let length = PLACES_AT + placeCount * PLACE_BYTES + 4 + this.#encode(message.destination).length;
    if (message.expiresAt !== 0) length += 8;
    if (message.deliverAt !== 0) length += 8;
    if (message.group !== undefined) length += textBytes(message.group);
    if (message.lastValueKey !== undefined) length += textBytes(message.lastValueKey);
    if (message.publisher !== undefined) length += textBytes(message.publisher);
    if (message.recurrence !== undefined) length += textBytes(JSON.stringify(message.recurrence));
    if (message.large !== undefined) length += LARGE_BODY_FIELD_BYTES;
    if (message.label !== undefined) length += textBytes(message.label);
    if (message.diedIn !== undefined) length += textBytes(JSON.stringify(message.diedIn));
    return length + message.bytes.length;
  }

  write(block: Block, start: number, length: number, message: Message, entries: readonly Place[]): void {
    const { bytes, view } = block;
    block.writeHeader(start, MESSAGE_RECORD, length);
    view.setFloat64(start + ID_AT, message.id);
    view.setFloat64(start + RECEIVED_AT, message.receivedAt);
    bytes[start + FORMAT_AT] = message.format.code;
    bytes[start + PRIORITY_AT] = message.priority;
    view.setUint32(start + PLACE_COUNT_AT, entries.length);

    let at = start + PLACES_AT;
    for (const entry of entries) {
      view.setFloat64(at, entry.table.id);
      view.setFloat64(at + 8, entry.position);
      at += PLACE_BYTES;
    }

    const destination = this.#encode(message.destination);
    view.setUint32(at, destination.length);
    at += 4;
    for (let index = 0; index < destination.length; index++) bytes[at++] = destination[index] as number;

    const optionalFlags = writeOptionalFields(block, at, message);
    view.setUint16(start + FLAGS_AT, optionalFlags | (message.durable ? IS_DURABLE : 0));
    bytes.set(message.bytes, start + length - message.bytes.length);
  }

  #encode(destination: Destination): Uint8Array {
    const { last } = this.#spellings;
    return (last?.destination.key === destination.key ? last : this.#spellings.find(destination.key, destination))
      .bytes;
  }
}

/** Returns the flags that say which were written. */
function writeOptionalFields(block: Block, start: number, message: Message): number {
  let at = start;
  let flags = 0;
  if (message.expiresAt !== 0) {
    flags |= HAS_EXPIRY;
    block.view.setFloat64(at, message.expiresAt);
    at += 8;
  }
  if (message.deliverAt !== 0) {
    flags |= HAS_DELIVERY_TIME;
    block.view.setFloat64(at, message.deliverAt);
    at += 8;
  }
  if (message.group !== undefined) {
    flags |= HAS_GROUP;
    at = block.writeText(at, message.group);
  }
  if (message.lastValueKey !== undefined) {
    flags |= HAS_LAST_VALUE_KEY;
    at = block.writeText(at, message.lastValueKey);
  }
  if (message.publisher !== undefined) {
    flags |= HAS_PUBLISHER;
    at = block.writeText(at, message.publisher);
  }
  if (message.recurrence !== undefined) {
    flags |= HAS_RECURRENCE;
    at = block.writeText(at, JSON.stringify(message.recurrence));
  }
  if (message.large !== undefined) {
    flags |= HAS_LARGE_BODY;
    block.view.setFloat64(at, message.large.id);
    block.view.setFloat64(at + 8, message.large.sizeBytes);
    block.bytes[at + 16] = message.large.kind === "text" ? 1 : 0;
    at += LARGE_BODY_FIELD_BYTES;
  }
  if (message.label !== undefined) {
    flags |= HAS_LABEL;
    at = block.writeText(at, message.label);
  }
  if (message.diedIn !== undefined) {
    flags |= HAS_DEATHS;
    block.writeText(at, JSON.stringify(message.diedIn));
  }
  return flags;
}

/** Visits the table id and position of each entry that the record was written for. */
export function forEachPlace(block: Block, start: number, visit: (tableId: number, position: number) => void): void {
  const end = destinationAt(block, start);
  for (let at = start + PLACES_AT; at < end; at += PLACE_BYTES) {
    visit(block.view.getFloat64(at), block.view.getFloat64(at + 8));
  }
}

export function placeCount(block: Block, start: number): number {
  return block.view.getUint32(start + PLACE_COUNT_AT);
}

export function destinationAt(block: Block, start: number): number {
  return start + PLACES_AT + placeCount(block, start) * PLACE_BYTES;
}
