import type { Session, Transaction, Xid } from "../../core/api/index.ts";
import { BrokerError, type ErrorCode } from "../../message/errors.ts";
import { malformed, required } from "./codec/fields.ts";
import { IdCache, type TransactionName, transactionNameOf } from "./codec/ids.ts";
import type { Structure } from "./codec/layouts.ts";
import { Enlistment } from "./consuming/in-flight.ts";
import { xaException } from "./exceptions.ts";
import { checkCount } from "./limits.ts";
import type { Link, RequestId } from "./link.ts";
import type { Identity } from "./login.ts";
import { Recoveries } from "./recoveries.ts";

const BEGIN = 0;
const PREPARE = 1;
const COMMIT_ONE_PHASE = 2;
const COMMIT_TWO_PHASE = 3;
const ROLLBACK = 4;
const RECOVER = 5;
const FORGET = 6;
const END = 7;

const XA_OK = 0;
const XA_RDONLY = 3;
/** After any other error, the branch is as it was. */
const BRANCH_IS_OVER = new Set<ErrorCode>([
  "NOT_FOUND",
  "TRANSACTION_ROLLED_BACK",
  "HEURISTIC_COMMIT",
  "HEURISTIC_ROLLBACK",
]);
/** Only a send that was unanswered is repeated within a transaction, so its producer is among the latest. */
const REMEMBERED_PRODUCERS = 64;

/** A transaction that takes sends and acknowledgements. */
export class OpenTransaction {
  /** There is none for a prepared branch that a reconnecting client is replaying: its work is there already. */
  readonly work: Transaction | undefined;
  enlistment: Enlistment | undefined = undefined;
  /** When a branch began: how many of the client's commands had not come on this socket. */
  commandsMissed = 0;
  #lastSends: Map<string, number> | undefined = undefined;

  constructor(work: Transaction | undefined) {
    this.work = work;
  }

  /** Notes a send, and says whether the transaction has it already. */
  isRepeat(producer: string, sequence: number): boolean {
    this.#lastSends ??= new Map();
    if (sequence <= (this.#lastSends.get(producer) ?? 0)) return true;
    this.#lastSends.set(producer, sequence);
    if (this.#lastSends.size > REMEMBERED_PRODUCERS)
      this.#lastSends.delete(this.#lastSends.keys().next().value as string);
    return false;
  }
}

/** A connection's local transactions, and its part in XA branches. A rollback leaves deliveries with the client. */
export class Transactions {
  readonly names = new IdCache("transaction", transactionNameOf);
  readonly recoveries: Recoveries;
  readonly #link: Link;
  readonly #session: Session;
  readonly #identity: Identity;
  readonly #haveYetToAcknowledge: () => boolean;
  readonly #open = new Map<string, OpenTransaction>();

  constructor(link: Link, session: Session, identity: Identity, haveYetToAcknowledge: () => boolean) {
    this.#haveYetToAcknowledge = haveYetToAcknowledge;
    this.#link = link;
    this.#session = session;
    this.#identity = identity;
    this.recoveries = new Recoveries(link, session);
  }

  get(name: TransactionName): OpenTransaction {
    const open = this.#find(name);
    if (open === undefined) throw notOpen(name);
    return open;
  }

  /** Where the deliveries that it acknowledges wait for its outcome. */
  enlistmentOf(name: TransactionName, open: OpenTransaction): Enlistment {
    if (name.xid === undefined) {
      open.enlistment ??= new Enlistment();
      return open.enlistment;
    }
    const { enlistments } = this.#link.shared;
    const key = this.#sharedKey(name);
    const enlistment = enlistments.get(key) ?? new Enlistment();
    enlistments.set(key, enlistment);
    return enlistment;
  }

  markRollbackOnly(name: TransactionName | undefined, cause: BrokerError): void {
    if (name !== undefined) this.#find(name)?.work?.markRollbackOnly(cause);
  }

  handle({ commandId, transactionId, operation }: Structure<"TransactionInfo">, request: RequestId): void {
    if (operation === RECOVER) {
      this.recoveries.ask(request);
      return;
    }
    const name = transactionNameOf(required(transactionId, "transaction id"));
    if (name.xid === undefined) this.#handleLocal(name, operation, request);
    else this.#handleBranch(name, name.xid, operation, request, commandId - this.#link.commandCount);
  }

  /** To be called once the connection's consumers are closed. A branch may outlive them, and never be settled here. */
  close(): void {
    this.recoveries.close();
    const { enlistments } = this.#link.shared;
    for (const [key, enlistment] of enlistments) if (enlistment.isAbandoned) enlistments.delete(key);
  }

  /** A branch may have been begun on another connection. */
  #find({ key, xid }: TransactionName): OpenTransaction | undefined {
    const open = this.#open.get(key);
    if (open !== undefined || xid === undefined) return open;
    const work = this.#session.branches.transactionOf(xid);
    return work && new OpenTransaction(work);
  }

  #handleLocal(name: TransactionName, operation: number, request: RequestId): void {
    const link = this.#link;
    const open = this.#open.get(name.key);
    if (operation === BEGIN) {
      checkCount(this.#open, "open transactions");
      if (open === undefined) this.#open.set(name.key, new OpenTransaction(this.#session.begin("keep")));
      link.answer(request);
    } else if (operation === ROLLBACK) {
      this.#open.delete(name.key);
      open?.work?.rollback("keep");
      open?.enlistment?.end();
      link.answer(request);
    } else if (operation === COMMIT_ONE_PHASE) {
      if (open?.work === undefined) throw notOpen(name);
      this.#open.delete(name.key);
      open.work.commit((error) => {
        open.enlistment?.end();
        if (error === undefined) link.answer(request);
        else link.refuse(request, error);
      });
    } else {
      throw malformed(`a local transaction has no operation ${operation}`);
    }
  }

  #handleBranch(name: TransactionName, xid: Xid, operation: number, request: RequestId, commandsMissed: number): void {
    const { branches } = this.#session;
    const settled = (outcome: unknown): void => {
      if (!(outcome instanceof BrokerError) || BRANCH_IS_OVER.has(outcome.code)) this.#branchEnded(name);
      if (outcome instanceof BrokerError) this.#refuse(request, outcome);
      else this.#link.answer(request);
    };
    const open = this.#open.get(name.key);
    this.#open.delete(name.key);
    switch (operation) {
      case BEGIN:
        this.#begin(name, xid, request, commandsMissed);
        break;
      case END:
        if (open !== undefined && commandsMissed > open.commandsMissed) this.#distrustReplay(open);
        this.#link.answer(request);
        break;
      case PREPARE:
        branches.prepare(xid, (outcome) => {
          if (outcome instanceof BrokerError) return settled(outcome);
          if (outcome === "read-only") this.#branchEnded(name);
          const result = outcome === "prepared" ? XA_OK : XA_RDONLY;
          if (request !== undefined) this.#link.write({ kind: "IntegerResponse", correlationId: request, result });
        });
        break;
      case COMMIT_ONE_PHASE:
      case COMMIT_TWO_PHASE:
        branches.commit(xid, operation === COMMIT_ONE_PHASE ? "one-phase" : "two-phase", settled);
        break;
      case ROLLBACK:
        branches.rollback(xid, settled);
        break;
      case FORGET:
        branches.forget(xid, settled);
        break;
      default:
        throw malformed(`a transaction has no operation ${operation}`);
    }
  }

  /**
   * A client replays a branch's sends, but not its acknowledgements, and once the branch has ended it does not notice.
   * Its manager would commit the other resources' work on a message that then comes again.
   */
  #distrustReplay({ work }: OpenTransaction): void {
    if (!this.#identity.hasReconnected || !this.#haveYetToAcknowledge()) return;
    const cause = "It was replayed after a reconnection, without any acknowledgements that it had.";
    work?.markRollbackOnly(new BrokerError("TRANSACTION_ROLLED_BACK", cause));
  }

  #begin(name: TransactionName, xid: Xid, request: RequestId, commandsMissed: number): void {
    const { branches } = this.#session;
    const { isFaultTolerant, connectionId } = this.#identity;
    checkCount(this.#open, "open transactions");
    try {
      branches.begin(xid, isFaultTolerant ? connectionId : undefined);
    } catch (error) {
      if (!(error instanceof BrokerError)) throw error;
      if (error.code !== "PROTOCOL_ERROR" || !isFaultTolerant) {
        this.#refuse(request, error);
        return;
      }
    }
    const open = new OpenTransaction(branches.transactionOf(xid));
    open.commandsMissed = commandsMissed;
    this.#open.set(name.key, open);
    this.#link.answer(request);
  }

  #branchEnded(name: TransactionName): void {
    const { enlistments } = this.#link.shared;
    const key = this.#sharedKey(name);
    enlistments.get(key)?.end();
    enlistments.delete(key);
  }

  #sharedKey({ key }: TransactionName): string {
    return `${key} ${this.#identity.login.vhost ?? "/"}`;
  }

  #refuse(request: RequestId, error: BrokerError): void {
    if (request === undefined) this.#link.refuse(request, error);
    else this.#link.write({ kind: "ExceptionResponse", correlationId: request, exception: xaException(error) });
  }
}

function notOpen({ key }: TransactionName): BrokerError {
  const cause = `Transaction ${key} is not open: it was never begun, has ended, or was rolled back with its connection.`;
  return new BrokerError("TRANSACTION_ROLLED_BACK", cause);
}
