import * as z from "zod";
import {
  cancel,
  changeScheduled,
  listScheduled,
  type Scheduled,
  type ScheduledChange,
} from "../../core/inspect/scheduled.ts";
import { MAX_TIME } from "../../message/controls.ts";
import { BrokerError } from "../../message/errors.ts";
import { parseDestination } from "../../message/parse-destination.ts";
import { count, cursorFor, input, page, paging, parsed } from "../fields.ts";
import { messageId } from "../message-fields.ts";
import { type Call, operation } from "../operation.ts";

const destination = parsed(parseDestination)
  .optional()
  .describe("only those for this queue (orders) or topic (topic:prices)");

const item = z.object({
  id: z.string(),
  destination: z.string(),
  subscription: z.string().nullable().describe("the name of the subscription in which it waits, if any"),
  dueAt: z.iso.datetime(),
  attempts: count.describe("above 0 if it waits for a retry"),
  recurrence: z
    .object({
      cron: z.string().optional(),
      period: count.optional().describe("in milliseconds"),
      repeat: z.int().describe("how many deliveries follow the next; -1 for no end"),
    })
    .nullable(),
});

function describe({
  id,
  destination,
  subscriptionName,
  dueAt,
  attempts,
  recurrence,
}: Scheduled): z.output<typeof item> {
  return {
    id: String(id),
    destination: destination.key,
    subscription: subscriptionName ?? null,
    // A back-off without a limit can pass the last date that there is.
    dueAt: new Date(Math.min(dueAt, MAX_TIME)).toISOString(),
    attempts,
    recurrence: recurrence
      ? { cron: recurrence.cron, period: recurrence.periodMs || undefined, repeat: recurrence.repeat ?? 0 }
      : null,
  };
}

const oneScheduled = input({ id: messageId, destination });

async function change({ id, destination }: z.output<typeof oneScheduled>, call: Call, how: ScheduledChange) {
  const changed = await changeScheduled(call.host, call.slices, { id: Number(id), only: destination }, how);
  if (changed > 0) return changed;
  throw new BrokerError("NOT_FOUND", `No scheduled message has the id ${id}. It may have fallen due already.`);
}

export const scheduledOperations = [
  operation({
    name: "scheduled.list",
    summary: "list the messages that wait for their time",
    permission: { of: ({ destination }) => [["browse", destination ?? "everything"]] },
    changes: false,
    input: input({ destination, ...paging(z.tuple([count, count])) }),
    output: page(item),
    http: { method: "GET", path: "/scheduled" },
    cli: { command: ["scheduled", "list"], columns: ["id", "destination", "dueAt", "recurrence"] },
    async handle({ destination, cursor, limit }, { host, slices }) {
      const { found, next } = await listScheduled(host, slices, { destination, from: cursor ?? [0, 0], limit });
      return { items: found.map(describe), next: cursorFor(next) };
    },
  }),

  operation({
    name: "scheduled.cancel",
    summary: "cancel a scheduled message, with all its repeats",
    permission: { of: ({ destination }) => [["manage", destination ?? "everything"]] },
    changes: true,
    isJob: true,
    input: oneScheduled,
    output: z.object({ id: z.string(), removed: count.describe("in how many places it was waiting") }),
    http: { method: "DELETE", path: "/scheduled/{id}" },
    cli: { command: ["scheduled", "cancel"], report: ({ id }) => `Cancelled message ${id}.` },
    async handle(named, call) {
      return { id: named.id, removed: await change(named, call, cancel) };
    },
  }),

  operation({
    name: "scheduled.deliver",
    summary: "deliver a scheduled message now",
    permission: { of: ({ destination }) => [["manage", destination ?? "everything"]] },
    changes: true,
    isJob: true,
    input: oneScheduled,
    output: z.object({ id: z.string(), delivered: count.describe("in how many places it was waiting") }),
    http: { method: "POST", path: "/scheduled/{id}/deliver" },
    cli: { command: ["scheduled", "deliver"], report: ({ id }) => `Message ${id} is due now.` },
    async handle(named, call) {
      return { id: named.id, delivered: await change(named, call, (queue, entry) => queue.hurry(entry)) };
    },
  }),
];
