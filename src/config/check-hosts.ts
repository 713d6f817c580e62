import * as z from "zod";
import type { DestinationKind } from "../message/destination.ts";
import { quote } from "../message/errors.ts";
import { parseName } from "../message/parse-destination.ts";
import { checkTargets, type Rule } from "./check-targets.ts";
import { faultInPattern } from "./destination-names.ts";
import { targetSettings } from "./destination-schema.ts";
import { suggest } from "./fields.ts";
import { type Mistake, mistakeIn, type Path } from "./mistake.ts";

const MAX_VHOST_LENGTH = 255;

/**
 * Finds what the schema cannot: bad names, and settings that are wrong together. It reads the configuration as
 * written and passes over whatever is malformed, so that its findings come along with the schema's.
 */
export function checkHosts(config: unknown): Mistake[] {
  const schemas = Object.keys(asRecord(asRecord(config).schemas));
  const mistakes = checkHost(config, [], schemas);
  for (const [name, host] of Object.entries(asRecord(asRecord(config).vhosts))) {
    const path = ["vhosts", name];
    const fault = faultInHostName(name);
    if (fault !== undefined) mistakes.push(mistakeIn(path, fault));
    for (const mistake of checkHost(host, path, schemas)) mistakes.push(mistake);
  }
  return mistakes;
}

export function faultInHostName(name: string): string | undefined {
  if (name === "/") return "is the default virtual host, whose settings go at the top of the configuration";
  if (name === "" || name.length > MAX_VHOST_LENGTH) return `needs a name of 1 to ${MAX_VHOST_LENGTH} characters`;
  return name === "__proto__" ? "needs another name" : undefined;
}

function checkHost(host: unknown, hostPath: Path, schemas: readonly string[]): Mistake[] {
  const mistakes: Mistake[] = [];
  const rules = new Map<string, Rule>();
  for (const kind of ["queue", "topic"] satisfies DestinationKind[]) {
    for (const [name, written] of Object.entries(asRecord(asRecord(host)[`${kind}s`]))) {
      const path = [...hostPath, `${kind}s`, name];
      const { schema } = asRecord(written);
      if (typeof schema === "string" && !schemas.includes(schema)) {
        const hint = schemas.length > 0 ? suggest(schema, schemas) : "There is none.";
        mistakes.push(mistakeIn([...path, "schema"], `must be one of the names under schemas. ${hint}`));
      }
      const fault = faultInPattern(kind, name);
      if (fault !== undefined) {
        mistakes.push(mistakeIn(path, fault));
        continue;
      }
      const pattern = parseName(kind, name);
      const meaning = pattern.key.replace(/(?<=^\w+:|\.)#(?:\.#)+(?=\.|$)/g, "#");
      const twin = rules.get(meaning);
      if (twin === undefined) rules.set(meaning, { path, name, pattern, settings: targetSettings.parse(written) });
      else mistakes.push(mistakeIn(path, `means the same as ${quote(twin.name)}. Put their settings together`));
    }
  }
  return [...mistakes, ...checkTargets([...rules.values()])];
}

function asRecord(value: unknown): Record<string, unknown> {
  return z.core.util.isPlainObject(value) ? value : {};
}
