import * as z from "zod";
import { DELAYED, DELIVERED, SET_ASIDE } from "../../core/entries/entry.ts";
import { TRACE_EVENTS } from "../../core/trace/events.ts";
import { type FoundEvent, type Stay, TraceSearch, type Wanted } from "../../core/trace/search.ts";
import { BrokerError, quote } from "../../message/errors.ts";
import { hashesOfId } from "../../message/id-hash.ts";
import { input, text } from "../fields.ts";
import { type Call, operation } from "../operation.ts";
import { formatTrace } from "../words/trace.ts";
import { client, isoTime, mayBrowse } from "./observing.ts";

const BY = ["id", "messageId", "correlationId"] as const;
/** A consumer is shown the second form if the sender gave no id. */
const BROKER_ID = /^(?:ID:posthorn-)?([1-9]\d{0,15})$/;

const where = {
  id: z.string().describe("the broker's id for the message"),
  destination: z.string().describe("as in queue:orders; for a subscription, the message's topic"),
  subscription: z.string().optional(),
  client: client.optional().describe("who sent it, or was given it"),
};

const event = z.object({
  at: z.iso.datetime(),
  event: z.enum(TRACE_EVENTS).exclude(["queue-deleted"]),
  ...where,
  reason: z.string().optional(),
  inTransaction: z.boolean().optional(),
  originalId: z.string().optional().describe("the message from which this one was made"),
  user: z.string().optional().describe("the operator who did it"),
  to: z.string().optional().describe("where the operator sent it"),
});

const place = z.object({
  ...where,
  state: z.enum(["ready", "unacknowledged", "scheduled", "retained", "set-aside"]),
  dueAt: z.iso.datetime().optional(),
});

const trace = z.object({
  events: z.array(event).describe("oldest first"),
  now: z.array(place).describe("each queue or subscription that holds it at this moment"),
  complete: z.boolean().describe("false if the trace has lost the start, or another part"),
  truncated: z.boolean().describe("true if there were more messages or events than one answer holds"),
  since: z.iso.datetime().describe("the time back to which the trace reaches"),
});

export type TraceAnswer = z.output<typeof trace>;

export const traceOperations = [
  operation({
    name: "messages.trace",
    summary: "show what has happened to a message, and where it is now",
    permission: "filtered",
    changes: false,
    input: input({
      id: text.describe("the broker's id, the sender's message id (JMSMessageID), or a correlation id"),
      by: z
        .enum(BY, `must be one of: ${BY.join(", ")}`)
        .optional()
        .describe(`which kind of id it is: ${BY.join(", ")} (default: the broker's, or else both others)`),
    }),
    output: trace,
    http: { method: "GET", path: "/messages/{id}/trace" },
    cli: { command: ["trace"], format: formatTrace },
    handle: ({ id, by }, call) => findTrace(id, by, call),
  }),
];

async function findTrace(id: string, by: (typeof BY)[number] | undefined, call: Call): Promise<TraceAnswer> {
  const { ring, hostMark } = call.host.context.trace;
  if (ring === undefined) throw new BrokerError("NOT_FOUND", "The trace is off. See trace in the configuration.");
  for (const wanted of readings(id, by)) {
    const search = await new TraceSearch(ring, hostMark, wanted, mayBrowse(call.access)).run(call.slices);
    if (search.events.length === 0) continue;
    return {
      events: search.events.map(describeEvent),
      now: search.stays.flatMap(describePlace),
      complete: search.isComplete,
      truncated: search.isCut,
      since: isoTime(ring.since),
    };
  }
  const reach = `It reaches back to ${isoTime(ring.since)}; an older message may still be waiting in its queue.`;
  throw new BrokerError("NOT_FOUND", `The trace has nothing on ${quote(id)}. ${reach}`);
}

/** What the id may stand for, the likeliest first. */
function* readings(written: string, by: (typeof BY)[number] | undefined): Iterable<Wanted> {
  const id = BROKER_ID.exec(written)?.[1];
  if (id !== undefined && (by ?? "id") === "id") yield { id: Number(id) };
  if (by === "id") return;
  const hashes = hashesOfId(written);
  yield {
    idHashes: by === "correlationId" ? undefined : hashes,
    correlationHashes: by === "messageId" ? undefined : hashes,
  };
}

function describeEvent({ at, event: name, messageId, originalId, ...found }: FoundEvent): z.output<typeof event> {
  return {
    at: isoTime(at),
    event: name,
    id: String(messageId),
    ...found,
    destination: found.destination.key,
    client: found.client?.describe(),
    originalId: originalId?.toString(),
  };
}

function describePlace({ messageId, label, position, destination, holder }: Stay): z.output<typeof place>[] {
  const entry = label.queue?.find(position);
  if (entry === undefined) return [];
  const common = { id: String(messageId), destination: destination.key, subscription: label.subscription };
  if (label.queue?.setup.role === "retained") return [{ ...common, state: "retained" }];
  if (entry.state === DELAYED) return [{ ...common, state: "scheduled", dueAt: isoTime(entry.dueAt) }];
  if (entry.state === DELIVERED) return [{ ...common, state: "unacknowledged", client: holder?.describe() }];
  return [{ ...common, state: entry.state === SET_ASIDE ? "set-aside" : "ready" }];
}
