import type { ConsumerListener, ConsumerOptions, Delivery, Departure } from "../../../core/api/index.ts";
import { readWhole } from "../../../message/controls.ts";
import type { Destination } from "../../../message/destination.ts";
import { BrokerError, quote } from "../../../message/errors.ts";
import type { Message } from "../../../message/message.ts";
import { METHODS, type Method } from "../codec/methods.ts";
import { asReply, ReplyError } from "../codec/reply.ts";
import type { Table } from "../codec/table-reader.ts";
import { DIRECT_REPLY_TO, queueNamed } from "../format/addresses.ts";
import { MAX_CONSUMERS } from "../limits.ts";
import type { ChannelLink } from "../link.ts";
import { generateName } from "../names.ts";
import { deliverOpening, GET_OK_OPENING, writeDelivery } from "./delivery-writer.ts";
import { Subscription } from "./subscription.ts";
import { Unacked } from "./unacked.ts";
import { Window } from "./window.ts";

/** A channel's consumers, and its `basic.get`. */
export class Consumers {
  readonly window: Window;
  readonly unacked: Unacked;
  readonly #channel: ChannelLink;
  readonly #byTag = new Map<string, Subscription>();
  /** Also those that were cancelled and still have deliveries. */
  readonly #all = new Set<Subscription>();
  #replies: { readonly tag: string; readonly queue: Destination } | undefined = undefined;

  constructor(channel: ChannelLink) {
    this.#channel = channel;
    this.window = new Window(channel.output);
    this.unacked = new Unacked(this.window);
  }

  /** The temporary queue behind this channel's direct reply-to. */
  get replyQueue(): Destination | undefined {
    return this.#replies?.queue;
  }

  consume(method: Method<"basic.consume">, queueName: string): void {
    const { link, output } = this.#channel;
    const tag = method.consumerTag || generateName("amq.ctag-");
    if (this.#byTag.has(tag)) throw new ReplyError("NOT_ALLOWED", `attempt to reuse consumer tag ${quote(tag)}`);
    if (link.usage.consumers >= MAX_CONSUMERS) {
      throw new BrokerError("LIMIT_EXCEEDED", `A connection may have at most ${MAX_CONSUMERS} consumers.`);
    }
    const options = { autoAck: method.noAck, sole: method.exclusive, ...readArguments(method.arguments) };
    const queue = queueName === DIRECT_REPLY_TO ? this.#expectReplies(tag, method.noAck) : queueNamed(queueName);
    const opening = deliverOpening(tag);
    const deliver: ConsumerListener["deliver"] = (message, delivery) =>
      this.#deliver(subscription, opening, message, delivery);
    const subscription = this.#subscribe(queue, options, {
      deliver,
      deliverAtOnce: (message, delivery) => {
        if (options.autoAck) deliver(message, delivery);
        return options.autoAck;
      },
      closed: (cause) => this.#evicted(subscription, tag, cause),
    });
    this.#byTag.set(tag, subscription);
    link.usage.consumers++;
    if (!method.noWait) output.method("basic.consume-ok", { consumerTag: tag });
  }

  cancel(tag: string): void {
    const subscription = this.#byTag.get(tag);
    if (subscription === undefined) return;
    this.#byTag.delete(tag);
    this.#channel.link.usage.consumers--;
    this.#detach(subscription);
    if (this.#replies?.tag === tag) this.#endReplies();
  }

  get(queueName: string, noAck: boolean): void {
    const { link, output } = this.#channel;
    const queue = queueNamed(queueName);
    let state: "waiting" | "given" | "over" = "waiting";
    const finish = (): void => {
      if (state === "over") return;
      if (state === "waiting") output.method("basic.get-empty");
      state = "over";
      resume(() => this.#detach(subscription));
    };
    const subscription = this.#subscribe(
      queue,
      { autoAck: noAck, polls: true, credit: 1 },
      {
        deliver: (message, delivery) => {
          state = "given";
          this.#deliver(subscription, GET_OK_OPENING, message, delivery, link.session.topology.checkQueue(queue).ready);
          link.context.scheduler.defer(finish);
        },
        closed: (cause) => {
          this.#evicted(subscription, undefined, cause);
          if (cause.code !== "ACK_TIMEOUT") link.context.scheduler.defer(finish);
        },
      },
    );
    const resume = this.#channel.suspend();
    subscription.consumer.drain(() => link.context.scheduler.defer(finish));
  }

  close(departure: Departure): void {
    for (const subscription of this.#all) {
      this.window.remove(subscription);
      subscription.close(departure);
    }
    this.#channel.link.usage.consumers -= this.#byTag.size;
    this.#byTag.clear();
    this.#endReplies();
  }

  #subscribe(queue: Destination, options: Omit<ConsumerOptions, "sources">, listener: ConsumerListener): Subscription {
    const { session } = this.#channel.link;
    // Or the core would create it.
    session.topology.checkQueue(queue);
    try {
      const consumer = session.createConsumer({ ...options, sources: [queue] }, listener);
      const subscription = new Subscription(consumer, options, this.#all);
      this.window.add(subscription);
      return subscription;
    } catch (error) {
      if (!(error instanceof BrokerError) || error.code !== "IN_USE") throw error;
      // Spring looks for the word "exclusive".
      throw new ReplyError("ACCESS_REFUSED", `The queue is in exclusive use, or cannot be had so. ${error.message}`);
    }
  }

  #detach(subscription: Subscription): void {
    this.window.remove(subscription);
    subscription.detach();
  }

  #deliver(subscription: Subscription, opening: Uint8Array, message: Message, delivery: Delivery, left?: number): void {
    const tag = this.unacked.add(delivery, subscription);
    writeDelivery(this.#channel, opening, tag, message, delivery.deliveryCount, left);
    this.window.delivered(subscription);
  }

  #evicted(subscription: Subscription, tag: string | undefined, cause: BrokerError): void {
    const { link, output } = this.#channel;
    if (cause.code === "ACK_TIMEOUT" || cause.code === "INTERNAL") {
      this.#channel.fail(asReply(cause), cause.code === "INTERNAL" ? METHODS["basic.deliver"].id : 0);
    } else if (tag !== undefined && this.#byTag.get(tag) === subscription) {
      this.cancel(tag);
      if (!link.agreement.capabilities.has("consumer_cancel_notify")) return;
      // A client that deleted the queue itself may close at this word, and then would miss its delete-ok.
      this.#channel.afterAnswer(() => output.method("basic.cancel", { consumerTag: tag, noWait: true }));
    }
  }

  #expectReplies(tag: string, noAck: boolean): Destination {
    if (!noAck) throw new ReplyError("PRECONDITION_FAILED", "reply consumer cannot acknowledge: set no-ack.");
    if (this.#replies !== undefined) throw new ReplyError("PRECONDITION_FAILED", "reply consumer already set");
    this.#replies = { tag, queue: this.#channel.link.session.createTemporary("queue") };
    return this.#replies.queue;
  }

  #endReplies(): void {
    const queue = this.#replies?.queue;
    this.#replies = undefined;
    if (queue !== undefined) this.#channel.link.session.deleteTemporary(queue);
  }
}

function readArguments(table: Table): Pick<ConsumerOptions, "selector" | "priority"> {
  const selector = table.get("x-selector") ?? undefined;
  const priority = table.get("x-priority") ?? "0";
  if (selector !== undefined && typeof selector !== "string") {
    throw new BrokerError("INVALID_ARGUMENT", "The argument x-selector must be text.");
  }
  return { selector, priority: readWhole("x-priority", priority, -(2 ** 31), 2 ** 31 - 1, "a whole number") };
}
