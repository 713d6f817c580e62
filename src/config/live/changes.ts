import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import type { Path } from "../mistake.ts";
import { isSecret, shown } from "../secrets.ts";
import type { Change } from "./plan.ts";

const { isPlainObject } = z.core.util;

/** Lists whose order means nothing, and whose items are told one by one. */
const SETS: readonly PropertyKey[] = ["permissions", "bindings"];
/** Headings that mean the same whether they are empty or left out. */
const HEADINGS: readonly PropertyKey[] = ["queues", "topics", "exchanges", "users", "vhosts", "bridges", "routes"];

/** How two sets of settings differ, with no secret shown. */
export function changesBetween(before: unknown, after: unknown, takesEffect: Change["takesEffect"]): Change[] {
  return [...differences(before, after, [])].map(({ path, from, to }) => ({
    setting: z.core.toDotPath([...path]),
    from: shown(from, path),
    to: shown(to, path),
    takesEffect,
  }));
}

function* differences(from: unknown, to: unknown, path: Path): Iterable<{ path: Path; from: unknown; to: unknown }> {
  if (isDeepStrictEqual(from, to)) return;
  const heading = headingAt(path);
  if (SETS.includes(heading)) {
    for (const [index, item] of missingFrom(to, from)) yield { path: [...path, index], from: item, to: undefined };
    for (const [index, item] of missingFrom(from, to)) yield { path: [...path, index], from: undefined, to: item };
  } else if (HEADINGS.includes(heading) || (isPlainObject(from) && isPlainObject(to) && !isSecret(path))) {
    const [before, after] = [from, to].map((side) => new Map(Object.entries(side ?? {})));
    for (const key of new Set([...(before?.keys() ?? []), ...(after?.keys() ?? [])])) {
      yield* differences(before?.get(key), after?.get(key), [...path, key]);
    }
  } else {
    yield { path, from, to };
  }
}

/** The key, if it is one at the top of the configuration or of a virtual host. */
function headingAt(path: Path): PropertyKey {
  const [key = "", deeper] = path[0] === "vhosts" && path.length > 1 ? path.slice(2) : path;
  return deeper === undefined ? key : "";
}

function missingFrom(list: unknown = [], other: unknown = []): [number, unknown][] {
  const known = new Set((list as unknown[]).map((item) => JSON.stringify(item)));
  return [...(other as unknown[]).entries()].filter(([, item]) => !known.has(JSON.stringify(item)));
}
