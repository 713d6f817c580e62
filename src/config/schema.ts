import type * as z from "zod";
import { bridges } from "./bridge-schema.ts";
import { schemaAround } from "./broker-schema.ts";
import { network } from "./network-schema.ts";
import { routes } from "./routes/route-schema.ts";

export const configSchema = schemaAround(bridges, network, routes);

/** The configuration as it is written. */
export type BrokerConfig = z.input<typeof configSchema>;
/** The configuration once checked: defaults filled in, sizes in bytes and durations in milliseconds. */
export type Settings = z.output<typeof configSchema>;
