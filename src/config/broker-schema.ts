import * as z from "zod";
import { defaultMemoryLimit } from "../system/memory-limit.ts";
import { advertise } from "./advertise.ts";
import { DEFAULT_DATA, DEFAULT_HOST } from "./defaults.ts";
import { hostSettings } from "./destination-schema.ts";
import { choice, duration, flag, list, named, orEmpty, section, size, text, whole } from "./fields.ts";
import { monitoringSettings } from "./monitoring-schema.ts";
import { origin } from "./origins.ts";
import { isPostgresUrl } from "./postgres-url.ts";
import { permissions, securitySettings, userLimits } from "./security-schema.ts";
import { tlsSettings } from "./tls-schema.ts";

const listener = section({
  host: text.default(DEFAULT_HOST).describe("An address, or a name that resolves to one."),
  port: whole({ min: 0, max: 65_535 }).describe("`0` picks a free port."),
  protocols: list(choice(["amqp", "amqp091", "mqtt", "openwire", "stomp", "http"]))
    .refine((names) => names.length > 0, "must name a protocol; leave it out to serve all")
    .optional()
    .meta({ byDefault: "all", description: "The protocols that this listener serves." }),
  tls: tlsSettings.optional(),
});

const limits = section({
  messageSize: size({ min: "1KB", max: "1TiB" }).prefault("128MB").describe("Larger messages are refused."),
  memory: size({ min: "1KB", max: "1TiB" })
    .optional()
    .transform((bytes) => bytes ?? defaultMemoryLimit())
    .meta({
      byDefault: "`512MB`, or less in a small container or machine",
      description: "What messages may take in memory before producers are held back.",
    }),
  minFreeDisk: size({ min: "0B", max: "1TiB" })
    .prefault("256MB")
    .describe("Producers are held back while the data directory's volume has less free space than this."),
  xaTimeout: duration({ min: "1s", max: "30d" })
    .prefault("10m")
    .describe("An XA transaction that is not prepared within this time of its start is rolled back."),
  perUser: orEmpty(userLimits("`unlimited`")).optional(),
});

const bodySchema = section({
  json: z
    .union([text, z.record(z.string(), z.unknown())], "must be a file's path, or the schema itself")
    .optional()
    .meta({ values: "a path, or the schema itself", byDefault: "none", description: "A JSON Schema." }),
  xml: text.optional().meta({ values: "a path", byDefault: "none", description: "An XML Schema." }),
}).refine(({ json, xml }) => (json === undefined) !== (xml === undefined), "must have either json or xml");

const isStore = (store: string) => store === "memory" || isPostgresUrl(store);

/** The whole configuration, around the three large parts that most brokers do without. */
export function schemaAround<Bridges extends z.ZodType, Network extends z.ZodType, Routes extends z.ZodType>(
  bridges: Bridges,
  network: Network,
  routes: Routes,
) {
  return section({
    name: text.optional().meta({
      byDefault: "the machine's name; on PostgreSQL, `posthorn`",
      description: "The name that clients are told. On PostgreSQL, brokers of one name share their messages.",
    }),
    data: text
      .default(DEFAULT_DATA)
      .describe("Where messages are kept. It is created if need be, and serves one broker at a time."),
    store: z
      .string()
      .refine(isStore, 'must be "memory" or a postgres:// URL, or be left out to keep messages in the data directory')
      .optional()
      .meta({
        secret: true,
        values: "`memory`, or a `postgres://` URL",
        byDefault: "files in `data`",
        description: "Takes the place of `data`. With `memory`, every message goes when the broker stops.",
      }),
    standby: flag
      .default(false)
      .describe("Waits for a data directory that another broker has. On PostgreSQL a broker always waits."),
    compressLargeBodies: flag
      .default(false)
      .describe("Compresses the bodies that are stored in files of their own. Clients see no difference."),
    listen: list(listener)
      .default([])
      .meta({ byDefault: "the customary ports; for `startBroker`, none", description: "Where clients connect." }),
    advertise,
    limits: orEmpty(limits).prefault({}),
    allowAnonymous: flag
      .default(false)
      .describe("Lets clients in with no login: beyond loopback, or beside users. They can never manage from there."),
    allowedOrigins: list(origin)
      .default([])
      .meta({ byDefault: "none", description: "The web pages that may open a WebSocket to the broker." }),
    schemas: orEmpty(z.record(z.string(), bodySchema, "must be a set of names, each with its schema"))
      .optional()
      .meta({ byDefault: "none", description: "[Schemas](schemas.md) by name, each `{ json: … }` or `{ xml: … }`." }),
    bridges,
    network,
    ...monitoringSettings,
    ...securitySettings,
    permissions,
    ...hostSettings,
    routes,
    vhosts: orEmpty(named(section({ ...hostSettings, permissions, routes })))
      .optional()
      .meta({
        byDefault: "none",
        description: "Further namespaces by name, each with its own `permissions` and the six settings above.",
      }),
  });
}
