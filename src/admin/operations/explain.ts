import * as z from "zod";
import { type Diagnosis, diagnose } from "../../core/inspect/diagnose.ts";
import { existingQueue } from "../../core/inspect/queues.ts";
import type { Queue } from "../../core/queue/queue.ts";
import { input, nameOf, time } from "../fields.ts";
import { onName, operation } from "../operation.ts";
import { explanationOf } from "../words/explanation.ts";
import { oneLine } from "../words/phrases.ts";
import { client, isoTime } from "./observing.ts";

const CAUSES = [
  "empty",
  "draining",
  "paused",
  "alarm",
  "no-consumer",
  "no-credit",
  "unacknowledged",
  "exclusive-consumer",
  "selector",
  "declined",
  "group-retry",
  "scheduled",
  "prepared-transaction",
  "open-transaction",
] as const satisfies readonly Diagnosis["cause"][];

export const explanation = z.object({
  cause: z.enum(CAUSES).describe("for programs; a later version may add more"),
  explanation: z.string().describe("one sentence, for people"),
  client: client.optional().describe("the consumer's connection"),
  since: time.optional(),
  until: time.optional(),
  selector: z.string().optional(),
  group: z.string().optional(),
  xid: z.string().optional(),
  alarm: z.enum(["memory", "disk"]).optional(),
});

export function explain(queue: Queue, diagnosis: Diagnosis, now: number): z.output<typeof explanation> {
  return {
    ...diagnosis,
    explanation: explanationOf(queue, diagnosis, now),
    client: "client" in diagnosis ? diagnosis.client.describe() : undefined,
    since: "since" in diagnosis ? isoTime(diagnosis.since) : undefined,
    until: "until" in diagnosis && diagnosis.until !== undefined ? isoTime(diagnosis.until) : undefined,
  };
}

export const explainOperations = [
  operation({
    name: "queues.explain",
    summary: "say why a queue is not draining",
    permission: onName("browse"),
    changes: false,
    input: input({ name: nameOf("queue") }),
    output: explanation.extend({ name: z.string() }),
    http: { method: "GET", path: "/queues/{name}/explain" },
    cli: { command: ["explain"], format: (answer) => oneLine(answer.explanation) },
    handle({ name }, { host }) {
      const queue = existingQueue(host, name);
      return { name: name.name, ...explain(queue, diagnose(host, queue), host.context.scheduler.now()) };
    },
  }),
];
