import { type ServerResponse, STATUS_CODES } from "node:http";
import type { BrokerError, ErrorCode } from "../message/errors.ts";
import { LoginRefused } from "../security/login-source.ts";

export const PROBLEM_TYPE = "application/problem+json";

const STATUSES: Partial<Record<ErrorCode, number>> = {
  INVALID_ARGUMENT: 400,
  INVALID_DESTINATION: 400,
  INVALID_MESSAGE: 400,
  INVALID_SELECTOR: 400,
  UNAUTHORIZED: 403,
  NOT_FOUND: 404,
  IN_USE: 409,
  QUEUE_LOCKED: 409,
  PROTOCOL_ERROR: 409,
  HEURISTIC_COMMIT: 409,
  HEURISTIC_ROLLBACK: 409,
  DESTINATION_DELETED: 409,
  MESSAGE_TOO_LARGE: 413,
  LIMIT_EXCEEDED: 422,
  QUEUE_FULL: 429,
  NOT_READY: 503,
  SHUTTING_DOWN: 503,
};

export function answer(response: ServerResponse, status: number, type: string, body: string): void {
  response.writeHead(status, {
    "content-type": `${type}; charset=utf-8`,
    "content-length": Buffer.byteLength(body),
    "cache-control": "no-store",
    "x-content-type-options": "nosniff",
  });
  response.end(body);
}

export function answerJson(response: ServerResponse, value: object): void {
  answer(response, 200, "application/json", JSON.stringify(value));
}

/** RFC 9457, with the error's stable `code`, and the `field` at fault where there is one. */
export function answerProblem(
  response: ServerResponse,
  error: BrokerError & { readonly field?: string },
  status: number = error instanceof LoginRefused ? 401 : (STATUSES[error.code] ?? 500),
): void {
  const { code, message, field } = error;
  if (status === 401) response.setHeader("www-authenticate", 'Basic realm="Posthorn", charset="UTF-8"');
  if (status === 429 || status === 503) response.setHeader("retry-after", "1");
  if (code === "SHUTTING_DOWN") response.setHeader("connection", "close");
  const problem = { title: STATUS_CODES[status], status, detail: message, code, field };
  answer(response, status, PROBLEM_TYPE, JSON.stringify(problem));
}
