import { call, type Input, type Name, type Output } from "./call.ts";
import { Problem } from "./http.ts";
import { currentVhost } from "./session.ts";

export type Job = Output<"jobs.inspect">;
export type JobWatcher = (job: Job) => void;
type JobName = { [N in Name]: "background" extends keyof Input<N> ? N : never }[Name];

/** Runs long work in the background, where it goes on if the page is closed, and follows it to its end. */
export async function runJob<N extends JobName>(name: N, fields: Input<N>, watch: JobWatcher): Promise<Output<N>> {
  // The job is known only in its own virtual host, which the page may leave meanwhile.
  const vhost = currentVhost();
  let { job } = (await call(name, { ...fields, background: true })) as unknown as { job: Job };
  while (job.state === "running") {
    watch(job);
    job = await call("jobs.inspect", { id: job.id, vhost, wait: "500ms" }).catch(lostSight);
  }
  if (job.result === null) throw new Error(job.error?.detail);
  return job.result as Output<N>;
}

function lostSight(error: Error): never {
  if (!(error instanceof Problem && error.mayPass)) throw error;
  throw new Problem(error.status, `${error.message} The work may still be going on, so check before you try again.`);
}
