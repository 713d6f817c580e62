import type { Destination } from "../../message/destination.ts";
import type { VirtualHost } from "../virtual-host.ts";

const SECTIONS = ["redelivery", "dedup", "history", "slowSubscribers"];

/** By setting, what gave it: a pattern's key, `api` or `declaration`. One that has its default is absent. */
export function originsOf(host: VirtualHost, destination: Destination): Record<string, string> {
  const origins = new Map<string, string>();
  const note = (settings: object | undefined, origin: string, prefix = ""): void => {
    for (const [key, value] of Object.entries(settings ?? {})) {
      if (prefix === "" && SECTIONS.includes(key)) note(value, origin, `${key}.`);
      else if (value !== undefined) origins.set(prefix + key, origin);
    }
  };
  for (const { pattern, settings } of host.context.policies.sourcesOf(destination))
    note(settings, pattern?.key ?? "api");
  const queue = destination.kind === "queue" ? host.queues.find(destination) : undefined;
  note(queue && host.declared.overridesOf(queue), "declaration");
  return Object.fromEntries(origins);
}
