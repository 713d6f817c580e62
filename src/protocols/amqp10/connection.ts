import type { Departure, Session } from "../../core/api/index.ts";
import { BrokerError } from "../../message/errors.ts";
import { describeError } from "../../system/describe-error.ts";
import type { ProtocolContext, Wire, WireHandler } from "../../transport/protocol.ts";
import { Channel } from "./channel.ts";
import { framingError, illegalState, invalidField, limitExceeded } from "./codec/amqp-error.ts";
import { isRefusal, type Refusal } from "./codec/conditions.ts";
import {
  AMQP_FRAME,
  EMPTY_FRAME,
  type FrameListener,
  FrameSplitter,
  MIN_MAX_FRAME_BYTES,
} from "./codec/frame-splitter.ts";
import type { Begin, Close, Open } from "./codec/performatives.ts";
import { readPerformative } from "./codec/read-frame.ts";
import type { Reader } from "./codec/reader.ts";
import { Gate } from "./gate.ts";
import { Handshake } from "./handshake.ts";
import * as limits from "./limits.ts";
import { departureOf } from "./link.ts";
import { logIn, virtualHost } from "./login.ts";
import { Peer } from "./peer.ts";
import type { Credentials } from "./sasl.ts";

/** One client's connection: it hands each frame to its session, and ends at the first that breaks the protocol. */
export class Connection implements WireHandler, FrameListener {
  readonly #wire: Wire;
  readonly #context: ProtocolContext;
  readonly #splitter = new FrameSplitter(this, limits.MAX_FRAME_BYTES_BEFORE_LOGIN);
  readonly #gate: Gate;
  readonly #handshake: Handshake;
  readonly #channels = new Map<number, Channel>();
  #peer: Peer | undefined;

  constructor(wire: Wire, context: ProtocolContext) {
    this.#wire = wire;
    this.#context = context;
    this.#gate = new Gate(wire, this.#splitter, this.#fail);
    this.#handshake = new Handshake(wire, context, this.#gate, {
      opened: (open, credentials) => this.#logIn(open, credentials),
      fail: this.#fail,
    });
  }

  data(chunk: Buffer): void {
    try {
      this.#splitter.push(chunk);
    } catch (error) {
      this.#fail(error);
    }
  }

  drained(): void {
    for (const channel of this.#channels.values()) channel.outgoing.proceed();
  }

  closed(): void {
    this.#finish("lost");
  }

  protocolHeader(layer: "amqp" | "sasl" | "unsupported"): void {
    if (this.#peer !== undefined) throw framingError("A protocol header came in the middle of the connection.");
    this.#handshake.protocolHeader(layer);
  }

  frame(type: number, channelNumber: number, body: Reader): void {
    const peer = this.#peer;
    if (peer === undefined) {
      this.#handshake.frame(type, channelNumber, body);
      return;
    }
    if (type !== AMQP_FRAME) throw framingError(`A frame of type ${type} came in the middle of the connection.`);
    const frame = readPerformative(body);
    switch (frame.kind) {
      case "open":
        throw illegalState("The connection is open already.");
      case "begin":
        this.#begin(peer, channelNumber, frame);
        break;
      case "close":
        this.#close(peer, frame);
        break;
      default: {
        const channel = this.#channels.get(channelNumber);
        if (channel === undefined) throw illegalState(`The frame ${frame.kind} came on a channel with no session.`);
        if (frame.kind === "end") this.#channels.delete(channelNumber);
        channel.handle(frame, body);
      }
    }
  }

  #logIn(open: Open, credentials: Credentials): void {
    const { maxFrameSize = MIN_MAX_FRAME_BYTES, idleTimeOut = 0 } = open;
    if (maxFrameSize < MIN_MAX_FRAME_BYTES)
      throw invalidField(`max-frame-size must be ${MIN_MAX_FRAME_BYTES} or more.`);
    if (idleTimeOut > 0 && idleTimeOut < limits.MIN_IDLE_TIMEOUT_MS) {
      throw invalidField(`idle-time-out must be 0, or ${limits.MIN_IDLE_TIMEOUT_MS} ms or more.`);
    }
    const release = this.#gate.hold();
    logIn(this.#context, credentials, open, { closed: (cause) => this.#end(cause) }).then((core) => {
      if (this.#gate.isShut) core.close("unseen");
      else release(() => this.#opened(core, open));
    }, this.#fail);
  }

  #opened(core: Session, { maxFrameSize = limits.MAX_FRAME_BYTES, idleTimeOut = 0, hostname }: Open): void {
    const maxFrameBytes = Math.min(maxFrameSize, limits.MAX_FRAME_BYTES);
    const wire = this.#wire;
    this.#peer = new Peer({ wire, context: this.#context, gate: this.#gate, core, maxFrameBytes, fail: this.#fail });
    this.#splitter.maxFrameBytes = limits.MAX_FRAME_BYTES;
    this.#handshake.accept(virtualHost(this.#context, hostname) ?? "/", maxFrameBytes);
    const silenceLimitMs = 2 * limits.IDLE_TIMEOUT_MS;
    wire.keepAlive({
      sendWithinMs: idleTimeOut,
      beat: EMPTY_FRAME,
      silenceLimitMs,
      onSilence: () => this.#fail(limitExceeded(`Nothing came for ${silenceLimitMs} ms, twice the idle timeout.`)),
    });
  }

  #begin(peer: Peer, channelNumber: number, begin: Begin): void {
    if (channelNumber > limits.MAX_CHANNEL) throw framingError(`The highest channel is ${limits.MAX_CHANNEL}.`);
    if (this.#channels.has(channelNumber)) throw illegalState(`Channel ${channelNumber} has a session already.`);
    if (begin.remoteChannel !== undefined) throw illegalState("A begin answers a session that was never begun.");
    this.#channels.set(channelNumber, new Channel(peer, channelNumber, begin));
  }

  /** The answer waits for the sync, so that what a client acknowledged before it left cannot come back. */
  #close(peer: Peer, close: Close): void {
    peer.leaving = true;
    for (const channel of this.#channels.values()) channel.release(departureOf(close));
    peer.answerAfterSync(() => {
      peer.send(0, { kind: "close" });
      this.#finish("unseen");
    });
  }

  readonly #fail = (error: unknown): void => {
    const { logger } = this.#context;
    const client = this.#wire.remoteAddress;
    if (!isRefusal(error)) {
      const cause = describeError(error);
      logger.error("An AMQP connection ended because of a fault in the broker", { client, error: cause });
      this.#end(new BrokerError("INTERNAL", "The broker failed to handle a frame; its log says more."));
    } else if (!this.#gate.isShut) {
      logger.warn("An AMQP connection was refused or ended", { client, reason: error.message });
      this.#end(error);
    }
  };

  #end(cause: Refusal): void {
    if (this.#gate.isShut) return;
    if (this.#peer === undefined) this.#handshake.refuse(cause);
    else this.#peer.send(0, { kind: "close", error: this.#peer.describe(cause) });
    this.#finish("lost");
  }

  #finish(departure: Departure): void {
    if (this.#gate.isShut) return;
    this.#gate.shut();
    this.#handshake.stop();
    this.#wire.close();
    // The core's session lets go of all else, but not of a large body that is being read.
    for (const channel of this.#channels.values()) channel.outgoing.stop();
    this.#peer?.core.close(departure);
  }
}
