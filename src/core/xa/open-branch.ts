import { BrokerError } from "../../message/errors.ts";
import type { Timer } from "../scheduler.ts";
import type { Guard } from "../session/guard.ts";
import { LocalTransaction, type TransactionMemory } from "../session/transaction.ts";
import type { BranchParts } from "./prepared-branch.ts";

/** A branch that is not prepared yet: an ordinary transaction that several sessions may share, for a limited time. */
export class OpenBranch {
  readonly transaction: LocalTransaction;
  /** The sessions that have begun it. */
  readonly members = new Set<number>();
  readonly owner: string | undefined;
  /** The client that could replay all of its work, if there is one. */
  replayer: string | undefined = undefined;
  readonly #timer: Timer;

  constructor({ context, router }: BranchParts, memory: TransactionMemory, xid: string, guard: Guard) {
    const { store, scheduler, settings, logger } = context;
    const afterSync = store.afterSync.bind(store);
    const owner = { router, guard, afterSync, transactionEnded: () => this.#timer.cancel() };
    this.owner = guard.user;
    const timeoutMs = settings.xaTimeoutMs ?? DEFAULT_XA_TIMEOUT_MS;
    this.transaction = new LocalTransaction(context, owner, memory, "keep");
    this.#timer = scheduler.after(timeoutMs, () => {
      logger.warn("A transaction was rolled back because it was not prepared in time", { xid, timeoutMs });
      this.doom(`It was not prepared within ${timeoutMs} ms (limits.xaTimeout).`);
    });
  }

  /** Undoes its work now. It stays known, so that its manager cannot start it afresh and commit half of it. */
  doom(cause: string): void {
    this.transaction.abandon(new BrokerError("TRANSACTION_ROLLED_BACK", cause));
  }
}

const DEFAULT_XA_TIMEOUT_MS = 10 * 60_000;
