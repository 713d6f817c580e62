import { Slices } from "../core/inspect/slices.ts";
import { Destination } from "../message/destination.ts";
import { BrokerError } from "../message/errors.ts";
import { StartedJob } from "./job-view.ts";
import { endOf } from "./jobs.ts";
import type { Call, Operation } from "./operation.ts";

/** Does the work as a job, which others can watch and cancel, and which in the background outlasts its request. */
export async function performJob(
  operation: Operation,
  input: Record<string, unknown>,
  call: Call,
  work: (call: Call) => Promise<object>,
): Promise<object> {
  const { context } = call.host;
  const control = new AbortController();
  const slices = new Slices(context, control.signal);
  const facts = {
    operation: operation.name,
    subject: Object.values(input).find((field) => field instanceof Destination)?.key,
    vhost: context.vhost,
    user: call.access.principal?.name,
    progress: slices.progress,
    control,
  };
  const job = call.jobs.start(facts, () => work({ ...call, slices, signal: control.signal }));

  if (input.background === true) {
    // A request that is wrong from the start is refused like any other.
    await call.slices.giveWay();
    if (job.failure === undefined || slices.progress.changed > 0) return new StartedJob(job);
  }
  call.signal.addEventListener("abort", () => control.abort(new BrokerError("CANCELLED", "Its caller has gone.")));
  await endOf(job);
  if (job.result === undefined) throw job.failure;
  return job.result;
}
