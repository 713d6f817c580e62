import { FORMAT_CODES, type Headers, type MessageFormat, splitUser } from "../../../message/content.ts";
import { BrokerError } from "../../../message/errors.ts";
import { correlationIdToString, idFromString, messageIdToString } from "../../../message/ids.ts";
import type { Value } from "../../../message/value.ts";
import { required } from "../codec/fields.ts";
import { keyOf } from "../codec/ids.ts";
import type { Structure } from "../codec/layouts.ts";
import { decodeMap, encodeMap } from "../codec/primitives.ts";
import { fromBody, toBody } from "./body.ts";
import { toWire, tryFromWire } from "./destinations.ts";
import { OBJECT_MESSAGE, store, storedCode, storedFields } from "./stored.ts";

/** OpenWire has no fields for these. The names are those that ActiveMQ gives them in a message from AMQP. */
const AS_PROPERTIES = [
  ["contentType", "JMS_AMQP_ContentType"],
  ["contentEncoding", "JMS_AMQP_ContentEncoding"],
] as const;

export const openWireFormat: MessageFormat = {
  code: FORMAT_CODES.openwire,

  readHeaders(bytes) {
    const fields = storedFields(bytes);
    const headers: Headers = { properties: decodeMap(fields.properties) };
    const messageId = textOf(fields.messageId);
    if (messageId !== null) headers.messageId = idFromString(messageId);
    if (fields.correlationId !== null) headers.correlationId = idFromString(fields.correlationId);
    const replyTo = fields.replyTo === null ? undefined : tryFromWire(fields.replyTo);
    if (replyTo !== undefined && !(replyTo instanceof BrokerError)) headers.replyTo = replyTo[0];
    if (fields.type !== null) headers.type = fields.type;
    if (fields.timestamp > 0 && Number.isSafeInteger(fields.timestamp)) headers.timestamp = fields.timestamp;
    if (fields.userId !== null) headers.userId = fields.userId;
    if (fields.groupSequence !== 0) headers.groupSequence = fields.groupSequence;
    for (const [field, name] of AS_PROPERTIES) {
      const value = headers.properties.get(name);
      if (typeof value !== "string") continue;
      headers[field] = value;
      headers.properties.delete(name);
    }
    return headers;
  },

  readBody: (bytes) => toBody(storedCode(bytes), storedFields(bytes)),

  write(envelope, headers, body) {
    const [code, content] = fromBody(body);
    const properties = new Map(headers.properties);
    for (const [field, name] of code === OBJECT_MESSAGE ? [] : AS_PROPERTIES) {
      if (headers[field] !== undefined) properties.set(name, headers[field]);
    }
    return store(code, {
      messageId: onlyText(messageIdToString(headers.messageId) ?? `ID:posthorn-${envelope.id}`),
      groupId: envelope.group,
      groupSequence: headers.groupSequence,
      correlationId: correlationIdToString(headers.correlationId),
      persistent: envelope.durable,
      expiration: envelope.expiresAt,
      priority: envelope.priority,
      replyTo: headers.replyTo && toWire(headers.replyTo),
      timestamp: headers.timestamp ?? envelope.receivedAt,
      type: headers.type,
      content,
      properties: properties.size === 0 ? null : encodeMap(properties),
      userId: headers.userId,
    });
  },

  amend(bytes, envelope, changes, isSameSend) {
    const fields = storedFields(bytes);
    const { user, others } = splitUser(changes);
    return store(storedCode(bytes), {
      ...fields,
      // A client dead-letters what has the producer and number of a message that it has had.
      messageId: isSameSend ? fields.messageId : onlyText(textOf(fields.messageId)),
      userId: user === undefined ? fields.userId : (user.name ?? null),
      expiration: envelope.expiresAt,
      properties: changeProperties(fields.properties, others),
    });
  },
};

export function changeProperties(
  encoded: Uint8Array | null,
  changes: Iterable<readonly [string, Value | undefined]>,
): Uint8Array | null {
  const properties = decodeMap(encoded);
  for (const [name, value] of changes) {
    if (value === undefined) properties.delete(name);
    else properties.set(name, value);
  }
  return properties.size === 0 ? null : encodeMap(properties);
}

/** JMSMessageID. */
function textOf(messageId: Structure<"MessageId"> | null): string | null {
  const id = required(messageId, "MessageId");
  if (id.text !== null) return id.text.startsWith("ID:") ? id.text : `ID:${id.text}`;
  return id.producerId && `${keyOf(id.producerId)}:${id.sequence}`;
}

function onlyText(text: string | null): Structure<"MessageId"> {
  return { kind: "MessageId", text, producerId: null, sequence: 0, brokerSequence: 0 };
}
