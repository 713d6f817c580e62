import { createInterface } from "node:readline/promises";
import { text } from "node:stream/consumers";
import { BrokerError } from "../message/errors.ts";

/** From a terminal, without showing it; or else all of standard input but its last line break. */
export async function readPassword(): Promise<string> {
  const password = process.stdin.isTTY ? await askUnseen() : (await text(process.stdin)).replace(/\r?\n$/, "");
  if (password === "") throw new BrokerError("INVALID_ARGUMENT", "The password is empty.");
  return password;
}

async function askUnseen(): Promise<string> {
  // With nowhere to write, it echoes nothing.
  const lines = createInterface({ input: process.stdin, terminal: true });
  lines.once("SIGINT", () => process.kill(process.pid, "SIGINT"));
  process.stderr.write("Password: ");
  const typed = await lines.question("");
  lines.close();
  process.stderr.write("\n");
  return typed;
}
