import type { Destination } from "../../message/destination.ts";

export function isReserved({ levels: [first] }: Destination): boolean {
  return typeof first === "string" && first.startsWith("$");
}

/** A name that starts with `$`, such as a temporary one, is not matched by a pattern that starts with a wildcard. */
export function isHiddenFrom(pattern: Destination, name: Destination): boolean {
  return typeof pattern.levels[0] !== "string" && isReserved(name);
}

/** AMQP 0-9-1's clients leave the naming of their reply queues to the broker, so no rule could name one. */
export function isNamedByBroker({ kind, levels: [first, second], isPattern }: Destination): boolean {
  return kind === "queue" && !isPattern && first === "amq" && typeof second === "string" && second.startsWith("gen-");
}

/** A topic too, since MQTT can name no queue. */
export function isAdminAddress({ name }: Destination): boolean {
  return name === "$admin";
}

export const EVENTS_LEVEL = "$events";

/** Only the broker publishes there. */
export function isEventTopic({ kind, levels }: Destination): boolean {
  return levels[0] === EVENTS_LEVEL && kind === "topic";
}

/** The first level of the queues in which routes keep messages between their stages. */
export const ROUTES_LEVEL = "$routes";
/** Followed by the virtual host's name: what routes' steps and endpoints store. */
export const ROUTE_SPACE_PREFIX = "routes ";
