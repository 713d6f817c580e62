// Finds the settings that the schema marks, such as secrets, so that no second list of them has to be kept up.
import * as z from "zod";
import type { Path } from "./mistake.ts";
import { configSchema } from "./schema.ts";

export type Mark = "secret" | "namesFile";

type Node = z.core.JSONSchema.JSONSchema;

/** What is shown in place of a secret. */
export const HIDDEN = "(hidden)";

let root: Node | undefined;

/** Each marked setting within `value`, which is the part of a configuration at `path`. */
export function* marked(mark: Mark, value: unknown, path: Path = []): Iterable<[path: Path, value: unknown]> {
  if (value === undefined) return;
  if (isMarked(mark, path)) yield [path, value];
  else for (const [key, part] of partsOf(value, path) ?? []) yield* marked(mark, part, [...path, key]);
}

export function isMarked(mark: Mark, path: Path): boolean {
  return path.some((_, index) => nodesAt(path.slice(0, index + 1)).some((node) => node[mark] === true));
}

/** The part of the settings at `path` as JSON, with no secret in it. */
export function shown(value: unknown, path: Path = []): unknown {
  if (value === undefined) return undefined;
  if (isMarked("secret", path)) return HIDDEN;
  if (value === Number.POSITIVE_INFINITY) return "unlimited";
  const parts = partsOf(value, path)?.map(([key, part]) => [key, shown(part, [...path, key])] as const);
  if (parts === undefined) return Object(value) === value ? "(object)" : value;
  if (Array.isArray(value)) return parts.map(([, part]) => part);
  return Object.fromEntries(parts.filter(([, part]) => part !== undefined));
}

/** Nothing for an object whose insides the schema does not know, such as a plug-in. */
function partsOf(value: unknown, path: Path): [PropertyKey, unknown][] | undefined {
  if (Array.isArray(value)) return [...value.entries()];
  if (!z.core.util.isPlainObject(value)) return undefined;
  return nodesAt(path).some(({ type }) => type === "object" || type === undefined) ? Object.entries(value) : undefined;
}

function nodesAt(path: Path): Node[] {
  root ??= z.toJSONSchema(configSchema, { io: "input", unrepresentable: "any" });
  return path.reduce((nodes, key) => nodes.flatMap((node) => alternativesOf(childOf(node, key))), [root]);
}

function childOf({ items, properties = {}, additionalProperties }: Node, key: PropertyKey): unknown {
  if (typeof key === "number") return items;
  return Object.hasOwn(properties, key) ? properties[key as string] : additionalProperties;
}

function alternativesOf(node: unknown): Node[] {
  if (typeof node !== "object" || node === null) return [];
  const { anyOf = [], oneOf = [] } = node as Node;
  return [node as Node, ...[...anyOf, ...oneOf].flatMap(alternativesOf)];
}
