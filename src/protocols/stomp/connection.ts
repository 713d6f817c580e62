import type { Session } from "../../core/api/index.ts";
import { BrokerError } from "../../message/errors.ts";
import { describeError } from "../../system/describe-error.ts";
import { FrameWire } from "../../transport/frame-wire.ts";
import type { ProtocolContext, Wire, WireHandler } from "../../transport/protocol.ts";
import { FrameDecoder } from "./codec/decoder.ts";
import { encodeFrame } from "./codec/encoder.ts";
import { LF, type Version } from "./codec/escaping.ts";
import { type Frame, protocolError } from "./codec/frame.ts";
import { Conversation } from "./conversation.ts";
import { encodeError } from "./error-frame.ts";
import { type Handshake, readHandshake, silenceLimitMs } from "./handshake.ts";
import { LIMITS_BEFORE_LOGIN, limitsAfterLogin } from "./limits.ts";
import type { Link } from "./link.ts";
import { type ReceiptId, receiptIdOf, writeReceipt } from "./receipts.ts";

const HEART_BEAT = Uint8Array.of(LF);

type State = "new" | "logging-in" | "open" | "disconnecting" | "failing" | "closed";

/** One client's life: its login, the flow of its bytes, and how it ends. */
export class StompConnection implements WireHandler, Link {
  readonly wire: FrameWire;
  version: Version = "1.0";
  readonly #context: ProtocolContext;
  readonly #decoder = new FrameDecoder(
    LIMITS_BEFORE_LOGIN,
    (frame) => this.#handle(frame),
    // No large body is within the limits before login.
    () => (this.#conversation as Conversation).beginLargeBody(),
  );
  #state: State = "new";
  #conversation: Conversation | undefined = undefined;
  /** What a client sent without waiting for CONNECTED. */
  #early: Buffer[] = [];
  #hasHungUp = false;
  #isReading = true;

  constructor(wire: Wire, context: ProtocolContext) {
    this.wire = new FrameWire(wire, context, this);
    this.#context = context;
  }

  data(chunk: Buffer): void {
    let taken = 0;
    try {
      if (this.#state === "new" || this.#state === "open") taken = this.#decoder.push(chunk);
    } catch (error) {
      if (!(error instanceof BrokerError)) throw error;
      this.fail(error, receiptIdOf(this.#decoder.frame));
    }
    if (this.#state === "logging-in") this.#early.push(Buffer.from(chunk.subarray(taken)));
    this.adjustReading();
  }

  drained(): void {
    this.wire.drained();
    if (this.#state === "open") this.#conversation?.drained();
  }

  bodyFailed(): void {
    this.#finish();
  }

  closed(): void {
    this.#hasHungUp = true;
    this.wire.cutShort();
    // A script may write all its frames and hang up without reading; they still count once the login is through.
    if (this.#state !== "logging-in") this.#finish();
  }

  adjustReading(): void {
    const shouldRead = this.#state === "open" ? !this.#conversation?.isBackedUp : this.#state !== "logging-in";
    if (shouldRead === this.#isReading) return;
    this.#isReading = shouldRead;
    if (shouldRead) this.wire.resumeReading();
    else this.wire.pauseReading();
  }

  fail(error: BrokerError, receiptId?: ReceiptId): void {
    if (this.#state === "failing" || this.#state === "closed") return;
    const fields = { client: this.wire.remoteAddress, code: error.code, reason: error.message };
    this.#context.logger.warn("Closing a STOMP connection after an error", fields);
    this.#windDown("failing", () => this.#writeError(error, receiptId));
  }

  #handle(frame: Frame): void {
    if (this.#conversation === undefined) {
      this.#logIn(frame);
    } else if (frame.command === "DISCONNECT") {
      const receiptId = receiptIdOf(frame);
      this.#windDown("disconnecting", () => receiptId && writeReceipt(this.wire.output(), receiptId));
    } else {
      this.#conversation.handle(frame);
    }
  }

  #logIn(frame: Frame): void {
    if (frame.command !== "CONNECT" && frame.command !== "STOMP") {
      throw protocolError(`${frame.command} came before CONNECT, which must be the first frame.`);
    }
    const handshake = readHandshake(frame.headers(), this.#context);
    const receiptId = receiptIdOf(frame);
    this.#state = "logging-in";
    this.#decoder.interrupt();
    this.#context
      .openSession(handshake.login, { closed: (cause) => this.#sessionClosed(cause) })
      .then((session) => this.#open(session, handshake))
      .catch((error: unknown) => this.fail(this.#asRefusal(error), receiptId));
  }

  #open(session: Session, handshake: Handshake): void {
    if (this.#state !== "logging-in") {
      session.close("unseen");
      return;
    }
    const { version, login, brokerBeatMs, clientBeatMs } = handshake;
    const { scheduler, maxMessageBytes } = this.#context;
    this.version = version;
    this.#state = "open";
    this.#conversation = new Conversation(this, session, scheduler, login.clientId !== undefined);
    this.#decoder.configure(version, limitsAfterLogin(maxMessageBytes));
    const server = `Posthorn/${this.#context.version}`;
    const headers = { version, session: session.id, server, "heart-beat": `${brokerBeatMs},${clientBeatMs}` };
    this.wire.output().bytes(encodeFrame("CONNECTED", headers, "1.0"));
    this.#startHeartBeats(handshake);
    for (const chunk of this.#early.splice(0)) this.data(chunk);
    if (this.#hasHungUp) this.#finish();
  }

  #startHeartBeats(handshake: Handshake): void {
    const limitMs = silenceLimitMs(handshake);
    const problem = `Nothing came for ${limitMs} ms, though heart-beats were due every ${handshake.clientBeatMs} ms.`;
    this.wire.keepAlive({
      sendWithinMs: handshake.brokerBeatMs,
      beat: HEART_BEAT,
      silenceLimitMs: limitMs,
      onSilence: () => {
        // After DISCONNECT a client sends nothing more.
        if (this.#state === "open") this.fail(new BrokerError("CONNECTION_FAILED", problem));
      },
    });
  }

  #sessionClosed(cause: BrokerError): void {
    this.wire.cutShort();
    this.#finish(() => this.#writeError(cause));
  }

  /** The last frame waits for the receipts of earlier ones, so that the client knows what was taken. */
  #windDown(state: "disconnecting" | "failing", writeLastFrame: () => void): void {
    this.#state = state;
    this.#decoder.interrupt();
    if (this.#conversation === undefined) {
      this.#finish(writeLastFrame);
      return;
    }
    this.#conversation.windDown(state === "disconnecting", () => {
      // A send or commit that fails after DISCONNECT is answered with ERROR instead.
      if (this.#state === state) this.#finish(writeLastFrame);
    });
  }

  #finish(writeLastFrame?: () => void): void {
    if (this.#state === "closed") return;
    this.#state = "closed";
    this.#decoder.interrupt();
    this.#conversation?.close();
    writeLastFrame?.();
    this.wire.close();
  }

  #writeError(error: BrokerError, receiptId?: ReceiptId): void {
    const version = this.#conversation === undefined ? undefined : this.version;
    this.wire.output().bytes(encodeError(error, receiptId, version));
  }

  #asRefusal(error: unknown): BrokerError {
    if (error instanceof BrokerError) return error;
    this.#context.logger.error("A STOMP login failed unexpectedly", { error: describeError(error) });
    return new BrokerError("INTERNAL", "The broker could not open the connection; its log says why.");
  }
}
