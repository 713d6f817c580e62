import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { runProgram } from "../support/index.ts";
import { PROGRAM } from "../support/program.ts";
import { scratchPath } from "../support/scratch-directory.ts";

async function logOfARun(yaml: string, ...flags: string[]) {
  const file = join(scratchPath(), "posthorn.yaml");
  writeFileSync(file, yaml);
  const child = spawn(process.execPath, [
    PROGRAM,
    "start",
    "--config",
    file,
    "--store",
    "memory",
    "--port",
    "0",
    ...flags,
  ]);
  onTestFinished(() => void child.kill("SIGKILL"));
  const lines = [];
  for await (const line of createInterface(child.stderr)) {
    if (line.includes("is ready")) child.kill();
    lines.push(JSON.parse(line));
  }
  return lines;
}

test("every line is JSON, by flag or by setting, at the level that was asked for", { timeout: 60_000 }, async () => {
  const ready = {
    level: "info",
    message: "Posthorn is ready",
    url: expect.stringMatching(/^amqp:/),
    time: expect.any(String),
  };
  const stopped = { message: "Posthorn has stopped" };

  expect(await logOfARun("name: a", "--log-format", "json")).toMatchObject([
    { file: expect.any(String) },
    ready,
    stopped,
  ]);
  expect(await logOfARun("log: { format: json, level: warn }")).toMatchObject([ready, stopped]);
});

test("so is the reason why it cannot start", { timeout: 60_000 }, async () => {
  const { status, stderr } = await runProgram([
    "start",
    "--log-format",
    "json",
    "--config",
    join(scratchPath(), "no.yaml"),
  ]);

  expect([status, JSON.parse(stderr)]).toMatchObject([
    2,
    { level: "error", error: expect.stringContaining("no.yaml") },
  ]);
});
