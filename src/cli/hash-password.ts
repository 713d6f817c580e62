import { text } from "node:stream/consumers";
import type { Command } from "commander";
import { BrokerError } from "../message/errors.ts";

export function addHashPasswordCommand(program: Command): void {
  program
    .command("hash-password")
    .description("print the hash of a password, for users in the configuration")
    .argument("[password]", "better left out, so that it is asked for or read from standard input")
    .action(async (given: string | undefined) => {
      const { Passwords } = await import("../security/passwords.ts");
      console.log(await new Passwords().hash(given || (await readPassword())));
    });
}

/** From a terminal, without showing it; or else all of standard input but its last line break. */
export async function readPassword(): Promise<string> {
  const password = process.stdin.isTTY ? await askUnseen() : (await text(process.stdin)).replace(/\r?\n$/, "");
  if (password === "") throw new BrokerError("INVALID_ARGUMENT", "The password is empty.");
  return password;
}

async function askUnseen(): Promise<string> {
  const { createInterface } = await import("node:readline/promises");
  // With nowhere to write, it echoes nothing.
  const lines = createInterface({ input: process.stdin, terminal: true });
  process.stderr.write("Password: ");
  const typed = await lines.question("");
  lines.close();
  process.stderr.write("\n");
  return typed;
}
