import type { Destination, DestinationKind } from "../../message/destination.ts";
import { BrokerError, quote } from "../../message/errors.ts";
import { exchangeAddressOf, exchangeDestination, namesAnExchange } from "../../message/exchange-address.ts";
import { MAX_LEVELS, MAX_NAME_LENGTH, parseDestinations, parseName } from "../../message/parse-destination.ts";
import { badHeader } from "./codec/frame.ts";

export type Destinations = readonly [Destination, ...Destination[]];

const SYNONYMS: readonly (readonly [prefix: string, kind: DestinationKind])[] = [
  ["/remote-temp-queue/", "queue"],
  ["/remote-temp-topic/", "topic"],
  ["/reply-queue/", "queue"],
];

const EXCHANGE = "/exchange/";
/** RabbitMQ's own spellings, in which `%2F` is a slash. */
const ESCAPED_SYNONYMS: typeof SYNONYMS = [
  ["/amq/queue/", "queue"],
  ["/exchange//", "queue"],
  ["/exchange/amq.topic/", "topic"],
];

/** Reads any dialect's spelling, except a connection's own `/temp-queue/…`, which only it can resolve. */
export function parseAddress(address: string, bareKind: DestinationKind): Destinations {
  for (const [prefix, kind] of SYNONYMS) {
    if (address.startsWith(prefix)) return [parseName(kind, address.slice(prefix.length))];
  }
  for (const [prefix, kind] of ESCAPED_SYNONYMS) {
    if (address.startsWith(prefix)) return [parseName(kind, restoreSlashes(address.slice(prefix.length)))];
  }
  return address.startsWith(EXCHANGE) ? [parseExchange(address)] : parseDestinations(address, bareKind);
}

function parseExchange(address: string): Destination {
  if (address.length > MAX_NAME_LENGTH) throw notAnExchange(address, `is longer than ${MAX_NAME_LENGTH} characters`);
  const [name = "", ...key] = address.slice(EXCHANGE.length).split("/");
  if (name === "") throw notAnExchange(address, "has no name");
  const destination = exchangeDestination(restoreSlashes(name), restoreSlashes(key.join("/")));
  if (destination.levels.length > MAX_LEVELS) throw notAnExchange(address, `has more than ${MAX_LEVELS} levels`);
  return destination;
}

function notAnExchange(address: string, cause: string): BrokerError {
  return new BrokerError("INVALID_DESTINATION", `${quote(address)} is not /exchange/NAME/KEY, because it ${cause}.`);
}

// It is the only escape that RabbitMQ reads.
function restoreSlashes(text: string): string {
  return text.replaceAll("%2F", "/");
}

export function printAddress(destination: Destination): string {
  if (namesAnExchange(destination)) {
    const { exchange, key } = exchangeAddressOf(destination);
    const parts = key === "" ? [exchange] : [exchange, key];
    return EXCHANGE + parts.map((part) => part.replaceAll("/", "%2F")).join("/");
  }
  return `/${destination.isTemporary ? "remote-temp-" : ""}${destination.kind}/${destination.name}`;
}

/** The kind of temporary destination that a connection names with this address, if it does. */
export function temporaryKind(address: string): DestinationKind | undefined {
  if (address.startsWith("/temp-queue/")) return "queue";
  return address.startsWith("/temp-topic/") ? "topic" : undefined;
}

/** Artemis's way to say what a bare name is. */
export function kindOfRoutingType(header: string, routingType: string | undefined): DestinationKind {
  const word = routingType?.trim().toUpperCase() ?? "ANYCAST";
  if (word === "ANYCAST") return "queue";
  if (word === "MULTICAST") return "topic";
  throw badHeader(header, routingType ?? "", "ANYCAST or MULTICAST");
}
