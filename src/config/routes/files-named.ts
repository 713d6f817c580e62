// The settings within a route that are paths, which the schema marks with `isPath`.
import * as z from "zod";
import type { Path } from "../mistake.ts";
import { type Node, nodesAt, nodesUnder } from "../schema-walk.ts";

/** A copy of the part of a configuration at `path`, with each path in it changed. */
export function withPaths<Part>(part: Part, path: Path, change: (written: string) => string): Part {
  const visit = (value: unknown, nodes: readonly Node[]): unknown => {
    if (typeof value === "string") return nodes.some(({ isPath }) => isPath) ? change(value) : value;
    if (Array.isArray(value)) return value.map((item, index) => visit(item, nodesUnder(nodes, index)));
    if (!z.core.util.isPlainObject(value) || nodes.length === 0) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, visit(item, nodesUnder(nodes, key))]));
  };
  return visit(part, nodesAt(path)) as Part;
}

export function namesFiles(part: unknown, path: Path): boolean {
  const visit = (value: unknown, nodes: readonly Node[]): boolean => {
    if (typeof value === "string") return nodes.some(({ isPath }) => isPath);
    if (Array.isArray(value)) return value.some((item, index) => visit(item, nodesUnder(nodes, index)));
    if (!z.core.util.isPlainObject(value) || nodes.length === 0) return false;
    return Object.entries(value).some(([key, item]) => visit(item, nodesUnder(nodes, key)));
  };
  return visit(part, nodesAt(path));
}
