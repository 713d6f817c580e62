import type { Destination } from "../../message/destination.ts";
import type { BrokerError } from "../../message/errors.ts";
import type { Message } from "../../message/message.ts";
import type { Transaction } from "./transaction.ts";

/** An ordered stream of sends, numbered from 1. Each ends up either refused or confirmed. */
export interface Producer {
  /** How many sends there have been; so the next has the number `sent + 1`. */
  readonly sent: number;
  /**
   * The bytes of the sends that are being held back, because a queue or the broker is full. While this is above 0,
   * the protocol gives no more credit; one without credit stops reading its socket once this has grown large.
   * Large bodies count, but for the last send's: one alone must not cut off the acknowledgements behind it.
   */
  readonly heldBytes: number;

  /**
   * Sends the message to its destination, and atomically to `alsoTo`, the rest of a composite. The core copies what
   * it keeps. It does not throw: a refusal goes to the listener, perhaps within this call.
   * In a transaction, "confirmed" only means taken into it, and a refusal makes the commit fail.
   */
  send(message: Message, transaction?: Transaction, alsoTo?: readonly Destination[]): void;

  /**
   * Sends that were being held back go on waiting, up to a limit for the whole broker; or, for a client that is sure
   * to repeat them, are dropped. The listener hears no more.
   */
  close(heldSends?: "keep" | "drop"): void;
}

export interface ProducerListener {
  /** Every send up to this number that was not refused is safe: synced, if durable. Never comes within `send`. */
  confirmed(through: number): void;
  /** Comes before any `confirmed` that covers the number. */
  refused(sendNumber: number, error: BrokerError): void;
  /** `heldBytes` is back to 0. */
  unblocked(): void;
}
