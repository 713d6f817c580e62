import { type Command, Option } from "commander";
import { DEFAULT_CONFIG, DEFAULT_DATA } from "../../config/defaults.ts";
import { wholeNumberFlag } from "../messaging/flags.ts";

const DEFAULT_CRASHES = 1000;
const MAX_SEED = 2 ** 48;

export function addDrillCommand(store: Command): void {
  const dataHelp = `the directory whose disk is timed; its data is not touched (default: ${DEFAULT_DATA})`;
  const configHelp = `the YAML file that names that directory (default: ${DEFAULT_CONFIG}, if it exists)`;
  store
    .command("drill")
    .description("crash a simulated broker again and again, account for every message, and time the real disk's syncs")
    .option("--seed <number>", "the first seed, to repeat a run (default: a random one)", wholeNumberFlag(0, MAX_SEED))
    .option("--crashes <count>", "how many crashes to simulate", wholeNumberFlag(1), DEFAULT_CRASHES)
    .addOption(new Option("--data <dir>", dataHelp).env("POSTHORN_DATA"))
    .addOption(new Option("--config <file>", configHelp).env("POSTHORN_CONFIG"))
    .option("--json", "print the report as JSON")
    .action(async (flags) => (await import("./run-drill.ts")).drill(flags));
}
