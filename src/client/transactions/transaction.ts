import type { DestinationKind } from "../../message/destination.ts";
import { BrokerError } from "../../message/errors.ts";
import { ACCEPTED, type DeliveryState } from "../../protocols/amqp10/codec/index.ts";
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
  const transaction = new OpenTransaction(parts, await parts.coordinator.declare(signal));
  let result: Result;
  try {
    result = await work(transaction.view());
    signal?.throwIfAborted();
  } catch (error) {
    await transaction.rollBack();
    throw error;
  }
  await transaction.commit(signal);
  return result;
}

class OpenTransaction {
  readonly #parts: TransactionParts;
  readonly #declared: Declared;
  readonly #accepted: DeliveryState;
  readonly #sends: Promise<void>[] = [];
  readonly #deliveries = new Set<Delivery>();
  /** Acknowledging one of these ends its stream, which the transaction may yet want to read or send on. */
  readonly #large = new Set<Delivery>();
  #failure: Error | undefined;
  #hasEnded = false;

  constructor(parts: TransactionParts, declared: Declared) {
    this.#parts = parts;
    this.#declared = declared;
    this.#accepted = { kind: "transactional-state", txnId: declared.txnId, outcome: ACCEPTED };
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

  async commit(signal: AbortSignal | undefined): Promise<void> {
    await this.#end();
    // If a consumer has gone, the broker may have taken its message back before our acknowledgement came.
    const lostConsumer = [...this.#deliveries].find(({ link }) => link.failure)?.link.failure;
    const cause = this.#failure ?? this.#loss ?? lostConsumer;
    if (cause !== undefined) {
      await this.rollBack();
      throw cause instanceof BrokerError && cause.code === "TRANSACTION_ROLLED_BACK" ? cause : rolledBack(cause);
    }
    let committed = false;
    try {
      await this.#parts.coordinator.commit(this.#declared, signal);
      committed = true;
    } finally {
      for (const delivery of this.#deliveries) delivery.leaveTransaction(committed);
    }
  }

  async rollBack(): Promise<void> {
    await this.#end();
    await this.#parts.coordinator.rollBack(this.#declared);
    for (const delivery of this.#deliveries) delivery.leaveTransaction(false);
  }

  get #loss(): BrokerError | undefined {
    return this.#declared.connection.sessions.main.failure;
  }

  /** The sends travel on other links than the discharge, which must not overtake them. */
  async #end(): Promise<void> {
    this.#hasEnded = true;
    await Promise.all(this.#sends);
    try {
      for (const delivery of this.#large) this.#take(delivery);
    } catch (error) {
      this.#failure ??= error as Error;
    }
  }

  #sending(kind: DestinationKind, name: string, schema: StandardSchema | undefined): Queue["send"] {
    const inTransaction: Send = async (address, body, options) => {
      try {
        if (this.#loss !== undefined) throw this.#loss;
        await this.#parts.senders.send(address, body, options, this.#declared.txnId);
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
    if (delivery.large === undefined) this.#take(delivery);
    else this.#large.add(delivery);
  }

  #take(delivery: Delivery): void {
    if (this.#deliveries.has(delivery)) return;
    const loss = this.#loss ?? (delivery.needsAnswer ? delivery.link.session.failure : undefined);
    if (loss === undefined) {
      if (delivery.ackInTransaction(this.#accepted)) this.#deliveries.add(delivery);
      return;
    }
    // One of the two belongs to a connection that has gone, so the message comes again and the commit must fail.
    this.#failure ??= loss;
    void delivery.release();
  }
}

function ended(): BrokerError {
  return new BrokerError("CLOSED", "The transaction has ended. Use it only until its function returns.");
}
