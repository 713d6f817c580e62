import { Deque } from "../../../message/deque.ts";
import { BrokerError } from "../../../message/errors.ts";
import type { Message } from "../../../message/message.ts";
import type { Answer, DialledWire } from "../../../transport/dialler.ts";
import type { Version } from "../codec/packet.ts";
import { findProperty, type Properties } from "../codec/properties.ts";
import { publishPacket } from "./packets.ts";

const MAX_PACKET_ID = 0xffff;

/** Publishes within the limits that the other broker's CONNACK set. */
export class Publisher {
  readonly #wire: DialledWire;
  readonly #version: Version;
  readonly #receiveMaximum: number;
  readonly #maxPacketBytes: number;
  readonly #mayRetain: boolean;
  readonly #waiting = new Deque<Uint8Array>();
  readonly #unanswered = new Map<number, Answer>();
  #lastId = 0;

  constructor(wire: DialledWire, version: Version, limits: Properties) {
    if (findProperty(limits, "maximumQos") === 0) {
      throw new BrokerError("PROTOCOL_ERROR", "The other broker takes only QoS 0, and so could confirm nothing.");
    }
    this.#wire = wire;
    this.#version = version;
    this.#receiveMaximum = findProperty(limits, "receiveMaximum") ?? MAX_PACKET_ID;
    this.#maxPacketBytes = findProperty(limits, "maximumPacketSize") ?? Number.POSITIVE_INFINITY;
    this.#mayRetain = findProperty(limits, "retainAvailable") !== 0;
  }

  send(message: Message, answer: Answer): void {
    do this.#lastId = (this.#lastId % MAX_PACKET_ID) + 1;
    while (this.#unanswered.has(this.#lastId));
    const packet = publishPacket(message, this.#lastId, this.#version, this.#mayRetain);
    if (packet.length > this.#maxPacketBytes) {
      const sizes = `${packet.length} bytes, and the other broker takes at most ${this.#maxPacketBytes}`;
      throw new BrokerError("MESSAGE_TOO_LARGE", `The message has ${sizes}.`);
    }
    this.#unanswered.set(this.#lastId, answer);
    this.#waiting.push(packet);
    this.#sendWaiting();
  }

  answered(packetId: number, refusal: BrokerError | undefined): void {
    const answer = this.#unanswered.get(packetId);
    this.#unanswered.delete(packetId);
    answer?.(refusal);
    this.#sendWaiting();
  }

  #sendWaiting(): void {
    while (this.#waiting.length > 0 && this.#unanswered.size - this.#waiting.length < this.#receiveMaximum) {
      this.#wire.writer().bytes(this.#waiting.shift() as Uint8Array);
    }
  }
}
