import type { Destination, DestinationKind } from "../message/destination.ts";
import { BrokerError, quote } from "../message/errors.ts";
import { parseDestinations, parseName } from "../message/parse-destination.ts";
import { attempt, nearMiss, suggest } from "./fields.ts";

// What can be wrong with one name or template by itself. Each complaint is worded to follow the setting's name.

const PLACEHOLDERS = ["{name}", "{queue}", "{topic}"];

/** For a key under `queues` or `topics`. */
export function faultInPattern(kind: DestinationKind, written: string): string | undefined {
  // An object cannot be relied on to keep this key.
  if (written === "__proto__") return "must be written with a backslash in front";
  const pattern = readOne(written, kind);
  if (typeof pattern === "string") return pattern;
  const asName = attempt(() => parseName(kind, written).key);
  if (asName !== pattern.key) {
    return `takes no prefix. Write ${quote(pattern.name)} under ${pattern.kind}s`;
  }
  if (pattern.isTemporary && !pattern.isPattern) return 'names a temporary destination. Use "$temp.#" for all of them';
  return undefined;
}

/** For a destination such as `queue:dlq.{queue}`. */
export function faultInTemplate(written: string, bareKind: DestinationKind): string | undefined {
  const target = readOne(written, bareKind);
  if (typeof target === "string") return target;
  if (target.isPattern) return `must name one destination, and ${quote(written)} has a wildcard`;
  if (target.isTemporary) return "cannot name a temporary destination";

  const unknown = written.match(/\{[^{}]*\}?|\}/g)?.find((found) => !PLACEHOLDERS.includes(found));
  if (unknown !== undefined) return `has no placeholder ${quote(unknown)}. ${suggest(unknown, PLACEHOLDERS)}`;
  return faultInPrefix(written);
}

/** For a bridge's source or target, which may be a pattern. */
export function faultInEnd(written: string): string | undefined {
  const end = readOne(written, "queue");
  if (typeof end === "string") return end;
  return end.isTemporary ? "cannot name a temporary destination" : faultInPrefix(written);
}

function faultInPrefix(written: string): string | undefined {
  const [prefix] = /^\w+:/.exec(written) ?? [];
  const meant = prefix && nearMiss(prefix, ["queue:", "topic:"]);
  if (prefix && meant && meant !== prefix) return `starts with ${quote(prefix)}. Did you mean ${quote(meant)}?`;
  return undefined;
}

function readOne(written: string, bareKind: DestinationKind): Destination | string {
  const members = attempt(() => parseDestinations(written, bareKind));
  if (members instanceof BrokerError) return `is not usable. ${members.message}`;
  if (members.length > 1) return "has a comma. Name one destination at a time, or put a backslash before the comma";
  return members[0];
}
