import { ANY_LEVELS, Destination, type DestinationKind, type Level, ONE_LEVEL } from "./destination.ts";
import { BrokerError, quote } from "./errors.ts";

export const MAX_NAME_LENGTH = 4096;
export const MAX_LEVELS = 256;
export const MAX_COMPOSITE_MEMBERS = 256;

const PREFIX = /^(?:(queue|topic):(?:\/\/)?|\/(queue|topic)\/)/;

/** Reads `queue:a`, `topic://a`, `/topic/a` and the like. A bare name is of the kind given. */
export function parseDestination(text: string, bareKind: DestinationKind = "queue"): Destination {
  const prefix = PREFIX.exec(text);
  if (prefix === null) return parseName(bareKind, text);
  const kind = (prefix[1] ?? prefix[2]) === "topic" ? "topic" : "queue";
  return parseName(kind, text.slice(prefix[0].length));
}

/** Reads one destination, or several with commas between them. A bare member is of the same kind as the first. */
export function parseDestinations(text: string, bareKind: DestinationKind = "queue"): [Destination, ...Destination[]] {
  if (!text.includes(",")) return [parseDestination(text, bareKind)];
  const [head = "", ...rest] = splitUnescaped(text, ",", MAX_COMPOSITE_MEMBERS, "destinations");
  const first = parseDestination(head, bareKind);
  return [first, ...rest.map((member) => parseDestination(member.trimStart(), first.kind))];
}

/** Reads a name whose kind is known, so that nothing in it is taken for a prefix. */
export function parseName(kind: DestinationKind, name: string): Destination {
  if (name === "") throw new BrokerError("INVALID_DESTINATION", `A ${kind} needs a name, and this one is empty.`);
  if (name.length > MAX_NAME_LENGTH) throw notADestination(name, `it is longer than ${MAX_NAME_LENGTH} characters`);
  return new Destination(kind, parseLevels(name, MAX_LEVELS));
}

/** The reverse of `Destination.key`. No limit applies, so that whatever was once stored can be read. */
export function destinationFromKey(key: string): Destination {
  const kind = key.startsWith("topic:") ? "topic" : "queue";
  return new Destination(kind, parseLevels(key.slice(kind.length + 1), Number.POSITIVE_INFINITY));
}

function parseLevels(name: string, maxLevels: number): Level[] {
  const parts = splitUnescaped(name, ".", maxLevels, "levels");
  return parts.map((part, index) => parseLevel(part, index === parts.length - 1));
}

function parseLevel(part: string, isLast: boolean): Level {
  if (part === "*") return ONE_LEVEL;
  if (part === "#" || (part === ">" && isLast)) return ANY_LEVELS;
  return part.includes("\\") ? part.replace(/\\(.)/gs, "$1") : part;
}

function splitUnescaped(text: string, separator: string, maxParts: number, partName: string): string[] {
  const parts: string[] = [];
  let start = 0;
  for (let index = 0; index < text.length; index++) {
    if (text[index] === "\\") {
      index++;
      if (index === text.length) throw notADestination(text, "it ends in a backslash; write two to mean one");
    } else if (text[index] === separator) {
      parts.push(text.slice(start, index));
      start = index + 1;
      if (parts.length === maxParts) throw notADestination(text, `it has more than ${maxParts} ${partName}`);
    }
  }
  parts.push(text.slice(start));
  return parts;
}

export function notADestination(text: string, cause: string): BrokerError {
  return new BrokerError("INVALID_DESTINATION", `${quote(text)} is not a destination, because ${cause}.`);
}
