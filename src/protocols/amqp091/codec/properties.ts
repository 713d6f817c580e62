import type { ByteWriter } from "../../../message/byte-writer.ts";
import { FieldReader } from "./fields.ts";
import { ReplyError } from "./reply.ts";

/** In wire order. Each has a flag, from the highest bit down. */
const NAMES = [
  "contentType",
  "contentEncoding",
  "headers",
  "deliveryMode",
  "priority",
  "correlationId",
  "replyTo",
  "expiration",
  "messageId",
  "timestamp",
  "type",
  "userId",
  "appId",
  "clusterId",
] as const;

export type PropertyName = (typeof NAMES)[number];

/** A message's properties as bytes, without their lengths, so that changing one leaves the rest as they were sent. */
export type Properties = { [Name in PropertyName]?: Uint8Array };

const FIRST_FLAG = 0x8000;
const UNUSED_FLAGS = 0b11;

export interface PropertyVisitor {
  property(name: PropertyName, bytes: Uint8Array, start: number, end: number): void;
}

/** Finds each property that is present, and decodes none. */
export function visitProperties(reader: FieldReader, visitor: PropertyVisitor): void {
  let flags = reader.uint16();
  if ((flags & UNUSED_FLAGS) !== 0) throw new ReplyError("SYNTAX_ERROR", "A message has flags for unknown properties.");
  while (flags !== 0) {
    const index = Math.clz32(flags) - 16;
    flags ^= FIRST_FLAG >> index;
    const name = NAMES[index] as PropertyName;
    const start = reader.skip(fixedSize(name) ?? (name === "headers" ? reader.uint32() : reader.uint8()));
    visitor.property(name, reader.bytes, start, reader.at);
  }
  if (reader.hasMore) throw new ReplyError("SYNTAX_ERROR", "A content header has bytes after its last property.");
}

export function readProperties(encoded: Uint8Array): Properties {
  const properties: Properties = {};
  visitProperties(new FieldReader(encoded), {
    property(name, bytes, start, end) {
      properties[name] = bytes.subarray(start, end);
    },
  });
  return properties;
}

export function writeProperties(out: ByteWriter, properties: Properties): void {
  out.uint16(NAMES.reduce((flags, name, index) => (properties[name] ? flags | (FIRST_FLAG >> index) : flags), 0));
  for (const name of NAMES) {
    const bytes = properties[name];
    if (bytes === undefined) continue;
    if (name === "headers") out.uint32(bytes.length);
    else if (fixedSize(name) === undefined) out.uint8(bytes.length);
    out.bytes(bytes);
  }
}

function fixedSize(name: PropertyName): number | undefined {
  if (name === "deliveryMode" || name === "priority") return 1;
  return name === "timestamp" ? 8 : undefined;
}
