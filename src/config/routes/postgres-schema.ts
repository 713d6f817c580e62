import * as z from "zod";
import { DEFAULT_SQL_SCHEMA } from "../defaults.ts";
import { choice, duration, list, section, text, whole } from "../fields.ts";
import { isPostgresUrl } from "../postgres-url.ts";
import { value } from "./expression-schema.ts";

const url = z
  .string("must be a postgres:// URL")
  .refine(isPostgresUrl, "must be a postgres:// URL")
  .meta({ secret: true, values: "a `postgres://` URL", description: "The database, with its login." });

export const postgresSource = section({
  url,
  outbox: text
    .max(255, "must be at most 255 characters")
    .optional()
    .describe("The name that the application gives to `posthorn_send`. By default, the route's."),
  schema: text.default(DEFAULT_SQL_SCHEMA).describe("Where the table and the function are."),
  poll: duration({ min: "10ms", max: "1h" }).prefault("5s").describe("How often to look, if no notification comes."),
});

const parameter = z.union(
  [value, section({ stableId: z.literal(true, "must be true") }), section({ body: choice(["text", "bytes"]) })],
  "must be text, a number, true or false, or have jsonata, xpath, property, stableId or body under it",
);

export const postgresTarget = section({
  url,
  statement: text.describe("One SQL statement, with `$1`, `$2` and so on for its parameters."),
  parameters: list(parameter).default([]).describe("Values, `{ stableId: true }`, or `{ body: text }` or `bytes`."),
  rows: choice(["all", "first"]).default("all").describe("For `enrich`: a list of the rows, or the first alone."),
  timeout: duration({ min: "1ms", max: "1h" }).prefault("30s").describe("The longest that the statement may take."),
  connections: whole({ min: 1, max: 1000 }).default(4).describe("The most that are open at once."),
});

export type PostgresSourceSettings = z.output<typeof postgresSource>;
export type PostgresTargetSettings = z.output<typeof postgresTarget>;
