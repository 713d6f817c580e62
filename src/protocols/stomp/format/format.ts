import { FORMAT_CODES, type Headers, type MessageFormat } from "../../../message/content.ts";
import type { Destination } from "../../../message/destination.ts";
import { BrokerError } from "../../../message/errors.ts";
import { correlationIdToString, idFromString } from "../../../message/ids.ts";
import { toPlainBody } from "../../../message/plain-body.ts";
import { valueToText } from "../../../message/plain-value.ts";
import type { Value } from "../../../message/value.ts";
import { parseAddress, printAddress } from "../addresses.ts";
import { isReserved } from "../codec/names.ts";
import { toBody } from "./body.ts";
import { type Header, store, storedBody, storedHeaders } from "./stored.ts";

export const stompFormat: MessageFormat = {
  code: FORMAT_CODES.stomp,

  readHeaders(bytes) {
    const headers: Headers = { properties: new Map() };
    for (const [name, value] of firstOfEach(storedHeaders(bytes))) {
      if (!readField(headers, name, value)) headers.properties.set(name, value);
    }
    return headers;
  },

  readBody(bytes) {
    return toBody(storedBody(bytes), firstOfEach(storedHeaders(bytes)));
  },

  write(envelope, headers, body) {
    const payload = toPlainBody(body, headers.contentType);
    const fields = {
      "content-length": payload.bytes.length,
      "content-type": payload.contentType,
      "content-encoding": headers.contentEncoding,
      "amqp-message-id": correlationIdToString(headers.messageId),
      "correlation-id": correlationIdToString(headers.correlationId),
      "reply-to": headers.replyTo && printAddress(headers.replyTo),
      type: headers.type,
      timestamp: headers.timestamp,
      JMSXUserID: headers.userId,
      JMSXGroupID: envelope.group,
      JMSXGroupSeq: headers.groupSequence,
    };
    const present = Object.entries(fields).filter(([, value]) => value !== undefined);
    const all = [...present.map(([name, value]): Header => [name, String(value)]), ...toHeaders(headers.properties)];
    return store(firstOfEach(all), payload.bytes);
  },

  // The stored bytes mention no times, so only the properties need changing.
  amend(bytes, _envelope, properties) {
    const kept = storedHeaders(bytes).filter(([name]) => isReserved(name) || !properties.has(name));
    return store([...kept, ...toHeaders(properties)], storedBody(bytes));
  },
};

/** Says whether the header was taken for a field. One whose value does not fit its field stays a property. */
function readField(headers: Headers, name: string, value: string): boolean {
  switch (name) {
    case "content-length":
    case "amq-msg-type":
      return true;
    case "content-type":
      headers.contentType = value;
      return true;
    case "content-encoding":
      headers.contentEncoding = value;
      return true;
    case "amqp-message-id":
      headers.messageId = idFromString(value);
      return true;
    case "correlation-id":
      headers.correlationId = idFromString(value);
      return true;
    case "JMSXUserID":
      headers.userId = value;
      return true;
    case "reply-to":
      headers.replyTo = readReplyTo(value);
      return headers.replyTo !== undefined;
    case "timestamp":
      if (/^\d{1,15}$/.test(value)) headers.timestamp = Number(value);
      return headers.timestamp !== undefined;
    case "JMSXGroupSeq":
      if (/^(?:\d{1,9}|-1)$/.test(value)) headers.groupSequence = Number(value);
      return headers.groupSequence !== undefined;
    case "type":
      headers.type = value;
      // Also a property, because its sender expects the selector `type = 'order'` to see it.
      return false;
    default:
      return false;
  }
}

function readReplyTo(address: string): Destination | undefined {
  try {
    return parseAddress(address, "queue")[0];
  } catch (error) {
    if (error instanceof BrokerError) return undefined;
    throw error;
  }
}

function* toHeaders(properties: ReadonlyMap<string, Value | undefined>): Iterable<Header> {
  for (const [name, value] of properties) {
    if (value !== undefined && value !== null && !isReserved(name)) yield [name, valueToText(value)];
  }
}

function firstOfEach(headers: readonly Header[]): Map<string, string> {
  const first = new Map<string, string>();
  for (const [name, value] of headers) if (!first.has(name)) first.set(name, value);
  return first;
}
