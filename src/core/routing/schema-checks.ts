import type { Destination } from "../../message/destination.ts";
import { BrokerError, quote } from "../../message/errors.ts";
import { LARGE_BODY_BYTES } from "../../message/large-body.ts";
import type { Message, SchemaCheck } from "../../message/message.ts";
import { toPlainBody } from "../../message/plain-body.ts";
import type { CoreContext } from "../context.ts";

/** A fault may quote the body. */
const MAX_FAULT_LENGTH = 500;

export interface SchemaValidator {
  /** What is wrong, worded to follow a colon. It never rejects. */
  faultIn(schema: string, body: string | Uint8Array): Promise<string | undefined>;
}

/** Notes, as a message is routed, that a destination on its way requires a schema. */
export function requireSchema(message: Message, schema: string | undefined, destination: Destination): void {
  if (schema === undefined || onlyClearsRetained(message)) return;
  message.schemaChecks ??= new Map();
  if (!message.schemaChecks.has(schema)) message.schemaChecks.set(schema, { destination, state: "due" });
}

/** Subscribers get such a message too, so it is excused only with an empty body. */
function onlyClearsRetained(message: Message): boolean {
  if (message.retain !== "clear" || message.large !== undefined) return false;
  return toPlainBody(message.body, undefined).bytes.length === 0;
}

/**
 * Starts the checks that routing has asked for, and says whether all have passed. Throws if one has failed.
 * Otherwise `retry` is called once it is worth asking again.
 */
export function hasPassedSchemas(message: Message, context: CoreContext, retry: (() => void) | undefined): boolean {
  let hasPassed = true;
  for (const [schema, check] of message.schemaChecks ?? []) {
    if (check.state === "due") start(message, schema, check, context);
    if (check.state instanceof BrokerError) throw check.state;
    if (check.state === "passed") continue;
    // Only one, so that no caller is called back twice.
    if (hasPassed) check.onSettled = retry ?? check.onSettled;
    hasPassed = false;
  }
  return hasPassed;
}

function start(
  { body, large }: Message,
  schema: string,
  check: SchemaCheck,
  { schemas, scheduler }: CoreContext,
): void {
  const settle = (fault: string | undefined): void => {
    const requirement = `${quote(check.destination.key)} requires the schema ${quote(schema)}, which the message does not meet`;
    const refusal = fault && new BrokerError("INVALID_MESSAGE", `${requirement}: ${fault.slice(0, MAX_FAULT_LENGTH)}`);
    check.state = refusal || "passed";
    if (check.onSettled !== undefined) scheduler.defer(check.onSettled);
  };
  check.state = "running";
  if (large !== undefined) settle(`a body of more than ${LARGE_BODY_BYTES} bytes cannot be checked`);
  else if (schemas === undefined) settle("the configuration has no such schema");
  else if (body.kind === "text") void schemas.faultIn(schema, body.text ?? "").then(settle);
  else void schemas.faultIn(schema, new Uint8Array(toPlainBody(body, undefined).bytes)).then(settle);
}
