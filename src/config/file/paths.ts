import { resolve } from "node:path";
import type { BrokerConfig } from "../schema.ts";

/** A path in the file starts from the file's own directory, wherever the broker was started. */
export function withAbsolutePaths(config: BrokerConfig, directory: string): BrokerConfig {
  const from = (path: string): string => resolve(directory, path);
  const { data, audit, plugins } = config;
  return {
    ...config,
    ...(data && { data: from(data) }),
    ...(audit?.file && { audit: { ...audit, file: from(audit.file) } }),
    ...(plugins && { plugins: plugins.map((plugin) => (isPath(plugin) ? from(plugin) : plugin)) }),
  };
}

/** Anything else is a package's name. */
export function isPath(plugin: unknown): plugin is string {
  return typeof plugin === "string" && /^\.|\.[cm]?js$/.test(plugin);
}
