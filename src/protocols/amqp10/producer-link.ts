import type { Departure, Producer, ProducerListener } from "../../core/api/index.ts";
import type { BrokerError } from "../../message/errors.ts";
import type { Message } from "../../message/message.ts";
import { addressOf, kindOfCapabilities, parseAddress } from "./codec/address.ts";
import { AmqpError } from "./codec/amqp-error.ts";
import { isRefusal, type Refusal } from "./codec/conditions.ts";
import { outlineMessage } from "./codec/outline.ts";
import { ACCEPTED, type Outcome } from "./codec/states.ts";
import type { Target } from "./codec/terminus.ts";
import { IncomingBody } from "./incoming-body.ts";
import { type Arrival, IncomingLink } from "./incoming-link.ts";
import { CONTROLS, toMessage } from "./intake.ts";
import { CREDIT_BYTES, FIRST_CREDIT, MAX_CREDIT, MIN_CREDIT } from "./limits.ts";
import { numberBefore, producerOf } from "./numbering.ts";
import { type PendingSend, PendingSends } from "./pending-sends.ts";
import { Relay, type Route, routeTo } from "./relay.ts";
import { type OpenTransaction, unknownTransaction } from "./transactions.ts";

/** A link on which the client sends messages, to its target or, if it has none, to each message's `to`. */
export class ProducerLink extends IncomingLink implements ProducerListener {
  protected override readonly openLargeBody = () => new IncomingBody(this.peer);
  readonly #pending = new PendingSends((first, last, settled, state) => this.dispose(first, last, settled, state));
  #producer: Producer | undefined;
  /** The name under which the client numbers its sends, if it does. */
  #numberedAs: string | undefined;
  #route: Route | undefined;
  #relay: Relay | undefined;
  #window = FIRST_CREDIT;
  #bytesSinceGrant = 0;
  #heldBytes = 0;

  confirmed(through: number): void {
    this.#pending.confirm(through);
    this.topUp();
  }

  refused(sendNumber: number, error: BrokerError): void {
    const send = this.#pending.remove(sendNumber);
    if (send !== undefined) this.#refuse(send, error);
    if (this.live) this.topUp();
  }

  unblocked(): void {
    this.topUp();
  }

  protected start(): void {
    const { source, target: asked } = this.request;
    this.#numberedAs = producerOf(this.request);
    let target: Target = asked?.kind === "target" ? asked : { kind: "target" };
    const kind = kindOfCapabilities(target.capabilities);
    if (target.dynamic) target = { ...target, address: addressOf(this.createTemporary(kind)) };
    const destinations = target.address ? parseAddress(target.address, kind) : undefined;
    this.#route = destinations && routeTo(destinations);
    this.#producer = this.peer.core.createProducer(this, destinations);
    this.answer({ source, target, maxMessageSize: this.peer.context.maxMessageBytes });
    this.grant(this.#window);
  }

  protected override stop(departure: Departure): void {
    super.stop(departure);
    // Sends that went on waiting without their client could be overtaken by those that follow its repeats.
    this.#producer?.close(this.#numberedAs !== undefined && departure === "lost" ? "drop" : "keep");
    this.#noteHeld(0);
  }

  protected override answerDetach(closed: boolean): void {
    if (closed && this.#numberedAs !== undefined) this.peer.core.forgetSequence(this.#numberedAs);
    super.answerDetach(closed);
  }

  protected receive(arrival: Arrival, bytes: Uint8Array, large?: IncomingBody): void {
    this.#bytesSinceGrant += bytes.length + (large?.sizeBytes ?? 0);
    const txnId = arrival.state?.kind === "transactional-state" ? arrival.state.txnId : undefined;
    const transaction = txnId && this.peer.transactions.find(txnId);
    const send: PendingSend = {
      deliveryId: arrival.deliveryId,
      state: arrival.settled ? undefined : (transaction?.accepted ?? ACCEPTED),
      settle: this.settlesFirst(arrival),
    };
    let message: Message;
    let route: Route;
    try {
      if (txnId && !transaction) throw unknownTransaction();
      if (arrival.messageFormat) throw new AmqpError("amqp:not-implemented", "The only message-format served is 0.");
      const outline = outlineMessage(bytes, CONTROLS);
      route = this.#route ?? this.#getRelay().route(bytes, outline);
      message = toMessage(bytes, outline, route.destination, this.peer.context.scheduler);
      const number = this.#numberedAs === undefined ? undefined : numberBefore(bytes, outline.idEnd);
      if (number !== undefined) message.sequence = { producer: this.#numberedAs as string, number };
      if (large !== undefined) message.large = large.finish(message);
    } catch (error) {
      large?.abandon();
      if (!isRefusal(error)) throw error;
      this.#refuse(send, error, transaction);
      return;
    }
    this.#pending.add(send);
    this.#producer?.send(message, transaction?.core, route.alsoTo);
  }

  /** Credit waits while the core holds sends back, and while the disk is far behind. */
  protected topUp(): void {
    this.#noteHeld(this.#producer?.heldBytes ?? 0);
    if (this.credit * 2 > this.#window || this.#heldBytes > 0 || this.#pending.length > this.#window * 2) return;
    const averageBytes = Math.max(1, this.#bytesSinceGrant / (this.#window - this.credit));
    // Credit that was given is never taken back, because messages may already be on their way.
    this.#window = Math.max(MIN_CREDIT, this.credit, Math.min(MAX_CREDIT, Math.floor(CREDIT_BYTES / averageBytes)));
    this.#bytesSinceGrant = 0;
    this.grant(this.#window);
  }

  #getRelay(): Relay {
    this.#relay ??= new Relay();
    return this.#relay;
  }

  #noteHeld(heldBytes: number): void {
    if (heldBytes === this.#heldBytes) return;
    this.peer.gate.addHeldBytes(heldBytes - this.#heldBytes);
    this.#heldBytes = heldBytes;
  }

  #refuse({ deliveryId, state, settle }: PendingSend, cause: Refusal, transaction?: OpenTransaction): void {
    transaction?.doom(cause);
    // A sender that settled first listens for no outcome, so this is the only way to tell it.
    if (state === undefined) {
      this.fail(cause);
      return;
    }
    const outcome: Outcome = { kind: "rejected", error: this.peer.describe(cause) };
    this.dispose(
      deliveryId,
      deliveryId,
      settle,
      state.kind === "transactional-state" ? { ...state, outcome } : outcome,
    );
  }
}
