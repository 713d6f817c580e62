import { pipeline } from "node:stream/promises";
import type { Command } from "commander";
import type * as z from "zod";
import { checkInput, MAX_PAGE_ITEMS } from "../../admin/fields.ts";
import { type CommandSpelling, type Operation, pathFieldsOf } from "../../admin/operation.ts";
import { OPERATIONS } from "../../admin/table.ts";
import { addBrokerFlags, type BrokerFlags, wholeNumberFlag } from "../messaging/flags.ts";
import { followJob } from "./follow-job.ts";
import { download, type Fields, request } from "./request.ts";
import { formatDetails, formatJson, formatTable, harmless, type Row } from "./text.ts";

const NOUNS: Record<string, string> = {
  queues: "look at and manage queues",
  topics: "look at and manage topics",
  exchanges: "look at and manage exchanges",
  bindings: "list, create and delete bindings",
  subscriptions: "look at and manage subscriptions and MQTT sessions",
  connections: "list and close connections",
  consumers: "list and close consumers",
  users: "look at and manage users",
  permissions: "list the rules, and ask what a user may do",
  audit: "list admin actions and refusals",
  transactions: "list prepared XA transactions, and settle one by hand",
  messages: "browse, move, copy and delete messages",
  "dead-letters": "see why messages died, and send them back",
  scheduled: "list, cancel and deliver scheduled messages",
  jobs: "watch and cancel long work",
  bridges: "list the bridges to and from other brokers",
  links: "list and delete the links of a network",
  routes: "list the routes that are running",
};
/** These have flags of their own, or are followed without the user. */
const SPECIAL_FIELDS = ["vhost", "cursor", "limit"];

interface Flags extends BrokerFlags {
  readonly json?: boolean;
  readonly limit?: number;
}

/** The table of operations, as commands. */
export function addAdminCommands(program: Command): void {
  for (const operation of OPERATIONS) {
    if (operation.cli !== undefined) addCommand(program, operation, operation.cli);
  }
}

function addCommand(program: Command, operation: Operation, spelling: CommandSpelling<Row>): void {
  const [noun, verb] = spelling.command;
  const group =
    program.commands.find((known) => known.name() === noun) ?? program.command(noun).description(NOUNS[noun] ?? "");
  const command = (verb === undefined ? group : group.command(verb)).description(operation.summary);

  const inPath = pathFieldsOf(operation);
  for (const [field, schema] of Object.entries(operation.input.shape)) {
    const { description } = schema;
    const value = isFlag(schema) ? "" : " <value>";
    const flag = field.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
    if (inPath.includes(field)) command.argument(`<${field}>`, description);
    else if (![...SPECIAL_FIELDS, ...(spelling.gathered ?? [])].includes(field))
      command.option(`--${flag}${value}`, description);
  }
  for (const [flag, help] of Object.entries(spelling.switches ?? {})) command.option(flag, help);
  const { argument } = spelling;
  if (argument) command.argument(`<${argument.name}>`, argument.description);
  const positional = argument ? [...inPath, argument.name] : inPath;
  if (spelling.columns) command.option("--limit <number>", "stop after this many (default: all)", wholeNumberFlag(1));
  if (!operation.downloadType)
    command.option("--json", spelling.columns ? "print a JSON array" : "print the answer as JSON");

  addBrokerFlags(command).action(async () => {
    const { url, tlsCa, tlsCert, tlsKey, json, limit, ...flagged } = command.opts<Flags>();
    const typed = { ...flagged, ...Object.fromEntries(positional.map((field, index) => [field, command.args[index]])) };
    const fields = (await spelling.gather?.(typed)) ?? typed;
    checkInput(operation.input, fields);
    await run(operation, spelling, fields, { url, tlsCa, tlsCert, tlsKey, json, limit });
  });
}

function isFlag(schema: z.ZodType): boolean {
  return schema.safeParse(true).data === true && !schema.safeParse("text").success;
}

async function run(operation: Operation, spelling: CommandSpelling<Row>, fields: Fields, flags: Flags): Promise<void> {
  if (spelling.columns) {
    const items = await everyItem(operation, fields, flags);
    console.log(flags.json ? formatJson(items) : formatTable(items, spelling.columns));
    return;
  }
  if (operation.downloadType) return printDownload(download(flags, operation, fields));
  const isFollowed = operation.isJob && !fields.background;
  const output = await (isFollowed ? followJob : request)(flags, operation, fields);
  if (flags.json) console.log(formatJson(output));
  else if (fields.background) console.log((output.job as Row).id);
  else if (spelling.report) console.error(harmless(spelling.report(output)));
  else console.log((await spelling.format?.(output))?.split("\n").map(harmless).join("\n") ?? formatDetails(output));
}

/** A file or a pipe gets the very bytes, and a terminal nothing that could act on it. */
async function printDownload(pieces: AsyncIterable<Uint8Array>): Promise<void> {
  if (!process.stdout.isTTY) return pipeline(pieces, process.stdout);
  const decoder = new TextDecoder();
  for await (const piece of pieces) {
    process.stdout.write(decoder.decode(piece, { stream: true }).split("\n").map(harmless).join("\n"));
  }
  console.log(decoder.decode());
}

async function everyItem(operation: Operation, fields: Fields, flags: Flags) {
  const { limit = Number.POSITIVE_INFINITY } = flags;
  const items: Row[] = [];
  let cursor: string | undefined;
  do {
    const pageLimit = String(Math.min(MAX_PAGE_ITEMS, limit - items.length));
    const page = await request(flags, operation, { ...fields, cursor, limit: pageLimit });
    items.push(...(page.items as Row[]));
    cursor = (page.next as string | null) ?? undefined;
  } while (cursor !== undefined && items.length < limit);
  return items;
}
