import { BrokerError, type ErrorCode } from "../message/errors.ts";
import type { Admin, AdminOptions } from "./api/admin.ts";
import type { Queue } from "./api/destinations.ts";

/** It knows no operation by name, so it costs a browser nothing, and serves a newer broker too. */
export function adminOver(desk: Queue): Admin {
  async function perform(operation: string, fields: object = {}, options: AdminOptions = {}): Promise<unknown> {
    const reply = await desk.request({ ...fields, operation }, { timeout: Number.POSITIVE_INFINITY, ...options });
    if (reply.properties.status === 200) return reply.body;
    const { code, detail } = reply.body as { code: ErrorCode; detail: string };
    throw new BrokerError(code, detail);
  }

  const named = (path: readonly string[]): unknown =>
    new Proxy((fields?: object, options?: AdminOptions) => perform(path.join("."), fields, options), {
      // Without the exception, `await` would take it for a promise.
      get: (_target, name) => (typeof name === "string" && name !== "then" ? named([...path, name]) : undefined),
    });
  return named([]) as Admin;
}
