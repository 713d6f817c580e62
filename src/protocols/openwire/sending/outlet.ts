import type { Producer, ProducerListener, Session, Transaction } from "../../../core/api/index.ts";
import { bisect } from "../../../message/bisect.ts";
import { Deque } from "../../../message/deque.ts";
import type { Destination } from "../../../message/destination.ts";
import type { BrokerError } from "../../../message/errors.ts";
import type { Message } from "../../../message/message.ts";
import type { Link, RequestId } from "../link.ts";

interface Owed {
  readonly sendNumber: number;
  request: RequestId;
  readonly task: (() => void) | undefined;
}

/** The sends of one JMS session, which stay in order, and what the client is owed once they are safe. */
export class Outlet implements ProducerListener {
  readonly #link: Link;
  readonly #producer: Producer;
  readonly #owed = new Deque<Owed>();
  #confirmed = 0;
  #lastSendBytes = 0;
  #lastUnrepeatable = 0;

  constructor(link: Link, session: Session) {
    this.#link = link;
    this.#producer = session.createProducer(this);
  }

  get isHeldBack(): boolean {
    return this.#producer.heldBytes > 0;
  }

  /** Leaves out the last send, so that one large message does not cut off the acknowledgements behind it. */
  get backlogBytes(): number {
    return Math.max(0, this.#producer.heldBytes - this.#lastSendBytes);
  }

  send(message: Message, request: RequestId, transaction?: Transaction, alsoTo?: readonly Destination[]): void {
    const sendNumber = this.#producer.sent + 1;
    if (request !== undefined) this.#owed.push({ sendNumber, request, task: undefined });
    if (request === undefined || message.sequence === undefined) this.#lastUnrepeatable = sendNumber;
    this.#lastSendBytes = message.bytes.length;
    this.#producer.send(message, transaction, alsoTo);
  }

  /** Runs the task, perhaps at once, when all sends so far are safe or refused. */
  afterSends(task: () => void): void {
    const sendNumber = this.#producer.sent;
    if (sendNumber <= this.#confirmed) task();
    else this.#owed.push({ sendNumber, request: undefined, task });
  }

  confirmed(through: number): void {
    this.#confirmed = through;
    for (let next = this.#owed.peek(); next && next.sendNumber <= through; next = this.#owed.peek()) {
      this.#owed.shift();
      this.#link.answer(next.request);
      next.task?.();
    }
  }

  refused(sendNumber: number, error: BrokerError): void {
    const owed = this.#firstOwedFrom(sendNumber);
    const isAwaited = owed?.sendNumber === sendNumber;
    this.#link.refuse(isAwaited ? owed.request : undefined, error);
    if (isAwaited) owed.request = undefined;
  }

  unblocked(): void {
    this.#link.adjustReading();
  }

  /** Sends that are held back are dropped if the client is sure to repeat them all. */
  close(): void {
    this.#producer.close(this.#lastUnrepeatable > this.#confirmed ? "keep" : "drop");
  }

  #firstOwedFrom(sendNumber: number): Owed | undefined {
    const owed = this.#owed;
    return owed.at(bisect(owed.length, (index) => (owed.at(index) as Owed).sendNumber < sendNumber));
  }
}
