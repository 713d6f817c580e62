import type { Destination } from "../../message/destination.ts";
import { BrokerError } from "../../message/errors.ts";
import type { Message } from "../../message/message.ts";
import type { Transaction } from "../api/transaction.ts";
import type { CoreContext } from "../context.ts";
import type { Router } from "../routing/router.ts";
import type { IncomingBody } from "../store.ts";
import { type Outcome, type QueueDelivery, restoreAsFailed } from "./delivery.ts";
import { isDurable } from "./large-send.ts";
import { HELD_OVERHEAD_BYTES } from "./leftovers.ts";

interface Send {
  readonly message: Message;
  readonly alsoTo: readonly Destination[] | undefined;
}

interface Settlement {
  readonly delivery: QueueDelivery;
  readonly outcome: Outcome;
}

export interface TransactionOwner {
  readonly router: Router;
  readonly publisher: string;
  afterSync(callback: () => void): void;
  transactionEnded(transaction: LocalTransaction): void;
}

/** The memory that the sends of all open transactions may hold. They cannot wait for it: only their commits free it. */
export class TransactionMemory {
  readonly #limitBytes: number;
  #usedBytes = 0;

  constructor(limitBytes: number) {
    this.#limitBytes = limitBytes;
  }

  take(bytes: number): void {
    if (this.#usedBytes > 0 && this.#usedBytes + bytes > this.#limitBytes) {
      throw new BrokerError(
        "LIMIT_EXCEEDED",
        `The sends of open transactions hold their limit of ${this.#limitBytes} bytes. ` +
          "Commit more often, or raise limits.memory, of which they may use half.",
      );
    }
    this.#usedBytes += bytes;
  }

  giveBack(bytes: number): void {
    this.#usedBytes -= bytes;
  }
}

/** Gathers sends and settlements in memory, and at the commit applies them as one atomic change of the store. */
export class LocalTransaction implements Transaction {
  readonly #context: CoreContext;
  readonly #owner: TransactionOwner;
  readonly #memory: TransactionMemory;
  #sends: Send[] = [];
  #settlements: Settlement[] = [];
  #bodies: IncomingBody[] = [];
  #heldBytes = 0;
  #failure: BrokerError | undefined = undefined;
  #retryCommit: (() => void) | undefined = undefined;
  #hasEnded = false;

  constructor(context: CoreContext, owner: TransactionOwner, memory: TransactionMemory) {
    this.#context = context;
    this.#owner = owner;
    this.#memory = memory;
  }

  addSend(message: Message, alsoTo: readonly Destination[] | undefined, body: IncomingBody | undefined): void {
    if (this.#hasEnded) throw ended();
    this.#owner.router.checkSend(message, alsoTo);
    const bytes = message.bytes.length + HELD_OVERHEAD_BYTES;
    this.#memory.take(bytes);
    this.#heldBytes += bytes;
    this.#sends.push({ message: message.copy(), alsoTo });
    if (body !== undefined) this.#bodies.push(body);
  }

  addSettlement(delivery: QueueDelivery, outcome: Outcome): void {
    if (this.#hasEnded) delivery.apply(restoreAsFailed);
    else this.#settlements.push({ delivery, outcome });
  }

  markRollbackOnly(cause: BrokerError): void {
    this.#failure ??= cause;
  }

  commit(done: (error?: BrokerError) => void): void {
    try {
      if (this.#hasEnded) throw ended();
      if (this.#failure) throw this.#failure;
      this.#retryCommit = () => this.commit(done);
      if (this.#apply(this.#retryCommit)) this.#owner.afterSync(done);
    } catch (cause) {
      if (!(cause instanceof BrokerError)) throw cause;
      this.rollback("requeue");
      const error = new BrokerError("TRANSACTION_ROLLED_BACK", `The transaction was rolled back. ${cause.message}`, {
        cause,
      });
      this.#owner.afterSync(() => done(error));
    }
  }

  rollback(deliveries: "requeue" | "keep"): void {
    const settlements = this.#settlements;
    const retry = this.#retryCommit;
    this.#end();
    // A commit that waits for room learns now that it has failed, since room may never come.
    if (retry !== undefined && this.#owner.router.stopWaiting(retry)) this.#context.scheduler.defer(retry);
    const kept: QueueDelivery[] = [];
    for (const { delivery } of settlements) {
      if (deliveries === "keep" && !delivery.tap.consumer.isClosed) kept.push(delivery);
      else delivery.apply(restoreAsFailed);
    }
    for (const delivery of kept.sort((a, b) => b.sequence - a.sequence)) delivery.tap.consumer.takeBack(delivery);
  }

  /** Returns false if it has to wait first, for room or for a large body. */
  #apply(retry: () => void): boolean {
    const { router, publisher } = this.#owner;
    const settlements = this.#settlements;
    if (!this.#bodies.every((body) => isDurable(body, retry))) return false;
    const routes = this.#sends.map(({ message, alsoTo }) => router.route(message, alsoTo, publisher));
    // One that consumes may be what would make the room, so only one that does nothing but send is made to wait.
    if (routes.length > 0 && router.waitsForRoom(routes, settlements.length === 0 ? retry : undefined)) return false;
    this.#context.store.atomically(() => {
      // A send that stores nothing may come first, and must not be delivered while a crash could undo the rest.
      if (routes.length > 0 && this.#storesAnything()) this.#context.store.touch();
      for (const route of routes) router.post(route, true);
      this.#end();
      for (const { delivery, outcome } of settlements) delivery.apply(outcome);
    });
    return true;
  }

  #storesAnything(): boolean {
    return (
      this.#sends.some(({ message }) => message.durable) ||
      this.#settlements.some(({ delivery }) => delivery.tap.queue.find(delivery.position)?.journalled)
    );
  }

  #end(): void {
    this.#hasEnded = true;
    for (const body of this.#bodies.splice(0)) body.abandon();
    this.#sends = [];
    this.#settlements = [];
    this.#memory.giveBack(this.#heldBytes);
    this.#heldBytes = 0;
    this.#owner.transactionEnded(this);
  }
}

function ended(): BrokerError {
  return new BrokerError("CLOSED", "The transaction has already ended.");
}
