import { expect, test } from "vitest";
import { JobRun } from "../jobs/run.ts";

function runOn(meddle, isJobLeft = false) {
  const jobs = [];
  const queue = {
    add: async (job) => jobs.push(job),
    process: async (_concurrency, handle) => meddle(jobs).forEach(handle),
    finish: async () => isJobLeft,
  };
  return new JobRun(queue, { seconds: 0, window: 4, batch: 2, sendOnly: false, timeoutSeconds: 0.01 }).run();
}

test.each([
  ["delivers each job", (jobs) => jobs, { ok: true, sent: 4 }],
  ["loses a job", (jobs) => jobs.slice(1), { ok: false, lost: 1 }],
  ["repeats a job", (jobs) => [jobs[0], ...jobs], { ok: false, duplicates: 1 }],
  ["damages a job", ([first, ...rest]) => [{ ...first, to: "" }, ...rest], { ok: false, unexpected: 1 }],
])("the job driver reports a queue that %s", async (_what, meddle, report) => {
  expect(await runOn(meddle)).toMatchObject(report);
});

test("the job driver fails a queue that keeps a processed job", async () => {
  await expect(runOn((jobs) => jobs, true)).rejects.toThrow("not completed");
});
