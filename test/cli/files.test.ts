import { lstatSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { BYTES, eventually, MiB, startOnFiles, TEXT } from "../amqp10/support/large.ts";
import { RecordingLogger, runProgram, scratchDirectory } from "../support/index.ts";
import { hash } from "../support/large-bodies.ts";

const DONE = { status: 0, stderr: "" };

async function setUp(config = {}) {
  const rig = await startOnFiles(config);
  const scratch = scratchDirectory();
  onTestFinished(() => scratch[Symbol.dispose]());
  const cwd = scratch.path;
  const run = (line: string, input?) =>
    runProgram(line.split(" "), { env: { POSTHORN_URL: rig.broker.url }, cwd, input });
  return { ...rig, run, at: (name: string) => join(cwd, name), files: () => readdirSync(cwd).sort() };
}

test.each([
  ["an empty file", Buffer.alloc(0)],
  ["a text file", Buffer.from("\uFEFFa\r\n")],
  ["a large file", Buffer.alloc(30 * MiB, BYTES)],
])("%s comes back byte for byte", async (_, content) => {
  const { run, at, files, bodyFiles } = await setUp();
  writeFileSync(at("in"), content);
  expect(await run("send q --file in")).toMatchObject(DONE);
  expect(await run("receive q --output out")).toMatchObject({ ...DONE, stdout: "" });
  expect([hash(readFileSync(at("out"))), files()]).toEqual([hash(content), ["in", "out"]]);
  await eventually(bodyFiles).toEqual([]);
});

test.each([1, 3])("large text passes through standard input and output unchanged (%d times)", async (times) => {
  const { run } = await setUp();
  const text = `${TEXT}\n`.repeat(times);
  expect(await run("send q", text)).toMatchObject(DONE);
  const { stdout, ...exit } = await run("receive q --count 1");
  expect({ ...exit, stdout: hash(stdout) }).toMatchObject({ ...DONE, stdout: hash(text) });
});

test("--output replaces a file through its link and keeps its mode, and only with a whole message", async () => {
  const { run, at, files, damageBody } = await setUp({ logger: new RecordingLogger() });
  writeFileSync(at("old"), "old", { mode: 0o600 });
  symlinkSync("old", at("link"));
  expect(await run("receive q --output link --timeout 0")).toMatchObject({ status: 1 });
  await run("send q", BYTES);
  damageBody();
  expect(await run("receive q --output link")).toMatchObject({ status: 1 });
  expect([readFileSync(at("old"), "utf8"), files()]).toEqual(["old", ["link", "old"]]);

  await run("send q new");
  expect(await run("receive q --output link")).toMatchObject(DONE);
  expect(readFileSync(at("old"), "utf8")).toBe("new");
  expect([lstatSync(at("link")).isSymbolicLink(), statSync(at("old")).mode & 0o777]).toEqual([true, 0o600]);
});

test("a path that cannot be used is named, and nothing is sent or taken", async () => {
  const { run, at } = await setUp();
  mkdirSync(at("folder"));
  await run("send q kept");
  for (const [line, cause] of [
    ["send q --file missing", 'read "missing": no such file'],
    ["send q --file folder", 'read "folder": illegal operation on a directory'],
    ["send q body --file folder", "leave out"],
    ["receive q --output missing/out", 'write "missing/out": no such file'],
    ["receive q --output folder", 'write "folder": illegal operation on a directory'],
    ["receive q --from beginning", "A queue keeps no history"],
  ]) {
    expect(await run(line)).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
  }
  expect(await run("receive q --timeout 0")).toMatchObject({ ...DONE, stdout: "kept\n" });
});

test("--from replays a topic's history", async () => {
  const { run } = await setUp({ topics: { t: { history: {} } } });
  await run("send topic:t --lines", "a\nb\nc\n");
  const { stdout } = await run("receive topic:t --from beginning --timeout 0 --json");
  const { position } = JSON.parse(stdout.split("\n")[1]);
  expect(await run(`receive topic:t --from ${position} --timeout 0`)).toMatchObject({ ...DONE, stdout: "b\nc\n" });
});
