import { Destination, type DestinationKind, TEMPORARY_LEVEL } from "../../../message/destination.ts";
import { BrokerError } from "../../../message/errors.ts";
import {
  MAX_COMPOSITE_MEMBERS,
  MAX_NAME_LENGTH,
  notADestination,
  parseName,
} from "../../../message/parse-destination.ts";
import type { WireDestination } from "../codec/layouts.ts";

export type Destinations = readonly [Destination, ...Destination[]];

type WireKind = WireDestination["kind"];

const PREFIXES: readonly (readonly [prefix: string, kind: WireKind])[] = [
  ["queue://", "Queue"],
  ["topic://", "Topic"],
  ["temp-queue://", "TempQueue"],
  ["temp-topic://", "TempTopic"],
];

/** Several for a composite. */
export function fromWire(destination: WireDestination | null): Destinations {
  if (destination === null)
    throw new BrokerError("INVALID_DESTINATION", "A destination is needed, and none was given.");
  const { kind } = destination;
  const name = destination.name ?? "";
  if (name.includes("?")) throw notADestination(name, "it has a question mark; write %3F to mean one");
  if (!name.includes(",")) return [parseOne(kind, name)];
  const members = name.split(",", MAX_COMPOSITE_MEMBERS + 1).filter((member) => !isBlank(member));
  if (members.length > MAX_COMPOSITE_MEMBERS)
    throw notADestination(name, `it has more than ${MAX_COMPOSITE_MEMBERS} members`);
  const [first = "", ...others] = members.map((member) => member.trim());
  return [parseMember(kind, first), ...others.map((member) => parseMember(kind, member))];
}

export function tryFromWire(destination: WireDestination): Destinations | BrokerError {
  try {
    return fromWire(destination);
  } catch (error) {
    if (error instanceof BrokerError) return error;
    throw error;
  }
}

export function toWire(destination: Destination): WireDestination {
  const isQueue = destination.kind === "queue";
  if (!destination.isTemporary) return { kind: isQueue ? "Queue" : "Topic", name: escapeName(destination.name) };
  const levels = destination.levels.slice(1).map((level) => (typeof level === "string" ? level : level.description));
  return { kind: isQueue ? "TempQueue" : "TempTopic", name: escapeName(levels.join(".")) };
}

function parseMember(bareKind: WireKind, member: string): Destination {
  const [prefix = "", kind = bareKind] = PREFIXES.find(([start]) => member.startsWith(start)) ?? [];
  return parseOne(kind, member.slice(prefix.length));
}

function parseOne(wireKind: WireKind, written: string): Destination {
  const kind: DestinationKind = wireKind === "Queue" || wireKind === "TempQueue" ? "queue" : "topic";
  if (isBlank(written)) throw notADestination(written, "its name is empty");
  const name = written.replaceAll("%3F", "?").replaceAll("%2C", ",");
  if (wireKind === "Queue" || wireKind === "Topic") return parseName(kind, name);
  // The client makes these names of its host's, so nothing in them is special.
  if (name.length > MAX_NAME_LENGTH) throw notADestination(name, `it is longer than ${MAX_NAME_LENGTH} characters`);
  return new Destination(kind, [TEMPORARY_LEVEL, name]);
}

/** A client takes a comma for a composite and a question mark for options, and drops its connection at a blank name. */
function escapeName(name: string): string {
  if (isBlank(name)) return "%20";
  const literal = name.replaceAll("%3F", "%3\\F").replaceAll("%2C", "%2\\C");
  return literal.replaceAll("?", "%3F").replaceAll(",", "%2C");
}

/** As Java's `trim` sees it. */
function isBlank(name: string): boolean {
  return !/[!-\uffff]/.test(name);
}
