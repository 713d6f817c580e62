import type { DeadReason } from "../queue/dead-reason.ts";

/** What can happen to a message. A row of the ring holds the place of its event in this list. */
export const TRACE_EVENTS = [
  // Before it has a place in a queue.
  "sent",
  "held",
  "refused",
  "duplicate",
  "unrouted",
  "rolled-back",
  "derived",
  "arrived",
  // It gets one.
  "queued",
  "scheduled",
  "retained",
  // While it has one.
  "delivered",
  "released",
  "failed",
  "rejected",
  "expired",
  "copied",
  // It loses it.
  "acknowledged",
  "dead-lettered",
  "dropped",
  "due",
  "purged",
  "cancelled",
  "moved",
  "deleted",
  "retried",
  // For all that a queue held. A search reports it as a drop of each.
  "queue-deleted",
] as const;

export type TraceEvent = (typeof TRACE_EVENTS)[number];
/** What an operator does to one message. */
export type OperatorEvent = "moved" | "copied" | "deleted" | "retried";

export const EVENT = Object.fromEntries(TRACE_EVENTS.map((event, code) => [event, code])) as Record<TraceEvent, number>;

export type DropReason = DeadReason | "replaced" | "not-allowed";
