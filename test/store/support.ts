import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { connect } from "../../src/client/index.ts";
import { bodies, takeAll } from "../client/support.ts";
import { runProgram, startTestBroker } from "../support/index.ts";
import { hash } from "../support/large-bodies.ts";
import { scratchPath } from "../support/scratch-directory.ts";

export const FIRST_SEGMENT = "journal-0000000001.log";

/** Gives paths in a directory that goes when the test ends. */
export function scratch() {
  const directory = scratchPath();
  return (...names: string[]) => join(directory, ...names);
}

export const store = (data: string, ...args: string[]) => runProgram(["store", ...args, "--data", data]);

export async function report(data: string, ...args: string[]) {
  const { status, stdout, stderr } = await store(data, ...args, "--json");
  expect(stdout, stderr).not.toBe("");
  return { status, ...JSON.parse(stdout) };
}

export const jsonLines = (lines: object[]) => lines.map((line) => `${JSON.stringify(line)}\n`).join("");

export async function importLines(data: string, lines: object[]) {
  const result = await runProgram(["store", "import", "-", "--data", data], { input: jsonLines(lines) });
  expect(result).toMatchObject({ status: 0 });
}

export async function exportLines(data: string) {
  const { status, stdout, stderr } = await store(data, "export");
  expect(status, stderr).toBe(0);
  return stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

/** Runs a broker on the directory for the length of the call. */
export async function withBroker(data: string, work, config = {}) {
  await using broker = await startTestBroker({ data, ...config });
  await using client = await connect(broker.url);
  return await work(client, broker);
}

export const drain = (data: string, queue: string) =>
  withBroker(data, async (client) => bodies(await takeAll(client.queue(queue))));

/** Each in a batch of its own. */
export async function sendEach(client, queue: string, texts: string[]) {
  for (const text of texts) await client.queue(queue).send(text);
}

export function flipBit(path: string, where: number | string): number {
  const bytes = readFileSync(path);
  const offset = typeof where === "number" ? where : bytes.indexOf(where);
  expect(offset).toBeGreaterThanOrEqual(0);
  bytes[offset] ^= 1;
  writeFileSync(path, bytes);
  return offset;
}

export function fingerprint(directory: string) {
  const names = readdirSync(directory, { recursive: true }) as string[];
  const hashOf = (path: string) => (statSync(path).isFile() ? hash(readFileSync(path)) : "directory");
  return Object.fromEntries(names.map((name) => [name, hashOf(join(directory, name))]));
}

export const largeLine = (destination: string, bytes: Buffer) => ({
  type: "message",
  destination,
  bodyType: "bytes",
  body: bytes.toString("base64"),
});

export const joinParts = (lines) =>
  Buffer.concat(lines.filter(({ type }) => type === "part").map(({ base64 }) => Buffer.from(base64, "base64")));
