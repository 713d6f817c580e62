import { BrokerError } from "../../message/errors.ts";
import type { FrameLimits } from "./codec/head-parser.ts";

const KIB = 1024;
const MIB = 1024 * KIB;

/** Room for a passcode that is a token. */
export const LIMITS_BEFORE_LOGIN: FrameLimits = { headBytes: 16 * KIB, headers: 64, bodyBytes: KIB };

export function limitsAfterLogin(maxMessageBytes: number): FrameLimits {
  return { headBytes: 256 * KIB, headers: 1000, bodyBytes: maxMessageBytes };
}

export const MAX_SUBSCRIPTIONS = 10_000;
export const MAX_TEMPORARIES = 10_000;
export const MAX_TRANSACTIONS = 1000;
/** For the names that a connection keeps: a client id, a subscription's id or name, a transaction, a temporary. */
export const MAX_ID_LENGTH = 4096;

export const DEFAULT_PREFETCH = 1000;
export const MAX_PREFETCH = 65_535;

/** Reading stops when this much is held back or owed in receipts. */
export const BACKLOG_BYTES = 4 * MIB;
/** The same for a connection that also consumes, since the acknowledgements that would free it come behind its sends. */
export const CONSUMER_BACKLOG_BYTES = 32 * MIB;

export function checkRoom(count: number, limit: number, things: string): void {
  if (count >= limit) throw new BrokerError("LIMIT_EXCEEDED", `A connection may have at most ${limit} ${things}.`);
}

export function checkIdLength(header: string, id: string | undefined): void {
  if (id === undefined || id.length <= MAX_ID_LENGTH) return;
  throw new BrokerError("LIMIT_EXCEEDED", `The header ${header} may be at most ${MAX_ID_LENGTH} characters long.`);
}
