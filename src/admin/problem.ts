import { STATUS_CODES } from "node:http";
import type { BrokerError, ErrorCode } from "../message/errors.ts";
import { LoginRefused } from "../security/login-source.ts";

const STATUSES: Record<ErrorCode, number> = {
  INVALID_ARGUMENT: 400,
  INVALID_CONFIG: 400,
  UNKNOWN_EXCHANGE_TYPE: 400,
  INVALID_DESTINATION: 400,
  INVALID_MESSAGE: 400,
  INVALID_SELECTOR: 400,
  UNAUTHORIZED: 403,
  NOT_FOUND: 404,
  IN_USE: 409,
  CANCELLED: 409,
  QUEUE_LOCKED: 409,
  PROTOCOL_ERROR: 409,
  HEURISTIC_COMMIT: 409,
  HEURISTIC_ROLLBACK: 409,
  DESTINATION_DELETED: 409,
  CLOSED_BY_OPERATOR: 409,
  DEFINITION_CONFLICT: 409,
  CLIENT_ID_IN_USE: 409,
  ACK_TIMEOUT: 409,
  TRANSACTION_ROLLED_BACK: 409,
  CLOSED: 409,
  MESSAGE_TOO_LARGE: 413,
  LIMIT_EXCEEDED: 422,
  QUEUE_FULL: 429,
  NOT_READY: 503,
  SHUTTING_DOWN: 503,
  LEASE_LOST: 503,
  // The rest are faults of the broker or its store, or arise only in the client.
  PORT_IN_USE: 500,
  STORE_LOCKED: 500,
  STORE_DAMAGED: 500,
  STORE_VERSION: 500,
  STORE_MOVED: 500,
  STORE_FAILED: 500,
  CONNECTION_FAILED: 500,
  TIMEOUT: 500,
  REQUEST_FAILED: 500,
  INTERNAL: 500,
};

/** RFC 9457, with the error's stable `code`, and the `field` at fault where there is one. */
export function problemOf(
  error: BrokerError & { readonly field?: string },
  status: number = error instanceof LoginRefused ? 401 : STATUSES[error.code],
) {
  return { title: STATUS_CODES[status], status, detail: error.message, code: error.code, field: error.field };
}
