import { quote } from "../../message/errors.ts";
import type { TraceAnswer } from "../trace-answer.ts";
import { nameClient, oneLine } from "./phrases.ts";

type Event = TraceAnswer["events"][number];
type Place = TraceAnswer["now"][number];

const EVENT_WIDTH = "dead-lettered".length;

export function formatTrace({ events, now, complete, truncated, since }: TraceAnswer): string {
  const gap = events.some(({ link }) => link !== undefined)
    ? "Some events are missing: a broker on its way is out of reach, or its trace does not go back so far."
    : `Earlier events are lost: the trace reaches back to ${since}.`;
  const lines = [
    ...(complete ? [] : [gap]),
    ...events.map(formatEvent),
    ...(truncated ? ["There is more than can be shown."] : []),
    "",
    ...(now.length === 0 ? ["Now: in no queue."] : now.map(formatPlace)),
  ];
  return lines.map(oneLine).join("\n");
}

function formatEvent(event: Event): string {
  const { at, client, reason, inTransaction, originalId, user, to, link } = event;
  const details = [
    nameOfPlace(event),
    client && `${event.event === "delivered" ? "to" : "by"} ${nameClient(client)}`,
    inTransaction && "in a transaction",
    link && `${event.event === "arrived" ? "from" : "to"} broker ${quote(link)}`,
    originalId && `${link ? "as its" : "from"} message ${originalId}`,
    to && `to ${to}`,
    user && `by user ${quote(user)}`,
    reason && `(${reason})`,
  ];
  return `${at}  ${nameOfMessage(event)}  ${event.event.padEnd(EVENT_WIDTH)}  ${details.filter(Boolean).join(" ")}`;
}

function formatPlace(place: Place): string {
  const { state, client, dueAt, link } = place;
  const id = nameOfMessage(place);
  if (link !== undefined) return `Now: ${id} waits for the link to broker ${quote(link)}.`;
  const detail = client ? `, with ${nameClient(client)}` : dueAt ? `, until ${dueAt}` : "";
  return `Now: ${id} is ${state} in ${nameOfPlace(place)}${detail}.`;
}

function nameOfMessage({ broker, id }: Event | Place): string {
  return broker === undefined ? id : `${broker}/${id}`;
}

function nameOfPlace({ destination, subscription }: Event | Place): string {
  return subscription === undefined ? destination : `${destination} (subscription ${quote(subscription)})`;
}
