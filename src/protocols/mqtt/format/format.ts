import { isUtf8 } from "node:buffer";
import { type Body, FORMAT_CODES, type Headers, type MessageFormat, USER_PROPERTY } from "../../../message/content.ts";
import type { Destination } from "../../../message/destination.ts";
import { BrokerError } from "../../../message/errors.ts";
import { correlationIdToString, idFromString } from "../../../message/ids.ts";
import { type DeclaredKind, fromPlainBody, toPlainBody } from "../../../message/plain-body.ts";
import { valueToText } from "../../../message/plain-value.ts";
import { decodeText, encodeText } from "../../../message/text.ts";
import type { Value } from "../../../message/value.ts";
import { MAX_FIELD_BYTES } from "../codec/packet.ts";
import { findProperty, type Properties, type Property } from "../codec/properties.ts";
import { isTopicName, parseTopic, printTopic } from "../topics.ts";
import { readStored, store } from "./stored.ts";

/** So that another protocol's persistent message goes out at the subscription's QoS. */
const QOS_2 = 2 << 1;
const CONTENT_ENCODING = "content-encoding";
const TYPE = "type";

export const mqttFormat: MessageFormat = {
  code: FORMAT_CODES.mqtt,

  readHeaders(bytes) {
    const headers: Headers = { properties: new Map() };
    for (const [name, value] of readStored(bytes).properties) {
      if (name === "contentType") headers.contentType = value;
      else if (name === "responseTopic") headers.replyTo = readReplyTo(value);
      else if (name === "correlationData") headers.correlationId = isText(value) ? readId(value) : value;
      else if (name === "user") readUserProperty(headers, ...value);
    }
    return headers;
  },

  readBody(bytes) {
    const { properties, payload } = readStored(bytes);
    return fromPlainBody(payload, findProperty(properties, "contentType"), declaredKind(properties));
  },

  write(envelope, headers, body) {
    const { bytes: payload, contentType } = toPlainBody(body, headers.contentType);
    const responseTopic = headers.replyTo && printTopic(headers.replyTo);
    // A JMS requester expects its message's id back as the correlation id, and a responder returns only this.
    const correlationData = writeId(headers.correlationId ?? (headers.replyTo && headers.messageId));
    const fields = {
      [CONTENT_ENCODING]: headers.contentEncoding,
      [TYPE]: headers.type,
      [USER_PROPERTY]: headers.userId,
      JMSXGroupID: envelope.group,
    };

    const properties: Property[] = [];
    if (isWrittenAsText(body)) properties.push(["payloadFormat", 1]);
    if (fits(contentType)) properties.push(["contentType", contentType]);
    if (fits(responseTopic) && isTopicName(responseTopic)) properties.push(["responseTopic", responseTopic]);
    if (correlationData !== undefined) properties.push(["correlationData", correlationData]);
    const users = toUserProperties(new Map([...Object.entries(fields), ...headers.properties]));
    return store({ flags: envelope.durable ? QOS_2 : 0, properties: [...properties, ...users], payload });
  },

  // The stored bytes mention no times, so only the properties need changing.
  amend(bytes, _envelope, changes) {
    const stored = readStored(bytes);
    const kept = stored.properties.filter(([name, value]) => name !== "user" || !changes.has(value[0]));
    return store({ ...stored, properties: [...kept, ...toUserProperties(changes)] });
  },
};

/** A payload is text only if its format indicator or its content type says so. */
export function declaredKind(properties: Properties): DeclaredKind {
  if (findProperty(properties, "payloadFormat") === 1) return "text";
  return findProperty(properties, "contentType") ? undefined : "bytes";
}

function isWrittenAsText(body: Body): boolean {
  if (body.kind === "value") return !(body.value instanceof Uint8Array);
  return body.kind === "text" || body.kind === "map" || body.kind === "stream";
}

/** Of a repeated name the first counts. */
function readUserProperty(headers: Headers, name: string, value: string): void {
  if (name === TYPE) headers.type ??= value;
  if (name === USER_PROPERTY) headers.userId ??= value;
  if (name === CONTENT_ENCODING) headers.contentEncoding ??= value;
  else if (!headers.properties.has(name)) headers.properties.set(name, value);
}

function* toUserProperties(values: ReadonlyMap<string, Value | undefined>): Iterable<Property> {
  for (const [name, value] of values) {
    const text = value === undefined || value === null ? undefined : valueToText(value);
    if (fits(name) && fits(text)) yield ["user", [name, text]];
  }
}

function fits(text: string | undefined): text is string {
  return text !== undefined && !text.includes("\0") && Buffer.byteLength(text) <= MAX_FIELD_BYTES;
}

function readReplyTo(topic: string): Destination | undefined {
  try {
    return parseTopic(topic);
  } catch (error) {
    if (error instanceof BrokerError) return undefined;
    throw error;
  }
}

function isText(data: Uint8Array): boolean {
  return isUtf8(data) && !data.includes(0);
}

function readId(data: Uint8Array): Value {
  return idFromString(decodeText(data));
}

/** An id that a responder returns must read as the same id, so binary that would pass for text is spelt out. */
function writeId(id: Value | undefined): Uint8Array | undefined {
  const text = correlationIdToString(id);
  if (text === undefined) return undefined;
  const data = id instanceof Uint8Array && !isText(id) ? id : encodeText(text);
  return data.length <= MAX_FIELD_BYTES ? data : undefined;
}
