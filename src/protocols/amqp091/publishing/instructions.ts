import { applyControl, CONTROL_NAMES, MAX_TIME, REMOVED_ON_DELIVERY } from "../../../message/controls.ts";
import type { Destination } from "../../../message/destination.ts";
import { BrokerError, quote } from "../../../message/errors.ts";
import { hashId, NO_ID } from "../../../message/id-hash.ts";
import { DEFAULT_PRIORITY, MAX_PRIORITY, type Message } from "../../../message/message.ts";
import { decodeText, encodeText } from "../../../message/text.ts";
import { isTagged, type Value } from "../../../message/value.ts";
import { FieldReader } from "../codec/fields.ts";
import type { PropertyName, PropertyVisitor } from "../codec/properties.ts";
import { checkValue, readValue } from "../codec/table-reader.ts";
import { DIRECT_REPLY_TO, destinationOf, replyKeyOf } from "../format/addresses.ts";
import { changeHeaders, storedProperties, withProperties } from "../format/stored.ts";
import { MAX_EXTRA_KEYS } from "../limits.ts";

const PERSISTENT = 2;
const NOTED_HEADERS: ReadonlySet<string> = new Set([...CONTROL_NAMES, "CC", "BCC"]);
// A name's length and first letter rule out nearly every other header without making a string of it.
const NOTED_OPENINGS: ReadonlySet<number> = new Set(
  [...NOTED_HEADERS].map((name) => (name.length << 8) | name.charCodeAt(0)),
);

/** What a publish's properties ask of the broker. Gathering that also checks them, so nothing malformed is stored. */
export class Instructions implements PropertyVisitor {
  #durable = false;
  #priority = DEFAULT_PRIORITY;
  #ttlMs: number | undefined = undefined;
  #headers: Map<string, Value> | undefined = undefined;
  #idHash = NO_ID;
  #correlationHash = NO_ID;
  userId: string | undefined = undefined;
  wantsDirectReply = false;

  property(name: PropertyName, bytes: Uint8Array, start: number, end: number): void {
    if (name === "deliveryMode") this.#durable = bytes[start] === PERSISTENT;
    else if (name === "headers") this.#scanHeaders(new FieldReader(bytes, start, end));
    else if (name === "priority") this.#priority = Math.min(bytes[start] as number, MAX_PRIORITY);
    else if (name === "expiration") this.#ttlMs = readExpiration(decodeText(bytes.subarray(start, end)));
    else if (name === "messageId") this.#idHash = hashId(bytes, start, end);
    else if (name === "correlationId") this.#correlationHash = hashId(bytes, start, end);
    else if (name === "userId") this.userId = decodeText(bytes.subarray(start, end));
    else if (name === "replyTo" && end - start === DIRECT_REPLY_TO.length) {
      this.wantsDirectReply = decodeText(bytes.subarray(start, end)) === DIRECT_REPLY_TO;
    }
  }

  /** The bytes as consumers are to see them. */
  rewrite(stored: Uint8Array, replyQueue: Destination | undefined): Uint8Array {
    if (this.#headers === undefined && replyQueue === undefined) return stored;
    const removed = [...(this.#headers?.keys() ?? [])].filter(
      (name) => name === "BCC" || REMOVED_ON_DELIVERY.has(name),
    );
    if (removed.length === 0 && replyQueue === undefined) return stored;
    const properties = storedProperties(stored);
    if (replyQueue !== undefined) properties.replyTo = encodeText(replyKeyOf(replyQueue));
    properties.headers = changeHeaders(properties.headers, new Map(removed.map((name) => [name, undefined])));
    return withProperties(stored, properties);
  }

  /** The clock is asked only by a message that needs it. */
  fillEnvelope(message: Message, time: { now(): number }): void {
    message.durable = this.#durable;
    message.priority = this.#priority;
    message.idHash = this.#idHash;
    message.correlationHash = this.#correlationHash;
    if (this.#headers !== undefined) {
      for (const [name, value] of this.#headers) obey(message, name, value, time.now());
    }
    // As with RabbitMQ's delayed exchange, a message's time to live starts when it reaches its queue.
    if (this.#ttlMs !== undefined) {
      message.expiresAt = Math.min(Math.max(time.now(), message.deliverAt) + this.#ttlMs, MAX_TIME);
    }
  }

  /** Where `CC` and `BCC` send it as well. */
  alsoTo(exchange: string): Destination[] | undefined {
    if (this.#headers === undefined) return undefined;
    const keys = [...routingKeys("CC", this.#headers), ...routingKeys("BCC", this.#headers)];
    if (keys.length > MAX_EXTRA_KEYS) throw invalid(`CC and BCC may add at most ${MAX_EXTRA_KEYS} routing keys.`);
    return keys.length === 0 ? undefined : keys.map((key) => destinationOf(exchange, key));
  }

  #scanHeaders(reader: FieldReader): void {
    const { bytes } = reader;
    while (reader.hasMore) {
      const nameStart = reader.skip(reader.uint8());
      const valueStart = reader.at;
      checkValue(reader);
      if (!NOTED_OPENINGS.has(((valueStart - nameStart) << 8) | (bytes[nameStart] as number))) continue;
      const name = decodeText(bytes.subarray(nameStart, valueStart));
      if (!NOTED_HEADERS.has(name) || this.#headers?.has(name)) continue;
      this.#headers ??= new Map();
      // A copy, since the body may come in a later read.
      this.#headers.set(name, readValue(new FieldReader(new Uint8Array(bytes.subarray(valueStart, reader.at)))));
    }
  }
}

function obey(message: Message, name: string, value: Value, now: number): void {
  try {
    applyControl(message, name, value, now);
  } catch (error) {
    // RabbitMQ's delayed exchange takes a negative or malformed delay for none, and its users rely on that.
    if (name !== "x-delay" || !(error instanceof BrokerError)) throw error;
  }
}

function readExpiration(text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  throw invalid(`invalid expiration ${quote(text)}: it must be a whole number of milliseconds, 0 or more.`);
}

function routingKeys(name: string, headers: ReadonlyMap<string, Value>): string[] {
  const value = headers.get(name) ?? null;
  if (value === null) return [];
  if (!isTagged(value) || value.type !== "list") throw invalid(`The header ${name} must be an array of routing keys.`);
  return value.value.filter((key) => typeof key === "string");
}

function invalid(explanation: string): BrokerError {
  return new BrokerError("INVALID_MESSAGE", explanation);
}
