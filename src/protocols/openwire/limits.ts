import { BrokerError } from "../../message/errors.ts";

const KIB = 1024;
const MIB = 1024 * KIB;

export const OLDEST_VERSION = 9;
export const NEWEST_VERSION = 12;

/** Room for a password that is a token. */
export const FRAME_BYTES_BEFORE_LOGIN = 32 * KIB;
/** For any frame but a message's, which may have this much more than `limits.messageSize`. */
export const COMMAND_BYTES = MIB;

/** For structures within structures, and for maps and lists within a body or a property. */
export const MAX_DEPTH = 32;
/** In one command. */
export const MAX_STRUCTURES = 1024;
/** In one message's properties, and in a map or stream body that is converted. */
export const MAX_VALUES = 1_000_000;
/** A compressed body is inflated only to convert it, and only this far. */
export const MAX_INFLATED_BYTES = 64 * MIB;

/** Of each: sessions, producers, consumers and open transactions. */
const MAX_PER_CONNECTION = 10_000;
/** Each is told of every temporary destination, and a client needs one. */
export const MAX_ADVISORY_CONSUMERS = 16;
/** For the names that a connection keeps: its own id, its client id, a subscription's name. */
const MAX_ID_LENGTH = 4096;

/** Reading stops when this much is held back. */
export const BACKLOG_BYTES = 4 * MIB;
/** The same for a connection that also consumes, since the acknowledgements that would free it come behind its sends. */
export const CONSUMER_BACKLOG_BYTES = 32 * MIB;

/** For the large frames that cannot be streamed, on all connections together. */
export const GATHERED_BYTES = 64 * MIB;

export function checkCount(open: { readonly size: number }, things: string, limit = MAX_PER_CONNECTION): void {
  if (open.size < limit) return;
  throw new BrokerError("LIMIT_EXCEEDED", `A connection may have at most ${limit} ${things}.`);
}

export function checkId(what: string, id: string | null): void {
  if ((id?.length ?? 0) <= MAX_ID_LENGTH) return;
  throw new BrokerError("LIMIT_EXCEEDED", `${what} may be at most ${MAX_ID_LENGTH} characters long.`);
}
