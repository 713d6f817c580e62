// Finds what the schema says about a place in a configuration.
import * as z from "zod";
import type { Path } from "./mistake.ts";
import { configSchema } from "./schema.ts";

export type Node = z.core.JSONSchema.JSONSchema;

let root: Node | undefined;

export function schemaAsJson(): Node {
  root ??= z.toJSONSchema(configSchema, { io: "input", unrepresentable: "any" });
  return root;
}

/** One for each way in which the value there may be written. */
export function nodesAt(path: Path): Node[] {
  return path.reduce(nodesUnder, [schemaAsJson()]);
}

export function nodesUnder(nodes: readonly Node[], key: PropertyKey): Node[] {
  return [...new Set(nodes.flatMap((node) => alternativesOf(childOf(node, key))))];
}

function childOf({ items, properties = {}, additionalProperties }: Node, key: PropertyKey): unknown {
  if (typeof key === "number") return items;
  return Object.hasOwn(properties, key) ? properties[key as string] : additionalProperties;
}

export function alternativesOf(node: unknown): Node[] {
  if (typeof node !== "object" || node === null) return [];
  const { anyOf = [], oneOf = [], allOf = [], $ref } = node as Node;
  const named = $ref === undefined ? [] : [schemaAsJson().$defs?.[$ref.replace("#/$defs/", "")]];
  return [node as Node, ...[...anyOf, ...oneOf, ...allOf, ...named].flatMap(alternativesOf)];
}
