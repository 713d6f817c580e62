import { Deque } from "../../../message/deque.ts";
import type { Destination } from "../../../message/destination.ts";
import { GatheredBody } from "../../../message/gathered-body.ts";
import { Message } from "../../../message/message.ts";
import type { Arrival, DialledWire, DialRequest } from "../../../transport/dialler.ts";
import { writeAck } from "../codec/answers.ts";
import { decodeString } from "../codec/fields.ts";
import { PUBACK, qosOf, RETAIN_FLAG } from "../codec/packet.ts";
import { findProperty } from "../codec/properties.ts";
import type { Publish } from "../codec/publish.ts";
import { mqttFormat } from "../format/format.ts";
import { store } from "../format/stored.ts";
import { parseTopic } from "../topics.ts";

interface Owed {
  readonly packetId: number;
  state: "open" | "taken" | "left";
}

/** Makes messages of the other broker's publishes, and acknowledges them in the order they came [MQTT-4.6.0-2]. */
export class Subscriber {
  readonly #wire: DialledWire;
  readonly #request: DialRequest;
  readonly #owed = new Deque<Owed>();
  #largePayload: GatheredBody | undefined;

  constructor(wire: DialledWire, request: DialRequest) {
    this.#wire = wire;
    this.#request = request;
  }

  payloadPiece(piece: Uint8Array): void {
    this.#largePayload ??= new GatheredBody(this.#request.maxBodyBytes);
    this.#largePayload.add(piece);
  }

  take(publish: Publish): Arrival {
    const { first, bytes, packetId, payloadStart, end } = publish;
    if (qosOf(first) === 2) throw new Error("It published at QoS 2 to a subscription at QoS 1.");
    const payload = this.#largePayload ? this.#largePayload.bytes : bytes.subarray(payloadStart, end);
    this.#largePayload = undefined;
    const owed: Owed = { packetId, state: "open" };
    if (packetId > 0) this.#owed.push(owed);
    return {
      message: payload && this.#toMessage(publish, payload),
      ack: () => this.#settle(owed, "taken"),
      leave: () => this.#settle(owed, "left"),
    };
  }

  #settle(owed: Owed, state: Owed["state"]): void {
    owed.state = state;
    for (let next = this.#owed.peek(); next && next.state !== "open"; next = this.#owed.peek()) {
      this.#owed.shift();
      if (next.state === "taken") writeAck(this.#wire.writer(), PUBACK, next.packetId);
    }
  }

  #toMessage(publish: Publish, payload: Uint8Array): Message {
    const { first } = publish;
    const properties = publish.properties.filter(([name]) => name !== "messageExpiry" && name !== "topicAlias");
    const message = new Message(mqttFormat, store({ flags: first, properties, payload }), this.#sourceOf(publish));
    message.durable = qosOf(first) > 0;
    if (first & RETAIN_FLAG) message.retain = payload.length > 0 ? "keep" : "clear";
    const seconds = findProperty(publish.properties, "messageExpiry");
    if (seconds) message.expiresAt = this.#request.now() + seconds * 1000;
    return message;
  }

  #sourceOf({ bytes, topicStart, topicEnd }: Publish): Destination {
    try {
      return parseTopic(decodeString(bytes.subarray(topicStart, topicEnd)));
    } catch {
      return this.#request.destination;
    }
  }
}
