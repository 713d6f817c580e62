import { BrokerError, type ErrorCode } from "../../../message/errors.ts";

export const REPLY_CODES = {
  NO_ROUTE: 312,
  CONNECTION_FORCED: 320,
  ACCESS_REFUSED: 403,
  NOT_FOUND: 404,
  RESOURCE_LOCKED: 405,
  PRECONDITION_FAILED: 406,
  FRAME_ERROR: 501,
  SYNTAX_ERROR: 502,
  COMMAND_INVALID: 503,
  CHANNEL_ERROR: 504,
  UNEXPECTED_FRAME: 505,
  RESOURCE_ERROR: 506,
  NOT_ALLOWED: 530,
  NOT_IMPLEMENTED: 540,
  INTERNAL_ERROR: 541,
} as const;

export type Reply = keyof typeof REPLY_CODES;

/** A reason to close a channel or the connection. Its message starts with the code's name, which clients look for. */
export class ReplyError extends Error {
  override readonly name = "ReplyError";
  readonly replyCode: number;

  constructor(reply: Reply, explanation: string) {
    super(`${reply} - ${explanation}`);
    this.replyCode = REPLY_CODES[reply];
  }

  get endsConnection(): boolean {
    return this.replyCode < 400 || this.replyCode >= 500;
  }
}

const REPLIES: Partial<Record<ErrorCode, Reply>> = {
  NOT_FOUND: "NOT_FOUND",
  DESTINATION_DELETED: "NOT_FOUND",
  UNAUTHORIZED: "ACCESS_REFUSED",
  QUEUE_LOCKED: "RESOURCE_LOCKED",
  CLOSED: "CONNECTION_FORCED",
  NOT_READY: "CONNECTION_FORCED",
  SHUTTING_DOWN: "CONNECTION_FORCED",
  STORE_DAMAGED: "INTERNAL_ERROR",
  STORE_FAILED: "INTERNAL_ERROR",
  INTERNAL: "INTERNAL_ERROR",
};

/** Anything but a refusal is a fault of ours, and is thrown on. */
export function asReply(error: unknown): ReplyError {
  if (error instanceof ReplyError) return error;
  if (error instanceof BrokerError) return new ReplyError(REPLIES[error.code] ?? "PRECONDITION_FAILED", error.message);
  throw error;
}
