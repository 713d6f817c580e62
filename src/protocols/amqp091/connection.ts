import type { Departure, Session } from "../../core/api/index.ts";
import { BrokerError } from "../../message/errors.ts";
import { decodeText } from "../../message/text.ts";
import { describeError } from "../../system/describe-error.ts";
import type { ProtocolContext, Wire, WireHandler } from "../../transport/protocol.ts";
import { Channels } from "./channels.ts";
import {
  type Frame,
  FrameSplitter,
  HEARTBEAT,
  HEARTBEAT_FRAME,
  METHOD_FRAME,
  PROTOCOL_HEADER,
} from "./codec/frames.ts";
import { closeArguments, methodIdOf, readMethod, writeMethod } from "./codec/method-codec.ts";
import { METHODS, type Method } from "./codec/methods.ts";
import { asReply, ReplyError } from "./codec/reply.ts";
import {
  greeting,
  type Introduction,
  loginFor,
  PROPOSED_TUNING,
  readIntroduction,
  readTuning,
  type Tuning,
} from "./handshake.ts";
import { FRAME_BYTES_BEFORE_LOGIN, FRAME_MAX } from "./limits.ts";
import { versionOf } from "./protocol-header.ts";

const OPEN = METHODS["connection.open"].id;
const UPDATE_SECRET = METHODS["connection.update-secret"].id;
const MISSED_HEARTBEATS = 2;

type State =
  | { readonly name: "new"; readonly header: Buffer }
  | { readonly name: "started" }
  | { readonly name: "introduced"; readonly client: Introduction }
  | { readonly name: "tuned"; readonly client: Introduction; readonly tuning: Tuning }
  | { readonly name: "logging-in" }
  | { readonly name: "open"; readonly channels: Channels; readonly session: Session }
  | { readonly name: "closing"; readonly channels: Channels }
  | { readonly name: "closed" };

/** One client's life: its handshake, the methods of channel 0, and how it ends. */
export class Connection implements WireHandler {
  readonly #wire: Wire;
  readonly #context: ProtocolContext;
  readonly #splitter = new FrameSplitter(FRAME_BYTES_BEFORE_LOGIN, (frame) => this.#receive(frame));
  #state: State = { name: "new", header: Buffer.alloc(0) };
  #isRenewing = false;

  constructor(wire: Wire, context: ProtocolContext) {
    this.#wire = wire;
    this.#context = context;
  }

  get #channels(): Channels | undefined {
    return "channels" in this.#state ? this.#state.channels : undefined;
  }

  data(chunk: Buffer): void {
    try {
      this.#splitter.push(this.#state.name === "new" ? this.#takeHeader(this.#state.header, chunk) : chunk);
    } catch (error) {
      this.#fail(asReply(error), 0);
    }
    this.#channels?.pressure.adjust();
  }

  drained(): void {
    this.#channels?.drained();
  }

  closed(): void {
    this.#finish(this.#state.name === "closing" ? "interrupted" : "lost");
  }

  /** Returns what follows the protocol header. */
  #takeHeader(earlier: Buffer, chunk: Buffer): Buffer {
    const missing = PROTOCOL_HEADER.length - earlier.length;
    const header = Buffer.concat([earlier, chunk.subarray(0, missing)]);
    const version = versionOf(header);
    if (version === "undecided") {
      this.#state = { name: "new", header };
    } else if (version === "served") {
      this.#state = { name: "started" };
      writeMethod(this.#wire.output(), 0, "connection.start", greeting(this.#context));
    } else {
      this.#wire.output().bytes(PROTOCOL_HEADER);
      this.#finish("unseen");
    }
    return chunk.subarray(missing);
  }

  #receive(frame: Frame): void {
    const state = this.#state;
    if (state.name === "closed" || state.name === "closing" || frame.type === HEARTBEAT_FRAME) return;
    try {
      if (frame.channel !== 0 && state.name === "open") state.channels.receive(frame);
      else if (frame.channel === 0 && frame.type === METHOD_FRAME) this.#handle(readMethod(frame));
      else if (frame.channel === 0) throw new ReplyError("UNEXPECTED_FRAME", "Channel 0 carries no messages.");
      else throw new ReplyError("CHANNEL_ERROR", `Channel ${frame.channel} was used before connection.open-ok.`);
    } catch (error) {
      this.#fail(asReply(error), methodIdOf(frame));
    }
  }

  #handle(method: Method): void {
    const state = this.#state;
    if (method.name === "connection.close") {
      this.#close();
    } else if (method.name === "connection.start-ok" && state.name === "started") {
      this.#state = { name: "introduced", client: readIntroduction(method, this.#context) };
      writeMethod(this.#wire.output(), 0, "connection.tune", PROPOSED_TUNING);
    } else if (method.name === "connection.tune-ok" && state.name === "introduced") {
      this.#state = { name: "tuned", client: state.client, tuning: readTuning(method) };
    } else if (method.name === "connection.open" && state.name === "tuned") {
      this.#logIn(state.client, state.tuning, method.virtualHost);
    } else if (method.name === "connection.update-secret" && state.name === "open") {
      this.#renewLogin(state.session, decodeText(method.newSecret));
    } else if (method.name !== "connection.blocked" && method.name !== "connection.unblocked") {
      throw new ReplyError("COMMAND_INVALID", `${method.name} is out of place on channel 0 at this point.`);
    }
  }

  #logIn(client: Introduction, tuning: Tuning, virtualHost: string): void {
    const login = loginFor(client, virtualHost, this.#context);
    this.#state = { name: "logging-in" };
    const closed = (cause: BrokerError): void => this.#fail(new ReplyError("CONNECTION_FORCED", cause.message), 0);
    this.#context
      .openSession(login, { closed })
      .then((session) => this.#open(session, client, tuning))
      .catch((error: unknown) => this.#refuseLogin(error, client));
  }

  #open(session: Session, { credentials, capabilities }: Introduction, tuning: Tuning): void {
    if (this.#state.name !== "logging-in") {
      session.close("unseen");
      return;
    }
    const agreement = { ...tuning, capabilities, user: credentials.user };
    const fail = (error: ReplyError, causeId: number): void => this.#fail(error, causeId);
    const channels = new Channels({ wire: this.#wire, context: this.#context, session, agreement, fail });
    this.#state = { name: "open", channels, session };
    // Not the agreed size: some clients overlook it for headers, or leave a frame's own bytes out of the count.
    this.#splitter.maxPayloadBytes = FRAME_MAX;
    writeMethod(this.#wire.output(), 0, "connection.open-ok");
    this.#startHeartbeats(tuning.heartbeatMs);
  }

  #refuseLogin(error: unknown, { capabilities }: Introduction): void {
    if (!(error instanceof BrokerError)) {
      this.#context.logger.error("An AMQP 0-9-1 login failed unexpectedly", { error: describeError(error) });
      this.#fail(new ReplyError("INTERNAL_ERROR", "The broker could not open the connection; its log says why."), OPEN);
    } else if (error.code === "UNAUTHORIZED" && !capabilities.has("authentication_failure_close")) {
      this.#warn(asReply(error));
      this.#finish("unseen");
    } else {
      this.#fail(asReply(error), OPEN);
    }
  }

  #renewLogin(session: Session, secret: string): void {
    if (this.#isRenewing) throw new ReplyError("COMMAND_INVALID", "The last connection.update-secret is unanswered.");
    this.#isRenewing = true;
    this.#context.renewLogin(session, secret).then(
      () => {
        this.#isRenewing = false;
        if (this.#state.name === "open") writeMethod(this.#wire.output(), 0, "connection.update-secret-ok");
      },
      ({ message }: Error) =>
        this.#fail(new ReplyError("NOT_ALLOWED", `The new secret was refused. ${message}`), UPDATE_SECRET),
    );
  }

  #startHeartbeats(heartbeatMs: number): void {
    const silenceLimitMs = heartbeatMs * MISSED_HEARTBEATS;
    const problem = `Nothing came for ${silenceLimitMs} ms, though heartbeats were due every ${heartbeatMs} ms.`;
    const onSilence = (): void => this.#fail(new ReplyError("CONNECTION_FORCED", problem), 0, "lost");
    this.#wire.keepAlive({ sendWithinMs: heartbeatMs, beat: HEARTBEAT, silenceLimitMs, onSilence });
  }

  /** By `close-ok`, all that came before is stored, and all that the client owned is gone. */
  #close(): void {
    const answer = (): void => {
      writeMethod(this.#wire.output(), 0, "connection.close-ok");
      this.#finish("interrupted");
    };
    const channels = this.#channels;
    if (channels === undefined) {
      answer();
    } else {
      this.#state = { name: "closing", channels };
      channels.windDown(answer);
    }
  }

  #fail(error: ReplyError, causeId: number, departure: Departure = "interrupted"): void {
    if (this.#state.name === "closed") return;
    if (causeId !== 0 || departure === "lost" || error.replyCode >= 500) this.#warn(error);
    writeMethod(this.#wire.output(), 0, "connection.close", closeArguments(error, causeId));
    this.#finish(departure);
  }

  #warn(error: ReplyError): void {
    const fields = { client: this.#wire.remoteAddress, reason: error.message };
    this.#context.logger.warn("Closing an AMQP 0-9-1 connection after an error", fields);
  }

  // The wire writes at the end of the turn, so the last frame leaves only after this clean-up.
  #finish(departure: Departure): void {
    const channels = this.#channels;
    this.#state = { name: "closed" };
    this.#wire.close();
    channels?.close(departure);
  }
}
