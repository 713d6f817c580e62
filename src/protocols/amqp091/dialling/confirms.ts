import { BrokerError, quote } from "../../../message/errors.ts";
import type { Value } from "../../../message/value.ts";
import type { Answer } from "../../../transport/dialler.ts";
import type { Method } from "../codec/methods.ts";

interface Publish {
  readonly id: string | undefined;
  readonly answer: Answer;
  refusal?: BrokerError;
}

/** The publishes that the other broker has not answered, by their tags. */
export class Confirms {
  readonly #unanswered = new Map<number, Publish>();
  #lastTag = 0;

  add(id: string | undefined, answer: Answer): void {
    this.#unanswered.set(++this.#lastTag, { id, answer });
  }

  /** A return has no tag, and is followed by an `ack` all the same. */
  returned(id: Value | undefined, { replyText, routingKey }: Method<"basic.return">): void {
    const refusal = new BrokerError("NOT_FOUND", `The other broker has no queue ${quote(routingKey)} (${replyText}).`);
    for (const publish of this.#unanswered.values()) {
      if (publish.id !== id) continue;
      publish.refusal = refusal;
      return;
    }
    throw refusal;
  }

  answered({ name, deliveryTag, multiple }: Method<"basic.ack" | "basic.nack">): void {
    const isCovered = (tag: number): boolean => tag <= deliveryTag || deliveryTag === 0;
    const nack =
      name === "basic.nack" ? new BrokerError("QUEUE_FULL", "The other broker answered basic.nack.") : undefined;
    for (const tag of multiple ? [...this.#unanswered.keys()].filter(isCovered) : [deliveryTag]) {
      const publish = this.#unanswered.get(tag);
      this.#unanswered.delete(tag);
      publish?.answer(publish.refusal ?? nack);
    }
  }
}
