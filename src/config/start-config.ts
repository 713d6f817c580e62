import { existsSync } from "node:fs";
import type { LogOptions } from "../system/console-logger.ts";
import { DEFAULT_CONFIG, DEFAULT_PORT, OTHER_CUSTOMARY_PORTS } from "./defaults.ts";
import type { Origin } from "./live/live-config.ts";
import type { BrokerConfig } from "./schema.ts";

/** From the flags, or else their environment variables. */
export interface StartOptions extends Pick<BrokerConfig, "data" | "store" | "standby" | "name" | "allowAnonymous"> {
  readonly advertise?: string;
  readonly config?: string;
  readonly host?: string;
  readonly port?: number;
  readonly logFormat?: LogOptions["format"];
  readonly logLevel?: LogOptions["level"];
}

export interface StartConfig {
  readonly config: BrokerConfig;
  readonly file: string | undefined;
  /** Those that nobody asked for by number. */
  readonly optionalPorts: readonly number[];
  readonly origin: Origin;
}

/** What `posthorn start` runs with: the options, over the file if there is one. */
export async function startConfig(options: StartOptions): Promise<StartConfig> {
  const file = options.config || (existsSync(DEFAULT_CONFIG) ? DEFAULT_CONFIG : undefined);
  const origin: Origin = {
    withFlags: (written) => withOptions(written, options),
    readFile: file === undefined ? undefined : () => read(file),
  };
  const written = (await origin.readFile?.()) ?? {};
  const isCustomary = options.port === undefined && written.listen === undefined;
  return { config: origin.withFlags(written), file, optionalPorts: isCustomary ? OTHER_CUSTOMARY_PORTS : [], origin };
}

async function read(file: string): Promise<BrokerConfig> {
  const { readConfig } = await import("./file/read-config.ts");
  return readConfig(file, process.env);
}

function withOptions(written: BrokerConfig, options: StartOptions): BrokerConfig {
  return {
    ...written,
    name: options.name ?? written.name,
    data: options.data ?? written.data,
    // Whoever names a directory expects messages to be kept there, whatever store the file has.
    store: options.store ?? (options.data === undefined ? written.store : undefined),
    advertise: options.advertise ?? written.advertise,
    standby: options.standby ?? written.standby,
    allowAnonymous: options.allowAnonymous ?? written.allowAnonymous,
    log: logSettings(options, written.log),
    listen: listeners(options, written.listen),
  };
}

function logSettings({ logFormat, logLevel }: StartOptions, written: BrokerConfig["log"]): BrokerConfig["log"] {
  if (logFormat === undefined && logLevel === undefined) return written;
  return { format: logFormat ?? written?.format, level: logLevel ?? written?.level };
}

function listeners({ host, port }: StartOptions, written: BrokerConfig["listen"]): BrokerConfig["listen"] {
  const all = written ?? [DEFAULT_PORT, ...OTHER_CUSTOMARY_PORTS].map((port) => ({ port }));
  const chosen = port === undefined ? all : [{ ...all[0], port }];
  return host === undefined ? chosen : chosen.map((listener) => ({ ...listener, host }));
}
