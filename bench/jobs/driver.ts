// Takes loadgen's place in the rows of Node libraries: node driver.js LIBRARY HOME.
// Each line of input has the options of one run, and is answered by a line of JSON or by what went wrong.
import { createInterface } from "node:readline";
import { parseArgs } from "node:util";
import { bullmq } from "./bullmq.ts";
import type { Library } from "./library.ts";
import { pgBoss } from "./pg-boss.ts";
import { posthorn } from "./posthorn.ts";
import { rhea } from "./rhea.ts";
import { JobRun } from "./run.ts";

const LIBRARIES: Record<string, Library> = { client: posthorn, rhea, bullmq, pgboss: pgBoss };
const [libraryName = "", home = ""] = process.argv.slice(2);

async function runOnce(line: string): Promise<string> {
  const open = LIBRARIES[libraryName];
  if (!open) throw new Error(`there is no library ${libraryName}`);
  const text = { type: "string" } as const;
  const { values } = parseArgs({
    args: line.split(" "),
    options: { port: text, dest: text, seconds: text, timeout: text, window: text, batch: text },
    // Some of loadgen's options mean nothing here.
    strict: false,
  });
  const queue = await open({ home, port: Number(values.port), name: String(values.dest) });
  const run = new JobRun(queue, {
    seconds: Number(values.seconds),
    window: Number(values.window),
    batch: Number(values.batch ?? 1),
    sendOnly: "send-only" in values,
    timeoutSeconds: Number(values.timeout),
  });
  return JSON.stringify(await run.run());
}

for await (const line of createInterface(process.stdin)) {
  const answer = await runOnce(line).catch((error) => String(error).replaceAll("\n", " "));
  process.stdout.write(`${answer}\n`);
}
