import { ANY_LEVELS, Destination, type Level, ONE_LEVEL } from "../message/destination.ts";

/** `to`, with its wildcards replaced by what those of `from` match in `name`; `undefined` if they do not match. */
export function rename(name: Destination, from: Destination, to: Destination): Destination | undefined {
  if (!to.isPattern) return to;
  const matched = match(from.levels, name.levels);
  if (matched === undefined || name.isPattern) return undefined;
  const levels = to.levels.flatMap((level) => (typeof level === "string" ? level : (matched.shift() ?? [])));
  return levels.length === 0 ? undefined : new Destination(to.kind, levels);
}

/** The levels that each wildcard stands for. The pattern has at most one `#`. */
function match(pattern: readonly Level[], name: readonly Level[]): Level[][] | undefined {
  const matched: Level[][] = [];
  let at = 0;
  for (const level of pattern) {
    const count = level === ANY_LEVELS ? name.length - pattern.length + 1 : 1;
    if (count < 0) return undefined;
    if (level === ANY_LEVELS || level === ONE_LEVEL) matched.push(name.slice(at, at + count));
    else if (level !== name[at]) return undefined;
    at += count;
  }
  return at === name.length ? matched : undefined;
}
