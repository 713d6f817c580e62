import type { Departure, Scheduler, Session } from "../../core/api/index.ts";
import { BrokerError } from "../../message/errors.ts";
import { describeError } from "../../system/describe-error.ts";
import { FrameWire } from "../../transport/frame-wire.ts";
import type { ProtocolContext, Wire, WireHandler } from "../../transport/protocol.ts";
import { FieldReader, intAt, malformed } from "./codec/fields.ts";
import { codeOf, type Draft, isMessageCode, MESSAGE_ACK, type Structure } from "./codec/layouts.ts";
import { type Diversion, type FrameListener, FrameSplitter } from "./codec/splitter.ts";
import { StructureReader, writeFrame } from "./codec/structures.ts";
import { Conversation } from "./conversation.ts";
import { jmsException } from "./exceptions.ts";
import { NEWEST_VERSION } from "./limits.ts";
import type { Holder, Link, RequestId, Shared } from "./link.ts";
import { connectedBrokersOf, type Identity, identify, logIn } from "./login.ts";
import { maxFrameBytes, offer, readTerms, type Terms } from "./negotiation.ts";

const KEEP_ALIVE = Uint8Array.of(0, 0, 0, 6, codeOf("KeepAliveInfo"), 0, 0, 0, 0, 0);
/** All but its correlation id. */
const RESPONSE = Uint8Array.of(0, 0, 0, 10, codeOf("Response"), 0, 0, 0, 0, 0);

/** A socket, and the logins on it: a pooled connection logs out and in again without hanging up. */
export class OpenWireConnection implements WireHandler, FrameListener, Link, Holder {
  readonly wire: FrameWire;
  readonly scheduler: Scheduler;
  readonly shared: Shared;
  version = NEWEST_VERSION;
  commandCount = 0;
  readonly #context: ProtocolContext;
  readonly #splitter = new FrameSplitter(this);
  readonly #reader = new FieldReader();
  #terms: Terms | undefined = undefined;
  #conversation: Conversation | undefined = undefined;
  /** While a login or logout is under way, what the client has sent behind it. */
  #early: Buffer[] | undefined = undefined;
  #isReading = true;
  #isClosed = false;

  constructor(wire: Wire, context: ProtocolContext, shared: Shared) {
    this.wire = new FrameWire(wire, context, this);
    this.scheduler = context.scheduler;
    this.shared = shared;
    this.#context = context;
  }

  get user(): string | undefined {
    return this.#conversation?.user;
  }

  data(chunk: Buffer): void {
    let taken = 0;
    try {
      if (!this.#isClosed && this.#early === undefined) taken = this.#splitter.push(chunk);
    } catch (error) {
      if (!(error instanceof BrokerError)) throw error;
      this.#fail(error);
    }
    this.#reader.release();
    if (!this.#isClosed) this.shared.gathering.note(this, this.#splitter.largeBytesHeld);
    this.#early?.push(Buffer.from(chunk.subarray(taken)));
    this.adjustReading();
  }

  drained(): void {
    this.wire.drained();
    this.#conversation?.drained();
  }

  bodyFailed(): void {
    this.#finish("lost");
  }

  closed(): void {
    this.wire.cutShort();
    this.#finish("lost");
  }

  giveWay(): void {
    this.wire.cutShort();
    this.#finish("lost");
  }

  frame(source: Uint8Array, start: number, end: number): void {
    const code = source[start] as number;
    if (intAt(source, start + 1) !== 0) this.commandCount++;
    const reader = this.#reader.reset(source, start, end);
    if (isMessageCode(code)) this.#loggedIn().sender.send(reader);
    else if (code === MESSAGE_ACK) this.#loggedIn().consumers.acknowledge(reader);
    else this.#handle(new StructureReader(reader, this.version).structure());
  }

  largeFrame(head: Uint8Array, frameBytes: number): Diversion | undefined {
    return this.#loggedIn().sender.beginLargeBody(head, frameBytes);
  }

  write(command: Draft): void {
    writeFrame(this.wire.output(), command, this.version);
  }

  answer(request: RequestId): void {
    if (request === undefined) return;
    const out = this.wire.output();
    out.bytes(RESPONSE);
    out.uint32(request);
  }

  refuse(request: RequestId, error: BrokerError): void {
    const exception = jmsException(error, this.#terms?.jmsPackage ?? "javax.jms");
    if (request === undefined) this.write({ kind: "ConnectionError", exception });
    else this.write({ kind: "ExceptionResponse", correlationId: request, exception });
  }

  adjustReading(): void {
    const isHeldBack = this.#conversation?.isBackedUp || this.shared.gathering.holdsBack(this);
    const shouldRead = this.#early === undefined && !isHeldBack;
    if (shouldRead === this.#isReading) return;
    this.#isReading = shouldRead;
    if (shouldRead) this.wire.resumeReading();
    else this.wire.pauseReading();
  }

  #handle(command: Structure): void {
    if (this.#terms === undefined && command.kind === "WireFormatInfo") {
      this.#negotiate(readTerms(command));
      return;
    }
    if (this.#terms === undefined || !("commandId" in command)) throw malformed(`a ${command.kind} is out of place`);
    const request = command.responseRequired ? command.commandId : undefined;
    switch (command.kind) {
      case "KeepAliveInfo":
        if (request !== undefined) this.wire.output().bytes(KEEP_ALIVE);
        break;
      case "ConnectionControl":
      case "ControlCommand":
      case "FlushCommand":
        this.answer(request);
        break;
      case "ShutdownInfo":
        this.answer(request);
        this.#finish("interrupted");
        break;
      case "ConnectionInfo":
        this.#logIn(identify(command, this.#terms, this.#context), request);
        break;
      case "BrokerInfo":
        throw new BrokerError("PROTOCOL_ERROR", "This broker does not join ActiveMQ's networks of brokers.");
      default:
        if (command.kind === "RemoveInfo" && command.objectId?.kind === "ConnectionId") {
          this.#logOut(command.lastDelivered, request);
        } else {
          this.#loggedIn().handle(command, request);
        }
    }
  }

  #loggedIn(): Conversation {
    if (this.#conversation !== undefined) return this.#conversation;
    throw new BrokerError("PROTOCOL_ERROR", "A command came before ConnectionInfo, which must log in first.");
  }

  #negotiate(terms: Terms): void {
    this.#terms = terms;
    this.version = terms.version;
    this.write(offer(terms, this.#context));
    const brokerId = { kind: "BrokerId", value: this.shared.brokerId() } as const;
    this.write({ kind: "BrokerInfo", brokerId, brokerName: this.#context.brokerName });
    const { inactivityMs, initialDelayMs } = terms;
    const silenceLimitMs = inactivityMs === 0 ? 0 : inactivityMs + initialDelayMs;
    this.wire.keepAlive({
      sendWithinMs: Math.ceil(inactivityMs / 2),
      beat: KEEP_ALIVE,
      silenceLimitMs,
      onSilence: () => this.#fail(new BrokerError("CONNECTION_FAILED", `Nothing came for ${silenceLimitMs} ms.`)),
    });
  }

  #logIn(identity: Identity, request: RequestId): void {
    if (this.#conversation !== undefined) {
      // A client that reconnects may say it twice.
      if (identity.connectionId === this.#conversation.identity.connectionId) this.answer(request);
      else this.refuse(request, new BrokerError("PROTOCOL_ERROR", "A socket carries one connection at a time."));
      return;
    }
    this.#holdInput();
    logIn(identity, this.#context, this.shared, { closed: (cause) => this.#sessionClosed(cause) })
      .then(
        (session) => this.#open(session, identity, request),
        (error: unknown) => this.#refuseLogin(error, request),
      )
      .catch((error: unknown) => this.#fault(error));
  }

  #open(session: Session, identity: Identity, request: RequestId): void {
    if (this.#isClosed) {
      session.close("unseen");
      return;
    }
    this.#conversation = new Conversation(this, session, identity);
    this.shared.holders.set(identity.connectionId, this);
    this.#splitter.maxMessageFrameBytes = maxFrameBytes(this.#context);
    const connectedBrokers = connectedBrokersOf(this.#context);
    if (connectedBrokers !== "") this.write({ kind: "ConnectionControl", connectedBrokers });
    this.answer(request);
    this.#releaseInput();
  }

  #refuseLogin(error: unknown, request: RequestId): void {
    if (!(error instanceof BrokerError)) throw error;
    // JMS lets the application try another client id.
    if (error.code !== "CLIENT_ID_IN_USE" || request === undefined) {
      this.#fail(error, request);
      return;
    }
    this.refuse(request, error);
    this.#releaseInput();
  }

  #logOut(lastDelivered: number, request: RequestId): void {
    if (this.#conversation === undefined) {
      this.answer(request);
      return;
    }
    this.#holdInput();
    this.#conversation.windDown(lastDelivered, () => {
      this.#endConversation("interrupted");
      this.answer(request);
      this.#releaseInput();
    });
  }

  #holdInput(): void {
    this.#early = [];
    this.#splitter.interrupt();
  }

  #releaseInput(): void {
    const early = this.#early ?? [];
    this.#early = undefined;
    try {
      for (const chunk of early) this.data(chunk);
    } catch (error) {
      this.#fault(error);
    }
  }

  #sessionClosed(cause: BrokerError): void {
    this.wire.cutShort();
    // To a client that can reconnect, the end of the socket says it all; an error would reach its application.
    if (!this.#conversation?.identity.isFaultTolerant) this.refuse(undefined, cause);
    this.#finish("interrupted");
  }

  #fail(error: BrokerError, request?: RequestId): void {
    if (this.#isClosed) return;
    const fields = { client: this.wire.remoteAddress, code: error.code, reason: error.message };
    this.#context.logger.warn("Closing an OpenWire connection after an error", fields);
    this.refuse(request, error);
    this.#finish("lost");
  }

  #fault(error: unknown): void {
    const fields = { client: this.wire.remoteAddress, error: describeError(error) };
    this.#context.logger.error("An OpenWire connection was closed because of a fault in the broker", fields);
    this.#finish("interrupted");
  }

  #finish(departure: Departure): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.#splitter.interrupt();
    this.shared.gathering.note(this, 0);
    this.#endConversation(departure);
    this.wire.close();
  }

  #endConversation(departure: Departure): void {
    const conversation = this.#conversation;
    if (conversation === undefined) return;
    this.#conversation = undefined;
    this.#splitter.maxMessageFrameBytes = undefined;
    const { connectionId } = conversation.identity;
    if (this.shared.holders.get(connectionId) === this) this.shared.holders.delete(connectionId);
    conversation.close(departure);
  }
}
