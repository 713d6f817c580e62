#!/usr/bin/env node
import { Command } from "commander";
import { VERSION } from "../system/version.ts";
import { addConfigCommands } from "./config.ts";
import { addDemoCommand } from "./demo.ts";
import { reportFailure } from "./exit-status.ts";
import { addHashPasswordCommand } from "./hash-password.ts";
import { addReceiveCommand } from "./receive.ts";
import { addRouteCommands } from "./route.ts";
import { addSendCommand } from "./send.ts";
import { addStartCommand } from "./start.ts";
import { addStoreCommands } from "./store.ts";

// Each command imports what it needs only when it runs, so that none pays for another's start.
const program = new Command("posthorn")
  .description("A durable message broker")
  .version(VERSION)
  .showHelpAfterError("Add --help to see the usage.")
  .exitOverride();

addStartCommand(program);
addDemoCommand(program);
addSendCommand(program);
addReceiveCommand(program);
addStoreCommands(program);
addConfigCommands(program);
addRouteCommands(program);
addHashPasswordCommand(program);
// The others are made from the table of admin operations, which even naming them has to load.
const WITHOUT_TABLE = ["start", "demo", "send", "receive", "store", "route", "hash-password", "--version", "-V"];
if (!WITHOUT_TABLE.includes(process.argv[2] ?? "")) {
  const { addAdminCommands } = await import("./admin/commands.ts");
  addAdminCommands(program);
  (await import("./top.ts")).addTopCommand(program);
  (await import("./completion.ts")).addCompletionCommands(program);
}

try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = reportFailure(error);
}
