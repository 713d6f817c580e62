import { type Body, FORMAT_CODES, type Headers, type MessageFormat, splitUser } from "../../../message/content.ts";
import type { Destination } from "../../../message/destination.ts";
import { BrokerError } from "../../../message/errors.ts";
import { DEFAULT_PRIORITY, type Envelope } from "../../../message/message.ts";
import { decodeText, encodeText } from "../../../message/text.ts";
import { isTagged, type Value } from "../../../message/value.ts";
import { addressOf, parseAddress } from "./address.ts";
import {
  BODY_KINDS,
  DELIVERY_DELAY,
  DELIVERY_TIME,
  DESTINATION_TYPE,
  destinationType,
  kindOfDestinationType,
  MESSAGE_TYPE,
  REPLY_TO_TYPE,
} from "./annotations.ts";
import { bodyOf, JAVA_OBJECT_TYPE, sectionOfBody } from "./body.ts";
import { entriesOf, fields, integerOf, namedEntriesOf, symbol, textOf, toBigInt } from "./field-types.ts";
import { SectionReader, Sections } from "./sections.ts";

const MAX_TTL_MS = 0xffffffff;

export const amqp10Format: MessageFormat = {
  code: FORMAT_CODES.amqp10,
  readHeaders: (bytes) => headersOf(new SectionReader(bytes)),
  readBody: (bytes) => bodyOf(new SectionReader(bytes)),
  write: (envelope, headers, body) => sectionsFor(envelope, headers, body).toBytes(),
  amend,
};

export function headersOf(sections: SectionReader): Headers {
  const properties = sections.properties;
  const headers: Headers = { properties: namedEntriesOf(sections.get("application-properties")) };
  if (properties.messageId !== undefined) headers.messageId = properties.messageId;
  if (properties.correlationId !== undefined) headers.correlationId = properties.correlationId;
  if (properties.subject !== undefined) headers.type = properties.subject;
  if (properties.creationTime) headers.timestamp = properties.creationTime;
  if (properties.contentType !== undefined) headers.contentType = properties.contentType;
  if (properties.contentEncoding !== undefined) headers.contentEncoding = properties.contentEncoding;
  if (properties.userId?.length) headers.userId = decodeText(properties.userId);
  if (properties.groupSequence !== undefined) headers.groupSequence = properties.groupSequence | 0;
  const replyTo = properties.replyTo === undefined ? undefined : replyDestination(properties.replyTo, sections);
  if (replyTo !== undefined) headers.replyTo = replyTo;
  return headers;
}

/** A `reply-to` is any text, and one that names no destination means nothing to another protocol. */
export function replyDestination(address: string, sections: SectionReader): Destination | undefined {
  const type = integerOf(namedEntriesOf(sections.get("message-annotations")).get(REPLY_TO_TYPE));
  try {
    return parseAddress(address, kindOfDestinationType(type))[0];
  } catch (error) {
    if (error instanceof BrokerError) return undefined;
    throw error;
  }
}

/** What `amqp10Format.write` writes, for a sender that has more to add. An envelope's id of 0 is no id. */
export function sectionsFor(envelope: Envelope, headers: Headers, body: Body): Sections {
  const { id, durable, priority, destination, expiresAt, deliverAt } = envelope;
  const { replyTo, userId, groupSequence, properties } = headers;
  const sections = new Sections();
  sections.header = { kind: "header", durable, priority: priority === DEFAULT_PRIORITY ? undefined : priority };

  const annotations = new Map([[DESTINATION_TYPE, destinationType(destination)]]);
  if (body.kind !== "value") annotations.set(MESSAGE_TYPE, { type: "byte", value: BODY_KINDS.indexOf(body.kind) });
  if (replyTo !== undefined) annotations.set(REPLY_TO_TYPE, destinationType(replyTo));
  if (deliverAt > 0) annotations.set(DELIVERY_TIME, long(deliverAt));
  sections.set("message-annotations", fields.to(annotations));

  sections.properties = {
    kind: "properties",
    messageId: asId(headers.messageId) ?? (id > 0 ? `ID:posthorn-${id}` : undefined),
    userId: userId === undefined ? undefined : encodeText(userId),
    to: addressOf(destination),
    subject: headers.type,
    replyTo: replyTo === undefined ? undefined : addressOf(replyTo),
    correlationId: asId(headers.correlationId),
    contentType: body.kind === "object" ? JAVA_OBJECT_TYPE : headers.contentType,
    contentEncoding: headers.contentEncoding,
    absoluteExpiryTime: expiresAt > 0 ? expiresAt : undefined,
    creationTime: headers.timestamp,
    groupId: envelope.group,
    groupSequence,
  };
  if (properties.size > 0) sections.set("application-properties", { type: "map", value: [...properties] });
  sections.set(...sectionOfBody(body));
  return sections;
}

/** 3.2.11 to 3.2.14: an id is a string, binary, ulong or uuid. Any other scalar goes as its text. */
function asId(id: Value | undefined): Value | undefined {
  if (id === null || id === undefined) return undefined;
  if (!isTagged(id)) return typeof id === "boolean" ? String(id) : id;
  if (id.type === "ulong" || id.type === "uuid") return id;
  return typeof id.value === "object" ? undefined : String(id.value);
}

function amend(bytes: Uint8Array, envelope: Envelope, changes: ReadonlyMap<string, Value | undefined>): Uint8Array {
  const { expiresAt, deliverAt, receivedAt } = envelope;
  const sections = new Sections(bytes);
  const { header, properties } = sections;
  if (header.ttl !== undefined) {
    const ttl = expiresAt > 0 ? Math.min(Math.max(expiresAt - receivedAt, 1), MAX_TTL_MS) : undefined;
    sections.header = { ...header, ttl };
  }
  if (properties.absoluteExpiryTime && properties.absoluteExpiryTime !== expiresAt) {
    sections.properties = { ...properties, absoluteExpiryTime: expiresAt > 0 ? expiresAt : undefined };
  }
  const annotations = namedEntriesOf(sections.get("message-annotations"));
  if (annotations.has(DELIVERY_TIME) || annotations.has(DELIVERY_DELAY)) {
    const time = deliverAt > 0 ? long(deliverAt) : undefined;
    const times = new Map([[DELIVERY_TIME, time]]).set(DELIVERY_DELAY, undefined);
    changeEntries(sections, "message-annotations", times);
  }
  const { user, others } = splitUser(changes);
  if (user !== undefined)
    sections.properties = {
      ...sections.properties,
      userId: user.name === undefined ? undefined : encodeText(user.name),
    };
  if (others.size > 0) changeEntries(sections, "application-properties", others);
  return sections.toBytes();
}

/** Sets entries of a section that is a map, or removes them where `undefined`. */
export function changeEntries(
  sections: Sections,
  name: "message-annotations" | "application-properties",
  changes: ReadonlyMap<string, Value | undefined>,
): void {
  const entries = (entriesOf(sections.get(name)) ?? []).filter(([key]) => {
    const text = textOf(key);
    return text === undefined || !changes.has(text);
  });
  for (const [key, value] of changes) {
    if (value !== undefined) entries.push([name === "message-annotations" ? symbol.to(key) : key, value]);
  }
  sections.set(name, entries.length > 0 ? { type: "map", value: entries } : undefined);
}

function long(number: number): Value {
  return { type: "long", value: toBigInt(number) };
}
