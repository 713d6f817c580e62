import type { Command } from "commander";
import { DEFAULT_CONFIG } from "../config/defaults.ts";

const MAX_DEFINITIONS_BYTES = 64 * 2 ** 20;

/** Those that need no broker. The others come from the table of operations. */
export function addConfigCommands(program: Command): void {
  const config = program.command("config").description("check, plan, apply, show and import configurations");
  config
    .command("check")
    .description("find the mistakes in a configuration file, with no broker")
    .argument("[file]", `the YAML file (default: POSTHORN_CONFIG, or ${DEFAULT_CONFIG})`)
    .action(check);
  config
    .command("import")
    .description("print a configuration made of RabbitMQ's definitions, and list what could not be carried over")
    .argument("<file>", "the JSON from rabbitmqctl export_definitions")
    .action(importFile);
}

async function check(file: string = process.env.POSTHORN_CONFIG || DEFAULT_CONFIG): Promise<void> {
  const { readConfig } = await import("../config/file/read-config.ts");
  const { checkStylesheets } = await import("../routes/expressions/check-stylesheets.ts");
  await checkStylesheets(await readConfig(file, process.env));
  console.error(`${file} has no mistakes.`);
}

async function importFile(file: string): Promise<void> {
  const { readText } = await import("../config/file/read-config.ts");
  const { importDefinitions } = await import("../config/rabbitmq/import.ts");
  const { harmless } = await import("./admin/text.ts");
  const { yaml, omissions } = importDefinitions(await readText(file, MAX_DEFINITIONS_BYTES), file);
  process.stdout.write(yaml);
  console.error(omissions.map(harmless).join("\n") || "Everything was carried over.");
}
