import type { BrokerError } from "../../message/errors.ts";
import type { FrameWire } from "../../transport/frame-wire.ts";
import type { Version } from "./codec/escaping.ts";
import type { ReceiptId } from "./receipts.ts";

/** The connection, as its parts see it. */
export interface Link {
  readonly wire: FrameWire;
  readonly version: Version;
  /** Stops or resumes reading, after the backlog has changed. */
  adjustReading(): void;
  /** Sends ERROR and hangs up. */
  fail(error: BrokerError, receiptId?: ReceiptId): void;
}
