import type { Consumer, ConsumerListener, Delivery, Departure } from "../../core/api/index.ts";
import { BrokerError } from "../../message/errors.ts";
import type { Message } from "../../message/message.ts";
import { illegalState } from "./codec/amqp-error.ts";
import { amqp10Format } from "./codec/format.ts";
import type { Flow } from "./codec/performatives.ts";
import type { Outcome } from "./codec/states.ts";
import { withDeliveryHeader } from "./delivery-header.ts";
import { MAX_UNSETTLED } from "./limits.ts";
import { Link } from "./link.ts";
import { OutgoingBody, withEmptyBody } from "./outgoing-body.ts";
import { type Reading, readSource } from "./source.ts";
import { needsSourceLabel, withSourceLabel } from "./source-label.ts";

/** A link on which the client receives: a consumer, a browser or a subscriber. */
export class ConsumerLink extends Link implements ConsumerListener {
  /** What becomes of a delivery that is settled with no outcome. */
  readonly defaultOutcome: Outcome | undefined = this.request.source?.defaultOutcome;
  readonly #maxMessageBytes = this.request.maxMessageSize || Number.POSITIVE_INFINITY;
  #sendsSettled = this.request.sndSettleMode === "settled";
  #consumer: Consumer | undefined;
  #reading: Reading | undefined;
  #labelsSource = false;
  #deliveryCount = 0;
  #unsettledCount = 0;
  #wantsDrain = false;
  /** `stale`: a flow has come since the core was asked, so its answer is to an old question. */
  #drain: "idle" | "asked" | "stale" | "ready" = "idle";

  transfer(): void {
    throw illegalState(`A transfer came on handle ${this.handle}, whose link is for receiving.`);
  }

  flow({ deliveryCount = 0, linkCredit, drain = false, echo }: Flow): void {
    if (!this.live) return;
    if (linkCredit !== undefined) {
      // 2.6.7: the deliveries that were on their way when the client wrote this come off the credit.
      const inFlight = Math.max(0, (this.#deliveryCount - deliveryCount) | 0);
      this.#consumer?.setCredit(Math.max(0, linkCredit - inFlight));
    }
    this.#wantsDrain = drain;
    this.#drain = this.#drain === "asked" || this.#drain === "stale" ? "stale" : "idle";
    if (drain) this.#askToDrain();
    else if (echo) this.#sendFlow();
  }

  deliver(message: Message, delivery: Delivery): void {
    const { large } = message;
    const bytes = this.#encode(message, delivery);
    const body = large && new OutgoingBody(bytes, large);
    const size = body === undefined ? bytes.length : body.sizeBytes;
    if (size > this.#maxMessageBytes) {
      const description = `The next message has ${size} bytes, and the link's max-message-size is less.`;
      this.release("unseen");
      this.sendDetach(true, new BrokerError("MESSAGE_TOO_LARGE", description));
      return;
    }
    this.#deliveryCount = (this.#deliveryCount + 1) >>> 0;
    const { outgoing } = this.channel;
    const deliveryId =
      body === undefined
        ? outgoing.send(this, this.#sendsSettled, bytes)
        : outgoing.stream(this, this.#sendsSettled, body, (error) => this.#unreadable(delivery, error));
    if (delivery.settled) return;
    if (this.#sendsSettled) delivery.ack();
    else {
      this.#unsettledCount++;
      this.channel.unsettled.add(deliveryId, this, delivery);
    }
  }

  deliverAtOnce(message: Message, delivery: Delivery): boolean {
    if (!this.#sendsSettled) return false;
    const bytes = this.#encode(message, delivery);
    // Refusing it closes the link, which may not happen within a send.
    if (bytes.length > this.#maxMessageBytes) return false;
    this.#deliveryCount = (this.#deliveryCount + 1) >>> 0;
    this.channel.outgoing.send(this, true, bytes);
    return true;
  }

  closed(cause: BrokerError): void {
    this.fail(cause);
  }

  setPaused(paused: boolean): void {
    this.#consumer?.setPaused(paused);
  }

  noteSettled(deliveryId: number): void {
    this.#unsettledCount--;
    this.channel.outgoing.abort(deliveryId);
  }

  /** Ends a drain once the core has nothing more, and the last frame of the last delivery has gone. */
  continueDrain(): void {
    if (this.#drain !== "ready" || this.channel.outgoing.isSending(this)) return;
    this.#drain = "idle";
    this.#deliveryCount = (this.#deliveryCount + (this.#consumer?.credit ?? 0)) >>> 0;
    this.#consumer?.setCredit(0);
    this.#sendFlow();
  }

  protected start(): void {
    const { request, peer } = this;
    const reading = readSource(request, peer, (kind) => this.createTemporary(kind));
    const { options, source } = reading;
    this.#reading = reading;
    this.#labelsSource = needsSourceLabel(options.sources);
    this.#sendsSettled ||= options.browse === true && request.sndSettleMode !== "unsettled";
    // A message must not be gone before it is known to fit, and the broker's own limit says nothing of its size on delivery.
    const autoAck = this.#sendsSettled && !options.browse && this.#maxMessageBytes === Number.POSITIVE_INFINITY;
    this.#consumer = peer.core.createConsumer({ ...options, autoAck, credit: 0, prefetch: MAX_UNSETTLED }, this);
    this.channel.outgoing.add(this);

    const answer = (): void => this.answer({ source, target: request.target });
    if (options.subscription?.durable) peer.answerAfterSync(answer);
    else answer();
  }

  protected stop(departure: Departure): void {
    this.#consumer?.close(departure);
    this.channel.outgoing.remove(this);
    if (this.#unsettledCount > 0) this.channel.unsettled.forget(this);
  }

  /** Closing the link, as opposed to detaching it, ends its durable subscription. */
  protected override answerDetach(closed: boolean): void {
    const subscription = this.#reading?.options.subscription;
    if (!closed || !subscription?.durable) {
      this.sendDetach(closed);
      return;
    }
    try {
      this.peer.core.unsubscribe(subscription);
      this.peer.answerAfterSync(() => this.sendDetach(true));
    } catch (error) {
      if (!(error instanceof BrokerError)) throw error;
      // One consumer's leaving a shared subscription is no fault, unless it came only to unsubscribe.
      const onlyLeft = error.code === "IN_USE" && this.request.source !== undefined;
      this.sendDetach(true, onlyLeft ? undefined : error);
    }
  }

  /** All but a large body. */
  #encode(message: Message, { source, deliveryCount }: Delivery): Uint8Array {
    const { large, expiresAt } = message;
    let bytes = large === undefined ? message.bytesAs(amqp10Format) : withEmptyBody(message, large);
    if (this.#labelsSource) bytes = withSourceLabel(bytes, source);
    if (deliveryCount === 0 && expiresAt === 0) return bytes;
    return withDeliveryHeader(bytes, deliveryCount, expiresAt - this.peer.context.scheduler.now());
  }

  /** Closing the link tells the cause, also to a client that takes no notice of an aborted transfer, as rhea. */
  #unreadable(delivery: Delivery, error: unknown): void {
    delivery.fail();
    if (error instanceof BrokerError) this.fail(error);
    else this.peer.fail(error);
  }

  #askToDrain(): void {
    if (this.#drain !== "idle") return;
    this.#drain = "asked";
    this.#consumer?.drain(() => {
      this.#drain = this.#drain === "stale" ? "idle" : "ready";
      if (this.#wantsDrain) this.#askToDrain();
      this.continueDrain();
    });
  }

  #sendFlow(): void {
    const linkCredit = this.#consumer?.credit ?? 0;
    this.channel.sendFlow({
      handle: this.handle,
      deliveryCount: this.#deliveryCount,
      linkCredit,
      drain: this.#wantsDrain,
    });
  }
}
