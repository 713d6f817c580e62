import type { Timer } from "../../core/api/index.ts";
import { BrokerError, quote } from "../../message/errors.ts";
import type { Value } from "../../message/value.ts";
import type { ProtocolContext, Wire } from "../../transport/protocol.ts";
import { TOPIC_PREFIX } from "./codec/address.ts";
import { AmqpError, framingError, illegalState, limitExceeded } from "./codec/amqp-error.ts";
import { type Refusal, toErrorDetails } from "./codec/conditions.ts";
import { AMQP_FRAME, AMQP_HEADER, type FrameListener, SASL_FRAME, SASL_HEADER } from "./codec/frame-splitter.ts";
import type { Open, SaslFrame } from "./codec/performatives.ts";
import { readPerformative, readSaslFrame } from "./codec/read-frame.ts";
import type { Reader } from "./codec/reader.ts";
import { writeFrame, writeSaslFrame } from "./codec/write-frame.ts";
import type { Gate } from "./gate.ts";
import { IDLE_TIMEOUT_MS, MAX_CHANNEL, MAX_FRAME_BYTES, OPEN_DEADLINE_MS } from "./limits.ts";
import { checkCredentials, SOLE_CONNECTION } from "./login.ts";
import { shortened } from "./peer.ts";
import { type Credentials, mechanisms, readCredentials } from "./sasl.ts";
import { serverLists } from "./server-lists.ts";

const CAPABILITIES = ["ANONYMOUS-RELAY", "DELAYED_DELIVERY", "SHARED-SUBS", SOLE_CONNECTION];

export interface HandshakeListener {
  opened(open: Open, credentials: Credentials): void;
  fail(error: unknown): void;
}

/** A connection up to the client's `open`: the protocol headers, and SASL if the client wants it. */
export class Handshake implements FrameListener {
  readonly #wire: Wire;
  readonly #context: ProtocolContext;
  readonly #gate: Gate;
  readonly #listener: HandshakeListener;
  #awaiting: "first-header" | "sasl-init" | "sasl-response" | "amqp-header" | "open" = "first-header";
  #credentials: Credentials = {};
  #deadline: Timer | undefined;

  constructor(wire: Wire, context: ProtocolContext, gate: Gate, listener: HandshakeListener) {
    this.#wire = wire;
    this.#context = context;
    this.#gate = gate;
    this.#listener = listener;
  }

  protocolHeader(layer: "amqp" | "sasl" | "unsupported"): void {
    if (layer === "sasl" && this.#awaiting === "first-header") {
      this.#wire.output().bytes(SASL_HEADER);
      this.#sendSasl({ kind: "sasl-mechanisms", saslServerMechanisms: mechanisms(this.#context.certificateIsLogin) });
      this.#awaiting = "sasl-init";
    } else if (layer === "amqp" && (this.#awaiting === "first-header" || this.#awaiting === "amqp-header")) {
      this.#wire.output().bytes(AMQP_HEADER);
      this.#awaiting = "open";
    } else throw framingError("The protocol header is out of place, or is not that of AMQP 1.0.");
  }

  frame(type: number, _channel: number, body: Reader): void {
    const awaited = this.#awaiting;
    if (type !== (awaited === "open" ? AMQP_FRAME : SASL_FRAME)) {
      throw framingError(`A frame of type ${type} came in place of the ${awaited}.`);
    }
    const frame = type === AMQP_FRAME ? readPerformative(body) : readSaslFrame(body);
    if (frame.kind !== awaited) throw illegalState(`The frame ${frame.kind} came in place of the ${awaited}.`);
    if (frame.kind === "open") {
      this.stop();
      this.#listener.opened(frame, this.#credentials);
    } else if (frame.kind === "sasl-response") this.#authenticate("PLAIN", frame.response);
    else if (frame.mechanism === "PLAIN" && !frame.initialResponse?.length) {
      this.#sendSasl({ kind: "sasl-challenge", challenge: new Uint8Array(0) });
      this.#awaiting = "sasl-response";
    } else this.#authenticate(frame.mechanism, frame.initialResponse);
  }

  accept(vhost: string, maxFrameBytes: number): void {
    const context = this.#context;
    const roomBytes = maxFrameBytes - Buffer.byteLength(context.brokerName);
    const lists = serverLists(context.groupAddresses(), context.networkAddresses(vhost), roomBytes);
    this.#sendOpen(new Map([["topic-prefix", TOPIC_PREFIX], ...lists]));
  }

  /** Says no in whatever way the stage allows. */
  refuse(error: Refusal): void {
    if (this.#awaiting === "first-header") this.#wire.output().bytes(SASL_HEADER);
    else if (this.#awaiting === "amqp-header") this.#wire.output().bytes(AMQP_HEADER);
    else if (this.#awaiting === "open") {
      this.#sendOpen(new Map([["amqp:connection-establishment-failed", true]]));
      writeFrame(this.#wire.output(), 0, { kind: "close", error: shortened(toErrorDetails(error)) });
    } else if (error instanceof AmqpError) this.#sendSasl({ kind: "sasl-outcome", code: "sys-perm" });
    else this.#sendSasl({ kind: "sasl-outcome", code: error.code === "UNAUTHORIZED" ? "auth" : "sys-temp" });
  }

  stop(): void {
    this.#deadline?.cancel();
  }

  #authenticate(mechanism: string, response: Uint8Array | undefined): void {
    const wasOffered = mechanisms(this.#context.certificateIsLogin).includes(mechanism);
    const credentials = wasOffered ? readCredentials(mechanism, response) : undefined;
    if (credentials === undefined) {
      throw new BrokerError("UNAUTHORIZED", `The SASL mechanism ${quote(mechanism)} was not offered, or was misused.`);
    }
    const release = this.#gate.hold();
    checkCredentials(this.#context, credentials).then(
      () => release(() => this.#authenticated(credentials)),
      (error) => this.#listener.fail(error),
    );
  }

  #authenticated(credentials: Credentials): void {
    this.#credentials = credentials;
    this.#awaiting = "amqp-header";
    this.#sendSasl({ kind: "sasl-outcome", code: "ok" });
    // The transport's own deadline ended with the check of the credentials.
    this.#deadline = this.#context.scheduler.after(OPEN_DEADLINE_MS, () =>
      this.#listener.fail(limitExceeded(`No open came within ${OPEN_DEADLINE_MS} ms of logging in.`)),
    );
  }

  #sendSasl(frame: SaslFrame): void {
    writeSaslFrame(this.#wire.output(), frame);
  }

  #sendOpen(properties: Map<string, Value>): void {
    writeFrame(this.#wire.output(), 0, {
      kind: "open",
      containerId: this.#context.brokerName,
      maxFrameSize: MAX_FRAME_BYTES,
      channelMax: MAX_CHANNEL,
      idleTimeOut: IDLE_TIMEOUT_MS,
      offeredCapabilities: CAPABILITIES,
      properties: properties.set("product", "Posthorn").set("version", this.#context.version),
    });
  }
}
