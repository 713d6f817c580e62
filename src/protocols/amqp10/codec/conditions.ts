import { BrokerError, type ErrorCode } from "../../../message/errors.ts";
import { AmqpError } from "./amqp-error.ts";
import { symbol, textOf } from "./field-types.ts";
import type { ErrorDetails } from "./states.ts";

/** The key in an error's info under which the broker gives its own, finer code. */
const CODE_KEY = "posthorn-code";

const CONDITIONS: Partial<Record<ErrorCode, string>> = {
  INVALID_ARGUMENT: "amqp:invalid-field",
  INVALID_DESTINATION: "amqp:invalid-field",
  INVALID_SELECTOR: "amqp:invalid-field",
  INVALID_MESSAGE: "amqp:invalid-field",
  CLIENT_ID_IN_USE: "amqp:invalid-field",
  NOT_FOUND: "amqp:not-found",
  UNAUTHORIZED: "amqp:unauthorized-access",
  IN_USE: "amqp:resource-locked",
  QUEUE_LOCKED: "amqp:resource-locked",
  ACK_TIMEOUT: "amqp:resource-limit-exceeded",
  LIMIT_EXCEEDED: "amqp:resource-limit-exceeded",
  QUEUE_FULL: "amqp:resource-limit-exceeded",
  MESSAGE_TOO_LARGE: "amqp:link:message-size-exceeded",
  // Not amqp:transaction:rollback, which Qpid JMS reports as a commit in doubt; any other it reports as rolled back.
  TRANSACTION_ROLLED_BACK: "amqp:precondition-failed",
  DESTINATION_DELETED: "amqp:resource-deleted",
  SHUTTING_DOWN: "amqp:connection:forced",
  CLOSED: "amqp:connection:forced",
  CLOSED_BY_OPERATOR: "amqp:connection:forced",
  PROTOCOL_ERROR: "amqp:not-allowed",
};

/** A refusal that the peer is to be told of, as opposed to a bug of ours. */
export type Refusal = AmqpError | BrokerError;

export function isRefusal(error: unknown): error is Refusal {
  return error instanceof AmqpError || error instanceof BrokerError;
}

export function toErrorDetails(error: Refusal): ErrorDetails {
  const description = error.message;
  if (error instanceof AmqpError) return { kind: "error", condition: error.condition, description, info: error.info };
  const info = new Map([[CODE_KEY, symbol.to(error.code)]]);
  if (error.code === "CLIENT_ID_IN_USE") info.set("invalid-field", symbol.to("container-id"));
  return { kind: "error", condition: CONDITIONS[error.code] ?? "amqp:internal-error", description, info };
}

export function toBrokerError({ condition, description, info }: ErrorDetails): BrokerError {
  const nearest = Object.entries(CONDITIONS).find(([, known]) => known === condition)?.[0];
  const code = textOf(info?.get(CODE_KEY)) ?? nearest ?? "PROTOCOL_ERROR";
  return new BrokerError(code as ErrorCode, description ?? condition);
}
