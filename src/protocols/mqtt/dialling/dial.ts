import { BrokerError, type ErrorCode } from "../../../message/errors.ts";
import type { Message } from "../../../message/message.ts";
import type { Answer, DialListener, Dialled, DialledWire, Dialler, DialRequest } from "../../../transport/dialler.ts";
import type { FieldReader } from "../codec/fields.ts";
import {
  CONNACK,
  DISCONNECT,
  PINGREQ,
  PINGRESP,
  PUBACK,
  PUBLISH,
  SUBACK,
  TYPE_BITS,
  type Version,
} from "../codec/packet.ts";
import {
  findProperty,
  NO_PROPERTIES,
  PROPERTIES,
  type Properties,
  type PropertyName,
  readProperties,
} from "../codec/properties.ts";
import { readPublish } from "../codec/publish.ts";
import { OLD_RETURN_CODES, REASON } from "../codec/reasons.ts";
import { type PacketSink, PacketSplitter } from "../codec/splitter.ts";
import { MAX_REQUEST_BYTES } from "../limits.ts";
import { connectPacket, subscribePacket } from "./packets.ts";
import { Publisher } from "./publisher.ts";
import { Subscriber } from "./subscriber.ts";

const ANY_PROPERTY = Object.keys(PROPERTIES) as PropertyName[];
const PING = Uint8Array.of(PINGREQ, 0);
const CODES = new Map<number, ErrorCode>([
  [REASON.packetTooLarge, "MESSAGE_TOO_LARGE"],
  [REASON.badLogin, "UNAUTHORIZED"],
  [REASON.notAuthorized, "UNAUTHORIZED"],
]);

export const dial: Dialler = (wire, request, listener) => new DialledConnection(wire, request, listener);

class DialledConnection implements Dialled, PacketSink {
  readonly version: Version;
  readonly wantsPackets = true;
  readonly #wire: DialledWire;
  readonly #request: DialRequest;
  readonly #listener: DialListener;
  readonly #splitter = new PacketSplitter(this);
  readonly #subscriber: Subscriber;
  #publisher: Publisher | undefined;
  #isAccepted = false;

  constructor(wire: DialledWire, request: DialRequest, listener: DialListener) {
    this.version = request.mqttVersion === "5" ? 5 : 4;
    this.#wire = wire;
    this.#request = request;
    this.#listener = listener;
    this.#subscriber = new Subscriber(wire, request);
    wire.writer().bytes(connectPacket(request, this.version));
  }

  data(chunk: Buffer): void {
    this.#splitter.push(chunk);
  }

  send(message: Message, answer: Answer): void {
    this.#publisher?.send(message, answer);
  }

  sayGoodbye(): void {
    this.#wire.writer().bytes(Uint8Array.of(DISCONNECT, 0));
  }

  checkPacket(first: number, sizeBytes: number): void {
    if (!this.#isAccepted && first !== CONNACK) throw new Error("It does not speak MQTT.");
    if ((first & TYPE_BITS) !== PUBLISH && sizeBytes > MAX_REQUEST_BYTES) throw new Error("A packet is too large.");
  }

  payloadPiece(piece: Uint8Array): void {
    this.#subscriber.payloadPiece(piece);
  }

  packet(first: number, reader: FieldReader): void {
    if ((first & TYPE_BITS) === PUBLISH && this.#request.direction === "in") {
      this.#listener.arrived(this.#subscriber.take(readPublish(first, reader, this.version)));
    } else if (first === PUBACK) {
      const packetId = reader.packetId();
      const reason = reader.hasMore ? reader.uint8() : REASON.success;
      const isRefused = reason >= REASON.unspecified;
      this.#publisher?.answered(
        packetId,
        isRefused ? refusal("refused the message", reason, this.#properties(reader)) : undefined,
      );
    } else if (first === CONNACK) {
      this.#accepted(reader);
    } else if (first === SUBACK) {
      reader.packetId();
      const properties = this.#properties(reader);
      const reason = reader.uint8();
      if (reason >= REASON.unspecified) throw refusal("refused the subscription", reason, properties);
      this.#listener.ready();
    } else if (first === DISCONNECT) {
      throw refusal(
        "closed the connection",
        reader.hasMore ? reader.uint8() : REASON.success,
        this.#properties(reader),
      );
    } else if (first !== PINGRESP) {
      throw new Error(`It sent a packet of type ${first >> 4}.`);
    }
  }

  #accepted(reader: FieldReader): void {
    reader.uint8();
    const code = reader.uint8();
    const properties = this.#properties(reader);
    if (code !== REASON.success) {
      // A broker without version 5 answers in the old way.
      const reason = [...OLD_RETURN_CODES].find(([, old]) => old === code)?.[0] ?? code;
      const hint =
        reason === REASON.unsupportedVersion ? `version ${this.#request.mqttVersion}; see mqttVersion` : "the login";
      throw refusal(`refused ${hint}`, reason, properties);
    }
    this.#isAccepted = true;
    const { heartbeatMs, direction, destination } = this.#request;
    const allowedMs = (findProperty(properties, "serverKeepAlive") || Number.POSITIVE_INFINITY) * 1000;
    this.#wire.keepAlive(PING, Math.min(heartbeatMs, allowedMs) / 2, 2 * heartbeatMs);
    if (direction === "in") {
      this.#wire.writer().bytes(subscribePacket(destination, this.version));
    } else {
      this.#publisher = new Publisher(this.#wire, this.version, properties);
      this.#listener.ready();
    }
  }

  #properties(reader: FieldReader): Properties {
    return this.version === 5 && reader.hasMore ? readProperties(reader, ANY_PROPERTY) : NO_PROPERTIES;
  }
}

function refusal(what: string, reason: number, properties: Properties): BrokerError {
  const name = Object.entries(REASON).find(([, known]) => known === reason)?.[0] ?? `reason 0x${reason.toString(16)}`;
  const words = name.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
  const message = `The other broker ${what} (${words}). ${findProperty(properties, "reasonString") ?? ""}`;
  return new BrokerError(CODES.get(reason) ?? "CLOSED", message.trim());
}
