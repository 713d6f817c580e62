import type { Body, Headers } from "../../message/content.ts";
import { BrokerError } from "../../message/errors.ts";
import { correlationIdToString } from "../../message/ids.ts";
import { fromWireEntries, parseBody, plainBody } from "../../message/js-values.ts";
import { DEFAULT_PRIORITY, MAX_PRIORITY } from "../../message/message.ts";
import { POSITION_PROPERTY } from "../../message/replay-start.ts";
import { SOURCE } from "../../protocols/amqp10/codec/annotations.ts";
import { integerOf, namedEntriesOf, textOf } from "../../protocols/amqp10/codec/field-types.ts";
import { bodyOf, headersOf, parseAddress, SectionReader } from "../../protocols/amqp10/codec/index.ts";
import { CONTENT_TYPE, DELIVERY_COUNT, GROUP_ID, REPLY_TO } from "../../protocols/amqp10/codec/sections.ts";
import type { Address } from "../address.ts";
import type { StandardSchema } from "../api/destinations.ts";
import type { Message, PropertyValue } from "../api/message.ts";
import { valueIn } from "../schemas.ts";
import { streamOf } from "./bodies.ts";
import type { Delivery } from "./delivery.ts";

const MAX_REASON_LENGTH = 4096;
const UNREAD = Symbol("unread");

/** Decodes each part of a message when it is first asked for. */
export class ReceivedMessage implements Message {
  readonly #delivery: Delivery;
  readonly #sections: SectionReader;
  readonly #source: Address;
  #body: unknown = UNREAD;
  #headers: Headers | undefined;
  #properties: Message["properties"] | undefined;

  constructor(delivery: Delivery, bytes: Uint8Array, source: Address) {
    this.#delivery = delivery;
    this.#sections = new SectionReader(bytes);
    this.#source = source;
  }

  /** `undefined` for anything that did not come from `receive` or a loop. */
  static deliveryOf(message: unknown): Delivery | undefined {
    return message instanceof ReceivedMessage ? message.#delivery : undefined;
  }

  /** From now on its body is what the schema makes of it. Throws if it does not meet that. */
  static async applySchema(message: Message, schema: StandardSchema): Promise<void> {
    (message as ReceivedMessage).#body = valueIn(await schema["~standard"].validate(message.body));
  }

  /** For a message whose body is to be had only from `stream()`, what that holds. */
  static streamedKindOf(message: Message): Body["kind"] | undefined {
    const received = message as ReceivedMessage;
    return received.#delivery.large && bodyOf(received.#sections).kind;
  }

  /** The body before any JSON in it is parsed, which could change its numbers. */
  static unparsedBodyOf(message: Message): unknown {
    if (ReceivedMessage.streamedKindOf(message) !== undefined) {
      const cause = "This message is large and was received with the option stream";
      throw new BrokerError("MESSAGE_TOO_LARGE", `${cause}, so read its body with stream().`);
    }
    return plainBody(bodyOf((message as ReceivedMessage).#sections));
  }

  get body(): unknown {
    if (this.#body === UNREAD) this.#body = parseBody(ReceivedMessage.unparsedBodyOf(this), this.contentType);
    return this.#body;
  }

  stream(): ReadableStream<Uint8Array> {
    return this.#delivery.large?.stream() ?? streamOf(bodyOf(this.#sections));
  }

  get position(): number | undefined {
    return integerOf(this.#read.properties.get(POSITION_PROPERTY));
  }

  get properties(): Message["properties"] {
    this.#properties ??= fromWireEntries(this.#read.properties) as Record<string, PropertyValue>;
    return this.#properties;
  }

  get destination(): string {
    const { destination, isSingle } = this.#source;
    if (isSingle) return destination.key;
    const label = textOf(namedEntriesOf(this.#sections.get("delivery-annotations")).get(SOURCE));
    const address = label ?? this.#sections.properties.to;
    try {
      return address === undefined ? destination.key : parseAddress(address, "queue")[0].key;
    } catch {
      // A name that the broker made, such as a dead-letter queue's, may be longer than a client's may be.
      return destination.key;
    }
  }

  get messageId(): string | undefined {
    return correlationIdToString(this.#read.messageId);
  }

  get correlationId(): string | undefined {
    return correlationIdToString(this.#read.correlationId);
  }

  get replyTo(): string | undefined {
    return this.#sections.field(REPLY_TO) === undefined ? undefined : this.#read.replyTo?.key;
  }

  get type(): string | undefined {
    return this.#read.type;
  }

  get contentType(): string | undefined {
    return this.#sections.field(CONTENT_TYPE);
  }

  get group(): string | undefined {
    return this.#sections.field(GROUP_ID) ?? textOf(this.#read.properties.get("JMSXGroupID"));
  }

  get priority(): number {
    return Math.min(this.#sections.header.priority ?? DEFAULT_PRIORITY, MAX_PRIORITY);
  }

  get persistent(): boolean {
    return this.#sections.header.durable ?? false;
  }

  get timestamp(): Date | undefined {
    const { timestamp } = this.#read;
    return timestamp === undefined ? undefined : new Date(timestamp);
  }

  get redelivered(): boolean {
    return this.deliveryCount > 1;
  }

  get deliveryCount(): number {
    return (this.#sections.field(DELIVERY_COUNT) ?? 0) + 1;
  }

  ack(): Promise<void> {
    return this.#delivery.ack();
  }

  release(): Promise<void> {
    return this.#delivery.release();
  }

  retry(): Promise<void> {
    return this.#delivery.retry();
  }

  reject(reason?: string): Promise<void> {
    return this.#delivery.reject(reason === undefined ? undefined : String(reason).slice(0, MAX_REASON_LENGTH));
  }

  // Getters would be left out of JSON.stringify and console.log.
  toJSON() {
    const { destination, messageId, correlationId, replyTo, type, contentType, group, timestamp } = this;
    const { priority, persistent, redelivered, deliveryCount, position, properties } = this;
    const body = this.#delivery.large === undefined ? this.body : undefined;
    const fromSender = { messageId, correlationId, replyTo, type, contentType, group, timestamp, priority, persistent };
    return { destination, ...fromSender, redelivered, deliveryCount, position, properties, body };
  }

  [Symbol.for("nodejs.util.inspect.custom")]() {
    return this.toJSON();
  }

  get #read(): Headers {
    this.#headers ??= headersOf(this.#sections);
    return this.#headers;
  }
}
