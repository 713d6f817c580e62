import { applyControl, CONTROL_NAMES, MAX_TIME, REMOVED_ON_DELIVERY } from "../../../message/controls.ts";
import type { Destination } from "../../../message/destination.ts";
import { BrokerError } from "../../../message/errors.ts";
import { hashId, hashIdNumber, hashIdText, NO_ID } from "../../../message/id-hash.ts";
import { MAX_PRIORITY, Message } from "../../../message/message.ts";
import { decodeText } from "../../../message/text.ts";
import { FieldReader, malformed } from "../codec/fields.ts";
import { IdCache, type ProducerName, producerNames, skipId, type TransactionName } from "../codec/ids.ts";
import { decodeJavaText } from "../codec/java-text.ts";
import { codeOf } from "../codec/layouts.ts";
import { PrimitiveReader } from "../codec/primitives.ts";
import { tryFromWire } from "../format/destinations.ts";
import { changeProperties, openWireFormat } from "../format/format.ts";
import { BLOB_MESSAGE, readFields, store, storedCode, storedFields } from "../format/stored.ts";
import type { Link, RequestId } from "../link.ts";

const MESSAGE_ID = codeOf("MessageId");
const CONTROL_INITIALS = new Set([...CONTROL_NAMES].map((name) => name.charCodeAt(0)));
const SCHEDULING_REMOVED = [...REMOVED_ON_DELIVERY].map((name) => [name, undefined] as const);

// Shared by all connections, since nothing in them outlives a call.
const fields = new FieldReader();
const properties = new PrimitiveReader();

interface Route {
  readonly destination: Destination;
  readonly alsoTo: readonly Destination[] | undefined;
}

/** Reads a message's frame. What it found stays in its fields until the next. */
export class SendReader {
  request: RequestId = undefined;
  producer: ProducerName | undefined = undefined;
  transaction: TransactionName | undefined = undefined;
  alsoTo: readonly Destination[] | undefined = undefined;
  /** The send's number among its producer's, or 0 if its MessageId is another producer's. */
  sequence = 0;
  /** Of the content and the properties, as they were sent. */
  payloadBytes = 0;
  isCompressed = false;

  readonly #link: Link;
  readonly #transactions: IdCache<"transaction", TransactionName>;
  readonly #producers = producerNames();
  readonly #routes = routes();
  readonly #replyRoutes = routes();
  #route: Route | BrokerError | undefined = undefined;
  #code = 0;

  constructor(link: Link, transactions: IdCache<"transaction", TransactionName>) {
    this.#link = link;
    this.#transactions = transactions;
  }

  /** Reads as far as the MessageId. After an error here, the send cannot even be answered. */
  readHead(frame: FieldReader): void {
    this.#code = frame.byte();
    const commandId = frame.int();
    this.request = frame.bool() ? commandId : undefined;
    this.producer = this.#producers.read(frame);
    this.#route = this.#routes.read(frame);
    this.transaction = this.#transactions.read(frame);
    skipId(frame);
    this.payloadBytes = 0;
  }

  /** The stored form is made in place, so the frame cannot be read again. */
  readMessage(frame: FieldReader): Message {
    const { version } = this.#link;
    const start = frame.at - 1;
    frame.source[start] = this.#code;
    const isStorable = version >= 10 && this.#code !== BLOB_MESSAGE;
    return (
      (isStorable ? this.#fromStored(frame.source.subarray(start, frame.end)) : undefined) ??
      (this.#fromStored(store(this.#code, readFields(frame, this.#code, version))) as Message)
    );
  }

  /** Checks each field. It gives up at a nested structure that a stored message must not have. */
  #fromStored(stored: Uint8Array): Message | undefined {
    const reader = fields.reset(stored, 1);
    if (!reader.bool() || reader.byte() !== MESSAGE_ID) throw malformed("a message has no MessageId");
    const textHash = idField(reader);
    const producer = this.#producers.read(reader);
    const isOwn = producer?.key === this.producer?.key;
    const sequence = reader.long();
    this.sequence = isOwn ? sequence : 0;
    reader.skip(8);
    if (reader.bool()) return undefined;
    const group = reader.string();
    reader.skip(4);
    const correlationHash = idField(reader);
    const isPersistent = reader.bool();
    const expiration = reader.long();
    const priority = reader.byte();
    const replyTo = this.#replyRoutes.read(reader);
    reader.skip(8);
    reader.checkString();
    const contentBytes = reader.skipBytes();
    const propertyBytes = reader.skipBytes();
    const propertiesEnd = reader.at;
    this.payloadBytes = contentBytes + propertyBytes;
    if (!this.#readTrailer(reader)) return undefined;
    reader.release();

    const route = this.#route ?? new BrokerError("INVALID_DESTINATION", "The message has no destination.");
    if (route instanceof BrokerError) throw route;
    if (replyTo instanceof BrokerError) throw replyTo;
    this.alsoTo = route.alsoTo;
    const message = new Message(openWireFormat, stored, route.destination);
    message.idHash = textHash === NO_ID && producer ? hashIdNumber(sequence, producer.idHash) : textHash;
    message.correlationHash = correlationHash;
    message.durable = isPersistent;
    message.priority = Math.min(priority, MAX_PRIORITY);
    message.expiresAt = expiration > 0 ? Math.min(expiration, MAX_TIME) : 0;
    if (group !== null) applyControl(message, "JMSXGroupID", group, 0);
    return propertyBytes === 0 ? message : this.#obey(message, propertiesEnd - propertyBytes, propertiesEnd);
  }

  /** Says whether the fields after the properties are fit to be stored. */
  #readTrailer(reader: FieldReader): boolean {
    if (reader.bool() || reader.bool()) return false;
    this.isCompressed = reader.bool();
    reader.skip(4);
    if (reader.bool()) return false;
    reader.skip(8);
    reader.checkString();
    reader.skip(2);
    if (reader.bool()) return false;
    reader.skip(17);
    return reader.at === reader.end || this.#code === BLOB_MESSAGE;
  }

  /** Checks the properties, and decodes only those that are controls. */
  #obey(message: Message, start: number, end: number): Message {
    const { bytes } = message;
    const reader = properties.reset(bytes, start, end);
    let isScheduled = false;
    for (let left = reader.int(); left > 0; left--) {
      const nameStart = reader.skipText();
      const valueStart = reader.at;
      reader.skipValue();
      if (!CONTROL_INITIALS.has(bytes[nameStart] as number)) continue;
      const name = decodeText(bytes.subarray(nameStart, valueStart));
      if (!CONTROL_NAMES.has(name)) continue;
      const value = new PrimitiveReader().reset(bytes, valueStart).value();
      applyControl(message, name, value, this.#link.scheduler.now());
      isScheduled ||= REMOVED_ON_DELIVERY.has(name);
    }
    reader.release();
    if (!isScheduled) return message;
    const sent = storedFields(bytes);
    const kept = changeProperties(sent.properties, SCHEDULING_REMOVED);
    return message.withBytes(store(storedCode(bytes), { ...sent, properties: kept }));
  }
}

/** Checks a string, and gives its hash. Beyond ASCII, Java's encoding may differ from UTF-8. */
function idField(reader: FieldReader): number {
  if (!reader.bool()) return NO_ID;
  const start = reader.skipText();
  const { source, at: end } = reader;
  for (let at = start; at < end; at++) {
    if ((source[at] as number) > 0x7f) return hashIdText(decodeJavaText(source.subarray(start, end)));
  }
  return hashId(source, start, end);
}

/** A bad name is kept as its error, since the rest of the frame says whom to tell. */
function routes(): IdCache<"destination", Route | BrokerError> {
  return new IdCache("destination", (written) => {
    const members = tryFromWire(written);
    if (members instanceof BrokerError) return members;
    return { destination: members[0], alsoTo: members.length > 1 ? members.slice(1) : undefined };
  });
}
