// A stored OpenWire message is its type code, then its fields from the MessageId on, as version 12 writes them in the
// loose encoding. The journal holds these bytes, so the layout never changes. It has no nested structure but the
// MessageId and the reply address. A MessageId without a producer has only its text, and each delivery makes up the rest.
// A large body is kept apart, and here it is empty.
import { ByteWriter } from "../../../message/byte-writer.ts";
import { FieldReader } from "../codec/fields.ts";
import { BLOB_PROPER, codeOf, type Fields, MESSAGE_PROPER } from "../codec/layouts.ts";
import { StructureReader, writeFields } from "../codec/structures.ts";
import { NEWEST_VERSION } from "../limits.ts";

export type StoredFields = Fields<typeof MESSAGE_PROPER> & Partial<Fields<typeof BLOB_PROPER>>;

export const PLAIN_MESSAGE = codeOf("Message");
export const BYTES_MESSAGE = codeOf("BytesMessage");
export const MAP_MESSAGE = codeOf("MapMessage");
export const OBJECT_MESSAGE = codeOf("ObjectMessage");
export const STREAM_MESSAGE = codeOf("StreamMessage");
export const TEXT_MESSAGE = codeOf("TextMessage");
export const BLOB_MESSAGE = codeOf("BlobMessage");

/** What only brokers of a network say to each other. */
const NOT_STORED = {
  originalTransactionId: null,
  dataStructure: null,
  targetConsumerId: null,
  brokerPath: null,
  cluster: null,
};

function layoutOf(code: number): typeof MESSAGE_PROPER {
  return code === BLOB_MESSAGE ? BLOB_PROPER : MESSAGE_PROPER;
}

/** The reader is at the MessageId. */
export function readFields(reader: FieldReader, code: number, version: number): StoredFields {
  return new StructureReader(reader, version).fields(layoutOf(code));
}

export function storedCode(stored: Uint8Array): number {
  return stored[0] as number;
}

export function storedFields(stored: Uint8Array): StoredFields {
  return readFields(new FieldReader().reset(stored, 1), storedCode(stored), NEWEST_VERSION);
}

export function store(code: number, fields: Partial<StoredFields>): Uint8Array {
  const out = new ByteWriter();
  out.reserve(512 + (fields.content?.length ?? 0) + (fields.properties?.length ?? 0));
  out.uint8(code);
  writeFields(out, layoutOf(code), { ...fields, ...NOT_STORED }, NEWEST_VERSION);
  return out.written();
}

/** Moves a reader from the MessageId to the content. */
export function skipToContent(reader: FieldReader, version: number): void {
  const structures = new StructureReader(reader, version);
  for (const [name, type] of Object.entries(MESSAGE_PROPER)) {
    if (name === "content") return;
    structures.field(type);
  }
}
