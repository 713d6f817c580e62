import type { DestinationKind } from "../../message/destination.ts";
import { BrokerError } from "../../message/errors.ts";
import { ACCEPTED } from "../../protocols/amqp10/codec/index.ts";
import type { Client, Transaction } from "../api/client.ts";
import type { Queue, StandardSchema } from "../api/destinations.ts";
import type { Message } from "../api/message.ts";
import { lazyAddress, type Send, sendingTo } from "../destinations.ts";
import type { Delivery } from "../receiving/delivery.ts";
import { ReceivedMessage } from "../receiving/received-message.ts";
import type { Senders } from "../sending/senders.ts";
import { openSpaceIn } from "../space.ts";
import { type Coordinator, type Declared, rolledBack } from "./coordinator.ts";

export interface TransactionParts {
  readonly client: Client;
  readonly coordinator: Coordinator;
  readonly senders: Senders;
}

export async function runTransaction<Result>(
  parts: TransactionParts,
  work: (transaction: Transaction) => Result | Promise<Result>,
  signal: AbortSignal | undefined,
): Promise<Result> {
  const transaction = new OpenTransaction(parts, await parts.coordinator.declare(signal), signal);
  let result: Result;
  try {
    signal?.throwIfAborted();
    result = await work(transaction.view());
    await transaction.prepare();
    signal?.throwIfAborted();
  } catch (error) {
    await transaction.rollBack(error);
    throw error;
  }
  await transaction.commit();
  return result;
}

class OpenTransaction {
  readonly #parts: TransactionParts;
  readonly #declared: Declared;
  readonly #sends: Promise<void>[] = [];
  /** The broker hears of them only with the commit, so that a rollback can say why they failed. */
  readonly #messages = new Map<Delivery, Message>();
  readonly #signal: AbortSignal | undefined;
  #failure: Error | undefined;
  #hasEnded = false;

  constructor(parts: TransactionParts, declared: Declared, signal: AbortSignal | undefined) {
    this.#signal = signal;
    this.#parts = parts;
    this.#declared = declared;
  }

  view(): Transaction {
    const view: Transaction = {
      queue: (name, options) => ({ send: this.#sending("queue", name, options?.schema) }),
      topic: (name, options) => ({ publish: this.#sending("topic", name, options?.schema) }),
      space: (name) => openSpaceIn(this.#parts.client, view, name),
      ack: (message) => this.#ack(message),
    };
    return view;
  }

  /** Throws if it cannot commit. */
  async prepare(): Promise<void> {
    await this.#end();
    // If a consumer has gone, the broker has taken its message back.
    const lostConsumer = [...this.#messages.keys()].find(({ link, needsAnswer }) => needsAnswer && link.failure)?.link
      .failure;
    const cause = this.#failure ?? this.#loss ?? lostConsumer;
    if (cause !== undefined) throw rolledBack(cause);
  }

  async commit(): Promise<void> {
    const accepted = { kind: "transactional-state", txnId: this.#declared.txnId, outcome: ACCEPTED } as const;
    for (const delivery of this.#messages.keys()) delivery.ackInTransaction(accepted);
    let committed = false;
    try {
      await this.#parts.coordinator.commit(this.#declared);
      committed = true;
    } finally {
      for (const delivery of this.#messages.keys()) delivery.leaveTransaction(committed);
    }
  }

  async rollBack(cause: unknown): Promise<void> {
    await this.#end();
    for (const [delivery, { deliveryCount }] of this.#messages) {
      delivery.rollBack(cause, deliveryCount);
    }
    await this.#parts.coordinator.rollBack(this.#declared);
  }

  get #loss(): BrokerError | undefined {
    return this.#declared.connection.sessions.main.failure;
  }

  /** The sends travel on other links than the discharge, which must not overtake them. */
  async #end(): Promise<void> {
    this.#hasEnded = true;
    await Promise.all(this.#sends);
  }

  #sending(kind: DestinationKind, name: string, schema: StandardSchema | undefined): Queue["send"] {
    const inTransaction: Send = async (address, body, options) => {
      try {
        if (this.#loss !== undefined) throw this.#loss;
        await this.#parts.senders.send(address, body, { signal: this.#signal, ...options }, this.#declared.txnId);
      } catch (error) {
        throw error === this.#loss ? rolledBack(error as Error) : error;
      }
    };
    const send = sendingTo(lazyAddress(kind, name), inTransaction, schema);
    const noteFailure = (error: Error): void => {
      this.#failure ??= error;
    };
    return (body, options) => {
      if (this.#hasEnded) return Promise.reject(ended());
      const sent = send(body, options);
      this.#sends.push(sent.catch(noteFailure));
      return sent;
    };
  }

  #ack(message: Message): void {
    if (this.#hasEnded) throw ended();
    const delivery = ReceivedMessage.deliveryOf(message);
    if (delivery === undefined || !this.#parts.coordinator.isOn(delivery.owner.line)) {
      throw new BrokerError(
        "INVALID_ARGUMENT",
        "A transaction can acknowledge only a message that its client received.",
      );
    }
    if (!this.#messages.has(delivery)) delivery.joinTransaction();
    this.#messages.set(delivery, message);
  }
}

function ended(): BrokerError {
  return new BrokerError("CLOSED", "The transaction has ended. Use it only until its function returns.");
}
