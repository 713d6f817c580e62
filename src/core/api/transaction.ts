import type { BrokerError } from "../../message/errors.ts";
import type { Sequence } from "../../message/message.ts";

/** Sends and settlements, on any number of destinations, that take effect together or not at all. */
export interface Transaction {
  /**
   * `done` comes once the outcome is durable: never within this call, nor after the session has closed.
   * With an error, the transaction was rolled back, as `Session.begin` was told. With a `mark`, `Session.settleCommit`
   * can say afterwards whether it happened.
   */
  commit(done: (error?: BrokerError) => void, mark?: Sequence): void;

  /**
   * Drops the sends. With `requeue`, each delivery counts a failed attempt and goes back to its place; with `keep`,
   * it is unsettled again in its consumer's hands.
   */
  rollback(deliveries: "requeue" | "keep"): void;

  /** Makes the commit fail, for a send that the protocol itself had to refuse. */
  markRollbackOnly(cause: BrokerError): void;
}
