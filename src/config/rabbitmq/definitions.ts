// What `rabbitmqctl export_definitions` and RabbitMQ's management API write.
import * as z from "zod";
import { refusal } from "../mistake.ts";

/** RabbitMQ has written an empty list for an empty table. */
const table = z
  .preprocess(
    (written) => (Array.isArray(written) && written.length === 0 ? {} : written),
    z.record(z.string(), z.unknown()),
  )
  .nullish()
  .transform((written) => written ?? {});

/** The export of a single virtual host does not name it. */
const vhost = z.string().default("/");
const lasting = { durable: z.boolean().default(true), auto_delete: z.boolean().default(false), arguments: table };
const list = <Shape extends z.ZodRawShape>(shape: Shape) => z.array(z.object(shape)).default([]);

const definitionsSchema = z.looseObject({
  vhosts: list({ name: z.string(), limits: z.unknown().optional() }),
  users: list({
    name: z.string(),
    password: z.string().nullish(),
    password_hash: z.string().nullish(),
    hashing_algorithm: z.string().nullish(),
    // Before 3.9 they were one text, with commas.
    tags: z
      .union([z.array(z.string()), z.string().transform((tags) => tags.split(/[\s,]+/).filter(Boolean))])
      .default([]),
    limits: table.pipe(z.looseObject({ "max-connections": z.int().optional() })),
  }),
  permissions: list({ vhost, user: z.string(), configure: z.string(), write: z.string(), read: z.string() }),
  topic_permissions: list({ vhost, user: z.string(), exchange: z.string(), write: z.string(), read: z.string() }),
  parameters: list({ vhost, component: z.string(), name: z.string() }),
  global_parameters: list({ name: z.string() }),
  policies: list({
    vhost,
    name: z.string(),
    pattern: z.string(),
    "apply-to": z.string().default("all"),
    priority: z.number().default(0),
    definition: table,
  }),
  queues: list({ vhost, name: z.string(), type: z.string().optional(), ...lasting }),
  exchanges: list({ vhost, name: z.string(), type: z.string(), internal: z.boolean().default(false), ...lasting }),
  bindings: list({
    vhost,
    source: z.string(),
    destination: z.string(),
    destination_type: z.enum(["queue", "exchange"]),
    routing_key: z.string().default(""),
    arguments: table,
  }),
});

export type Definitions = z.output<typeof definitionsSchema>;
export const SECTIONS = Object.keys(definitionsSchema.shape);

export function parseDefinitions(text: string, file: string): Definitions {
  const written = parseJson(text, file);
  if (!z.core.util.isPlainObject(written) || !SECTIONS.some((section) => section in written)) {
    throw refusal([`${file}: These are not RabbitMQ's definitions, which are an object with queues, users and so on.`]);
  }
  const { data, error } = definitionsSchema.safeParse(written);
  if (data !== undefined) return data;
  throw refusal(error.issues.map(({ path, message }) => `${file}: ${z.core.toDotPath(path)}: ${message}.`));
}

function parseJson(text: string, file: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's own message would repeat part of the file, which may be a password.
    const offset = /at position (\d+)/.exec((error as Error).message)?.[1];
    const line = offset === undefined ? "" : `:${text.slice(0, Number(offset)).split("\n").length}`;
    throw refusal([`${file}${line}: This is not valid JSON. Make the file with rabbitmqctl export_definitions.`]);
  }
}
