import type { Settings } from "../config/schema.ts";
import { LOGIN_SOURCES, type SourceName } from "../config/security-schema.ts";
import { DEFAULT_VHOST } from "../core/core.ts";
import { BrokerError } from "../message/errors.ts";
import { checkExposure } from "./exposure.ts";
import type { LoginSource } from "./login-source.ts";
import { Permissions } from "./permissions.ts";
import type { Plugin } from "./plugin.ts";
import { loadPlugin, pluginLogins } from "./plugins.ts";
import { loadSources } from "./sources/load.ts";

/** All that one configuration says of security, loaded and ready. */
export interface Rules {
  readonly settings: Settings;
  readonly order: readonly SourceName[];
  /** Those that are set up, apart from `users`, which lasts across configurations. */
  readonly sources: Partial<Record<SourceName, LoginSource>>;
  /** A user in the store asks for logins too. */
  readonly asksForLogins: boolean;
  readonly plugins: readonly Plugin[];
  /** By virtual host. It is empty if none has any. */
  readonly permissions: ReadonlyMap<string, Permissions>;
}

/** Throws `INVALID_CONFIG`, and changes nothing. The listeners' hosts must be addresses. */
export async function loadRules(settings: Settings): Promise<Rules> {
  const { authentication, users = {}, allowAnonymous } = settings;
  const plugins = await Promise.all(settings.plugins.map(loadPlugin));
  const sources: Rules["sources"] = { plugins: pluginLogins(plugins), ...(await loadSources(settings)) };

  const missing = authentication.order?.find((name) => name !== "users" && sources[name] === undefined);
  if (missing !== undefined) {
    throw new BrokerError("INVALID_CONFIG", `The setting authentication.order names ${missing}, which is not set up.`);
  }
  const order = authentication.order ?? LOGIN_SOURCES.filter((name) => name === "users" || sources[name]);
  const asksForLogins = authentication.order !== undefined || order.length > 1 || Object.keys(users).length > 0;
  for (const { host } of settings.listen) checkExposure(host, { allowAnonymous, asksForLogins });

  const hosts = Object.entries({ ...settings.vhosts, [DEFAULT_VHOST]: settings });
  const permissions = new Map<string, Permissions>();
  for (const [name, { permissions: rules }] of hosts) if (rules) permissions.set(name, new Permissions(rules));
  return { settings, order, sources, asksForLogins, plugins, permissions };
}
