import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { promisedOutput } from "../scripts/promised-output.js";

const RUN_ELSEWHERE = [
  // By Vitest itself.
  "amqplib-test/reminders.js",
  "amqplib-test/reminders.test.js",
  // By interop/browser/example.test.ts.
  "browser/index.html",
  "browser/server.js",
  // With the programs below.
  ...["orders.csv", "orders.xml", "posthorn.yaml", "run.js"].map((name) => `order-desk/${name}`),
];

const entries = readdirSync("examples").filter((name) => name !== "README.md" && !name.startsWith("."));
const programs = entries.filter((name) => name.endsWith(".js"));

test.each([...programs, "order-desk/run.js"])("%s prints what it says, and ends by itself", async (name) => {
  const path = `examples/${name}`;

  const output = await promisify(execFile)(process.execPath, [path], { timeout: 25_000 });

  expect(output).toEqual({ stdout: promisedOutput(readFileSync(path, "utf8")), stderr: "" });
});

test("every example is run, and is in the list", () => {
  const folders = entries.filter((name) => !programs.includes(name));
  const others = folders.flatMap((folder) => readdirSync(`examples/${folder}`).map((name) => `${folder}/${name}`));
  const rows = readFileSync("examples/README.md", "utf8").matchAll(/^\| \[.*?\]\((.*?)\)/gm);

  expect(others.sort()).toEqual(RUN_ELSEWHERE);
  expect([...rows].map(([, link]) => link).sort()).toEqual(entries.sort());
});
