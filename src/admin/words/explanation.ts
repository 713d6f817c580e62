import type { Diagnosis } from "../../core/inspect/diagnose.ts";
import { figuresOf } from "../../core/inspect/queues.ts";
import type { Queue } from "../../core/queue/queue.ts";
import type { Alarm } from "../../core/store.ts";
import { quote } from "../../message/errors.ts";
import { isoTime } from "../operations/observing.ts";
import { counted, nameClient, roughDuration } from "./phrases.ts";

export const ALARM_WORDS: Record<Alarm, string> = {
  memory: "the broker has reached its memory limit, so producers are held back",
  disk: "the broker is short of disk space, so producers are held back",
};

/** One sentence. */
export function explanationOf(queue: Queue, diagnosis: Diagnosis, now: number): string {
  return `${subjectOf(queue)} ${predicateOf(queue, diagnosis, now)}.`;
}

function subjectOf({ destination, setup: { subscriptionName } }: Queue): string {
  if (destination.kind === "queue") return `Queue ${quote(destination.name)}`;
  if (subscriptionName === undefined) return `A subscription to ${quote(destination.name)}`;
  return `Subscription ${quote(subscriptionName)}`;
}

function predicateOf(queue: Queue, diagnosis: Diagnosis, now: number): string {
  const { ready, unacknowledged, scheduled } = figuresOf(queue);
  const waiting = `has ${counted(ready, "message")} waiting`;
  const held = `has ${counted(unacknowledged, "unacknowledged message")}`;
  const since = (time: number): string => `since ${isoTime(time)} (${roughDuration(now - time)})`;
  const at = (time: number): string => `at ${isoTime(time)} (in ${roughDuration(time - now)})`;
  switch (diagnosis.cause) {
    case "empty":
      return "is empty";
    case "draining":
      return `is draining, with ${ready} waiting and ${unacknowledged} unacknowledged`;
    case "paused":
      return `is paused, and ${waiting}`;
    case "alarm":
      return `gets no new messages: ${ALARM_WORDS[diagnosis.alarm]}`;
    case "no-consumer":
      return `${waiting} and no consumer`;
    case "no-credit":
      return `${waiting}, but its consumer at ${nameClient(diagnosis.client.describe())} has no credit, or is not reading`;
    case "exclusive-consumer":
      return `${waiting} for its exclusive consumer at ${nameClient(diagnosis.client.describe())}, which is taking no more and keeps the others out`;
    case "unacknowledged":
      return `${held}, and its consumer at ${nameClient(diagnosis.client.describe())} has held the oldest ${since(diagnosis.since)}`;
    case "selector":
      return `${waiting}, but none matches a consumer's selector, such as ${quote(diagnosis.selector)}`;
    case "declined":
      return `${waiting}, but each consumer has asked not to be given them again`;
    case "group-retry":
      return `${waiting} behind a message of group ${quote(diagnosis.group)}, which failed and is retried ${at(diagnosis.until)}`;
    case "scheduled": {
      const next = diagnosis.until === undefined ? "" : `, of which the next is due ${at(diagnosis.until)}`;
      return `has only ${counted(scheduled, "scheduled message")}${next}`;
    }
    case "prepared-transaction":
      return `${held}, and the XA transaction ${diagnosis.xid} has waited for its manager's decision ${since(diagnosis.since)}`;
    case "open-transaction":
      return `${held} in a transaction that has not been committed`;
  }
}
