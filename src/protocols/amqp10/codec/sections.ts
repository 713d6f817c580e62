import { ByteWriter } from "../../../message/byte-writer.ts";
import type { Value } from "../../../message/value.ts";
import { skipValue } from "./check.ts";
import { LIST8, LIST32 } from "./codes.ts";
import { composite, type DataOf } from "./composite.ts";
import { readCheckedValue, readDescriptor } from "./decode.ts";
import { DESCRIPTORS, described } from "./descriptors.ts";
import { writeDescriptor, writeValue } from "./encode.ts";
import {
  anyValue,
  binary,
  boolean,
  type FieldType,
  itemsOf,
  string,
  symbol,
  timestamp,
  ubyte,
  uint,
} from "./field-types.ts";
import { Reader } from "./reader.ts";

export const headerSection = composite("header", {
  durable: boolean,
  priority: ubyte,
  ttl: uint,
  firstAcquirer: boolean,
  deliveryCount: uint,
});
export type Header = DataOf<typeof headerSection>;

export const propertiesSection = composite("properties", {
  messageId: anyValue,
  userId: binary,
  to: string,
  subject: string,
  replyTo: string,
  correlationId: anyValue,
  contentType: symbol,
  contentEncoding: symbol,
  absoluteExpiryTime: timestamp,
  creationTime: timestamp,
  groupId: string,
  groupSequence: uint,
  replyToGroupId: string,
});
export type Properties = DataOf<typeof propertiesSection>;

export type BodySectionName = "data" | "amqp-sequence" | "amqp-value";
type MapSectionName = "delivery-annotations" | "message-annotations" | "application-properties" | "footer";
export type SectionName = "header" | "properties" | MapSectionName | BodySectionName;

interface SectionField<T> {
  readonly section: number;
  readonly index: number;
  readonly type: FieldType<T>;
}

// The fields that a consumer needs of every message, by their places in the lists above.
export const DELIVERY_COUNT: SectionField<number> = { section: DESCRIPTORS.header, index: 4, type: uint };
export const REPLY_TO: SectionField<string> = { section: DESCRIPTORS.properties, index: 4, type: string };
export const CONTENT_TYPE: SectionField<string> = { section: DESCRIPTORS.properties, index: 6, type: symbol };
export const GROUP_ID: SectionField<string> = { section: DESCRIPTORS.properties, index: 10, type: string };

const FIRST_CODE = DESCRIPTORS.header;
const NO_BOUNDS = Array.from({ length: 2 * (DESCRIPTORS.footer - FIRST_CODE + 1) }, () => 0);
const NO_BYTES = new Uint8Array(0);

/**
 * A message cut into its sections, each decoded when it is asked for.
 * The bytes must have passed `outlineMessage`, or be the broker's.
 */
export class SectionReader {
  readonly #bytes: Uint8Array;
  /**
   * For each kind of section, where those of that kind start and end: only a body has several.
   * Numbers, since a view of each would cost more than finding it does.
   */
  readonly #bounds = NO_BOUNDS.slice();

  constructor(bytes: Uint8Array = NO_BYTES) {
    this.#bytes = bytes;
    const reader = new Reader(bytes);
    let runStart = 0;
    let runCode = -1;
    while (reader.position < reader.end) {
      const start = reader.position;
      const code = readDescriptor(reader);
      skipValue(reader);
      if (code !== runCode) runStart = start;
      runCode = code;
      this.setBounds(code, runStart, reader.position);
    }
  }

  get header(): Header {
    return headerSection.from(described(DESCRIPTORS.header, this.get("header") ?? null)) ?? { kind: "header" };
  }

  get properties(): Properties {
    const value = described(DESCRIPTORS.properties, this.get("properties") ?? null);
    return propertiesSection.from(value) ?? { kind: "properties" };
  }

  /** One field of the header or the properties, for a fraction of the cost of decoding them all. */
  field<T>({ section, index, type }: SectionField<T>): T | undefined {
    const item = this.itemAt(section, index);
    return item === undefined || item === null ? undefined : type.from(item);
  }

  /** What the section holds, or `undefined` if there is none. */
  get(name: SectionName): Value | undefined {
    return this.getAll(name)[0];
  }

  getAll(name: SectionName): Value[] {
    const values: Value[] = [];
    for (
      const reader = this.readerOf(DESCRIPTORS[name]);
      reader.position < reader.end;
      values.push(readCheckedValue(reader))
    ) {
      readDescriptor(reader);
    }
    return values;
  }

  protected itemAt(section: number, index: number): Value | undefined {
    const reader = this.readerOf(section);
    if (reader.position === reader.end) return undefined;
    readDescriptor(reader);
    const code = reader.uint8();
    if (code !== LIST8 && code !== LIST32) return undefined;
    reader.size(code);
    if (index >= reader.size(code)) return undefined;
    for (let skipped = 0; skipped < index; skipped++) skipValue(reader);
    return readCheckedValue(reader);
  }

  protected readerOf(code: number): Reader {
    const at = 2 * (code - FIRST_CODE);
    return new Reader(this.#bytes, this.#bounds[at], this.#bounds[at + 1]);
  }

  protected setBounds(code: number, start: number, end: number): void {
    const at = 2 * (code - FIRST_CODE);
    this.#bounds[at] = start;
    this.#bounds[at + 1] = end;
  }
}

/** Sections that can be replaced; one that is not keeps its bytes. A class apart, which the browser's client leaves out. */
export class Sections extends SectionReader {
  readonly #replaced: (Value | undefined)[] = [];

  override get header(): Header {
    return super.header;
  }

  override set header(header: Header) {
    this.#setDescribed("header", headerSection.to(header));
  }

  override get properties(): Properties {
    return super.properties;
  }

  override set properties(properties: Properties) {
    this.#setDescribed("properties", propertiesSection.to(properties));
  }

  override getAll(name: SectionName): Value[] {
    const replaced = this.#replaced[DESCRIPTORS[name] - FIRST_CODE];
    return replaced === undefined ? super.getAll(name) : [replaced];
  }

  /** With `undefined`, removes the section. */
  set(name: SectionName, value: Value | undefined): void {
    this.setBounds(DESCRIPTORS[name], 0, 0);
    this.#replaced[DESCRIPTORS[name] - FIRST_CODE] = value;
  }

  toBytes(): Uint8Array {
    const writer = new ByteWriter();
    for (let code: number = FIRST_CODE; code <= DESCRIPTORS.footer; code++) {
      const replaced = this.#replaced[code - FIRST_CODE];
      if (replaced === undefined) writer.bytes(this.readerOf(code).rest());
      else {
        writeDescriptor(writer, code);
        writeValue(writer, replaced);
      }
    }
    return writer.written();
  }

  protected override itemAt(section: number, index: number): Value | undefined {
    const replaced = this.#replaced[section - FIRST_CODE];
    return replaced === undefined ? super.itemAt(section, index) : itemsOf(replaced)?.[index];
  }

  #setDescribed(name: SectionName, section: Value): void {
    this.set(name, (section as Extract<Value, { type: "described" }>).value);
  }
}
