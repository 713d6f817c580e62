import { resolve } from "node:path";
import { withPaths } from "../routes/files-named.ts";
import type { BrokerConfig } from "../schema.ts";

/** A path in the file starts from the file's own directory, wherever the broker was started. */
export function withAbsolutePaths(config: BrokerConfig, directory: string): BrokerConfig {
  const from = (path: string): string => resolve(directory, path);
  const withFiles = <Section extends object>(section: Section, ...names: (keyof Section)[]): Section => {
    const given = names.filter((name) => typeof section[name] === "string");
    return { ...section, ...Object.fromEntries(given.map((name) => [name, from(String(section[name]))])) };
  };
  const withTls = <Section extends { tls?: Partial<Record<"ca" | "cert" | "key", string>> | null }>(
    section: Section,
  ): Section => (section.tls ? { ...section, tls: withFiles(section.tls, "ca", "cert", "key") } : section);
  const { data, audit, plugins, listen, schemas, authentication, bridges, network, routes, vhosts } = config;
  return {
    ...config,
    ...(data && { data: from(data) }),
    ...(listen && { listen: listen.map(withTls) }),
    ...(schemas && {
      schemas: Object.fromEntries(Object.entries(schemas).map(([name, one]) => [name, withFiles(one, "json", "xml")])),
    }),
    ...(authentication && {
      authentication: {
        ...authentication,
        ...(authentication.jwt && { jwt: withFiles(authentication.jwt, "publicKey") }),
        ...(authentication.ldap && { ldap: withFiles(authentication.ldap, "ca") }),
      },
    }),
    ...(bridges && {
      bridges: Object.fromEntries(Object.entries(bridges).map(([name, one]) => [name, one && withTls(one)])),
    }),
    ...(network && {
      network: {
        ...withTls(network),
        ...(network.peers && { peers: network.peers.map((peer) => (typeof peer === "string" ? peer : withTls(peer))) }),
      },
    }),
    ...(routes && { routes: withPaths(routes, ["routes"], from) }),
    ...(vhosts && {
      vhosts: Object.fromEntries(
        Object.entries(vhosts).map(([name, host]) => [
          name,
          host?.routes ? { ...host, routes: withPaths(host.routes, ["routes"], from) } : host,
        ]),
      ),
    }),
    ...(audit?.file && { audit: { ...audit, file: from(audit.file) } }),
    ...(plugins && { plugins: plugins.map((plugin) => (isPath(plugin) ? from(plugin) : plugin)) }),
  };
}

/** Anything else is a package's name. */
export function isPath(plugin: unknown): plugin is string {
  return typeof plugin === "string" && /^\.|\.[cm]?js$/.test(plugin);
}
