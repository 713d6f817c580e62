// Who may perform an operation, and the record of who did.
import type { Access } from "../core/api/index.ts";
import { demand } from "../core/session/guard.ts";
import { BrokerError } from "../message/errors.ts";
import type { Audit } from "../security/audit.ts";
import type { Operation } from "./operation.ts";
import type { Caller, Request } from "./perform.ts";

/** An anonymous client may at most send and receive, unless it is the operator of a broker that has no users. */
export function checkStranger({ permission }: Operation, caller: Caller): void {
  const access = caller.accessTo(undefined);
  if (permission !== "session" && access.principal === undefined) demand(access, "manage", "everything");
}

export function checkPermission({ permission }: Operation, input: Record<string, unknown>, access: Access): void {
  if (permission === "filtered" || permission === "session") return;
  const needs = typeof permission === "object" ? permission.of(input) : [["manage", "everything"] as const];
  for (const [action, resource] of needs) demand(access, action, resource);
}

/** A backup changes nothing, but gives everything away. */
export async function recordChange<Output>(
  audit: Audit,
  operation: Operation,
  { caller, input }: Request,
  work: () => Promise<Output>,
): Promise<Output> {
  const { name, permission, changes, downloadType, secretFields = [] } = operation;
  if (permission === "session" || !(changes || downloadType)) return work();
  // Any user can be refused again and again.
  const record = (outcome: string): void =>
    audit[outcome === "UNAUTHORIZED" ? "refusal" : "record"]("admin", {
      user: caller.accessTo(undefined).principal?.name,
      client: caller.address,
      protocol: caller.protocol,
      operation: name,
      input: JSON.stringify(input, (field, value) => (secretFields.includes(field) ? "(secret)" : value)),
      outcome,
    });
  try {
    const output = await work();
    record("done");
    return output;
  } catch (error) {
    record(error instanceof BrokerError ? error.code : "INTERNAL");
    throw error;
  }
}
