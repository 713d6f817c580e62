import type { Producer, ProducerListener, Transaction } from "../../../core/api/index.ts";
import type { Destination } from "../../../message/destination.ts";
import type { BrokerError } from "../../../message/errors.ts";
import { Message } from "../../../message/message.ts";
import { writeShortText } from "../codec/fields.ts";
import { beginFrame, endFrame, type Frame, METHOD_FRAME } from "../codec/frames.ts";
import { METHODS } from "../codec/methods.ts";
import { asReply, REPLY_CODES, ReplyError } from "../codec/reply.ts";
import { writeAddress } from "../content-writer.ts";
import { amqp091Format } from "../format/format.ts";
import type { ChannelLink } from "../link.ts";
import { Confirms } from "./confirms.ts";
import { LargeSends } from "./large-sends.ts";
import { type Publish, PublishReader } from "./publish-reader.ts";

/** A channel's publishes: their way to the core, and their confirms, returns and transactions. */
export class Publisher implements ProducerListener {
  readonly largeSends: LargeSends;
  readonly #channel: ChannelLink;
  readonly #replyQueue: () => Destination | undefined;
  readonly #reader: PublishReader;
  readonly #producer: Producer;
  #confirms: Confirms | undefined = undefined;
  #transaction: Transaction | undefined = undefined;
  #committing: Transaction | undefined = undefined;
  #lastSendBytes = 0;
  #isClosed = false;

  constructor(channel: ChannelLink, replyQueue: () => Destination | undefined) {
    this.#channel = channel;
    this.#replyQueue = replyQueue;
    this.largeSends = new LargeSends(channel.link.context.scheduler);
    this.#reader = new PublishReader(channel.link);
    this.#producer = channel.link.session.createProducer(this);
  }

  get awaitsContent(): boolean {
    return this.#reader.awaitsContent;
  }

  get isHeldBack(): boolean {
    return !this.#isClosed && this.#producer.heldBytes > 0;
  }

  get backlogBytes(): number {
    return this.#isClosed ? 0 : this.#producer.heldBytes;
  }

  get lastSendBytes(): number {
    return Math.min(this.#lastSendBytes, this.backlogBytes);
  }

  begin(frame: Frame): void {
    this.#reader.begin(frame);
  }

  takeContent(frame: Frame): void {
    const stored = this.#reader.takeContent(frame);
    if (stored !== undefined) this.#send(this.#reader.publish, stored);
  }

  selectConfirms(): void {
    if (this.#transaction !== undefined) throw refusal("A channel with transactions cannot use confirms as well.");
    this.#confirms ??= new Confirms(this.#channel.output, this.#producer.sent);
  }

  selectTransactions(): void {
    if (this.#confirms !== undefined) throw refusal("A channel with confirms cannot use transactions as well.");
    this.#transaction ??= this.#channel.link.session.begin();
  }

  /** Begins the next one, and returns the one that is to end. */
  nextTransaction(): Transaction {
    const ending = this.#transaction;
    if (ending === undefined) throw refusal("The channel is not transactional. Send tx.select first.");
    this.#transaction = this.#channel.link.session.begin();
    return ending;
  }

  commit(transaction: Transaction, done: (error?: BrokerError) => void): void {
    this.#committing = transaction;
    transaction.commit((error) => {
      this.#committing = undefined;
      done(error);
    });
  }

  close(): void {
    this.#isClosed = true;
    this.#reader.content.abandon();
    this.largeSends.stopWaiting();
    this.#producer.close();
    this.#transaction?.rollback("keep");
    this.#committing?.rollback("keep");
  }

  confirmed(through: number): void {
    this.#confirms?.confirm(through);
    this.largeSends.confirmed(through);
  }

  // As in RabbitMQ, only a publisher that asked for confirms hears of a full queue.
  refused(sendNumber: number, error: BrokerError): void {
    if (error.code === "QUEUE_FULL") this.#confirms?.refuse(sendNumber);
    else this.#channel.fail(asReply(error), METHODS["basic.publish"].id);
  }

  unblocked(): void {
    this.#channel.link.pressure.adjust();
  }

  #send({ route, isMandatory, instructions }: Publish, stored: Uint8Array): void {
    const { context, pressure } = this.#channel.link;
    const replyQueue = instructions.wantsDirectReply ? this.#requireReplyQueue() : undefined;
    const message = new Message(amqp091Format, instructions.rewrite(stored, replyQueue), route.destination);
    instructions.fillEnvelope(message, context.scheduler);
    const alsoTo = instructions.alsoTo(route.exchange);
    message.neverCreates = true;
    if (isMandatory && !route.destination.isTemporary) message.onRouted = this.#returnIfUntaken;
    message.large = this.#reader.content.finishLarge();
    this.#lastSendBytes = message.bytes.length;
    this.#producer.send(message, this.#transaction, alsoTo);
    if (!this.isHeldBack) return;
    pressure.watch(this);
    if (message.large !== undefined) this.largeSends.sent(this.#producer.sent);
  }

  #requireReplyQueue(): Destination {
    const queue = this.#replyQueue();
    if (queue !== undefined) return queue;
    throw refusal("fast reply consumer does not exist: consume from amq.rabbitmq.reply-to on this channel first.");
  }

  readonly #returnIfUntaken = (message: Message, isTaken: boolean): void => {
    if (isTaken || this.#isClosed) return;
    const { output } = this.#channel;
    const out = output.writer();
    const start = beginFrame(out, METHOD_FRAME, output.number);
    out.uint32(METHODS["basic.return"].id);
    out.uint16(REPLY_CODES.NO_ROUTE);
    writeShortText(out, "NO_ROUTE");
    writeAddress(out, message.bytes);
    endFrame(out, start);
    output.content(message, message.bytes);
  };
}

function refusal(explanation: string): ReplyError {
  return new ReplyError("PRECONDITION_FAILED", explanation);
}
