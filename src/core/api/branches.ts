import type { BrokerError } from "../../message/errors.ts";
import type { Transaction } from "./transaction.ts";

/** Names one branch of a distributed transaction. Each id has at most 64 bytes. */
export interface Xid {
  readonly formatId: number;
  readonly globalId: Uint8Array;
  readonly branchId: Uint8Array;
}

/** Comes once all that it speaks of is durable: never within the call, nor after the session has closed. */
export type BranchAnswer<Result = void> = (outcome: Result | BrokerError) => void;

/**
 * XA. Branches belong to the virtual host, and any session may prepare or settle one. The errors are:
 *
 * - `NOT_FOUND`: no such branch (`XAER_NOTA`).
 * - `PROTOCOL_ERROR`: not in that state (`XAER_PROTO`). `INVALID_ARGUMENT`: no sound xid (`XAER_INVAL`).
 * - `TRANSACTION_ROLLED_BACK`: it could not be prepared or committed, or ran out of time, and is gone.
 * - `HEURISTIC_COMMIT`, `HEURISTIC_ROLLBACK`: an operator settled it the other way. It stays known until `forget`.
 *
 * Whenever one is rolled back, its deliveries are unsettled again with their consumers, if those are still there.
 */
export interface Branches {
  /**
   * Starts the branch, or joins or resumes it; throws if it is prepared. Until then it is rolled back if a session that
   * began it closes, or its time runs out. Joining one that was lost with its sessions does not revive it, except for
   * a client that replays its work after reconnecting, and gives the same `replayer` each time.
   */
  begin(xid: Xid, replayer?: string): void;
  /** For sends and acknowledgements only. There is none for a branch that is unknown or prepared. */
  transactionOf(xid: Xid): Transaction | undefined;

  /** A read-only branch has done nothing, and is gone. Asking again of a prepared one answers the same. */
  prepare(xid: Xid, done: BranchAnswer<"prepared" | "read-only">): void;
  commit(xid: Xid, phases: "one-phase" | "two-phase", done: BranchAnswer): void;
  rollback(xid: Xid, done: BranchAnswer): void;
  /** Those that are prepared, or that an operator has settled. */
  recover(done: (xids: readonly Xid[]) => void): void;
  forget(xid: Xid, done: BranchAnswer): void;
}
