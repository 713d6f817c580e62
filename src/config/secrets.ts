// Finds the settings that the schema marks as secret, so that no second list of them has to be kept up.
import * as z from "zod";
import type { Path } from "./mistake.ts";
import { alternativesOf, type Node, nodesAt, schemaAsJson } from "./schema-walk.ts";

/** What is shown in place of a secret. */
export const HIDDEN = "(hidden)";

const holdsSecrets = new Map<Node, boolean>();

/** Each secret within `value`, which is the part of a configuration at `path`. */
export function* secretsIn(value: unknown, path: Path = []): Iterable<[path: Path, value: unknown]> {
  if (value === undefined) return;
  if (isSecret(path)) {
    yield [path, value];
  } else if (nodesAt(path).some(mayHoldSecrets)) {
    for (const [key, part] of partsOf(value, path) ?? []) yield* secretsIn(part, [...path, key]);
  }
}

/** Spares a walk through a hundred thousand queues. */
function mayHoldSecrets(node: Node): boolean {
  const answer = holdsSecrets.get(node) ?? secretKeys(node).length > 0;
  holdsSecrets.set(node, answer);
  return answer;
}

export function isSecret(path: Path): boolean {
  return nodesAt(path).some(({ secret }) => secret === true);
}

/** The part of the settings at `path` as JSON, with no secret in it. */
export function shown(value: unknown, path: Path = []): unknown {
  if (value === undefined) return undefined;
  // Only the URL of a database can hold a password.
  if (path[0] === "store" && value === "memory") return value;
  if (isSecret(path)) return HIDDEN;
  if (value === Number.POSITIVE_INFINITY) return "unlimited";
  const parts = partsOf(value, path)?.map(([key, part]) => [key, shown(part, [...path, key])] as const);
  if (parts === undefined) return Object(value) === value ? "(object)" : value;
  if (Array.isArray(value)) return parts.map(([, part]) => part);
  return Object.fromEntries(parts.filter(([, part]) => part !== undefined));
}

/** Nothing for an object that stands where a file would have text, such as a plug-in. */
function partsOf(value: unknown, path: Path): [PropertyKey, unknown][] | undefined {
  if (Array.isArray(value)) return [...value.entries()];
  if (!z.core.util.isPlainObject(value)) return undefined;
  const nodes = nodesAt(path);
  return nodes.length > 0 && nodes.every(({ type }) => type === "string") ? undefined : Object.entries(value);
}

/** The last parts of their names, such as `password`. */
export function secretKeys(node: Node = schemaAsJson(), seen = new Set<Node>()): string[] {
  // Steps hold steps.
  const unseen = alternativesOf(node).filter((each) => !seen.has(each) && seen.add(each));
  return unseen.flatMap(({ properties = {}, additionalProperties, items }) => [
    ...Object.keys(properties).filter((key) => alternativesOf(properties[key]).some(({ secret }) => secret)),
    ...[...Object.values(properties), additionalProperties, items].flatMap((child) =>
      child ? secretKeys(child as Node, seen) : [],
    ),
  ]);
}
