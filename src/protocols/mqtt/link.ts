import type { Session } from "../../core/api/index.ts";
import type { BrokerError } from "../../message/errors.ts";
import type { ProtocolContext } from "../../transport/protocol.ts";
import type { Terms } from "./handshake.ts";
import type { PacketWire } from "./packet-wire.ts";
import type { SessionState } from "./sessions/session-state.ts";
import type { TopicCache } from "./topic-cache.ts";

/** An accepted connection, as its parts see it. */
export interface Link {
  readonly wire: PacketWire;
  readonly terms: Terms;
  readonly context: ProtocolContext;
  readonly topics: TopicCache;
  readonly core: Session;
  readonly state: SessionState;
  /** Runs the task once what the session has stored is durable; at once, if it stores nothing. */
  whenStored(task: () => void): void;
  /** To be called when something that may have stopped the reading has changed. */
  adjustReading(): void;
  /** Goes on with the packets that came while an earlier one was being worked through. */
  takeWaitingInput(): void;
  /** Tells the client if it can be told, and hangs up. */
  fail(error: BrokerError): void;
}
