import { FORMATS } from "../../broker.ts";
import { checkConfig } from "../../config/check-config.ts";
import { DEFAULT_GROUP } from "../../config/defaults.ts";
import { isPostgresUrl } from "../../config/postgres-url.ts";
import { type StartOptions, startConfig } from "../../config/start-config.ts";
import { BrokerError } from "../../message/errors.ts";
import { NodeDisk } from "../../store/disk/node-disk.ts";
import type { AnyPlace, Workplace } from "../../store/tools/directory.ts";
import { consoleLogger } from "../../system/console-logger.ts";

const NOT_A_DIRECTORY = /^(\w{2,}:.*|memory|-|)$/;

export type StoreFlags = Pick<StartOptions, "data" | "store" | "name" | "config">;
type Compressing = { readonly compress: boolean };

/** The store on which `posthorn start` would run. */
export async function placeOf({ data, store, name, config }: StoreFlags): Promise<AnyPlace & Compressing> {
  const settings = checkConfig((await startConfig({ data, store, name, config })).config);
  if (settings.store === "memory") {
    throw new BrokerError("INVALID_CONFIG", "The configuration keeps nothing on disk. Name a directory with --data.");
  }
  const logger = consoleLogger({ quiet: true });
  const common = { logger, formats: FORMATS, compress: settings.compressLargeBodies };
  if (settings.store === undefined) return { ...common, disk: new NodeDisk(settings.data) };
  const { PostgresLog } = await import("../../store/log/postgres-log.ts");
  return { ...common, log: new PostgresLog({ url: settings.store, name: settings.name ?? DEFAULT_GROUP, logger }) };
}

export async function workplaceOf(flags: StoreFlags): Promise<Workplace & Compressing> {
  const place = await placeOf(flags);
  if ("disk" in place) return place;
  const remedy = 'Name a directory with --data; "posthorn store move" takes data from one to the other.';
  throw new BrokerError("INVALID_CONFIG", `This command works on files, and the store is PostgreSQL. ${remedy}`);
}

/** A mistyped URL must not become a directory, with the password in its name. */
export function targetOf(target: string, { name, config }: StoreFlags): Promise<AnyPlace & Compressing> {
  if (isPostgresUrl(target)) return placeOf({ store: target, name, config });
  if (!NOT_A_DIRECTORY.test(target)) return placeOf({ data: target, config });
  throw new BrokerError("INVALID_ARGUMENT", "The target must be a directory or a postgres:// URL.");
}
