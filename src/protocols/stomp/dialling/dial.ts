import { BrokerError, type ErrorCode } from "../../../message/errors.ts";
import { GatheredBody } from "../../../message/gathered-body.ts";
import type { Message } from "../../../message/message.ts";
import { decodeText } from "../../../message/text.ts";
import type { Answer, DialListener, Dialled, DialledWire, Dialler, DialRequest } from "../../../transport/dialler.ts";
import { FrameDecoder } from "../codec/decoder.ts";
import { encodeFrame, type HeaderValues } from "../codec/encoder.ts";
import { LF, NUL, type Version } from "../codec/escaping.ts";
import type { Frame } from "../codec/frame.ts";
import { SERVER_COMMANDS } from "../codec/names.ts";
import type { Header } from "../format/stored.ts";
import { limitsAfterLogin } from "../limits.ts";
import { addressAt, durability, isRabbitMq, routingType, sendParts, toMessage } from "./frames.ts";

type HeaderMap = ReadonlyMap<string, string>;

/** A body past the bridge's own limit is read and passed over. */
const LIMITS = { ...limitsAfterLogin(Number.POSITIVE_INFINITY), commands: SERVER_COMMANDS };
const SUBSCRIBED = "subscribed";
/** Posthorn's `error-code`s that say that the message itself is at fault. */
const TELLING_CODES: readonly ErrorCode[] = ["MESSAGE_TOO_LARGE", "INVALID_MESSAGE"];

export const dial: Dialler = (wire, request, listener) => new DialledConnection(wire, request, listener);

class DialledConnection implements Dialled {
  readonly #wire: DialledWire;
  readonly #request: DialRequest;
  readonly #listener: DialListener;
  readonly #decoder: FrameDecoder;
  readonly #unanswered = new Map<string, Answer>();
  #version: Version = "1.0";
  #server = "";
  #lastReceipt = 0;
  #largeBody: GatheredBody | undefined;

  constructor(wire: DialledWire, request: DialRequest, listener: DialListener) {
    const { login, vhost = "/", clientId, heartbeatMs, maxBodyBytes } = request;
    this.#wire = wire;
    this.#request = request;
    this.#listener = listener;
    const beginLargeBody = () => {
      const body = new GatheredBody(maxBodyBytes);
      this.#largeBody = body;
      return (piece: Uint8Array) => body.add(piece);
    };
    this.#decoder = new FrameDecoder(LIMITS, (frame) => this.#frame(frame), beginLargeBody);
    this.#write("CONNECT", {
      "accept-version": "1.1,1.2",
      host: vhost,
      login: login?.user,
      passcode: login?.password,
      "client-id": this.#isSubscriber ? clientId : undefined,
      "heart-beat": `${heartbeatMs},${heartbeatMs}`,
    });
  }

  data(chunk: Buffer): void {
    this.#decoder.push(chunk);
  }

  send(message: Message, answer: Answer): void {
    const receipt = String(++this.#lastReceipt);
    const type = routingType(this.#server, message.destination);
    const own: Header[] = [
      ["destination", this.#request.address ?? addressAt(this.#server, message.destination)],
      ["receipt", receipt],
    ];
    if (type !== undefined) own.push(["destination-type", type]);
    const parts = sendParts(message, own, this.#version);
    const out = this.#wire.writer();
    out.text("SEND\n");
    for (const part of parts) out.bytes(part);
    out.uint8(NUL);
    this.#unanswered.set(receipt, answer);
  }

  sayGoodbye(): void {
    this.#write("DISCONNECT", { receipt: "goodbye" });
  }

  /** Only a subscription to a topic needs a client id, which a broker refuses while a dead connection still has it. */
  get #isSubscriber(): boolean {
    return this.#request.direction === "in" && this.#request.destination.kind === "topic";
  }

  #write(command: string, headers: HeaderValues): void {
    this.#wire.writer().bytes(encodeFrame(command, headers, this.#version));
  }

  #frame(frame: Frame): void {
    const headers = frame.headers();
    const body = this.#largeBody ? this.#largeBody.bytes : frame.range(frame.bodyStart, frame.bodyEnd);
    this.#largeBody = undefined;
    if (frame.command === "MESSAGE") this.#delivered(headers, body);
    else if (frame.command === "RECEIPT") this.#answer(headers.get("receipt-id") ?? "");
    else if (frame.command === "CONNECTED") this.#connected(headers);
    else throw errorIn(headers, decodeText(body ?? new Uint8Array(0)));
  }

  #answer(receipt: string): void {
    if (receipt === SUBSCRIBED) this.#listener.ready();
    const answer = this.#unanswered.get(receipt);
    this.#unanswered.delete(receipt);
    answer?.();
  }

  #connected(headers: HeaderMap): void {
    const version = headers.get("version");
    if (version !== "1.1" && version !== "1.2") {
      throw new BrokerError("PROTOCOL_ERROR", "The other broker speaks only STOMP 1.0, and a bridge needs 1.1 or 1.2.");
    }
    this.#version = version;
    this.#server = headers.get("server") ?? "";
    this.#decoder.configure(version, LIMITS);
    const { heartbeatMs, direction } = this.#request;
    const agreed = (theirs: string): number => (Number(theirs) > 0 ? Math.max(Number(theirs), heartbeatMs) : 0);
    const [hearsMs = 0, sendsMs = 0] = (headers.get("heart-beat") ?? "").split(",").map(agreed);
    this.#wire.keepAlive(Uint8Array.of(LF), sendsMs / 2, 2 * hearsMs);
    if (direction === "in") this.#subscribe();
    else this.#listener.ready();
  }

  #subscribe(): void {
    const server = this.#server;
    const { destination, clientId, selector, maxInFlight, address = addressAt(server, destination) } = this.#request;
    if (selector !== undefined && isRabbitMq(server)) {
      throw new BrokerError("INVALID_SELECTOR", "The other broker does not apply selectors to its queues.");
    }
    this.#write("SUBSCRIBE", {
      id: clientId,
      destination: address,
      "subscription-type": routingType(server, destination),
      ack: "client-individual",
      selector,
      "prefetch-count": maxInFlight,
      "activemq.prefetchSize": maxInFlight,
      ...(this.#isSubscriber && durability(server, clientId)),
      receipt: SUBSCRIBED,
    });
  }

  #delivered(headers: HeaderMap, body: Uint8Array | undefined): void {
    const { destination, clientId, now } = this.#request;
    const id = headers.get("message-id");
    const naming = this.#version === "1.2" ? { id: headers.get("ack") } : { "message-id": id, subscription: clientId };
    const message = body && toMessage(headers, body, destination, now());
    this.#listener.arrived({ message, id, ack: () => this.#write("ACK", naming) });
  }
}

function errorIn(headers: HeaderMap, body: string): BrokerError {
  const summary = headers.get("message") ?? "";
  const [detail = ""] = body.trim().split("\n", 1);
  const code = TELLING_CODES.find((known) => known === headers.get("error-code")) ?? "CLOSED";
  const cause = detail.includes(summary) ? detail : `${summary} ${detail}`;
  return new BrokerError(code, `The other broker closed the connection: ${cause.trim()}`);
}
