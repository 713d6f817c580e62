import type { Command } from "commander";
import { DEFAULT_CONFIG, DEFAULT_SQL_SCHEMA } from "../config/defaults.ts";
import { propertyFlag } from "./messaging/property-flag.ts";

/** Those that need no broker. `routes list` comes from the table of operations. */
export function addRouteCommands(program: Command): void {
  const route = program.command("route").description("try a route, or print the SQL of an outbox");
  route
    .command("test")
    .description("run a sample through a route and print what each step makes, sending nothing")
    .argument("<name>", "the route")
    .argument("<file>", "the sample's body, or - for standard input")
    .option("--config <file>", `the YAML file (default: POSTHORN_CONFIG, or ${DEFAULT_CONFIG})`)
    .option("--vhost <name>", "the route's virtual host", "/")
    .option("--property <name=value>", "a property of the sample; may be repeated", propertyFlag)
    .option("--content-type <type>", "(default: by the file's name)")
    .option("--json", "print a line of JSON for each thing that happens")
    .action(async (name, file, flags) => (await import("./route-test.ts")).testRoute(name, file, flags));
  route
    .command("outbox-sql")
    .description("print the SQL that makes the table and the function of a PostgreSQL outbox")
    .option("--schema <name>", "where they are to be", DEFAULT_SQL_SCHEMA)
    .action(async ({ schema }) => {
      process.stdout.write((await import("../routes/endpoints/postgres/outbox-sql.ts")).outboxSql(schema));
    });
}
