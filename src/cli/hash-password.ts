import type { Command } from "commander";

export function addHashPasswordCommand(program: Command): void {
  program
    .command("hash-password")
    .description("print the hash of a password, for users in the configuration")
    .argument("[password]", "better left out, so that it is asked for or read from standard input")
    .action(async (given: string | undefined) => {
      const { Passwords } = await import("../security/passwords.ts");
      const { readPassword } = await import("../system/read-password.ts");
      console.log(await new Passwords().hash(given || (await readPassword())));
    });
}
