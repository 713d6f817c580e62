import { BrokerError, quote } from "../../message/errors.ts";
import { count, cursorFor, durationUpTo, input, page, paging, text } from "../fields.ts";
import { describeJob, jobView } from "../job-view.ts";
import { endOf, type Job } from "../jobs.ts";
import { type Call, operation } from "../operation.ts";
import { counted } from "../words/phrases.ts";

const MAX_WAIT_MS = 60_000;

const id = text.regex(/^\d{1,16}$/, "must be a job's id, in digits").describe("the job's id");

/** A job is its own user's, and that of whoever manages its whole virtual host. */
function isVisible(job: Job, { host, access }: Call): boolean {
  if (job.vhost !== host.context.vhost) return false;
  return (job.user !== undefined && job.user === access.principal?.name) || access.allows("manage", "everything");
}

function existingJob(id: string, call: Call): Job {
  const job = call.jobs.find(Number(id));
  if (job !== undefined && isVisible(job, call)) return job;
  throw new BrokerError("NOT_FOUND", `There is no job ${id}. A restart ends every job, and forgets it.`);
}

export const inspectJob = operation({
  name: "jobs.inspect",
  summary: "show how far a job has come, or how it ended",
  permission: "filtered",
  changes: false,
  input: input({ id, wait: durationUpTo(MAX_WAIT_MS).optional().describe("wait this long for it to end") }),
  output: jobView,
  http: { method: "GET", path: "/jobs/{id}" },
  cli: { command: ["jobs", "inspect"] },
  async handle({ id, wait = 0 }, call) {
    const job = existingJob(id, call);
    if (job.endedAt === undefined && wait > 0) {
      await call.slices.waitFor((done) => {
        const timer = call.host.context.scheduler.after(wait, done);
        job.watchers.add(done);
        return () => {
          timer.cancel();
          job.watchers.delete(done);
        };
      });
    }
    return describeJob(job);
  },
});

export const cancelJob = operation({
  name: "jobs.cancel",
  summary: "stop a job; what it has done stays done",
  permission: "filtered",
  changes: true,
  input: input({ id }),
  output: jobView,
  http: { method: "POST", path: "/jobs/{id}/cancel" },
  cli: {
    command: ["jobs", "cancel"],
    report: ({ id, state, changed }) =>
      `Job ${id} ${state === "cancelled" ? "was cancelled" : "had ended already"}, after ${counted(changed, "message")}.`,
  },
  async handle({ id }, call) {
    const job = existingJob(id, call);
    const user = call.access.principal?.name;
    job.control.abort(new BrokerError("CANCELLED", `Job ${id} was cancelled${user ? ` by ${quote(user)}` : ""}.`));
    await endOf(job);
    return describeJob(job);
  },
});

export const jobOperations = [
  operation({
    name: "jobs.list",
    summary: "list the long work that is running or has lately ended, newest first",
    permission: "filtered",
    changes: false,
    input: input(paging(count)),
    output: page(jobView),
    http: { method: "GET", path: "/jobs" },
    cli: {
      command: ["jobs", "list"],
      columns: ["id", "operation", "subject", "user", "state", "changed", "examined", "total", "waitingFor"],
    },
    handle({ cursor = Number.POSITIVE_INFINITY, limit }, call) {
      const jobs = call.jobs.all().filter((job) => job.id < cursor && isVisible(job, call));
      return { items: jobs.slice(0, limit).map(describeJob), next: cursorFor(jobs[limit] && jobs[limit - 1]?.id) };
    },
  }),
  inspectJob,
  cancelJob,
];
