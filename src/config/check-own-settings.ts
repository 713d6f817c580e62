import * as z from "zod";
import type { AnySettings } from "../core/settings.ts";
import type { Destination } from "../message/destination.ts";
import { checkOwnTargets } from "./check-targets.ts";
import { destinationSchemas } from "./destination-schema.ts";
import { mistakesOf } from "./examine.ts";
import { type Mistake, refusal } from "./mistake.ts";

const { isPlainObject } = z.core.util;

/** For the settings that one destination is given outside the configuration. Throws `INVALID_CONFIG`. */
export function checkOwnSettings(destination: Destination, written: unknown): AnySettings {
  const { kind, name } = destination;
  const path = [`${kind}s`, name];
  const { data: settings, error } = destinationSchemas[kind].safeParse(written, { reportInput: true });
  const mistakes: Mistake[] =
    settings === undefined
      ? error.issues.flatMap((issue) => mistakesOf({ ...issue, path: [...path, ...issue.path] }))
      : [...checkOwnTargets({ path, name, pattern: destination, settings })];
  if (settings === undefined || mistakes.length > 0) throw refusal(mistakes.map(({ message }) => message));
  return settings;
}

/** As a JSON merge patch: `null` takes a setting away, and a section keeps what is not mentioned. */
export function patched(settings: unknown, patch: Record<string, unknown>, depth = 0): Record<string, unknown> {
  const result = new Map(Object.entries(isPlainObject(settings) ? settings : {}));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) result.delete(key);
    else result.set(key, isPlainObject(value) && depth === 0 ? patched(result.get(key), value, 1) : value);
  }
  return Object.fromEntries(result);
}
