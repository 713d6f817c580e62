import * as z from "zod";
import { schemaAround } from "./broker-schema.ts";
import { examine, settingsOf } from "./examine.ts";
import type { BrokerConfig, Settings } from "./schema.ts";

const absent = z.never().optional();
const smallSchema = schemaAround(absent, absent, absent);

/** As `checkConfig`, but the schemas of bridges, networks and routes, which are slow to build, load only if needed. */
export async function checkAtStart(config: BrokerConfig): Promise<Settings> {
  // It is not checked yet, and so may be null. A virtual host may have routes.
  const { bridges, network, routes, vhosts } = config ?? {};
  const isSmall = [bridges, network, routes, vhosts].every((part) => part === undefined);
  return isSmall ? settingsOf(examine(config, smallSchema)) : (await import("./check-config.ts")).checkConfig(config);
}
