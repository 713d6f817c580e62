import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runProgram, scratchDirectory, spawnBroker, startTestBroker } from "../support/index.ts";
import { RawClient } from "../support/raw-client.ts";

const CONNECT = "CONNECT\naccept-version:1.2\nhost:/\n\n\0";

test.each(["SIGTERM", "SIGINT"] as const)("%s tells the clients, and stops with status 0", async (signal) => {
  await using broker = await spawnBroker();
  using client = await RawClient.connect(broker.port);
  await client.ask(CONNECT, "\0");

  const { status, stdout, stderr } = await broker.kill(signal);

  expect({ status, stdout }).toEqual({ status: 0, stdout: "" });
  expect(stderr.match(/amqp:\/\/\S+/g)).toEqual([`amqp://127.0.0.1:${broker.port}`]);
  expect(await client.closed).toContain("ERROR\n");
});

test("a flag beats its environment variable, which beats the default", async () => {
  using folder = scratchDirectory();
  const env = { POSTHORN_DATA: "from-variable", POSTHORN_PORT: "not a port" };
  const made = () =>
    ["from-flag", "from-variable", "posthorn-data"].filter((name) => existsSync(join(folder.path, name)));

  await using _flag = await spawnBroker({ cwd: folder.path, env, args: ["--data", "from-flag", "--port", "0"] });
  expect(made()).toEqual(["from-flag"]);

  await using _variable = await spawnBroker({ cwd: folder.path, env, args: ["--port", "0"] });
  expect(made()).toEqual(["from-flag", "from-variable"]);
});

test("a port in use is named, with the flag that changes it", async () => {
  await using holder = await startTestBroker();

  const { status, stderr } = await runProgram(["start", "--store", "memory", "--port", String(holder.port)]);

  expect(status).toBe(1);
  expect(stderr).toMatch(new RegExp(`^error: Port ${holder.port} .* --port\\.\n$`));
});

test("a second broker on the same directory is refused until the first has died", async () => {
  await using first = await spawnBroker();

  const { status, stderr } = await runProgram(["start", "--data", first.data, "--port", "0"]);
  expect(status).toBe(1);
  expect(stderr).toContain(first.data);

  await first.kill("SIGKILL");
  await using second = await spawnBroker({ data: first.data });
  expect((await second.kill()).status).toBe(0);
});

test("a data directory that cannot be made is named, without a stack trace", async () => {
  using folder = scratchDirectory();
  const file = join(folder.path, "a-file");
  writeFileSync(file, "");

  const { status, stderr } = await runProgram(["start", "--data", file, "--port", "0"]);

  expect(status).toBe(1);
  expect(stderr).toContain(file);
  expect(stderr).not.toContain("    at ");
});

// 192.0.2.1 is reserved for documentation, so nothing could be exposed even if the guard failed.
test.each([
  [["--port", "http"], {}, "--port"],
  [["--port", "65536"], {}, "0 to 65535"],
  [[], { POSTHORN_PORT: "tcp" }, "POSTHORN_PORT"],
  [["--prot", "1"], {}, "Did you mean --port?"],
  [["--store", "memroy"], {}, '"memory"'],
  [["--host", "192.0.2.1"], {}, "--allow-anonymous"],
  [["--host", "192.0.2.1"], { POSTHORN_ALLOW_ANONYMOUS: "false" }, "--allow-anonymous"],
  [[], { POSTHORN_ALLOW_ANONYMOUS: "maybe" }, "POSTHORN_ALLOW_ANONYMOUS must be true or false"],
])("start %j with %j is wrong usage, and leaves no data behind", async (args, env, cause) => {
  using folder = scratchDirectory();

  const result = await runProgram(["start", ...args], { cwd: folder.path, env: { POSTHORN_PORT: "0", ...env } });

  expect(result).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining(cause) });
  expect(existsSync(join(folder.path, "posthorn-data"))).toBe(false);
});

test("--version prints the package's version, and no command at all is wrong usage", async () => {
  const { version } = JSON.parse(readFileSync("package.json", "utf8"));

  expect(await runProgram(["--version"])).toMatchObject({ status: 0, stdout: `${version}\n` });
  expect(await runProgram([])).toMatchObject({ status: 2, stderr: expect.stringContaining("start") });
});
