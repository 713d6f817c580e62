// Between a message's properties and the common form.
import { ByteWriter } from "../../../message/byte-writer.ts";
import type { Headers } from "../../../message/content.ts";
import { MAX_TIME } from "../../../message/controls.ts";
import type { Destination } from "../../../message/destination.ts";
import { BrokerError } from "../../../message/errors.ts";
import { DEFAULT_EXCHANGE } from "../../../message/exchange-address.ts";
import { correlationIdToString, idFromString } from "../../../message/ids.ts";
import { DEFAULT_PRIORITY, type Envelope } from "../../../message/message.ts";
import { decodeIfUtf8, decodeText } from "../../../message/text.ts";
import type { Value } from "../../../message/value.ts";
import { asShortBytes, FieldReader, uint64At, writeUint64 } from "../codec/fields.ts";
import type { Properties } from "../codec/properties.ts";
import { readTable } from "../codec/table-reader.ts";
import { destinationOf, replyKeyOf } from "./addresses.ts";
import { changeHeaders } from "./stored.ts";

/** No other protocol has a field for `app-id`. */
const APP_ID = "x-app-id";

export function toHeaders(properties: Properties): Headers {
  const { headers, timestamp, appId } = properties;
  const table = headers === undefined ? new Map<string, Value>() : readTable(new FieldReader(headers));
  if (appId !== undefined && !table.has(APP_ID)) table.set(APP_ID, decodeText(appId));
  return {
    messageId: readId(properties.messageId),
    correlationId: readId(properties.correlationId),
    replyTo: readReplyTo(optionalText(properties.replyTo)),
    type: optionalText(properties.type),
    timestamp: timestamp && readTimestamp(uint64At(timestamp, 0)),
    contentType: optionalText(properties.contentType),
    contentEncoding: optionalText(properties.contentEncoding),
    userId: optionalText(properties.userId),
    rank: properties.priority?.[0] ?? 0,
    expiration: optionalText(properties.expiration),
    properties: table,
  };
}

export function fromHeaders(envelope: Envelope, headers: Headers): Properties {
  const table = new Map<string, Value | undefined>(headers.properties);
  const shortOrHeader = (text: string | undefined, header: string): Uint8Array | undefined => {
    const bytes = asShortBytes(text);
    if (bytes === undefined && text !== undefined) table.set(header, text);
    return bytes;
  };
  const appId = table.get(APP_ID);
  const priority = headers.rank || (envelope.priority === DEFAULT_PRIORITY ? undefined : envelope.priority);
  const ttlMs = Math.max(0, Math.ceil(envelope.expiresAt - envelope.receivedAt));
  const properties: Properties = {
    contentType: asShortBytes(headers.contentType),
    contentEncoding: asShortBytes(headers.contentEncoding),
    deliveryMode: Uint8Array.of(envelope.durable ? 2 : 1),
    priority: priority === undefined ? undefined : Uint8Array.of(priority),
    correlationId: shortOrHeader(correlationIdToString(headers.correlationId), "x-correlation-id"),
    replyTo: shortOrHeader(headers.replyTo && replyKeyOf(headers.replyTo), "x-reply-to"),
    expiration: envelope.expiresAt === 0 ? undefined : asShortBytes(String(ttlMs)),
    messageId: shortOrHeader(correlationIdToString(headers.messageId), "x-message-id"),
    timestamp: writeTimestamp(headers.timestamp),
    type: shortOrHeader(headers.type, "x-type"),
    userId: asShortBytes(headers.userId),
    appId: typeof appId === "string" ? asShortBytes(appId) : undefined,
  };
  if (properties.appId !== undefined) table.delete(APP_ID);
  if (envelope.group !== undefined) table.set("JMSXGroupID", envelope.group);
  if (headers.groupSequence !== undefined) table.set("JMSXGroupSeq", { type: "int", value: headers.groupSequence });
  return { ...properties, headers: changeHeaders(undefined, table) };
}

export function optionalText(bytes: Uint8Array | undefined): string | undefined {
  return bytes && decodeText(bytes);
}

function readId(bytes: Uint8Array | undefined): Value | undefined {
  const text = bytes && decodeIfUtf8(bytes);
  return text === undefined ? bytes : idFromString(text);
}

function readReplyTo(key: string | undefined): Destination | undefined {
  try {
    return key ? destinationOf(DEFAULT_EXCHANGE, key) : undefined;
  } catch (error) {
    if (error instanceof BrokerError) return undefined;
    throw error;
  }
}

// Many Node programs send `Date.now()`, which as seconds would lie beyond the year 9999.
function readTimestamp(seconds: number): number | undefined {
  if (seconds * 1000 <= MAX_TIME) return seconds * 1000;
  return seconds <= MAX_TIME ? seconds : undefined;
}

function writeTimestamp(milliseconds: number | undefined): Uint8Array | undefined {
  if (milliseconds === undefined || milliseconds < 0) return undefined;
  const out = new ByteWriter();
  writeUint64(out, Math.floor(milliseconds / 1000));
  return out.written();
}
