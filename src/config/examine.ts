import type * as z from "zod";
import { checkBridges } from "./check-bridges.ts";
import { checkHosts } from "./check-hosts.ts";
import { checkTopology } from "./check-topology.ts";
import { type Mistake, mistakeIn, refusal } from "./mistake.ts";
import { checkRoutes } from "./routes/check-routes.ts";
import type { Settings } from "./schema.ts";

export interface Findings {
  readonly settings: Settings | undefined;
  readonly mistakes: Mistake[];
}

export function examine(config: unknown, schema: z.ZodType<Settings>): Findings {
  // Zod would compile a parser for each section, which takes longer than the one parse that it is for.
  const { data, error } = schema.safeParse(config, { reportInput: true, jitless: true });
  const mistakes = data === undefined ? error.issues.flatMap(mistakesOf) : [...mistakesInSettings(data)];
  return { settings: data, mistakes: [...mistakes, ...checkHosts(config)] };
}

/** Throws `INVALID_CONFIG`, with a line for each mistake. */
export function settingsOf({ settings, mistakes }: Findings): Settings {
  if (settings === undefined || mistakes.length > 0) throw refusal(mistakes.map(({ message }) => message));
  return settings;
}

function* mistakesInSettings(settings: Settings): Iterable<Mistake> {
  yield* checkBridges(settings);
  yield* checkRoutes(settings);
  yield* checkTopology(settings, []);
  for (const [index, name] of settings.network?.vhosts.entries() ?? []) {
    if (name === "/" || Object.hasOwn(settings.vhosts ?? {}, name)) continue;
    yield mistakeIn(["network", "vhosts", index], 'must be "/" or one of the names under vhosts');
  }
  for (const [name, host] of Object.entries(settings.vhosts ?? {})) yield* checkTopology(host, ["vhosts", name]);
}

export function mistakesOf(issue: z.core.$ZodIssue): Mistake[] {
  const { path, message } = issue;
  if (issue.input === null && path.length > 0) return [mistakeIn(path, `has no value. It ${message}`)];
  // Where text, a section or a list may stand, the mistakes in one of the last two are those within it.
  const within = issue.code === "invalid_union" && typeof issue.input === "object" && issue.errors.find(isWithin);
  if (within) return within.flatMap((inner) => mistakesOf({ ...inner, path: [...path, ...inner.path] }));
  if (issue.code !== "unrecognized_keys") return [mistakeIn(path, message)];
  const complaints = message.split("\n");
  return issue.keys.map((key, index) => ({ ...mistakeIn(path, complaints[index] ?? message), path: [...path, key] }));
}

function isWithin(issues: readonly z.core.$ZodIssue[]): boolean {
  return issues.every(({ path, code }) => path.length > 0 || code === "unrecognized_keys");
}
