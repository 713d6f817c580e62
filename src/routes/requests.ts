import { randomUUID } from "node:crypto";
import type { Delivery, Session } from "../core/api/index.ts";
import type { Destination } from "../message/destination.ts";
import { BrokerError } from "../message/errors.ts";
import { correlationIdToString, messageIdToString } from "../message/ids.ts";
import type { Message } from "../message/message.ts";
import { valueToText } from "../message/plain-value.ts";
import { asId, type Composer, contentOf } from "./content.ts";
import { ERROR_PROPERTY } from "./failures.ts";
import { unlessStopped } from "./state.ts";

/** One route's requests, whose replies come to a temporary queue. */
export class Requests {
  readonly #session: Session;
  readonly #composer: Composer;
  /** By correlation id. */
  readonly #waiting = new Map<string, (reply: Promise<Message>) => void>();
  #replyTo: Destination | undefined = undefined;

  constructor(session: Session, composer: Composer) {
    this.#session = session;
    this.#composer = composer;
  }

  /** `send` is given the message with its reply-to. */
  async ask(message: Message, send: (request: Message) => Promise<void>, signal: AbortSignal): Promise<Message> {
    // Some responders give back the correlation id, and some the message id, so the two are the same.
    const id = `ID:${randomUUID()}`;
    const headers = { replyTo: this.#replyQueue(), messageId: asId(id), correlationId: asId(id) };
    const request = this.#composer.change(message, { headers });
    let reply: Promise<Message> | undefined;
    const arrival = unlessStopped(signal, (resolve) => {
      this.#waiting.set(id, (arriving) => {
        reply = arriving;
        resolve();
      });
    });
    try {
      await Promise.all([send(request), arrival.then(() => reply)]);
    } finally {
      this.#waiting.delete(id);
    }
    const answer = await (reply as Promise<Message>);
    const error = answer.headers.properties.get(ERROR_PROPERTY);
    if (error !== undefined) throw new BrokerError("REQUEST_FAILED", valueToText(error));
    return answer;
  }

  #replyQueue(): Destination {
    if (this.#replyTo === undefined) {
      this.#replyTo = this.#session.createTemporary("queue");
      const deliver = (reply: Message, delivery: Delivery): void => this.#arrived(reply, delivery);
      const closed = (): void => {
        this.#replyTo = undefined;
      };
      this.#session.createConsumer({ sources: [this.#replyTo] }, { deliver, closed });
    }
    return this.#replyTo;
  }

  #arrived(reply: Message, delivery: Delivery): void {
    const { correlationId, messageId } = reply.headers;
    const id = correlationIdToString(correlationId) ?? messageIdToString(messageId) ?? "";
    const waiter = this.#waiting.get(id);
    this.#waiting.delete(id);
    if (waiter === undefined) delivery.ack();
    else waiter(this.#whole(reply.copy()).finally(() => delivery.ack()));
  }

  /** A large body goes with its acknowledgement. */
  async #whole(reply: Message): Promise<Message> {
    return reply.large === undefined ? reply : this.#composer.change(reply, { content: await contentOf(reply) });
  }
}
