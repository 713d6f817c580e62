import { BrokerError, quote } from "../../../message/errors.ts";
import type { Message } from "../../../message/message.ts";
import { encodeText } from "../../../message/text.ts";
import type { Answer, DialListener, Dialled, DialledWire, Dialler, DialRequest } from "../../../transport/dialler.ts";
import { toBrokerError } from "../codec/conditions.ts";
import { AMQP_FRAME, AMQP_HEADER, EMPTY_FRAME, FrameSplitter, SASL_HEADER } from "../codec/frame-splitter.ts";
import type { Attach, Open, Performative, SaslFrame } from "../codec/performatives.ts";
import { readPerformative, readSaslFrame } from "../codec/read-frame.ts";
import type { Reader } from "../codec/reader.ts";
import { writeFrame, writeSaslFrame } from "../codec/write-frame.ts";
import { Receiver } from "./receiver.ts";
import { Sender } from "./sender.ts";
import { CHANNEL, type DialledLink, DialledSession, MAX_FRAME_BYTES } from "./session.ts";

export const dial: Dialler = (wire, request, listener) => new DialledConnection(wire, request, listener);

class DialledConnection implements Dialled {
  readonly #wire: DialledWire;
  readonly #request: DialRequest;
  readonly #listener: DialListener;
  readonly #splitter: FrameSplitter;
  #open: Open | undefined;
  #attached: { readonly session: DialledSession; readonly link: DialledLink } | undefined;

  constructor(wire: DialledWire, request: DialRequest, listener: DialListener) {
    this.#wire = wire;
    this.#request = request;
    this.#listener = listener;
    const protocolHeader = (layer: string): void => {
      if (layer === "unsupported") throw new Error("It speaks another version of AMQP than 1.0.");
    };
    const frame = (type: number, _channel: number, body: Reader): void =>
      type === AMQP_FRAME ? this.#frame(readPerformative(body), body) : this.#sasl(readSaslFrame(body));
    this.#splitter = new FrameSplitter({ protocolHeader, frame }, MAX_FRAME_BYTES);
    wire.writer().bytes(SASL_HEADER);
  }

  data(chunk: Buffer): void {
    this.#splitter.push(chunk);
  }

  send(message: Message, answer: Answer): void {
    const link = this.#attached?.link;
    if (link instanceof Sender) link.send(message, answer);
  }

  sayGoodbye(): void {
    writeFrame(this.#wire.writer(), CHANNEL, { kind: "close" });
  }

  #sasl(frame: SaslFrame): void {
    const { login, clientId, host, vhost, heartbeatMs } = this.#request;
    const out = this.#wire.writer();
    if (frame.kind === "sasl-mechanisms") {
      const offered = frame.saslServerMechanisms;
      const mechanism = (login ? ["PLAIN"] : ["EXTERNAL", "ANONYMOUS"]).find((name) => offered.includes(name));
      if (mechanism === undefined) {
        const lack = login ? "takes no password" : "needs a login";
        throw new BrokerError("UNAUTHORIZED", `The other broker ${lack}: it offers ${quote(offered.join(", "))}.`);
      }
      const initialResponse = encodeText(login ? `\0${login.user}\0${login.password}` : "");
      writeSaslFrame(out, { kind: "sasl-init", mechanism, initialResponse });
    } else if (frame.kind === "sasl-outcome" && frame.code === "ok") {
      out.bytes(AMQP_HEADER);
      const hostname = vhost === undefined ? host : `vhost:${vhost}`;
      const limits = { maxFrameSize: MAX_FRAME_BYTES, idleTimeOut: heartbeatMs };
      writeFrame(out, CHANNEL, { kind: "open", containerId: clientId, hostname, ...limits });
      writeFrame(out, CHANNEL, DialledSession.BEGIN);
    } else {
      throw new BrokerError("UNAUTHORIZED", "The other broker refused the login.");
    }
  }

  #frame(frame: Performative, payload: Reader): void {
    if (frame.kind === "close" || frame.kind === "end" || frame.kind === "detach") {
      const { code, message } = frame.error ? toBrokerError(frame.error) : { code: "CLOSED" as const, message: "" };
      const what = frame.kind === "detach" ? "link" : "connection";
      throw new BrokerError(code, `The other broker closed the ${what}. ${message}`.trim());
    }
    if (frame.kind === "open") {
      this.#open = frame;
      this.#wire.keepAlive(EMPTY_FRAME, (frame.idleTimeOut ?? 0) / 2, 2 * this.#request.heartbeatMs);
    } else if (frame.kind === "begin" && this.#open !== undefined && this.#attached === undefined) {
      const session = new DialledSession(this.#wire, this.#open, frame);
      const isIn = this.#request.direction === "in";
      const link = isIn ? new Receiver(session, this.#request, this.#listener) : new Sender(session, this.#request);
      this.#attached = { session, link };
    } else if (this.#attached === undefined) {
      throw new Error(`It sent ${frame.kind} before it began a session.`);
    } else {
      const { session, link } = this.#attached;
      if (frame.kind === "attach") this.#onAttach(frame, link);
      else if (frame.kind === "disposition") link.disposition?.(frame);
      else if (frame.kind === "flow") {
        session.noteFlow(frame);
        link.flow(frame);
      } else if (frame.kind === "transfer") {
        session.nextIncomingId = (session.nextIncomingId + 1) >>> 0;
        link.transfer?.(frame, payload.rest());
      }
    }
  }

  #onAttach(attach: Attach, link: DialledLink): void {
    // A refusal leaves out that broker's own terminus, and its cause follows in a detach.
    if ((attach.role === "sender" ? attach.source : attach.target) === undefined) return;
    link.attached(attach);
    this.#listener.ready();
  }
}
