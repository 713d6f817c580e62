import { BrokerError } from "../../message/errors.ts";
import type { Sequence } from "../../message/message.ts";
import type { Transaction } from "../api/transaction.ts";
import type { CoreContext } from "../context.ts";
import type { CommitMarks } from "../routing/commit-marks.ts";
import type { Route, Router } from "../routing/router.ts";
import type { IncomingBody } from "../store.ts";
import { EVENT } from "../trace/events.ts";
import type { Outcome, QueueDelivery } from "./delivery.ts";
import type { Guard } from "./guard.ts";
import { isDurable } from "./large-send.ts";
import { HELD_OVERHEAD_BYTES } from "./leftovers.ts";
import { giveBack, type Send, type Settlement, type Work } from "./work.ts";

export interface TransactionOwner {
  readonly router: Router;
  readonly guard: Guard;
  readonly commitMarks?: CommitMarks;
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
  isCommitted = false;
  readonly #context: CoreContext;
  readonly #owner: TransactionOwner;
  readonly #memory: TransactionMemory;
  readonly #whenFailed: "requeue" | "keep";
  #sends: Send[] = [];
  #settlements: Settlement[] = [];
  #bodies: IncomingBody[] = [];
  #heldBytes = 0;
  #failure: BrokerError | undefined = undefined;
  #retry: (() => void) | undefined = undefined;
  #mark: Sequence | undefined = undefined;
  #hasEnded = false;

  constructor(
    context: CoreContext,
    owner: TransactionOwner,
    memory: TransactionMemory,
    whenFailed: "requeue" | "keep",
  ) {
    this.#context = context;
    this.#owner = owner;
    this.#memory = memory;
    this.#whenFailed = whenFailed;
  }

  addSend({ message, alsoTo, publisher }: Send, body: IncomingBody | undefined): void {
    if (this.#hasEnded) throw this.#failure ?? ended();
    this.#owner.router.checkSend(message, alsoTo);
    const bytes = message.bytes.length + HELD_OVERHEAD_BYTES;
    this.#memory.take(bytes);
    this.#heldBytes += bytes;
    const copy = message.copy();
    // Transactions end in any order, and one that is repeated is repeated whole.
    copy.sequence = undefined;
    this.#sends.push({ message: copy, alsoTo, publisher });
    if (body !== undefined) this.#bodies.push(body);
  }

  addSettlement(delivery: QueueDelivery, outcome: Outcome): void {
    if (this.#hasEnded) giveBack([{ delivery, outcome }], this.#whenFailed);
    else this.#settlements.push({ delivery, outcome });
  }

  markRollbackOnly(cause: BrokerError): void {
    this.#failure ??= cause;
  }

  commit(done: (error?: BrokerError) => void, mark?: Sequence): void {
    this.#mark = mark && this.#owner.guard.asOwn(mark);
    this.#whenReady((routes) => {
      if (routes instanceof BrokerError) return this.#owner.afterSync(() => done(routes));
      const settlements = this.#settlements;
      this.#context.store.atomically(() => {
        if (this.#mark !== undefined) this.#owner.commitMarks?.committed(this.#mark);
        // A send that stores nothing may come first, and must not be delivered while a crash could undo the rest.
        if (routes.length > 0 && this.#storesAnything()) this.#context.store.touch();
        for (const route of routes) this.#owner.router.post(route, true);
        this.#end();
        for (const { delivery, outcome } of settlements) delivery.apply(outcome);
      });
      this.isCommitted = true;
      this.#owner.afterSync(done);
    });
  }

  /** Does all that may refuse a commit, and then hands the work over within one atomic change, in place of applying it. */
  prepare(takeOver: (work: Work | BrokerError) => void): void {
    this.#whenReady((routes) => {
      if (routes instanceof BrokerError) return takeOver(routes);
      this.#context.store.atomically(() => takeOver({ sends: this.#sends, settlements: this.#settlements }));
      this.#end();
    });
  }

  rollback(deliveries: "requeue" | "keep"): void {
    const settlements = this.#settlements;
    const retry = this.#retry;
    for (const { message } of this.#sends) this.#owner.router.trace.ofSend(EVENT["rolled-back"], message);
    this.#end();
    // A commit that waits for room learns now that it has failed, since room may never come.
    if (retry !== undefined && this.#owner.router.stopWaiting(retry)) this.#context.scheduler.defer(retry);
    giveBack(settlements, deliveries);
  }

  /** Rolls it back now, with the cause that a later commit is to give. */
  abandon(cause: BrokerError): void {
    this.markRollbackOnly(cause);
    this.rollback(this.#whenFailed);
  }

  /** Waits for large bodies and for room. With an error, the transaction has been rolled back. */
  #whenReady(proceed: (routes: Route[] | BrokerError) => void): void {
    let routes: Route[] | BrokerError | undefined;
    try {
      if (this.#failure) throw this.#failure;
      if (this.#hasEnded) throw ended();
      if (this.#mark !== undefined) this.#owner.commitMarks?.checkOpen(this.#mark);
      this.#retry = () => this.#whenReady(proceed);
      routes = this.#routesIfReady(this.#retry);
    } catch (cause) {
      if (!(cause instanceof BrokerError)) throw cause;
      this.rollback(this.#whenFailed);
      routes = new BrokerError("TRANSACTION_ROLLED_BACK", `The transaction was rolled back. ${cause.message}`, {
        cause,
      });
    }
    if (routes !== undefined) proceed(routes);
  }

  #routesIfReady(retry: () => void): Route[] | undefined {
    const { router, guard } = this.#owner;
    for (const { message, alsoTo } of this.#sends) guard.checkSend(message, alsoTo);
    if (this.#sends.length > 0 && guard.access.pace?.holdsBack(retry)) return undefined;
    if (!this.#bodies.every((body) => isDurable(body, retry))) return undefined;
    const routes = this.#sends.map(({ message, alsoTo, publisher }) => router.route(message, alsoTo, publisher));
    // All are started, and only the last is waited for: answers come in order.
    const unchecked = this.#sends.filter(({ message }) => !router.hasPassedSchemas(message, undefined)).at(-1);
    if (unchecked !== undefined && !router.hasPassedSchemas(unchecked.message, retry)) return undefined;
    // One that consumes may be what would make the room, so only one that does nothing but send is made to wait.
    const mayWait = this.#settlements.length === 0;
    return routes.length > 0 && router.waitsForRoom(routes, mayWait ? retry : undefined) ? undefined : routes;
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
