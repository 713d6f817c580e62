// Reading the bodies of the messages that pass through a route, and making new messages.
import type { Body, Headers, MessageFormat } from "../message/content.ts";
import { applyControl, propertyAsKey, REMOVED_ON_DELIVERY } from "../message/controls.ts";
import type { Destination } from "../message/destination.ts";
import { hashIdText, NO_ID } from "../message/id-hash.ts";
import { correlationIdToString, idFromString, messageIdToString } from "../message/ids.ts";
import { fromWireEntries, type PropertyValue, toWireValue } from "../message/js-values.ts";
import type { LargeBody } from "../message/large-body.ts";
import { Message } from "../message/message.ts";
import { fromPlainBody, toPlainBody } from "../message/plain-body.ts";
import { decodeIfUtf8 } from "../message/text.ts";
import type { Value } from "../message/value.ts";
import type { RouteMessage } from "./api.ts";
import { unfit } from "./failure.ts";

/** The largest body that a step reads. One that is only passed on may be of any size. */
export const MAX_BODY_BYTES = 64 * 2 ** 20;
export const JSON_TYPE = "application/json";

const LAST_VALUE_NAMES = ["x-last-value-key", "_AMQ_LVQ_NAME"];
const DEDUP_NAMES = ["x-dedup-id", "_AMQ_DUPL_ID"];
/** For what a split or an aggregate makes, or one would replace another or pass for a repeat of it, here or elsewhere. */
export const WITHOUT_KEYS: Properties = Object.fromEntries(
  [...LAST_VALUE_NAMES, ...DEDUP_NAMES].map((name) => [name, undefined]),
);

export interface Content {
  readonly body: string | Uint8Array;
  readonly contentType?: string | undefined;
}

export type Properties = Readonly<Record<string, PropertyValue | undefined>>;

/** Text and bytes stay as they are, and anything else is JSON. */
export function contentFrom(value: unknown): Content {
  if (typeof value === "string" || value instanceof Uint8Array) return { body: value };
  return { body: JSON.stringify(value), contentType: JSON_TYPE };
}

/** The whole body, with a map or list as JSON. */
export async function contentOf(message: Message): Promise<Content> {
  const { body, headers, large } = message;
  if (large === undefined && body.kind === "text") return { body: body.text ?? "", contentType: headers.contentType };
  if (large === undefined) {
    const { bytes, contentType } = toPlainBody(body, headers.contentType);
    return { body: bytes, contentType: body.kind === "bytes" ? headers.contentType : contentType };
  }
  if (large.sizeBytes > MAX_BODY_BYTES) {
    throw unfit(`Its body has ${large.sizeBytes} bytes, and a step can read at most ${MAX_BODY_BYTES}.`);
  }
  const pieces: Uint8Array[] = [];
  for await (const piece of piecesOf(message)) pieces.push(piece);
  const bytes = Buffer.concat(pieces);
  return { body: large.kind === "text" ? bytes.toString() : bytes, contentType: headers.contentType };
}

/** The body of any size, in pieces that are the caller's to keep. */
export async function* piecesOf({ body, headers, large }: Message): AsyncGenerator<Uint8Array> {
  if (large === undefined) {
    yield toPlainBody(body, headers.contentType).bytes;
    return;
  }
  const reader = large.open();
  try {
    for (let piece = await reader.read(); piece; piece = await reader.read()) yield new Uint8Array(piece);
  } finally {
    reader.close();
  }
}

/** What a body is in JavaScript. Many senders give JSON no content type, so one that has none is tried as JSON. */
export function valueIn({ body, contentType }: Content): unknown {
  const text = typeof body === "string" ? body : decodeIfUtf8(body);
  if (text === undefined) return body;
  const isSaidToBeJson = /json/i.test(contentType ?? "");
  try {
    if (isSaidToBeJson || /^\uFEFF?\s*[[{]/.test(text)) return JSON.parse(text.replace(/^\uFEFF/, ""));
  } catch (error) {
    if (isSaidToBeJson) throw unfit(`Its body is not JSON: ${(error as Error).message}.`);
  }
  return typeof body === "string" || fromPlainBody(body, contentType).kind === "text" ? text : body;
}

/** All but the body. */
export function headOf({ headers, destination, priority, group }: Message): Omit<RouteMessage, "body"> {
  return {
    properties: fromWireEntries(headers.properties) as RouteMessage["properties"],
    messageId: messageIdToString(headers.messageId),
    correlationId: correlationIdToString(headers.correlationId),
    contentType: headers.contentType,
    type: headers.type,
    destination: destination.key,
    priority,
    group,
  };
}

export async function viewOf(message: Message): Promise<RouteMessage> {
  return { ...headOf(message), body: valueIn(await contentOf(message)) };
}

export interface Changes {
  readonly content?: Content | undefined;
  /** With an empty `content`, in its place. */
  readonly large?: LargeBody | undefined;
  /** `undefined` removes one. Controls, such as `JMSXGroupID` and `x-delay`, take effect. */
  readonly properties?: Properties | undefined;
  readonly headers?: Partial<Omit<Headers, "properties">> | undefined;
}

/** Makes messages in the format that holds every type of value. */
export class Composer {
  readonly #format: MessageFormat;
  readonly #now: () => number;

  constructor(format: MessageFormat, now: () => number) {
    this.#format = format;
    this.#now = now;
  }

  /** A persistent one. */
  create(destination: Destination, changes: Changes): Message {
    const envelope = new Message(this.#format, new Uint8Array(0), destination);
    envelope.durable = true;
    envelope.large = changes.large;
    return this.#write(envelope, { properties: new Map(), timestamp: this.#now() }, { kind: "empty" }, changes);
  }

  change(original: Message, changes: Changes): Message {
    const { content, headers, properties = {} } = changes;
    const envelope = original.withBytes(original.bytes);
    // The sender's own bytes are kept where they can be.
    if (content === undefined && headers === undefined) return envelope.annotated(this.#apply(envelope, properties));
    if (content !== undefined) envelope.large = undefined;
    return this.#write(envelope, original.headers, original.body, changes);
  }

  #write(
    envelope: Message,
    before: Headers,
    body: Body,
    { content, headers: changed, properties = {} }: Changes,
  ): Message {
    const headers = { ...before, ...changed, properties: new Map(before.properties) };
    for (const [name, value] of this.#apply(envelope, properties)) {
      if (value === undefined) headers.properties.delete(name);
      else headers.properties.set(name, value);
    }
    if (content !== undefined) Object.assign(headers, { contentType: content.contentType, contentEncoding: undefined });
    const bytes = this.#format.write(envelope, headers, content === undefined ? body : bodyFor(content));
    const message = envelope.withBytes(bytes, this.#format);
    message.idHash = hashOf(messageIdToString(headers.messageId));
    message.correlationHash = hashOf(correlationIdToString(headers.correlationId));
    return message;
  }

  #apply(envelope: Message, properties: Properties): Map<string, Value | undefined> {
    const changes = new Map<string, Value | undefined>();
    for (const [name, written] of Object.entries(properties)) {
      const value = written === undefined ? undefined : toWireValue(name, written);
      if (value !== undefined) applyControl(envelope, name, value, this.#now());
      else if (name === "JMSXGroupID") envelope.group = undefined;
      else if (DEDUP_NAMES.includes(name)) envelope.dedupId = undefined;
      if (!REMOVED_ON_DELIVERY.has(name)) changes.set(name, value);
    }
    return changes;
  }
}

export function ownLastValueKey({ headers }: Message): string | undefined {
  return LAST_VALUE_NAMES.map((name) => propertyAsKey(name, headers.properties.get(name) ?? null)).find(Boolean);
}

/** For a message that is made from this one. A requester may know its reply only by the id that it sent. */
export function withNewId({ headers }: Message, id: string): Changes["headers"] {
  const { replyTo, correlationId, messageId } = headers;
  return { messageId: asId(id), correlationId: correlationId ?? (replyTo && messageId) };
}

/** For `Changes.headers`. */
export function asId(text: string | undefined): Value | undefined {
  return text === undefined ? undefined : idFromString(text);
}

function hashOf(id: string | undefined): number {
  return id === undefined ? NO_ID : hashIdText(id);
}

function bodyFor({ body, contentType }: Content): Body {
  return typeof body === "string"
    ? { kind: "text", text: body }
    : fromPlainBody(body, contentType ?? "application/octet-stream");
}
