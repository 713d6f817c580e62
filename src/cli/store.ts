import { type Command, Option } from "commander";
import { DEFAULT_CONFIG, DEFAULT_DATA, DEFAULT_GROUP } from "../config/defaults.ts";
import { BrokerError } from "../message/errors.ts";
import { addConnectionFlags } from "./messaging/flags.ts";
import { addDrillCommand } from "./store/drill.ts";

const load = () => import("./store/run-tools.ts");

export function addStoreCommands(program: Command): void {
  const store = program.command("store").description("check, repair, back up, move and test stored data");
  const command = (usage: string, description: string): Command =>
    store
      .command(usage)
      .description(description)
      .addOption(new Option("--data <dir>", `the data directory (default: ${DEFAULT_DATA})`).env("POSTHORN_DATA"))
      .addOption(new Option("--store <url>", "a postgres:// URL, in place of --data").env("POSTHORN_STORE"))
      .addOption(
        new Option("--name <name>", `the brokers' name in PostgreSQL (default: ${DEFAULT_GROUP})`).env("POSTHORN_NAME"),
      )
      .addOption(
        new Option("--config <file>", `the YAML file (default: ${DEFAULT_CONFIG}, if it exists)`).env(
          "POSTHORN_CONFIG",
        ),
      )
      .hook("preAction", preferNamedDirectory);
  const reporting = (usage: string, description: string): Command =>
    command(usage, description).option("--json", "print the report as JSON");

  reporting("check", "read all that a stopped broker has stored, and report any damage").action(async (flags) =>
    (await load()).check(flags),
  );
  reporting("repair", "set damaged files aside, keep all that is sound, and say what was lost").action(async (flags) =>
    (await load()).repair(flags),
  );
  addConnectionFlags(
    reporting(
      "backup <target>",
      "copy a running broker's store (--url) or a stopped one's (--data, --store) to one file",
    ),
  ).action(async (target, _flags, self) => (await load()).backup(target, self));
  reporting("restore <file>", "make a new data directory from a backup; - is standard input").action(
    async (file, flags) => (await load()).restore(file, flags),
  );
  command("export [file]", "write a stopped broker's data as JSON Lines (default: to standard output)").action(
    async (file, flags) => (await load()).exportLines(file, flags),
  );
  reporting("import <file>", "add JSON Lines to a stopped broker's data; - is standard input").action(
    async (file, flags) => (await load()).importLines(file, flags),
  );
  reporting("move <target>", "move a stopped broker's data to a postgres:// URL or a directory").action(
    async (target, flags) => (await load()).move(target, flags),
  );
  addDrillCommand(store);
}

/** A flag beats an environment variable. */
function preferNamedDirectory(command: Command): void {
  if (command.getOptionValueSource("data") !== "cli") return;
  if (command.getOptionValueSource("store") === "cli") {
    throw new BrokerError("INVALID_ARGUMENT", "Give --data for a directory or --store for PostgreSQL, not both.");
  }
  command.setOptionValue("store", undefined);
}
