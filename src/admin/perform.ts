import type { Access, Session, SessionListener } from "../core/api/index.ts";
import { DEFAULT_VHOST } from "../core/core.ts";
import { Slices } from "../core/inspect/slices.ts";
import { checkInput } from "./fields.ts";
import type { Call, Content, EventSink, Managed, Operation } from "./operation.ts";
import { checkPermission, checkStranger, recordChange } from "./oversight.ts";
import { performJob } from "./perform-job.ts";

export interface Caller {
  readonly protocol: string;
  readonly address: string;
  accessTo(vhost: string | undefined): Access;
  openSession(vhost: string | undefined, listener: SessionListener): Promise<Session>;
}

export interface Request {
  readonly caller: Caller;
  /** Not yet checked. */
  readonly input: unknown;
  readonly content: Content | undefined;
  readonly events?: EventSink | undefined;
  /** Of this request alone. Aborting it stops the work at its next slice; what was done by then stays done. */
  readonly signal: AbortSignal;
}

/** The one way into the table, whichever view was used: permission, input, the work, and then the sync. */
export function perform(managed: Managed, operation: Operation, request: Request): Promise<object> {
  const { signal } = request;
  // A store that has stopped never calls back, so the answer cannot depend on it.
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    signal.addEventListener("abort", () => reject(signal.reason));
    run(managed, operation, request).then(resolve, reject);
  });
}

async function run(managed: Managed, operation: Operation, request: Request): Promise<object> {
  const { core, security } = managed;
  const { caller, content, events, signal } = request;
  checkStranger(operation, caller);
  const input = checkInput(operation.input, request.input);
  const vhost = input.vhost as string | undefined;
  const access = caller.accessTo(vhost);
  checkPermission(operation, input, operation.permission === "broker" ? caller.accessTo(DEFAULT_VHOST) : access);
  const host = core.virtualHost(vhost);
  const slices = new Slices(host.context, signal);
  const openSession = (listener: SessionListener) => caller.openSession(vhost, listener);
  const accessTo = (name: string) => caller.accessTo(name);

  const call = { ...managed, host, access, accessTo, slices, signal, content, events, openSession };
  const work = (call: Call) =>
    recordChange(security.audit, operation, request, async () => operation.handle(input, call));
  if (operation.isJob) return performJob(operation, input, call, work);
  const output = await work(call);
  signal.throwIfAborted();
  // A send's confirm already says that it is durable.
  if (operation.changes && operation.permission !== "session") {
    await new Promise<void>((synced) => host.context.store.afterSync(synced));
  }
  return output;
}
