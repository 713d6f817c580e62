import type { BrokerError, ErrorCode } from "../../message/errors.ts";
import type { Throwable } from "./codec/layouts.ts";

const JMS_CLASSES: Partial<Record<ErrorCode, string>> = {
  INVALID_DESTINATION: "InvalidDestinationException",
  NOT_FOUND: "InvalidDestinationException",
  DESTINATION_DELETED: "InvalidDestinationException",
  INVALID_SELECTOR: "InvalidSelectorException",
  INVALID_MESSAGE: "MessageFormatException",
  CLIENT_ID_IN_USE: "InvalidClientIDException",
  QUEUE_FULL: "ResourceAllocationException",
  MESSAGE_TOO_LARGE: "ResourceAllocationException",
  LIMIT_EXCEEDED: "ResourceAllocationException",
  TRANSACTION_ROLLED_BACK: "TransactionRolledBackException",
  CLOSED: "IllegalStateException",
};

const XAER_RMERR = -3;
const XA_CODES: Partial<Record<ErrorCode, number>> = {
  NOT_FOUND: -4,
  INVALID_ARGUMENT: -5,
  PROTOCOL_ERROR: -6,
  HEURISTIC_ROLLBACK: 6,
  HEURISTIC_COMMIT: 7,
  TRANSACTION_ROLLED_BACK: 100,
};

export type JmsPackage = "javax.jms" | "jakarta.jms";

export function jmsException({ code, message }: BrokerError, jmsPackage: JmsPackage): Throwable {
  if (code === "UNAUTHORIZED") return { className: "java.lang.SecurityException", message };
  return { className: `${jmsPackage}.${JMS_CLASSES[code] ?? "JMSException"}`, message };
}

/** The client reads the code from the end of the message. */
export function xaException({ code, message }: BrokerError): Throwable {
  const className = "javax.transaction.xa.XAException";
  return { className, message: `${message} xaErrorCode:${XA_CODES[code] ?? XAER_RMERR}` };
}
