import { ByteWriter } from "../../../message/byte-writer.ts";
import type { Body } from "../../../message/content.ts";
import type { Value } from "../../../message/value.ts";
import { BODY_KINDS, MESSAGE_TYPE } from "./annotations.ts";
import { entriesOf, integerOf, itemsOf, namedEntriesOf, textOf } from "./field-types.ts";
import { type BodySectionName, CONTENT_TYPE, type SectionReader } from "./sections.ts";

export const JAVA_OBJECT_TYPE = "application/x-java-serialized-object";

const TEXT_TYPE = /^\s*(?:text\/|application\/(?:[^;]*\+)?(?:json|xml|xml-dtd|javascript|ecmascript)\s*(?:;|$))/i;
const OTHER_CHARSET = /;\s*charset=(?!"?(?:utf-?8|us-ascii)\b)/i;
const NO_BYTES = new Uint8Array(0);
const strictDecoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

export function bodyOf(sections: SectionReader): Body {
  const declared = declaredKindOf(sections);
  const data = sections.getAll("data");
  if (data.length > 0) return bodyOfData(joined(data), declared, sections);
  const sequences = sections.getAll("amqp-sequence");
  if (sequences.length > 0) return { kind: "stream", items: sequences.flatMap((list) => itemsOf(list) ?? []) };
  const value = sections.get("amqp-value") ?? null;
  return value === null ? absentBody(declared) : bodyOfValue(value, declared);
}

function declaredKindOf(sections: SectionReader): Body["kind"] | undefined {
  const entry = entriesOf(sections.get("message-annotations"))?.findLast(([key]) => textOf(key) === MESSAGE_TYPE);
  return entry && BODY_KINDS[integerOf(entry[1]) ?? -1];
}

function joined(data: readonly Value[]): Uint8Array {
  const parts = data.filter((part) => part instanceof Uint8Array);
  if (parts.length <= 1) return parts[0] ?? NO_BYTES;
  const writer = new ByteWriter();
  for (const part of parts) writer.bytes(part);
  return writer.written();
}

function bodyOfData(bytes: Uint8Array, declared: Body["kind"] | undefined, sections: SectionReader): Body {
  const contentType = sections.field(CONTENT_TYPE) ?? "";
  if (contentType === JAVA_OBJECT_TYPE) return { kind: "object", bytes };
  const saysText = declared === undefined ? TEXT_TYPE.test(contentType) : declared === "text";
  if (!saysText || OTHER_CHARSET.test(contentType)) return { kind: "bytes", bytes };
  try {
    return { kind: "text", text: strictDecoder.decode(bytes) };
  } catch {
    // Compressed or mislabelled: as text it would lose bytes.
    return { kind: "bytes", bytes };
  }
}

function bodyOfValue(value: Value, declared: Body["kind"] | undefined): Body {
  if (typeof value === "string") return { kind: "text", text: value };
  if (value instanceof Uint8Array) return { kind: "bytes", bytes: value };
  if (entriesOf(value)?.every(([key]) => typeof key === "string")) {
    return { kind: "map", entries: namedEntriesOf(value) };
  }
  const items = declared === "stream" ? itemsOf(value) : undefined;
  return items === undefined ? { kind: "value", value } : { kind: "stream", items };
}

function absentBody(declared: Body["kind"] | undefined): Body {
  switch (declared) {
    case "text":
      return { kind: "text", text: null };
    case "bytes":
    case "object":
      return { kind: declared, bytes: NO_BYTES };
    case "map":
      return { kind: "map", entries: new Map() };
    case "stream":
      return { kind: "stream", items: [] };
    default:
      return { kind: "empty" };
  }
}

export function sectionOfBody(body: Body): [BodySectionName, Value] {
  switch (body.kind) {
    case "empty":
      return ["amqp-value", null];
    case "text":
      return ["amqp-value", body.text];
    case "bytes":
    case "object":
      return ["data", body.bytes];
    case "map":
      return ["amqp-value", { type: "map", value: [...body.entries] }];
    case "stream":
      return ["amqp-sequence", { type: "list", value: body.items }];
    case "value":
      return ["amqp-value", body.value];
  }
}
