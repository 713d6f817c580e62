import type { Departure } from "../../core/api/index.ts";
import { BrokerError } from "../../message/errors.ts";
import type { Sequence } from "../../message/message.ts";
import { AmqpError, decodeError } from "./codec/amqp-error.ts";
import { isRefusal, type Refusal } from "./codec/conditions.ts";
import { outlineMessage } from "./codec/outline.ts";
import { Sections } from "./codec/sections.ts";
import { ACCEPTED, type Outcome, transactionRequest } from "./codec/states.ts";
import { type Arrival, IncomingLink } from "./incoming-link.ts";
import { FIRST_CREDIT, MAX_TRANSACTIONS } from "./limits.ts";
import { commitMarkOf } from "./numbering.ts";
import { type OpenTransaction, unknownTransaction } from "./transactions.ts";

const CAPABILITIES = ["amqp:local-transactions", "amqp:multi-txns-per-ssn", "amqp:multi-ssns-per-txn"];

/** A link on which the client declares and discharges transactions. Those that it leaves open are rolled back. */
export class CoordinatorLink extends IncomingLink {
  readonly #declared = new Set<OpenTransaction>();
  /** Those of the commit marks that it has carried. */
  readonly #slots = new Set<string>();
  #committing = 0;

  protected start(): void {
    this.answer({ source: this.request.source, target: { kind: "coordinator", capabilities: CAPABILITIES } });
    this.topUp();
  }

  protected override stop(departure: Departure): void {
    super.stop(departure);
    for (const transaction of this.#declared) this.#take(transaction).rollback();
  }

  protected override answerDetach(closed: boolean): void {
    for (const slot of closed ? this.#slots : []) this.peer.core.forgetSequence(slot);
    super.answerDetach(closed);
  }

  protected topUp(): void {
    if (this.credit * 2 <= FIRST_CREDIT && this.#committing <= FIRST_CREDIT) this.grant(FIRST_CREDIT);
  }

  protected receive(arrival: Arrival, bytes: Uint8Array): void {
    try {
      outlineMessage(bytes);
      const sections = new Sections(bytes);
      const mark = commitMarkOf(sections);
      if (mark !== undefined && this.#slots.size < MAX_TRANSACTIONS) this.#slots.add(mark.producer);
      const request = transactionRequest.from(sections.get("amqp-value") ?? null);
      if (request === undefined) throw decodeError("A message to a coordinator must be a declare or a discharge.");
      if (request.kind === "discharge" && request.txnId.length === 0 && mark) this.#settleCommit(arrival, mark);
      else if (request.kind === "discharge") this.#discharge(arrival, request.txnId, request.fail ?? false, mark);
      else if (request.globalId === undefined) this.#declare(arrival);
      else throw new AmqpError("amqp:not-implemented", "Only local transactions are served: leave out the global-id.");
    } catch (error) {
      if (!isRefusal(error)) throw error;
      this.#refuse(arrival, error);
    }
  }

  #declare(arrival: Arrival): void {
    const transaction = this.peer.transactions.declare();
    this.#declared.add(transaction);
    this.#reply(arrival, { kind: "declared", txnId: transaction.id });
  }

  /** For a client that never heard the answer to a commit, on an earlier connection. */
  #settleCommit(arrival: Arrival, mark: Sequence): void {
    const hasCommitted = this.peer.core.settleCommit(mark);
    this.peer.core.afterSync(() => {
      if (hasCommitted) this.#reply(arrival, ACCEPTED);
      else this.#refuse(arrival, new BrokerError("TRANSACTION_ROLLED_BACK", "The commit never took effect."));
    });
  }

  #discharge(arrival: Arrival, txnId: Uint8Array, fail: boolean, mark: Sequence | undefined): void {
    const transaction = this.peer.transactions.find(txnId);
    if (transaction === undefined || !this.#declared.has(transaction)) throw unknownTransaction();
    this.#take(transaction);
    if (fail) {
      transaction.rollback();
      this.#reply(arrival, ACCEPTED);
      return;
    }
    this.#committing++;
    transaction.commit((error) => {
      this.#committing--;
      if (error === undefined) this.#reply(arrival, ACCEPTED);
      else this.#refuse(arrival, error);
      if (this.live) this.topUp();
    }, mark);
  }

  #take(transaction: OpenTransaction): OpenTransaction {
    this.#declared.delete(transaction);
    this.peer.transactions.forget(transaction);
    return transaction;
  }

  #refuse(arrival: Arrival, cause: Refusal): void {
    if (arrival.settled) this.fail(cause);
    else this.#reply(arrival, { kind: "rejected", error: this.peer.describe(cause) });
  }

  #reply(arrival: Arrival, outcome: Outcome): void {
    const { deliveryId, settled } = arrival;
    if (this.live && !settled) this.dispose(deliveryId, deliveryId, this.settlesFirst(arrival), outcome);
  }
}
