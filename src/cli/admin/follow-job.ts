import type { JobView } from "../../admin/job-view.ts";
import type { Operation } from "../../admin/operation.ts";
import { cancelJob, inspectJob } from "../../admin/operations/jobs.ts";
import { BrokerError, type ErrorCode } from "../../message/errors.ts";
import type { BrokerFlags } from "../messaging/flags.ts";
import { type Fields, request } from "./request.ts";
import { harmless, type Row } from "./text.ts";

const REFRESH = "250ms";
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const CLEAR_LINE = "\r\u001b[K";

/** Starts a job and gives its answer. A terminal is shown its progress, and an interrupt cancels it. */
export async function followJob(broker: BrokerFlags, operation: Operation, fields: Fields): Promise<Row> {
  let isInterrupted = false;
  const interrupt = (): void => {
    isInterrupted = true;
  };
  for (const signal of SIGNALS) process.once(signal, interrupt);
  try {
    let job = (await request(broker, operation, { ...fields, background: true })).job as JobView;
    const named = { id: job.id, vhost: fields.vhost };
    while (job.state === "running") {
      const next = isInterrupted
        ? request(broker, cancelJob, named)
        : request(broker, inspectJob, { ...named, wait: REFRESH });
      job = (await next) as JobView;
      if (job.state === "running") showProgress(progressLine(job));
    }
    if (job.error !== null) throw new BrokerError(job.error.code as ErrorCode, harmless(job.error.detail));
    return job.result as Row;
  } finally {
    for (const signal of SIGNALS) process.off(signal, interrupt);
    showProgress("");
  }
}

export function progressLine({ id, total, examined, changed, waitingFor }: JobView): string {
  const percent = Math.floor((100 * examined) / Math.max(total, 1));
  const waiting = waitingFor === null ? "" : `, waiting for ${harmless(waitingFor)}`;
  return `Job ${id}: ${percent}% of ${total} looked at, ${changed} done${waiting}. Ctrl-C cancels.`;
}

function showProgress(line: string): void {
  const { stderr } = process;
  // A line that wraps could not be written over.
  if (stderr.isTTY) stderr.write(CLEAR_LINE + line.slice(0, (stderr.columns || 80) - 1));
}
