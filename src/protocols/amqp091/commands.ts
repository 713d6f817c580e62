import type { Departure } from "../../core/api/index.ts";
import { FieldReader } from "./codec/fields.ts";
import { type Frame, METHOD_FRAME } from "./codec/frames.ts";
import { readMethod } from "./codec/method-codec.ts";
import { METHODS, type Method } from "./codec/methods.ts";
import { asReply, ReplyError } from "./codec/reply.ts";
import { Consumers } from "./consuming/consumers.ts";
import { Declarations } from "./declarations.ts";
import type { ChannelLink } from "./link.ts";
import { Publisher } from "./publishing/publisher.ts";

const PUBLISH = METHODS["basic.publish"].id;
const ACK = METHODS["basic.ack"].id;
/** The methods that could miss an earlier publish, or change where it goes, if they overtook it. */
const FOLLOWS_PUBLISHES = /^(?:basic\.get$|queue\.|exchange\.)/;

/** Hands each frame of an open channel to the part that it is for. A refusal is thrown. */
export class Commands {
  readonly #channel: ChannelLink;
  readonly #declarations: Declarations;
  readonly #consumers: Consumers;
  readonly #publisher: Publisher;

  constructor(channel: ChannelLink) {
    this.#channel = channel;
    this.#declarations = new Declarations(channel);
    this.#consumers = new Consumers(channel);
    this.#publisher = new Publisher(channel, () => this.#consumers.replyQueue);
  }

  get hasLargeSends(): boolean {
    return this.#publisher.largeSends.isPending;
  }

  handle(frame: Frame, methodId: number): void {
    if (frame.type !== METHOD_FRAME || this.#publisher.awaitsContent) {
      this.#publisher.takeContent(frame);
    } else if (methodId === PUBLISH) {
      this.#publisher.begin(frame);
    } else if (methodId === ACK) {
      const reader = new FieldReader(frame.bytes, frame.start + 4, frame.end);
      this.#consumers.unacked.settle(reader.uint64(), (reader.uint8() & 1) !== 0, "ack");
    } else {
      const method = readMethod(frame);
      if (this.hasLargeSends && FOLLOWS_PUBLISHES.test(method.name)) this.#obeyAfterLargeSends(method);
      else this.#obey(method);
    }
  }

  /** Suspends the channel until its large publishes are in their queues. */
  afterLargeSends(task: () => void): void {
    const resume = this.#channel.suspend();
    this.#publisher.largeSends.after(() => resume(task));
  }

  outputHasRoom(): void {
    this.#consumers.window.update();
  }

  close(departure: Departure): void {
    this.#publisher.close();
    this.#consumers.close(departure);
  }

  #obey(method: Method): void {
    const { output } = this.#channel;
    const consumers = this.#consumers;
    switch (method.name) {
      case "basic.consume":
        consumers.consume(method, this.#declarations.queueName(method.queue));
        break;
      case "basic.get":
        consumers.get(this.#declarations.queueName(method.queue), method.noAck);
        break;
      case "basic.cancel":
        consumers.cancel(method.consumerTag);
        if (!method.noWait) output.method("basic.cancel-ok", method);
        break;
      case "basic.cancel-ok":
        // Some clients answer the broker's own basic.cancel.
        break;
      case "basic.qos":
        if (method.prefetchSize !== 0) throw notImplemented("A prefetch size", "Use a prefetch count.");
        consumers.window.setPrefetch(method.prefetchCount, method.global);
        output.method("basic.qos-ok");
        break;
      case "basic.nack":
      case "basic.reject": {
        const multiple = method.name === "basic.nack" && method.multiple;
        consumers.unacked.settle(method.deliveryTag, multiple, method.requeue ? "requeue" : "reject");
        break;
      }
      case "basic.recover":
      case "basic.recover-async":
        if (!method.requeue) throw notImplemented("Recovering without requeue", "Set requeue.");
        consumers.unacked.requeueAll();
        if (method.name === "basic.recover") output.method("basic.recover-ok");
        break;
      case "channel.flow":
        consumers.window.setFlowing(method.active);
        output.method("channel.flow-ok", method);
        break;
      case "confirm.select":
        this.#publisher.selectConfirms();
        if (!method.noWait) output.method("confirm.select-ok");
        break;
      case "tx.select":
        this.#publisher.selectTransactions();
        consumers.unacked.isTransacted = true;
        output.method("tx.select-ok");
        break;
      case "tx.commit":
        this.#commit();
        break;
      case "tx.rollback":
        this.#publisher.nextTransaction().rollback("keep");
        consumers.unacked.rollBack();
        output.method("tx.rollback-ok");
        break;
      case "access.request":
        output.method("access.request-ok", { ticket: 1 });
        break;
      case "channel.open":
        throw new ReplyError("CHANNEL_ERROR", `Channel ${output.number} is already open.`);
      default:
        this.#declarations.obey(method);
    }
  }

  #obeyAfterLargeSends(method: Method): void {
    this.afterLargeSends(() => {
      try {
        this.#obey(method);
      } catch (error) {
        this.#channel.fail(asReply(error), METHODS[method.name].id);
      }
    });
  }

  #commit(): void {
    const transaction = this.#publisher.nextTransaction();
    const resume = this.#channel.suspend();
    this.#consumers.unacked.commitIn(transaction);
    this.#publisher.commit(transaction, (error) =>
      resume(() => {
        if (error === undefined) this.#channel.output.method("tx.commit-ok");
        else this.#channel.fail(asReply(error), METHODS["tx.commit"].id);
      }),
    );
  }
}

function notImplemented(what: string, remedy: string): ReplyError {
  return new ReplyError("NOT_IMPLEMENTED", `${what} is not supported. ${remedy}`);
}
