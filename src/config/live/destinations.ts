// The core's part in a change of configuration.
import { type Core, DEFAULT_VHOST } from "../../core/core.ts";
import { Slices } from "../../core/inspect/slices.ts";
import { type Effect, effectsOf } from "../../core/live/effects.ts";
import type { HostSettings } from "../../core/settings.ts";
import { quote } from "../../message/errors.ts";
import { faultInForwarding } from "../check-targets.ts";
import { refusal } from "../mistake.ts";
import { ownQueueSettings } from "../routes/layout.ts";
import type { Settings } from "../schema.ts";

export function hostsOf(settings: Settings): Record<string, HostSettings> {
  const hosts = Object.entries({ ...settings.vhosts, [DEFAULT_VHOST]: settings });
  return Object.fromEntries(
    hosts.map(([name, { autoCreate, queues, topics, exchanges, bindings, routes }]) => [
      name,
      { autoCreate, queues: routes ? { ...ownQueueSettings(routes), ...queues } : queues, topics, exchanges, bindings },
    ]),
  );
}

/** The file was checked by itself, but it could close a circle with a `forwardTo` that was given through the API. */
export async function prepareDestinations(core: Core, settings: Settings): Promise<() => void> {
  const hosts = hostsOf(settings);
  for (const { policies } of trials(core, hosts)) {
    for (const destination of policies.ownDestinations()) {
      const fault = faultInForwarding(destination, policies);
      if (fault === undefined) continue;
      throw refusal([`With the settings that ${quote(destination.key)} was given, its forwarding ${fault}.`]);
    }
  }
  checkOwnSchemas(core, settings);
  return () => core.reconfigure(hosts);
}

/** A destination whose schema has gone would refuse every message. */
function checkOwnSchemas(core: Core, settings: Settings): void {
  for (const vhost of Object.keys(hostsOf(settings)).filter((name) => core.hasVirtualHost(name))) {
    const { policies } = core.virtualHost(vhost).context;
    for (const destination of policies.ownDestinations()) {
      const schema = policies.ownOf(destination)?.schema;
      if (schema === undefined || Object.hasOwn(settings.schemas ?? {}, schema)) continue;
      throw refusal([
        `The schema ${quote(schema)} is missing, and ${quote(destination.key)} was given it through the API.`,
      ]);
    }
  }
}

export async function effectsOnMessages(core: Core, settings: Settings, signal: AbortSignal): Promise<Effect[]> {
  const effects: Effect[][] = [];
  for (const { host, policies } of trials(core, hostsOf(settings))) {
    effects.push(await effectsOf(host, policies, new Slices(host.context, signal)));
  }
  return effects.flat();
}

function* trials(core: Core, hosts: Record<string, HostSettings>) {
  for (const [name, settings] of Object.entries(hosts)) {
    const host = core.hasVirtualHost(name) ? core.virtualHost(name) : undefined;
    if (host?.differsFrom(settings)) yield { host, policies: host.context.policies.under(settings) };
  }
}
