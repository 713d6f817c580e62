import * as z from "zod";
import { cancelScheduled, listScheduled, type Scheduled } from "../../core/inspect/scheduled.ts";
import { MAX_TIME } from "../../message/controls.ts";
import { BrokerError } from "../../message/errors.ts";
import { parseDestination } from "../../message/parse-destination.ts";
import { count, cursorFor, input, page, paging, parsed, text } from "../fields.ts";
import { operation } from "../operation.ts";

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
    input: input({
      id: text.regex(/^\d{1,16}$/, "must be a broker's id for a message, in digits").describe("the broker's id for it"),
      destination,
    }),
    output: z.object({ id: z.string(), removed: count.describe("in how many places it was waiting") }),
    http: { method: "DELETE", path: "/scheduled/{id}" },
    cli: { command: ["scheduled", "cancel"], report: ({ id }) => `Cancelled message ${id}.` },
    async handle({ id, destination }, { host, slices }) {
      const removed = await cancelScheduled(host, slices, Number(id), destination);
      if (removed > 0) return { id, removed };
      throw new BrokerError("NOT_FOUND", `No scheduled message has the id ${id}. It may have fallen due already.`);
    },
  }),
];
