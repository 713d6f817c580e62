import type { EntryFields } from "../../core/entries/entry.ts";
import type { MessageFormat } from "../../message/content.ts";
import type { Destination } from "../../message/destination.ts";
import { writtenByNewerVersion } from "../../message/errors.ts";
import type { LargeBody } from "../../message/large-body.ts";
import { Message, type Recurrence } from "../../message/message.ts";
import {
  destinationAt,
  FLAGS_AT,
  FORMAT_AT,
  HAS_DEATHS,
  HAS_DELIVERY_TIME,
  HAS_EXPIRY,
  HAS_GROUP,
  HAS_LABEL,
  HAS_LARGE_BODY,
  HAS_LAST_VALUE_KEY,
  HAS_PUBLISHER,
  HAS_RECURRENCE,
  ID_AT,
  IS_DURABLE,
  LARGE_BODY_FIELD_BYTES,
  PRIORITY_AT,
  RECEIVED_AT,
} from "./message-record.ts";
import type { Block } from "./record.ts";
import { Spellings } from "./spellings.ts";

const KNOWN_FLAGS = HAS_DEATHS * 2 - 1;

/** Gives the body that a record names. */
export interface LargeBodySource {
  get(id: number, kind: LargeBody["kind"], sizeBytes: number): LargeBody;
}

/** Reads message records. After `readEnvelope`, its own fields are that record's, with nothing allocated. */
export class MessageRecordReader implements EntryFields {
  priority = 0;
  expiresAt = 0;
  deliverAt = 0;
  group: string | undefined = undefined;
  lastValueKey: string | undefined = undefined;
  publisher: string | undefined = undefined;
  recurrence: Recurrence | undefined = undefined;
  large: LargeBody | undefined = undefined;
  label: string | undefined = undefined;
  diedIn: readonly string[] | undefined = undefined;
  bytesAt = 0;

  readonly #bodies: LargeBodySource;
  readonly #formats: (MessageFormat | undefined)[] = [];
  readonly #spellings = new Spellings();

  constructor(formats: readonly MessageFormat[], bodies: LargeBodySource) {
    this.#bodies = bodies;
    for (const format of formats) this.#formats[format.code] = format;
  }

  readEnvelope(block: Block, start: number): void {
    const flags = block.view.getUint16(start + FLAGS_AT);
    if (flags > KNOWN_FLAGS || this.#formats[block.bytes[start + FORMAT_AT] as number] === undefined) {
      throw writtenByNewerVersion("a kind of message");
    }
    this.priority = block.bytes[start + PRIORITY_AT] as number;
    this.bytesAt = block.textEnd(destinationAt(block, start));
    this.expiresAt = flags & HAS_EXPIRY ? this.#nextTime(block) : 0;
    this.deliverAt = flags & HAS_DELIVERY_TIME ? this.#nextTime(block) : 0;
    this.group = flags & HAS_GROUP ? this.#nextText(block) : undefined;
    this.lastValueKey = flags & HAS_LAST_VALUE_KEY ? this.#nextText(block) : undefined;
    this.publisher = flags & HAS_PUBLISHER ? this.#nextText(block) : undefined;
    this.recurrence = flags & HAS_RECURRENCE ? (JSON.parse(this.#nextText(block)) as Recurrence) : undefined;
    this.large = flags & HAS_LARGE_BODY ? this.#nextLargeBody(block) : undefined;
    this.label = flags & HAS_LABEL ? this.#nextText(block) : undefined;
    this.diedIn = flags & HAS_DEATHS ? (JSON.parse(this.#nextText(block)) as string[]) : undefined;
  }

  /** The message's bytes are borrowed from the block. */
  readMessage(block: Block, start: number): Message {
    this.readEnvelope(block, start);
    const format = this.#formats[block.bytes[start + FORMAT_AT] as number] as MessageFormat;
    const bytes = block.slice(this.bytesAt, block.recordEnd(start));
    const message = new Message(format, bytes, this.#readDestination(block, destinationAt(block, start)));
    message.id = block.view.getFloat64(start + ID_AT);
    message.receivedAt = block.view.getFloat64(start + RECEIVED_AT);
    message.durable = (block.view.getUint16(start + FLAGS_AT) & IS_DURABLE) !== 0;
    message.priority = this.priority;
    message.expiresAt = this.expiresAt;
    message.deliverAt = this.deliverAt;
    message.group = this.group;
    message.lastValueKey = this.lastValueKey;
    message.publisher = this.publisher;
    message.recurrence = this.recurrence;
    message.large = this.large;
    message.label = this.label;
    message.diedIn = this.diedIn;
    return message;
  }

  #nextTime(block: Block): number {
    this.bytesAt += 8;
    return block.view.getFloat64(this.bytesAt - 8);
  }

  #nextLargeBody({ view }: Block): LargeBody {
    const at = this.bytesAt;
    this.bytesAt += LARGE_BODY_FIELD_BYTES;
    return this.#bodies.get(view.getFloat64(at), view.getUint8(at + 16) ? "text" : "bytes", view.getFloat64(at + 8));
  }

  #nextText(block: Block): string {
    const text = block.readText(this.bytesAt);
    this.bytesAt = block.textEnd(this.bytesAt);
    return text;
  }

  #readDestination(block: Block, at: number): Destination {
    const { last } = this.#spellings;
    const isSame = last !== undefined && hasTextAt(block, at, last.bytes);
    return (isSame ? last : this.#spellings.find(block.readText(at))).destination;
  }
}

function hasTextAt({ bytes, view }: Block, at: number, text: Uint8Array): boolean {
  if (view.getUint32(at) !== text.length) return false;
  // From the end, where names differ most.
  for (let index = text.length - 1; index >= 0; index--) {
    if (bytes[at + 4 + index] !== text[index]) return false;
  }
  return true;
}
