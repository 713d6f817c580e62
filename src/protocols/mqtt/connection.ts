import type { Session, SessionListener } from "../../core/api/index.ts";
import { BrokerError } from "../../message/errors.ts";
import { describeError } from "../../system/describe-error.ts";
import type { ProtocolContext, Wire, WireHandler } from "../../transport/protocol.ts";
import { writeAcceptance, writeDisconnect, writeRefusal } from "./codec/answers.ts";
import { readConnect, readVersion } from "./codec/connect.ts";
import type { FieldReader } from "./codec/fields.ts";
import { PUBLISH, TYPE_BITS, type Version } from "./codec/packet.ts";
import { NO_PROPERTIES } from "./codec/properties.ts";
import { MqttError, REASON, reasonFor } from "./codec/reasons.ts";
import { type PacketSink, PacketSplitter } from "./codec/splitter.ts";
import { type Carrier, Conversation } from "./conversation.ts";
import { acceptanceProperties, type Handshake, readHandshake, readTerms, type Terms } from "./handshake.ts";
import { MAX_CONNECT_BYTES, MAX_REQUEST_BYTES } from "./limits.ts";
import { PacketWire } from "./packet-wire.ts";
import type { Holder } from "./sessions/client-session.ts";
import type { Claim, SessionRegistry } from "./sessions/registry.ts";
import type { TopicCache } from "./topic-cache.ts";

const NO_BYTES = new Uint8Array(0);
/** A client of an unknown version is refused as 3.1.1 would refuse it. */
const FIRST_TERMS = readTerms(4, NO_PROPERTIES);

/** What a broker's MQTT connections share. */
export interface Shared {
  readonly topics: TopicCache;
  registryOf(vhost: string | undefined): SessionRegistry;
}

/** One client's life: its login, the flow of its bytes, and how it ends. Its first packet is known to be CONNECT. */
export class MqttConnection implements WireHandler, PacketSink, Carrier, Holder {
  readonly wire: PacketWire;
  readonly context: ProtocolContext;
  readonly topics: TopicCache;
  terms: Terms = FIRST_TERMS;
  readonly #socket: Wire;
  readonly #shared: Shared;
  readonly #splitter = new PacketSplitter(this);
  #state: "new" | "logging-in" | "open" | "closed" = "new";
  /** Unless the core has closed it. */
  #core: Session | undefined = undefined;
  #conversation: Conversation | undefined = undefined;
  /** What came during the login or a long SUBSCRIBE. It counts only if the login succeeds [MQTT-3.1.4-6]. */
  #early: Buffer[] | undefined = undefined;
  #hasHungUp = false;
  #isReading = true;

  constructor(wire: Wire, context: ProtocolContext, shared: Shared) {
    this.wire = new PacketWire(wire);
    this.context = context;
    this.topics = shared.topics;
    this.#socket = wire;
    this.#shared = shared;
  }

  get version(): Version {
    return this.terms.version;
  }

  get wantsPackets(): boolean {
    return this.#state === "open" ? !this.#conversation?.isBusy : this.#state === "new";
  }

  data(chunk: Buffer): void {
    try {
      const taken = this.#splitter.push(chunk);
      if (taken < chunk.length && this.#state !== "closed") {
        this.#early ??= [];
        this.#early.push(Buffer.from(chunk.subarray(taken)));
      }
    } catch (error) {
      if (!(error instanceof BrokerError)) throw error;
      this.fail(error); // [MQTT-4.13.1-1]
    }
    this.adjustReading();
  }

  drained(): void {
    this.wire.drained();
    if (this.#state === "open") this.#conversation?.drained();
  }

  closed(): void {
    this.#hasHungUp = true;
    // A device may write all its packets and hang up without reading; they still count once their turn comes.
    if (this.wantsPackets) this.finish();
  }

  takeWaitingInput(): void {
    const early = this.#early ?? [];
    this.#early = undefined;
    for (const chunk of early) this.data(chunk);
    this.adjustReading();
    if (this.#hasHungUp) this.closed();
  }

  checkPacket(first: number, sizeBytes: number): void {
    const laterLimit = (first & TYPE_BITS) === PUBLISH ? this.context.maxMessageBytes : MAX_REQUEST_BYTES;
    const limit = this.#state === "new" ? MAX_CONNECT_BYTES : laterLimit;
    if (sizeBytes <= limit) return;
    const problem = `A packet of ${sizeBytes} bytes is over the limit of ${limit} for its kind.`;
    throw new MqttError(REASON.packetTooLarge, problem, "MESSAGE_TOO_LARGE"); // [MQTT-3.2.2-15]
  }

  packet(first: number, reader: FieldReader): void {
    if (this.#conversation === undefined) this.#logIn(reader);
    else this.#conversation.handle(first, reader);
  }

  payloadPiece(piece: Uint8Array): void {
    this.#conversation?.payloadPiece(piece);
  }

  adjustReading(): void {
    const shouldRead = this.#state === "open" ? !this.#conversation?.isBackedUp : this.#state !== "logging-in";
    if (shouldRead === this.#isReading) return;
    this.#isReading = shouldRead;
    if (shouldRead) this.#socket.resumeReading();
    else this.#socket.pauseReading();
  }

  fail(error: BrokerError): void {
    if (this.#state === "closed") return;
    if (error.code !== "SHUTTING_DOWN") {
      const clientId = this.#conversation?.state.clientId;
      const fields = { client: this.wire.remoteAddress, clientId, code: error.code, reason: error.message };
      this.context.logger.warn("Closing an MQTT connection", fields);
    }
    // DISCONNECT may only follow a CONNACK that accepted the client [MQTT-3.14.0-1].
    const out = this.wire.output();
    if (this.#state === "open") writeDisconnect(out, this.terms, reasonFor(error, "disconnect"), error.message);
    else writeRefusal(out, this.terms, reasonFor(error, "connack"), error.message);
    this.finish();
  }

  finish(): void {
    if (this.#state === "closed") return;
    this.#state = "closed";
    this.wire.close();
    this.#conversation?.close(this.#core !== undefined);
    this.#core?.close("interrupted");
  }

  #logIn(reader: FieldReader): void {
    const version = readVersion(reader);
    this.terms = readTerms(version, NO_PROPERTIES);
    const connect = readConnect(reader, version);
    this.terms = readTerms(version, connect.properties);
    const handshake = readHandshake(connect, version, this.context);
    this.#state = "logging-in";
    this.context
      .openSession(handshake.login, this.#sessionListener())
      .then((core) => this.#claimSession(core, handshake))
      .catch((error: unknown) => this.#failLogin(error));
  }

  // Made apart from the login, so that it does not keep the CONNECT in memory.
  #sessionListener(): SessionListener {
    return {
      closed: (cause) => {
        this.#core = undefined;
        this.fail(cause);
      },
    };
  }

  #claimSession(core: Session, handshake: Handshake): void {
    if (this.#state !== "logging-in") {
      core.close("unseen");
      return;
    }
    this.#core = core;
    const claim = this.#shared.registryOf(handshake.login.vhost).claim(this, core, handshake);
    this.#conversation = new Conversation(this, core, claim.session);
    const accept = (): void => {
      try {
        this.#accept(handshake, claim);
      } catch (error) {
        this.#failLogin(error);
      }
    };
    if (claim.needsSync) core.afterSync(accept);
    else accept();
  }

  #accept(handshake: Handshake, { session, isResumed }: Claim): void {
    const properties = acceptanceProperties(handshake, session.expirySeconds, this.context.maxMessageBytes);
    writeAcceptance(this.wire.output(), this.terms, isResumed, properties); // [MQTT-3.2.0-1] [MQTT-3.2.2-2 and 3]
    this.#state = "open";
    if (handshake.keepAliveSeconds > 0) this.#watchForSilence(handshake.keepAliveSeconds);
    if (isResumed) this.#conversation?.resume();
    this.takeWaitingInput();
  }

  /** [MQTT-3.1.2-22] */
  #watchForSilence(keepAliveSeconds: number): void {
    const onSilence = (): void => {
      const problem = `Nothing came for one and a half times the keep-alive of ${keepAliveSeconds} s.`;
      this.fail(new MqttError(REASON.keepAliveTimeout, problem, "CONNECTION_FAILED"));
    };
    this.#socket.keepAlive({ sendWithinMs: 0, beat: NO_BYTES, silenceLimitMs: keepAliveSeconds * 1500, onSilence });
  }

  #failLogin(error: unknown): void {
    if (error instanceof BrokerError) {
      // Once the login is through, it is the session or the will that is refused.
      const isForbidden = error.code === "UNAUTHORIZED" && this.#core !== undefined;
      this.fail(isForbidden ? new MqttError(REASON.notAuthorized, error.message, error.code) : error);
      return;
    }
    this.context.logger.error("An MQTT login failed unexpectedly", { error: describeError(error) });
    this.fail(new BrokerError("INTERNAL", "The broker could not open the connection; its log says why."));
  }
}
