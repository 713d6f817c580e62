import type { Session, Transaction } from "../../core/api/index.ts";
import { uint32At } from "../../message/byte-reader.ts";
import { BrokerError } from "../../message/errors.ts";
import type { Sequence } from "../../message/message.ts";
import { AmqpError, limitExceeded } from "./codec/amqp-error.ts";
import type { Refusal } from "./codec/conditions.ts";
import { ACCEPTED, type DeliveryState } from "./codec/states.ts";
import { MAX_TRANSACTIONS } from "./limits.ts";

const ID_BYTES = 4;

export function unknownTransaction(): AmqpError {
  return new AmqpError("amqp:transaction:unknown-id", "This connection has no open transaction with that txn-id.");
}

export class OpenTransaction {
  readonly id = new Uint8Array(ID_BYTES);
  readonly core: Transaction;
  /** The answer to each send that it takes. */
  readonly accepted: DeliveryState = { kind: "transactional-state", txnId: this.id, outcome: ACCEPTED };
  /** Told whether it committed. */
  readonly onDischarge: ((committed: boolean) => void)[] = [];

  constructor(number: number, core: Transaction) {
    new DataView(this.id.buffer).setUint32(0, number);
    this.core = core;
  }

  doom(cause: Refusal): void {
    this.core.markRollbackOnly(
      cause instanceof BrokerError ? cause : new BrokerError("INVALID_MESSAGE", cause.message),
    );
  }

  commit(done: (error?: BrokerError) => void, mark: Sequence | undefined): void {
    this.core.commit((error) => {
      for (const listener of this.onDischarge) listener(error === undefined);
      done(error);
    }, mark);
  }

  rollback(): void {
    this.core.rollback("requeue");
    for (const listener of this.onDischarge) listener(false);
  }
}

/** A connection's open transactions, which any of its sessions may use. */
export class Transactions {
  readonly #session: Session;
  readonly #open = new Map<number, OpenTransaction>();
  #lastNumber = 0;

  constructor(session: Session) {
    this.#session = session;
  }

  declare(): OpenTransaction {
    if (this.#open.size >= MAX_TRANSACTIONS) {
      throw limitExceeded(`A connection may have at most ${MAX_TRANSACTIONS} open transactions.`);
    }
    do this.#lastNumber = (this.#lastNumber + 1) >>> 0;
    while (this.#open.has(this.#lastNumber));
    const transaction = new OpenTransaction(this.#lastNumber, this.#session.begin());
    this.#open.set(this.#lastNumber, transaction);
    return transaction;
  }

  find(id: Uint8Array): OpenTransaction | undefined {
    return id.length === ID_BYTES ? this.#open.get(uint32At(id, 0)) : undefined;
  }

  forget(transaction: OpenTransaction): void {
    this.#open.delete(uint32At(transaction.id, 0));
  }
}
