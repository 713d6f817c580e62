import type { Consumer, ConsumerListener, ConsumerOptions, Delivery, Session } from "../../core/api/index.ts";
import type { Destination } from "../../message/destination.ts";
import type { BrokerError } from "../../message/errors.ts";
import type { LargeBody } from "../../message/large-body.ts";
import type { Message } from "../../message/message.ts";
import { NUL } from "./codec/escaping.ts";
import type { Link } from "./link.ts";
import { MessageWriter } from "./message-writer.ts";
import type { AckMode } from "./subscribe-headers.ts";
import { Unsettled } from "./unsettled.ts";

export interface SubscriptionRequest {
  /** Absent only in 1.0. */
  readonly id: string | undefined;
  /** The destination as the client wrote it. */
  readonly address: string;
  readonly ackMode: AckMode;
  readonly options: ConsumerOptions;
  /** The exchange and key that it was made for, if its source is a queue bound to those. */
  readonly exchange?: Destination;
}

/** One SUBSCRIBE: a consumer of the core, and what it has been given. */
export class Subscription implements ConsumerListener {
  /** Never used twice on a connection. An `ack` header is this, a hyphen and the message's id. */
  readonly number: number;
  readonly request: SubscriptionRequest;
  readonly needsAcks: boolean;
  readonly unsettled = new Unsettled();
  highestMessageId = 0;
  readonly #link: Link;
  readonly #writer: MessageWriter;
  readonly #consumer: Consumer;
  #isWithheld = false;
  #isSendingBody = false;
  #isOpen = true;

  constructor(link: Link, session: Session, number: number, request: SubscriptionRequest) {
    const { id, address, ackMode, options, exchange } = request;
    const isOneName = options.sources.length === 1 && !options.sources[0]?.isPattern && exchange === undefined;
    this.number = number;
    this.request = request;
    this.needsAcks = ackMode !== "auto" && !options.browse;
    this.#link = link;
    this.#writer = new MessageWriter(link.version, {
      subscription: id,
      destination: isOneName ? address : undefined,
      showsWhereSent: exchange !== undefined,
      ackPrefix: ackMode === "auto" ? undefined : `${number}-`,
    });
    this.#consumer = session.createConsumer(options, this);
    if (link.wire.congested) this.#consumer.setPaused(true);
    if (options.browse) this.#consumer.drain(() => this.#endBrowse());
  }

  get oldestUnsettled(): Delivery | undefined {
    return this.#consumer.oldestUnsettled;
  }

  deliver(message: Message, delivery: Delivery): void {
    const { wire } = this.#link;
    if (message.large === undefined) this.#writer.write(wire.output(), message, delivery);
    else this.#deliverLarge(message, message.large, delivery);
    if (this.needsAcks) this.unsettled.add(delivery);
    if (delivery.messageId > this.highestMessageId) this.highestMessageId = delivery.messageId;
    if (wire.congested) this.#consumer.setPaused(true);
  }

  deliverAtOnce(message: Message, delivery: Delivery): boolean {
    if (!this.needsAcks) this.deliver(message, delivery);
    return !this.needsAcks;
  }

  closed(cause: BrokerError): void {
    this.#isOpen = false;
    this.#link.fail(cause);
  }

  /** Keeps messages back, so that the SUBSCRIBE's receipt can go first. */
  withhold(isWithheld: boolean): void {
    this.#isWithheld = isWithheld;
    this.adjustFlow();
  }

  adjustFlow(): void {
    if (this.#isOpen) this.#consumer.setPaused(this.#isWithheld || this.#isSendingBody || this.#link.wire.congested);
  }

  close(): void {
    if (!this.#isOpen) return;
    this.#isOpen = false;
    // STOMP never says which deliveries the application has seen.
    this.#consumer.close("lost");
  }

  /** It takes nothing more meanwhile, so that other consumers of its queue can. */
  #deliverLarge(message: Message, large: LargeBody, delivery: Delivery): void {
    const { wire } = this.#link;
    this.#writer.writeHead(wire.output(), message, large, delivery);
    this.#isSendingBody = true;
    this.adjustFlow();
    wire.sendBody(large.open(), () => {
      this.#isSendingBody = false;
    });
    wire.output().uint8(NUL);
  }

  #endBrowse(): void {
    this.#writer.writeEndOfBrowse(this.#link.wire.output(), this.request.address);
    this.close();
  }
}
