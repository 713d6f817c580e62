import * as z from "zod";
import { count, timeOf } from "./fields.ts";
import type { Job } from "./jobs.ts";

export const jobView = z.object({
  id: z.string(),
  operation: z.string().describe("such as messages.move"),
  subject: z.string().nullable().describe("the queue or topic that it works on, if there is just one"),
  user: z.string().nullable(),
  state: z.enum(["running", "done", "cancelled", "failed"]),
  startedAt: z.iso.datetime(),
  endedAt: z.iso.datetime().nullable(),
  total: count.describe("how many messages it has to look at, as far as it knows"),
  examined: count.describe("how many it has looked at"),
  changed: count.describe("how many it has moved, copied or removed"),
  waitingFor: z.string().nullable().describe("what holds it up, such as room in a queue"),
  result: z.record(z.string(), z.unknown()).nullable().describe("once it is done, the operation's answer"),
  error: z.object({ code: z.string(), detail: z.string() }).nullable(),
});
export type JobView = z.output<typeof jobView>;

export const startedJob = z.object({ job: jobView });

/** The answer of an operation that goes on in the background. */
export class StartedJob {
  readonly job: JobView;

  constructor(job: Job) {
    this.job = describeJob(job);
  }
}

export function describeJob(job: Job): JobView {
  const { total, examined, changed, waitingFor = null } = job.progress;
  // An outcome is told only once it is durable.
  const { result, failure }: Partial<Job> = job.endedAt === undefined ? {} : job;
  return {
    id: String(job.id),
    operation: job.operation,
    subject: job.subject ?? null,
    user: job.user ?? null,
    state: stateOf(job),
    startedAt: timeOf(job.startedAt),
    endedAt: job.endedAt === undefined ? null : timeOf(job.endedAt),
    total: Math.max(total, examined),
    examined,
    changed,
    waitingFor,
    result: result === undefined ? null : { ...result },
    error: failure === undefined ? null : { code: failure.code, detail: failure.message },
  };
}

function stateOf({ endedAt, failure }: Job): JobView["state"] {
  if (endedAt === undefined) return "running";
  if (failure === undefined) return "done";
  return failure.code === "CANCELLED" ? "cancelled" : "failed";
}
