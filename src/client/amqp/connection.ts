import { BrokerError } from "../../message/errors.ts";
import {
  AMQP_FRAME,
  AmqpError,
  EMPTY_FRAME,
  FrameSplitter,
  type Open,
  type Reader,
  readPerformative,
  readSaslFrame,
  SASL_HEADER,
  toBrokerError,
  writeFrame,
} from "../../protocols/amqp10/codec/index.ts";
import { deferred } from "../promises.ts";
import type { Endpoint } from "../transport/endpoint.ts";
import type { Transport } from "../transport/transport.ts";
import { Handshake, type HandshakeOptions, MAX_FRAME_BYTES } from "./handshake.ts";
import { Outbox } from "./outbox.ts";
import { QuietWatch } from "./quiet-watch.ts";
import { Sessions } from "./sessions.ts";

/** One AMQP connection. It ends once, and is never used again. */
export class Connection {
  readonly sessions: Sessions;
  readonly endpoint: Endpoint;
  /** What the broker has said of itself. */
  remote: Open | undefined;
  readonly #heartbeatMs: number;
  readonly #outbox = new Outbox((bytes) => this.#write(bytes));
  readonly #handshake: Handshake;
  readonly #splitter: FrameSplitter;
  readonly #transport: Transport;
  readonly #opened = deferred();
  readonly #ended = deferred<BrokerError | undefined>();
  #state: "opening" | "open" | "closing" | "ended" = "opening";
  #brokerSilence: QuietWatch | undefined;
  #ownSilence: QuietWatch | undefined;

  constructor(endpoint: Endpoint, options: HandshakeOptions) {
    this.endpoint = endpoint;
    this.#heartbeatMs = options.heartbeatMs;
    this.sessions = new Sessions(this.#outbox);
    this.#handshake = new Handshake(endpoint, options, this.#outbox, () => this.sessions.main.begin());
    const protocolHeader = (layer: string): void => this.#handshake.protocolHeader(layer);
    const frame = (type: number, channel: number, body: Reader): void => this.#frame(type, channel, body);
    this.#splitter = new FrameSplitter({ protocolHeader, frame }, MAX_FRAME_BYTES);
    this.#transport = endpoint.open({
      data: (bytes) => this.#read(bytes),
      closed: (cause) => this.abandon(cause?.message ?? "the other end hung up", cause),
    });
    this.#outbox.writer().bytes(SASL_HEADER);
  }

  get opened(): Promise<void> {
    return this.#opened.promise;
  }

  /** Resolves when the connection is gone: with the cause, unless the broker answered our own `close`. */
  get ended(): Promise<BrokerError | undefined> {
    return this.#ended.promise;
  }

  close(): void {
    if (this.#state !== "open") return;
    this.sessions.fail(new BrokerError("CLOSED", "The client has been closed."));
    writeFrame(this.#outbox.writer(), 0, { kind: "close" });
    this.#outbox.flush();
    this.#ownSilence?.stop();
    this.#state = "closing";
  }

  /** Hangs up without a word. The reason completes "…, because". */
  abandon(reason: string, cause?: unknown): void {
    const what = this.#state === "opening" ? "Could not connect to" : "Lost the connection to";
    const message = `${what} ${this.endpoint.description}, because ${reason}.`;
    this.#end(new BrokerError("CONNECTION_FAILED", message, cause === undefined ? undefined : { cause }));
  }

  #write(bytes: Uint8Array): void {
    if (this.#state === "closing" || this.#state === "ended") return;
    this.#ownSilence?.noteActivity();
    this.#transport.write(bytes);
  }

  #read(bytes: Uint8Array): void {
    this.#brokerSilence?.noteActivity();
    try {
      if (this.#state !== "ended") this.#splitter.push(bytes);
    } catch (error) {
      if (error instanceof BrokerError) this.#end(error);
      else if (this.#state === "opening") this.abandon("what is listening there does not speak AMQP 1.0", error);
      else this.abandon(`it sent something that makes no sense (${(error as Error).message})`, error);
    }
  }

  #frame(type: number, channel: number, body: Reader): void {
    if (this.#state === "ended") return;
    if (type !== AMQP_FRAME) {
      this.#handshake.saslFrame(readSaslFrame(body));
      return;
    }
    const frame = readPerformative(body);
    const endsAll = frame.kind === "close" || (frame.kind === "end" && (channel === 0 || frame.error !== undefined));
    if (endsAll) this.#closedByBroker(frame.error && toBrokerError(frame.error));
    else if (frame.kind === "open") this.#agree(frame);
    else if (this.#state === "open") this.sessions.frame(channel, frame, body);
    else if (this.#state === "opening") {
      if (frame.kind !== "begin") throw new AmqpError("amqp:illegal-state", `A ${frame.kind} came before begin.`);
      this.sessions.main.frame(frame, body);
      this.#state = "open";
      this.#opened.resolve();
    }
  }

  #agree(remote: Open): void {
    if (this.#state !== "opening" || this.remote) return;
    this.remote = remote;
    const { maxFrameSize = MAX_FRAME_BYTES, idleTimeOut, containerId } = remote;
    if (containerId !== (this.endpoint.brokerName ?? containerId)) {
      this.abandon("it is not of the group that this client was connected to");
      return;
    }
    this.sessions.main.transfers.maxFrameBytes = Math.min(maxFrameSize, MAX_FRAME_BYTES);
    if (idleTimeOut) this.#ownSilence = new QuietWatch(idleTimeOut / 2, () => this.#outbox.writer().bytes(EMPTY_FRAME));
    const limitMs = 2 * this.#heartbeatMs;
    if (limitMs > 0) this.#brokerSilence = new QuietWatch(limitMs, () => this.abandon("its heartbeats stopped"));
  }

  #closedByBroker(error: BrokerError | undefined): void {
    if (this.#state === "closing" && error === undefined) this.#end(undefined);
    else if (this.#state === "opening" && error !== undefined) this.#end(this.#handshake.refusal(error));
    else this.abandon(`the broker closed it${error ? `: ${error.message.replace(/\.$/, "")}` : ""}`, error);
  }

  #end(cause: BrokerError | undefined): void {
    if (this.#state === "ended") return;
    this.#state = "ended";
    this.#brokerSilence?.stop();
    this.#ownSilence?.stop();
    this.#transport.close();
    if (cause !== undefined) this.sessions.fail(cause);
    this.#opened.reject(cause);
    this.#ended.resolve(cause);
  }
}
