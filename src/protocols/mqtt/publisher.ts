import type { Producer, ProducerListener } from "../../core/api/index.ts";
import { Deque } from "../../message/deque.ts";
import { BrokerError } from "../../message/errors.ts";
import type { Message } from "../../message/message.ts";
import { writeAck, writeNack } from "./codec/answers.ts";
import { PUBACK, PUBCOMP, PUBREC, qosOf } from "./codec/packet.ts";
import type { Publish } from "./codec/publish.ts";
import { MqttError, REASON, reasonFor } from "./codec/reasons.ts";
import { IncomingPayload } from "./incoming-payload.ts";
import { IncomingTopics } from "./incoming-topics.ts";
import { MAX_OWED_ACKS, RECEIVE_MAXIMUM } from "./limits.ts";
import type { Link } from "./link.ts";
import { toMessage } from "./to-message.ts";

interface OwedAck {
  /** PUBACK or PUBREC. */
  readonly first: number;
  readonly packetId: number;
  /** The send that it answers; 0 if its message was not sent on, so that it only waits its turn. */
  readonly sendNumber: number;
  readonly refusal: BrokerError | undefined;
}

/** What a client publishes, and the answers, which keep its order [MQTT-4.6.0-2] [MQTT-4.6.0-3]. */
export class Publisher implements ProducerListener {
  readonly #link: Link;
  readonly #producer: Producer;
  readonly #topics: IncomingTopics;
  readonly #owed = new Deque<OwedAck>();
  /** The identifiers of QoS 2 messages that have been sent on, and that the session does not have yet. */
  #unrouted: Set<number> | undefined = undefined;
  #refusals: Map<number, BrokerError> | undefined = undefined;
  #payload: IncomingPayload | undefined = undefined;
  #confirmed = 0;
  #lastSendBytes = 0;

  constructor(link: Link) {
    this.#link = link;
    this.#topics = new IncomingTopics(link.topics);
    this.#producer = link.core.createProducer(this);
  }

  /** The last send is left out, so that one large message does not cut off the acknowledgements behind it. */
  isBackedUp(limitBytes: number): boolean {
    if (this.#payload?.isBackedUp || this.#owed.length > MAX_OWED_ACKS) return true;
    return this.#producer.heldBytes - this.#lastSendBytes > limitBytes;
  }

  payloadPiece(piece: Uint8Array): void {
    this.#payload ??= new IncomingPayload(this.#link);
    this.#payload.write(piece);
  }

  publish(publish: Publish): void {
    const { packetId } = publish;
    const qos = qosOf(publish.first);
    const message = this.#read(publish);
    if (qos === 2 && this.#isRepeat(packetId)) {
      // [MQTT-4.3.3-10]. If the first has yet to be answered, that answer serves for both.
      if (!this.#unrouted?.has(packetId)) this.#answerInTurn(PUBREC, packetId, undefined);
    } else if (message instanceof BrokerError) {
      if (qos === 0) this.#logRefusal(message);
      else this.#answerInTurn(qos === 1 ? PUBACK : PUBREC, packetId, message);
    } else {
      if (qos === 2) this.#expectRelease(packetId, message);
      if (qos > 0) this.#owe(qos === 1 ? PUBACK : PUBREC, packetId, this.#producer.sent + 1, undefined);
      message.large = this.#payload?.finish(publish.properties);
      this.#payload = undefined;
      this.#lastSendBytes = message.bytes.length;
      this.#producer.send(message);
    }
    this.#payload?.abandon();
    this.#payload = undefined;
  }

  /** PUBREL. After PUBCOMP the identifier means a new message [MQTT-4.3.3-11] [MQTT-4.3.3-12], crash or not. */
  release(packetId: number): void {
    const { wire, terms, state } = this.#link;
    const wasKnown = state.received.delete(packetId);
    this.#link.whenStored(() => {
      if (wasKnown) writeAck(wire.output(), PUBCOMP, packetId);
      else writeNack(wire.output(), terms, PUBCOMP, packetId, { reason: REASON.packetIdNotFound });
    });
  }

  /** A client whose session lasts sends again what was not answered [MQTT-4.4.0-1]. */
  close(sessionLasts: boolean): void {
    this.#payload?.abandon();
    this.#producer.close(sessionLasts && this.#owed.length > 0 ? "drop" : "keep");
  }

  confirmed(through: number): void {
    this.#confirmed = through;
    this.#answerDue();
    // Those that no answer has claimed were at QoS 0.
    for (const [sendNumber, error] of this.#refusals ?? []) {
      if (sendNumber > through) continue;
      this.#refusals?.delete(sendNumber);
      this.#logRefusal(error);
    }
    this.#link.adjustReading();
  }

  refused(sendNumber: number, error: BrokerError): void {
    this.#refusals ??= new Map();
    this.#refusals.set(sendNumber, error);
  }

  unblocked(): void {
    this.#link.adjustReading();
  }

  /** What only this message has wrong with it is returned. A breach of the protocol is thrown. */
  #read(publish: Publish): Message | BrokerError {
    try {
      const destination = this.#topics.destinationOf(publish);
      return toMessage(publish, destination, this.#payload !== undefined, this.#link.context.scheduler);
    } catch (error) {
      if (error instanceof BrokerError && !(error instanceof MqttError)) return error;
      throw error;
    }
  }

  #isRepeat(packetId: number): boolean {
    return this.#link.state.received.entries.has(packetId) || this.#unrouted?.has(packetId) === true;
  }

  #expectRelease(packetId: number, message: Message): void {
    const { terms, state } = this.#link;
    this.#unrouted ??= new Set();
    if (terms.version === 5 && state.received.entries.size + this.#unrouted.size >= RECEIVE_MAXIMUM) {
      const problem = `More than ${RECEIVE_MAXIMUM} QoS 2 messages await PUBREL.`;
      throw new MqttError(REASON.receiveMaximumExceeded, problem, "LIMIT_EXCEEDED"); // [MQTT-3.3.4-7]
    }
    this.#unrouted.add(packetId);
    // Stored as one with the message, so that after a crash a resend is either known or needed.
    message.onRouted = () => this.#taken(packetId);
  }

  #taken(packetId: number): void {
    if (this.#unrouted?.delete(packetId)) this.#link.state.received.set(packetId, true);
  }

  #owe(first: number, packetId: number, sendNumber: number, refusal: BrokerError | undefined): void {
    this.#owed.push({ first, packetId, sendNumber, refusal });
  }

  #answerInTurn(first: number, packetId: number, refusal: BrokerError | undefined): void {
    this.#owe(first, packetId, 0, refusal);
    this.#answerDue();
  }

  #answerDue(): void {
    for (let ack = this.#owed.peek(); ack && ack.sendNumber <= this.#confirmed; ack = this.#owed.peek()) {
      this.#owed.shift();
      const refusal = ack.refusal ?? this.#refusals?.get(ack.sendNumber);
      if (refusal !== undefined) {
        this.#refuse(ack, refusal);
      } else {
        // A duplicate that the core has dropped is never routed.
        if (ack.first === PUBREC) this.#taken(ack.packetId);
        writeAck(this.#link.wire.output(), ack.first, ack.packetId);
      }
    }
  }

  /** Before version 5 an acknowledgement can only mean that the message is safe, so the broker hangs up instead. */
  #refuse({ first, packetId, sendNumber }: OwedAck, error: BrokerError): void {
    const { wire, terms } = this.#link;
    this.#refusals?.delete(sendNumber);
    if (first === PUBREC) this.#unrouted?.delete(packetId); // [MQTT-4.3.3-9]
    if (terms.version < 5) this.#link.fail(error);
    else
      writeNack(wire.output(), terms, first, packetId, { reason: reasonFor(error, "puback"), problem: error.message });
  }

  #logRefusal(error: BrokerError): void {
    const fields = { clientId: this.#link.state.clientId, code: error.code, reason: error.message };
    this.#link.context.logger.warn("An MQTT message at QoS 0 was refused", fields);
  }
}
