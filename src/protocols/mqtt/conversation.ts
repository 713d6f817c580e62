import type { Session } from "../../core/api/index.ts";
import type { BrokerError } from "../../message/errors.ts";
import type { ProtocolContext } from "../../transport/protocol.ts";
import type { FieldReader } from "./codec/fields.ts";
import {
  AUTH,
  CONNECT,
  DISCONNECT,
  DUP_FLAG,
  PINGREQ,
  PINGRESP,
  PUBACK,
  PUBCOMP,
  PUBLISH,
  PUBREC,
  PUBREL,
  SUBSCRIBE,
  TYPE_BITS,
  UNSUBSCRIBE,
} from "./codec/packet.ts";
import { readPublish } from "./codec/publish.ts";
import { malformed, protocolError, REASON } from "./codec/reasons.ts";
import { readAckReason, readDisconnect, readSubscribe, readUnsubscribe } from "./codec/requests.ts";
import type { Terms } from "./handshake.ts";
import { BACKLOG_BYTES, SUBSCRIBER_BACKLOG_BYTES } from "./limits.ts";
import type { Link } from "./link.ts";
import type { PacketWire } from "./packet-wire.ts";
import { Publisher } from "./publisher.ts";
import type { ClientSession } from "./sessions/client-session.ts";
import type { SessionState } from "./sessions/session-state.ts";
import { Subscriber } from "./subscriber.ts";
import type { TopicCache } from "./topic-cache.ts";

export interface Carrier
  extends Pick<Link, "wire" | "terms" | "context" | "topics" | "adjustReading" | "takeWaitingInput" | "fail"> {
  /** Hangs up with nothing more said. */
  finish(): void;
}

/** All that follows CONNACK. Its publishing and subscribing sides are made on first use. */
export class Conversation implements Link {
  readonly wire: PacketWire;
  readonly terms: Terms;
  readonly context: ProtocolContext;
  readonly topics: TopicCache;
  readonly core: Session;
  readonly state: SessionState;
  readonly #carrier: Carrier;
  readonly #session: ClientSession;
  #publishing: Publisher | undefined = undefined;
  #subscribing: Subscriber | undefined = undefined;

  constructor(carrier: Carrier, core: Session, session: ClientSession) {
    this.wire = carrier.wire;
    this.terms = carrier.terms;
    this.context = carrier.context;
    this.topics = carrier.topics;
    this.core = core;
    this.state = session.state;
    this.#carrier = carrier;
    this.#session = session;
  }

  /** It can take no packet until it calls `takeWaitingInput`. */
  get isBusy(): boolean {
    return this.#subscribing?.isBusy === true;
  }

  get isBackedUp(): boolean {
    if (this.wire.waitingBytes > BACKLOG_BYTES || this.#subscribing?.isBackedUp) return true;
    return this.#publishing?.isBackedUp(this.#subscribing ? SUBSCRIBER_BACKLOG_BYTES : BACKLOG_BYTES) === true;
  }

  /** Takes up the deliveries of a session that was there before. */
  resume(): void {
    this.#subscribing = new Subscriber(this);
  }

  handle(first: number, reader: FieldReader): void {
    const { version } = this.terms;
    if ((first & TYPE_BITS) === PUBLISH) this.#publisher.publish(readPublish(first, reader, version));
    // MQTT 3.1 also marks a repeated PUBREL, SUBSCRIBE or UNSUBSCRIBE.
    else this.#handleControl(version === 3 ? first & ~DUP_FLAG : first, reader);
  }

  payloadPiece(piece: Uint8Array): void {
    this.#publisher.payloadPiece(piece);
  }

  drained(): void {
    this.#subscribing?.deliveries.adjustFlow();
  }

  whenStored(task: () => void): void {
    if (this.state.isStored) this.core.afterSync(task);
    else task();
  }

  adjustReading(): void {
    this.#carrier.adjustReading();
  }

  takeWaitingInput(): void {
    this.#carrier.takeWaitingInput();
  }

  fail(error: BrokerError): void {
    this.#carrier.fail(error);
  }

  /** The core's session is closed after this, and with it the consumers. */
  close(isCoreOpen: boolean): void {
    this.#subscribing?.close();
    this.#publishing?.close(this.#session.expirySeconds > 0);
    this.#session.detach(isCoreOpen ? this.core : undefined);
  }

  get #publisher(): Publisher {
    this.#publishing ??= new Publisher(this);
    return this.#publishing;
  }

  get #subscriber(): Subscriber {
    this.#subscribing ??= new Subscriber(this);
    return this.#subscribing;
  }

  #handleControl(first: number, reader: FieldReader): void {
    switch (first) {
      case PUBACK:
      case PUBREC:
      case PUBREL:
      case PUBCOMP:
        this.#acknowledged(first, reader.packetId(), readAckReason(reader, this.terms.version));
        break;
      case SUBSCRIBE:
        this.#subscriber.subscribe(readSubscribe(reader, this.terms.version));
        break;
      case UNSUBSCRIBE:
        this.#subscriber.unsubscribe(readUnsubscribe(reader, this.terms.version));
        break;
      case PINGREQ:
        reader.finish();
        this.wire.output().uint16(PINGRESP << 8); // [MQTT-3.12.4-1]
        break;
      case DISCONNECT:
        this.#disconnect(reader);
        break;
      default:
        throw unexpected(first);
    }
  }

  #acknowledged(first: number, packetId: number, reason: number): void {
    if (first === PUBREL) this.#publisher.release(packetId);
    else if (first === PUBACK) this.#subscriber.deliveries.inFlight.puback(packetId);
    else if (first === PUBREC) this.#subscriber.deliveries.inFlight.pubrec(packetId, reason);
    else this.#subscriber.deliveries.inFlight.pubcomp(packetId);
  }

  #disconnect(reader: FieldReader): void {
    const { reason, sessionExpirySeconds } = readDisconnect(reader, this.terms.version);
    if (sessionExpirySeconds !== undefined) {
      if (sessionExpirySeconds > 0 && this.#session.expirySeconds === 0) {
        throw protocolError("DISCONNECT sets a session expiry interval, though that of CONNECT was 0.");
      }
      this.#session.setExpiry(sessionExpirySeconds);
    }
    if (reason === REASON.success) this.#session.dropWill();
    this.#carrier.finish();
  }
}

function unexpected(first: number): BrokerError {
  if (first === CONNECT) return protocolError("A second CONNECT came on one connection."); // [MQTT-3.1.0-2]
  if (first === AUTH) return protocolError("AUTH came, though CONNECT named no authentication method.");
  return malformed(`No packet that a client may send starts with 0x${first.toString(16)}.`); // [MQTT-2.1.3-1]
}
