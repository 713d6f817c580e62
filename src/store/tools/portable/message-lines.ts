import type { Entry } from "../../../core/entries/entry.ts";
import { DEAD_REASONS } from "../../../core/queue/dead-reason.ts";
import type { Definition } from "../../../core/routing/definitions.ts";
import { startRecurrence } from "../../../core/routing/recurrence.ts";
import { ASKED_PREFIX } from "../../../core/routing/retained.ts";
import type { Body, Headers, MessageFormat } from "../../../message/content.ts";
import { applyControl, REMOVED_ON_DELIVERY } from "../../../message/controls.ts";
import { DEFAULT_PRIORITY, Message } from "../../../message/message.ts";
import type { EntryProgress } from "../../records/entry-records.ts";
import { bodyToJson } from "./bodies.ts";
import { type MessageLine, type WrittenLine, writeTime } from "./lines.ts";
import { originalOf, readOriginal } from "./originals.ts";
import { badField, namedValuesFromJson, namedValuesToJson, valueFromJson, valueToJson } from "./values.ts";

const unless = <T>(usual: T, value: T) => (value === usual ? undefined : value);

/** What goes without saying is left out. */
export function messageToLine(message: Message, entry: Entry, owner: Definition): WrittenLine {
  const { headers, large } = message;
  const isRetained = owner.type === "retained";
  return {
    type: owner.type === "retained" || owner.type === "scheduled" ? owner.type : "message",
    destination: message.destination.key,
    queue: owner.type === "queue" ? unless(message.destination.key, owner.destination) : undefined,
    subscription: owner.type === "subscription" ? { name: owner.name ?? "", clientId: owner.clientId } : undefined,
    inbox: owner.type === "inbox" ? { kind: owner.kind, name: owner.name } : undefined,
    position: isRetained || owner.type === "inbox" ? entry.position : undefined,
    bySender: unless(false, isRetained && message.lastValueKey?.startsWith(ASKED_PREFIX)),
    id: message.id,
    receivedAt: writeTime(message.receivedAt),
    priority: unless(DEFAULT_PRIORITY, message.priority),
    expiresAt: writeTime(unless(0, message.expiresAt)),
    deliverAt: writeTime(unless(0, message.deliverAt)),
    group: message.group,
    lastValueKey: isRetained ? undefined : message.lastValueKey,
    publisher: message.publisher,
    label: message.label,
    diedIn: message.diedIn && [...message.diedIn],
    recurrence: message.recurrence,
    deliveryCount: unless(0, entry.deliveryCount),
    failedAttempts: unless(entry.deliveryCount, entry.attempts),
    dueAt: writeTime(unless(message.deliverAt, entry.dueAt)),
    leavesAt: writeTime(unless(message.expiresAt, entry.expiresAt)),
    deadReason: DEAD_REASONS[entry.doom - 1],
    ...headersToFields(headers),
    ...(large ? { bodyType: large.kind, bodyBytes: large.sizeBytes } : bodyToFields(message.body)),
    original: originalOf(message),
  };
}

function headersToFields(headers: Headers) {
  return {
    messageId: headers.messageId === undefined ? undefined : valueToJson(headers.messageId),
    correlationId: headers.correlationId === undefined ? undefined : valueToJson(headers.correlationId),
    replyTo: headers.replyTo?.key,
    subject: headers.type,
    timestamp: writeTime(headers.timestamp),
    contentType: headers.contentType,
    contentEncoding: headers.contentEncoding,
    userId: headers.userId,
    groupSequence: headers.groupSequence,
    properties: headers.properties.size > 0 ? namedValuesToJson(headers.properties) : undefined,
  };
}

function bodyToFields(body: Body) {
  return { bodyType: unless("text", body.kind), body: bodyToJson(body) };
}

export interface Formats {
  /** The one that messages are stored in, unless they bring their own. */
  readonly format: MessageFormat;
  readonly formats: readonly MessageFormat[];
}

/** The message has no id yet. */
export function messageFromLine(line: MessageLine, body: Body, { format, formats }: Formats, now: number): Message {
  const headers = headersFromLine(line);
  const original = line.original && readOriginal(line.original, line.destination, formats);
  const envelope =
    original && saysTheSame(original, line, headers, body)
      ? original
      : new Message(format, new Uint8Array(0), line.destination);
  envelope.durable = true;
  envelope.receivedAt = line.receivedAt ?? now;
  envelope.priority = line.priority ?? DEFAULT_PRIORITY;
  envelope.expiresAt = line.expiresAt ?? 0;
  envelope.deliverAt = line.deliverAt ?? 0;
  envelope.group = line.group;
  envelope.lastValueKey = line.lastValueKey;
  envelope.publisher = line.publisher;
  envelope.label = line.label;
  envelope.diedIn = line.diedIn?.map(({ key }) => key);
  envelope.recurrence = line.recurrence;
  // A line with an id is of a message that a broker has already acted on.
  if (line.id === undefined) actOnControls(envelope, headers, now);
  else if (line.recurrence) checkRecurrence(envelope.copy(), now);
  return envelope === original ? original : envelope.withBytes(format.write(envelope, headers, body));
}

/** It does not once the line's headers or body have been edited, and then the edit has to count. */
function saysTheSame(original: Message, line: MessageLine, headers: Headers, body: Body): boolean {
  const isLarge = (line.bodyBytes ?? 0) > 0 && bodyToJson(body) === "";
  const asText = (content: { headers: Headers; body: Body }) =>
    JSON.stringify([
      headersToFields(content.headers),
      isLarge ? bodyToJson(content.body) || "" : bodyToFields(content.body),
    ]);
  return line.id !== undefined && asText(original) === asText({ headers, body });
}

/** Gives nothing if the entry stands as its message's record alone would leave it. */
export function progressFromLine(line: MessageLine, message: Message): EntryProgress | undefined {
  const { deliveryCount, failedAttempts = Math.min(deliveryCount, 0xffff), dueAt, leavesAt, deadReason } = line;
  if (deliveryCount + failedAttempts === 0 && (dueAt ?? leavesAt ?? deadReason) === undefined) return undefined;
  return {
    attempts: failedAttempts,
    maybeSeen: deliveryCount > failedAttempts,
    dueAt: dueAt ?? message.deliverAt,
    expiresAt: leavesAt ?? message.expiresAt,
    doom: deadReason === undefined ? 0 : DEAD_REASONS.indexOf(deadReason) + 1,
  };
}

function headersFromLine(line: MessageLine): Headers {
  const { replyTo, subject, timestamp, contentType, contentEncoding, userId, groupSequence } = line;
  const idIn = (field: "messageId" | "correlationId") =>
    line[field] === undefined ? undefined : valueFromJson(line[field], field);
  return {
    messageId: idIn("messageId"),
    correlationId: idIn("correlationId"),
    replyTo,
    type: subject,
    timestamp: timestamp === undefined ? undefined : Math.trunc(timestamp),
    contentType,
    contentEncoding,
    userId,
    groupSequence,
    properties: namedValuesFromJson(line.properties ?? {}, "properties"),
  };
}

function actOnControls(envelope: Message, { properties }: Headers, now: number): void {
  for (const [name, value] of properties) {
    inField(`properties.${name}`, () => applyControl(envelope, name, value, now));
    if (REMOVED_ON_DELIVERY.has(name)) properties.delete(name);
  }
  checkRecurrence(envelope, now);
}

function checkRecurrence(envelope: Message, now: number): void {
  const { recurrence } = envelope;
  if (recurrence) inField("recurrence", () => startRecurrence(envelope, recurrence, now));
}

export function inField<T>(field: string, check: () => T): T {
  try {
    return check();
  } catch (error) {
    throw badField(field, `is not valid: ${(error as Error).message}`);
  }
}
