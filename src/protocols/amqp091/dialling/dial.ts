import { exchangeDestination } from "../../../message/exchange-address.ts";
import type { Message } from "../../../message/message.ts";
import type { Answer, DialListener, Dialled, DialledWire, Dialler, DialRequest } from "../../../transport/dialler.ts";
import { BODY_FRAME, type Frame, FrameSplitter, HEADER_FRAME, METHOD_FRAME, PROTOCOL_HEADER } from "../codec/frames.ts";
import { readMethod, writeMethod } from "../codec/method-codec.ts";
import type { Method } from "../codec/methods.ts";
import { toHeaders } from "../format/headers.ts";
import { FRAME_MAX } from "../limits.ts";
import { Confirms } from "./confirms.ts";
import { ArrivingContent, CHANNEL, writePublish } from "./content.ts";
import { type Steps, setUp, unexpected } from "./set-up.ts";

/** RabbitMQ sends a message's properties in one frame, even if that is larger than was agreed. */
const MAX_FRAME_TAKEN_BYTES = 16 * 2 ** 20;

export const dial: Dialler = (wire, request, listener) => new DialledConnection(wire, request, listener);

class DialledConnection implements Dialled {
  readonly #wire: DialledWire;
  readonly #request: DialRequest;
  readonly #listener: DialListener;
  readonly #splitter = new FrameSplitter(MAX_FRAME_TAKEN_BYTES, (frame) => this.#frame(frame));
  readonly #confirms = new Confirms();
  #settingUp: Steps<number> | undefined;
  #frameMax = FRAME_MAX;
  #announced: Method<"basic.deliver" | "basic.return"> | undefined;
  #content: ArrivingContent | undefined;

  constructor(wire: DialledWire, request: DialRequest, listener: DialListener) {
    this.#wire = wire;
    this.#request = request;
    this.#listener = listener;
    wire.writer().bytes(PROTOCOL_HEADER);
    this.#settingUp = setUp(wire, request);
    this.#settingUp.next();
  }

  data(chunk: Buffer): void {
    this.#splitter.push(chunk);
  }

  send(message: Message, answer: Answer): void {
    writePublish(this.#wire.writer(), message, this.#frameMax);
    this.#confirms.add(message.dedupId, answer);
  }

  sayGoodbye(): void {
    writeMethod(this.#wire.writer(), 0, "connection.close", { replyCode: 200, replyText: "Goodbye" });
  }

  #frame(frame: Frame): void {
    if (frame.type === METHOD_FRAME) this.#method(readMethod(frame));
    else if (frame.type === HEADER_FRAME) this.#content = new ArrivingContent(frame, this.#request.maxBodyBytes);
    else if (frame.type === BODY_FRAME) this.#content?.body.add(frame.bytes.subarray(frame.start, frame.end));
    const [method, content] = [this.#announced, this.#content];
    if (method === undefined || !content?.isWhole) return;
    this.#announced = undefined;
    this.#content = undefined;
    if (method.name === "basic.deliver") this.#delivered(method, content);
    else this.#confirms.returned(toHeaders(content.properties).properties.get("x-dedup-id"), method);
  }

  #method(method: Method): void {
    if (method.name === "basic.deliver" || method.name === "basic.return") this.#announced = method;
    else if (method.name === "basic.ack" || method.name === "basic.nack") this.#confirms.answered(method);
    // A broker that is blocked holds back its confirms, which is all that it takes.
    else if (method.name === "connection.blocked" || method.name === "connection.unblocked") return;
    else if (this.#settingUp === undefined) throw unexpected(method);
    else {
      const step = this.#settingUp.next(method);
      if (!step.done) return;
      this.#settingUp = undefined;
      this.#frameMax = step.value;
      this.#listener.ready();
    }
  }

  #delivered({ deliveryTag, exchange, routingKey }: Method<"basic.deliver">, content: ArrivingContent): void {
    const { destination, now } = this.#request;
    const source = destination.isPattern ? exchangeDestination(exchange, routingKey) : destination;
    const ack = (): void => writeMethod(this.#wire.writer(), CHANNEL, "basic.ack", { deliveryTag });
    this.#listener.arrived({ message: content.toMessage(source, now()), ack });
  }
}
