/** The stable codes that programs may branch on. Each protocol maps them to its own conditions. */
export type ErrorCode =
  /** A name that cannot be parsed, or cannot be used in that way. */
  | "INVALID_DESTINATION"
  | "INVALID_SELECTOR"
  /** A malformed message, or a header whose value makes no sense. */
  | "INVALID_MESSAGE"
  | "INVALID_ARGUMENT"
  | "INVALID_CONFIG"
  /** No such destination, subscription, virtual host or message. */
  | "NOT_FOUND"
  | "UNAUTHORIZED"
  | "CLIENT_ID_IN_USE"
  /** A destination or subscription that somebody else holds. */
  | "IN_USE"
  /** Another connection's exclusive queue. */
  | "QUEUE_LOCKED"
  /** A queue or exchange exists with other settings. */
  | "DEFINITION_CONFLICT"
  | "UNKNOWN_EXCHANGE_TYPE"
  /** A consumer held a delivery for longer than its queue allows. */
  | "ACK_TIMEOUT"
  | "QUEUE_FULL"
  | "MESSAGE_TOO_LARGE"
  | "LIMIT_EXCEEDED"
  | "TRANSACTION_ROLLED_BACK"
  /** An operator has settled a prepared transaction, and not as its manager now asks. */
  | "HEURISTIC_COMMIT"
  | "HEURISTIC_ROLLBACK"
  | "DESTINATION_DELETED"
  | "CLOSED_BY_OPERATOR"
  | "PROTOCOL_ERROR"
  | "CONNECTION_FAILED"
  | "CLOSED"
  /** Long work was stopped on purpose. */
  | "CANCELLED"
  /** No reply came in time. */
  | "TIMEOUT"
  /** The handler of a request threw. */
  | "REQUEST_FAILED"
  /** The broker is still recovering, or is a standby. */
  | "NOT_READY"
  | "SHUTTING_DOWN"
  | "PORT_IN_USE"
  | "STORE_LOCKED"
  /** Another broker of the group has taken over, or is about to. */
  | "LEASE_LOST"
  /** Its data was moved to another store, or has not all arrived from one. */
  | "STORE_MOVED"
  | "STORE_DAMAGED"
  | "STORE_VERSION"
  | "STORE_FAILED"
  | "INTERNAL";

/** A refusal whose message names the thing, the cause and, where there is one, the remedy. */
export class BrokerError extends Error {
  override readonly name = "BrokerError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function isLeaseLost(error: unknown): error is BrokerError {
  return error instanceof BrokerError && error.code === "LEASE_LOST";
}

const QUOTED_LENGTH = 200;

/** A user's text as it goes into an error or a log line: quoted, escaped and of bounded length. */
export function quote(text: string): string {
  return JSON.stringify(text.length > QUOTED_LENGTH ? `${text.slice(0, QUOTED_LENGTH)}…` : text);
}

export function writtenByNewerVersion(what: string): BrokerError {
  return new BrokerError(
    "STORE_VERSION",
    `The journal holds ${what} that this version of Posthorn does not know. Start it with the newer version that wrote it.`,
  );
}

export function shuttingDown(): BrokerError {
  return new BrokerError("SHUTTING_DOWN", "The broker is shutting down.");
}
