// This broker's end of a bridge, through an ordinary session.
import type { Consumer, ConsumerOptions, Producer, Scheduler, Session } from "../core/api/index.ts";
import type { BrokerError } from "../message/errors.ts";
import { LARGE_BODY_BYTES } from "../message/large-body.ts";
import type { Message } from "../message/message.ts";
import { toPlainBody } from "../message/plain-body.ts";
import type { Answer, Arrival } from "../transport/dialler.ts";
import type { Plan } from "./plan.ts";

/** Sends to this broker, and answers for each message. */
export class LocalTarget {
  readonly #session: Session;
  readonly #producer: Producer;
  readonly #unanswered = new Map<number, Answer>();
  readonly #refusals: (() => void)[] = [];
  #isSending = false;

  constructor(session: Session) {
    this.#session = session;
    this.#producer = session.createProducer({
      confirmed: (through) => {
        for (const number of this.#unanswered.keys()) {
          if (number > through) break;
          this.#take(number)?.();
        }
      },
      refused: (number, error) => {
        const answer = this.#take(number);
        // An answer may send again, and the producer is not to be called from within its own work.
        if (this.#isSending) this.#refusals.push(() => answer?.(error));
        else queueMicrotask(() => answer?.(error));
      },
      unblocked() {},
    });
  }

  send(message: Message, answer: Answer): void {
    const sent = this.#withLargeBodyApart(message);
    this.#unanswered.set(this.#producer.sent + 1, answer);
    this.#isSending = true;
    try {
      this.#producer.send(sent);
    } finally {
      this.#isSending = false;
    }
    for (const tell of this.#refusals.splice(0)) tell();
  }

  /** The source still has whatever is being held back. */
  close(): void {
    this.#producer.close("drop");
  }

  #take(number: number): Answer | undefined {
    const answer = this.#unanswered.get(number);
    this.#unanswered.delete(number);
    return answer;
  }

  #withLargeBodyApart(message: Message): Message {
    if (message.bytes.length <= LARGE_BODY_BYTES || message.large !== undefined) return message;
    const { body, format, headers } = message;
    if (body.kind !== "text" && body.kind !== "bytes") return message;
    const writer = this.#session.beginLargeBody(() => {});
    writer.write(toPlainBody(body, undefined).bytes);
    const empty = body.kind === "text" ? { ...body, text: "" } : { ...body, bytes: new Uint8Array(0) };
    const apart = message.withBytes(format.write(message, headers, empty));
    apart.large = writer.finish(body.kind);
    return apart;
  }
}

/** A topic's selector is the bridge's to apply, since a subscription whose selector changes loses its messages. */
function sourceOptions({ source, settings }: Plan): ConsumerOptions {
  if (source.kind === "queue") return { sources: [source], selector: settings.selector };
  return { sources: [source], subscription: { name: source.key, global: false, durable: true, shared: false } };
}

export interface SourceListener {
  arrived(arrival: Arrival): void;
  closed(cause: BrokerError): void;
}

export function readLocalSource(session: Session, plan: Plan, brokerId: string, listener: SourceListener): Consumer {
  return session.createConsumer(
    { ...sourceOptions(plan), prefetch: plan.settings.maxInFlight },
    {
      deliver(delivered, delivery) {
        const leave = (): void => delivery.fail({ notHere: true, counted: false });
        // A pattern may cover the bridge's own dead letters.
        if (plan.source.isPattern && delivery.source.key === plan.deadLetter.key) return leave();
        const message = delivered.copy();
        message.destination = delivery.source;
        const id = `${brokerId}:${delivery.messageId}:${delivery.queueId}.${delivery.position}`;
        listener.arrived({ message, id, ack: () => delivery.ack(), leave });
      },
      closed: (cause) => listener.closed(cause),
    },
  );
}

/** A subscription that is paused would never say whether it is empty. */
const LOOK_MS = 2000;
const DEAF = { deliver() {}, closed() {} };

/** A topic's messages collect from now on, whether or not the other broker is there. */
export function subscribe(session: Session, plan: Plan): void {
  session.createConsumer({ ...sourceOptions(plan), credit: 0 }, DEAF).close("unseen");
}

/** Says whether the subscription is gone. */
export async function unsubscribeIfEmpty(session: Session, plan: Plan, scheduler: Scheduler): Promise<boolean> {
  const consumer = session.createConsumer({ ...sourceOptions(plan), credit: 1 }, DEAF);
  const isEmpty = await new Promise<boolean>((resolve) => {
    const timer = scheduler.after(LOOK_MS, () => resolve(false));
    consumer.drain(() => {
      timer.cancel();
      resolve(consumer.credit === 1);
    });
  });
  consumer.close("unseen");
  if (isEmpty) session.unsubscribe({ name: plan.source.key, global: false });
  return isEmpty;
}
