import type { Command } from "commander";
import { DEFAULT_CONFIG } from "../config/defaults.ts";

/** Those that need no broker. The others come from the table of operations. */
export function addConfigCommands(program: Command): void {
  const config = program.command("config").description("check, plan, apply, show and import configurations");
  config
    .command("check")
    .description("find the mistakes in a configuration file, with no broker")
    .argument("[file]", `the YAML file (default: POSTHORN_CONFIG, or ${DEFAULT_CONFIG})`)
    .action(check);
}

async function check(file: string = process.env.POSTHORN_CONFIG || DEFAULT_CONFIG): Promise<void> {
  const { readConfig } = await import("../config/file/read-config.ts");
  await readConfig(file, process.env);
  console.error(`${file} has no mistakes.`);
}
