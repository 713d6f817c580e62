// One broker's part of a trace.
import * as z from "zod";
import { DELAYED, DELIVERED, SET_ASIDE } from "../core/entries/entry.ts";
import type { Slices } from "../core/inspect/slices.ts";
import { TRACE_EVENTS } from "../core/trace/events.ts";
import { type FoundEvent, type Stay, TraceSearch, type Wanted } from "../core/trace/search.ts";
import type { VirtualHost } from "../core/virtual-host.ts";
import type { Destination } from "../message/destination.ts";
import { BrokerError } from "../message/errors.ts";
import { client, isoTime } from "./operations/observing.ts";

const where = {
  broker: z.string().optional().describe("where it happened, for a message that has crossed a link"),
  id: z.string().describe("that broker's id for the message"),
  destination: z.string().describe("as in queue:orders; for a subscription, the message's topic"),
  subscription: z.string().optional(),
  client: client.optional().describe("who sent it, or was given it"),
  link: z.string().optional().describe("the broker at the other end of the link that it crosses"),
};

const event = z.object({
  at: z.iso.datetime(),
  event: z.enum([...TRACE_EVENTS, "forwarding", "forwarded"]).exclude(["queue-deleted"]),
  ...where,
  reason: z.string().optional(),
  inTransaction: z.boolean().optional(),
  originalId: z.string().optional().describe("the message from which this one was made, or its id before the link"),
  user: z.string().optional().describe("the operator who did it"),
  to: z.string().optional().describe("where the operator sent it"),
});

const place = z.object({
  ...where,
  state: z.enum(["ready", "unacknowledged", "scheduled", "retained", "set-aside", "forwarding"]),
  dueAt: z.iso.datetime().optional(),
});

export const traceAnswer = z.object({
  events: z.array(event).describe("oldest first"),
  now: z.array(place).describe("each queue, subscription or link that holds it at this moment"),
  complete: z.boolean().describe("false if the trace has lost the start, or another part"),
  truncated: z.boolean().describe("true if there were more messages or events than one answer holds"),
  since: z.iso.datetime().describe("the time back to which the trace reaches"),
});

export type TraceAnswer = z.output<typeof traceAnswer>;

export async function traceHere(
  host: VirtualHost,
  wanted: Wanted,
  maySee: (destination: Destination) => boolean,
  slices: Slices,
): Promise<TraceAnswer> {
  const { ring, hostMark } = host.context.trace;
  if (ring === undefined) throw new BrokerError("NOT_FOUND", "The trace is off. See trace in the configuration.");
  const search = await new TraceSearch(ring, hostMark, wanted, maySee).run(slices);
  return {
    events: search.events.map(describeEvent),
    now: search.stays.flatMap(describePlace),
    complete: search.isComplete,
    truncated: search.isCut,
    since: isoTime(ring.since),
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
  if (label.neighbour !== undefined) return [{ ...common, state: "forwarding", link: label.neighbour }];
  if (label.queue?.role === "retained") return [{ ...common, state: "retained" }];
  if (entry.state === DELAYED) return [{ ...common, state: "scheduled", dueAt: isoTime(entry.dueAt) }];
  if (entry.state === DELIVERED) return [{ ...common, state: "unacknowledged", client: holder?.describe() }];
  return [{ ...common, state: entry.state === SET_ASIDE ? "set-aside" : "ready" }];
}
