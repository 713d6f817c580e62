import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { open } from "node:fs/promises";
import { buffer, text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { formatMessage } from "../../src/cli/messaging/format-message.ts";
import { bodies, range, sendAll, setUp, startProxy, startRheaServer, takeAll } from "../client/support.ts";
import { PROGRAM, runProgram } from "../support/program.ts";
import { scratchDirectory } from "../support/scratch-directory.ts";

async function setUpCommands(config = {}) {
  const { broker, client } = await setUp("in process", config);
  const run = (args, input?) => runProgram(args, { env: { POSTHORN_URL: broker.url }, input });
  const start = (args, url = broker.url) => {
    const child = spawn(process.execPath, [PROGRAM, ...args, "--url", url]);
    onTestFinished(() => void child.kill("SIGKILL"));
    child.stdin.on("error", () => {});
    const ended = Promise.all([once(child, "exit"), text(child.stderr)]);
    return Object.assign(child, { ended: ended.then(([[status], stderr]) => ({ status, stderr })) });
  };
  return { broker, client, queue: client.queue("q"), run, start };
}

const DONE = { status: 0, stderr: "" };

test("what send sends, receive prints and takes", async () => {
  const { queue, run } = await setUpCommands();
  expect(await run(["send", "q", "héllo"])).toMatchObject({ ...DONE, stdout: "" });
  expect(await run(["receive", "queue:q", "--count", "1"])).toMatchObject({ ...DONE, stdout: "héllo\n" });
  expect(await queue.receive()).toBeUndefined();
});

test("the flags of send set the message's headers, and properties get the types that they look like", async () => {
  const { run } = await setUpCommands();
  const { container, url } = await startRheaServer();
  const arriving = once(container, "message");
  const given = ["n=5", "rate=-1.5", "ok=true", "zip=01234", "v=1.10", "s='5'", "eq=a=b", "none="];
  const flags = ["--priority", "7", "--ttl", "1m", "--delay", "2s", "--group", "g", "--url", url];
  expect(await run(["send", "q", "a", ...flags, ...given.flatMap((one) => ["--property", one])])).toMatchObject(DONE);
  expect((await arriving)[0].message).toMatchObject({
    durable: true,
    priority: 7,
    ttl: 60_000,
    group_id: "g",
    message_annotations: { "x-opt-delivery-delay": 2000 },
    application_properties: { n: 5, rate: -1.5, ok: true, zip: "01234", v: "1.10", s: "5", eq: "a=b", none: "" },
  });
});

test.each([
  [[], "a\nb\n", ["a\nb"]],
  [[], "\uFEFFa\r\n", ["a"]],
  [[], "a", ["a"]],
  [[], "", [""]],
  [["--raw"], "a\r\n", [Uint8Array.of(97, 13, 10)]],
  [["--content-type", "application/json"], '{"a":1}\n', [{ a: 1 }]],
  [["--lines"], "\uFEFFa\r\n\r\n b \r\né", ["a", " b ", "é"]],
  [["--lines"], Buffer.from("caf\xe9\nb\n", "latin1"), [Uint8Array.of(99, 97, 102, 0xe9), "b"]],
  [["--lines"], "", []],
])("send %j reads the input %j", async (flags, input, expected) => {
  const { queue, run } = await setUpCommands();
  expect(await run(["send", "q", ...flags], input)).toMatchObject(DONE);
  expect(bodies(await takeAll(queue))).toEqual(expected);
});

test("a binary file comes back byte for byte", async () => {
  const { run, start } = await setUpCommands();
  const file = Buffer.concat([randomBytes(2_000_000), Buffer.from("\r\n")]);
  await run(["send", "q"], file);
  expect(file.equals(await buffer(start(["receive", "q", "--count", "1"]).stdout))).toBe(true);
});

test("many lines come back whole and in order", async () => {
  const { run } = await setUpCommands();
  const lines = range(10_000).map((index) => `${index} é😀\n`);
  expect(await run(["send", "q", "--lines"], lines.join("").replaceAll("\n", "\r\n"))).toMatchObject(DONE);
  expect((await run(["receive", "q", "--timeout", "0"])).stdout === lines.join("")).toBe(true);
});

test("send --lines stops reading while the broker confirms nothing", async () => {
  const { broker, queue, start } = await setUpCommands();
  const proxy = await startProxy(broker);
  const sender = start(["send", "q", "--lines"], proxy.url);
  sender.stdin.write("first\n");
  await queue.receive({ timeout: "20s" });
  proxy.frozen = true;
  const before = proxy.chunksFromClient;
  const writing = new Promise((resolve) => sender.stdin.write(`${"x".repeat(999)}\n`.repeat(20_000), resolve));
  await expect.poll(() => proxy.chunksFromClient, { timeout: 20_000 }).toBeGreaterThan(before);
  // Time enough to read it all, if nothing held the reading back.
  await queue.receive({ timeout: 500 });
  proxy.cut();
  expect(await writing).toHaveProperty("code", "EPIPE");
  expect(await sender.ended).toMatchObject({ status: 1, stderr: expect.stringContaining("Lost the connection") });
});

test("a refused line is named, and ends send though its input stays open", async () => {
  const { start } = await setUpCommands({ limits: { messageSize: "1KB" } });
  const sender = start(["send", "q", "--lines"]);
  sender.stdin.write(`a\n\n${"x".repeat(2000)}\n`);
  expect(await sender.ended).toEqual({ status: 1, stderr: expect.stringMatching(/Line 3: .*at most.*confirmed: 1\./) });
});

test("lines in UTF-16 are refused as that", async () => {
  const { queue, run } = await setUpCommands();
  const result = await run(["send", "q", "--lines"], Buffer.from("\uFEFFa\r\nb\r\n", "utf16le"));
  expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining("UTF-16") });
  expect(await queue.receive()).toBeUndefined();
});

test("a directory as input is refused, and not taken for an empty message", async () => {
  const { broker, queue } = await setUpCommands();
  using directory = scratchDirectory();
  await using input = await open(directory.path);
  const child = spawn(process.execPath, [PROGRAM, "send", "q", "--url", broker.url], { stdio: [input.fd] });
  expect(await once(child, "exit")).toEqual([2, null]);
  expect(await queue.receive()).toBeUndefined();
});

test("receive takes no more than --count, of those that --selector matches", async () => {
  const { queue, run } = await setUpCommands();
  for (const n of range(6)) await queue.send(`m${n}`, { properties: { n } });
  expect(await run(["receive", "q", "--count", "2", "--selector", "n > 1"])).toMatchObject({ stdout: "m2\nm3\n" });
  const rest = await takeAll(queue);
  expect(rest).toMatchObject(["m0", "m1", "m4", "m5"].map((body) => ({ body, redelivered: false })));
});

test("a timeout is a failure only if --count was not reached", async () => {
  const { queue, run } = await setUpCommands();
  expect(await run(["receive", "q", "--timeout", "50ms"])).toMatchObject({ ...DONE, stdout: "" });
  await queue.send("a");
  const short = await run(["receive", "q", "--timeout", "50ms", "--count", "2"]);
  expect(short).toMatchObject({ status: 1, stdout: "a\n", stderr: "Timed out after 1 of 2 messages.\n" });
});

test("--durable collects a topic's messages between runs", async () => {
  const { run } = await setUpCommands();
  const receive = () => run(["receive", "topic:news.#", "--durable", "audit", "--timeout", "0"]);
  await receive();
  await run(["send", "topic:news.eu", "a"]);
  expect([(await receive()).stdout, (await receive()).stdout]).toEqual(["a\n", ""]);
});

test("--json prints a line for each message, and loses no digit or byte", async () => {
  const { queue, run } = await setUpCommands();
  await run(["send", "q", "a\nb", "--property", "id=9223372036854775807"]);
  await queue.send('{\r\n"id": 12345678901234567890\n}\n', { contentType: "application/json" });
  await queue.send(Uint8Array.of(0, 255));
  const lines = (await run(["receive", "q", "--json", "--count", "3"])).stdout.trimEnd().split("\n");
  expect(lines[1]).toContain('"id": 12345678901234567890');
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([
    { destination: "queue:q", body: "a\nb", properties: { id: "9223372036854775807" }, redelivered: false },
    { contentType: "application/json", body: { id: expect.any(Number) } },
    { bodyEncoding: "base64", body: "AP8=" },
  ]);
});

test("control characters are made harmless on a terminal, and only there", async () => {
  const { queue, run } = await setUpCommands();
  const body = "\x1b[2J\x9b\rover\u202e\tkept\r\nkept";
  await sendAll(queue, [body, body, Buffer.from(body)]);
  expect((await run(["receive", "q", "--count", "1"])).stdout).toBe(`${body}\n`);
  for (const message of await takeAll(queue)) {
    expect(formatMessage(message, { terminal: true })).toBe("\\u001b[2J\\u009b\\u000dover\\u202e\tkept\r\nkept\n");
    const line = formatMessage(message, { terminal: true, json: true });
    expect([JSON.parse(line).body, line.includes("\x9b")]).toEqual([body, false]);
  }
});

test("a closed pipe loses nothing", async () => {
  const { queue, start } = await setUpCommands();
  const receiver = start(["receive", "q"]);
  await queue.send("read");
  await once(receiver.stdout, "data");
  await once(receiver.stdout.destroy(), "close");
  await sendAll(queue, range(5));
  expect(await receiver.ended).toEqual({ status: 1, stderr: expect.stringMatching(/^error: .*reader has gone\.\n$/) });
  expect(await takeAll(queue)).toMatchObject(range(5).map((body) => ({ body, redelivered: false })));
});

test("Ctrl-C ends receive cleanly, with what it printed acknowledged", async () => {
  const { queue, start } = await setUpCommands();
  const receiver = start(["receive", "q"]);
  await queue.send("a");
  await once(receiver.stdout, "data");
  receiver.kill("SIGINT");
  expect(await receiver.ended).toEqual(DONE);
  expect(await queue.receive()).toBeUndefined();
});

test("Ctrl-C ends receive while its reader is stuck, and the half-written message stays", async () => {
  const { queue, start } = await setUpCommands();
  await sendAll(queue, ["x".repeat(5_000_000), "next"]);
  const receiver = start(["receive", "q"]);
  await once(receiver.stdout, "readable");
  receiver.kill("SIGINT");
  expect(await receiver.ended).toEqual(DONE);
  expect((await takeAll(queue)).map((message) => message.redelivered)).toEqual([true, false]);
});

test("Ctrl-C ends send, which says how far it got", async () => {
  const { queue, start } = await setUpCommands();
  const sender = start(["send", "q", "--lines"]);
  sender.stdin.write("a\nunfinished");
  await queue.receive({ timeout: "20s" });
  sender.kill("SIGINT");
  expect(await sender.ended).toEqual({ status: 1, stderr: expect.stringMatching(/Interrupted.*confirmed: 1\.\n$/) });
  expect(await queue.receive()).toBeUndefined();
});

test("with no broker there, the message says how to start one", async () => {
  const { broker, run } = await setUpCommands();
  await broker.close();
  const stderr = expect.stringMatching(new RegExp(`^error: .*:${broker.port}.*"posthorn start".*--url.*\n$`));
  expect(await run(["send", "q", "a"])).toMatchObject({ status: 1, stdout: "", stderr });
});

test.each([
  [["send", "q", "a", "--priority", "10"], 2, "from 0 to 9"],
  [["send", "q", "a", "--ttl", "soon"], 2, "not a duration"],
  [["send", "q", "a", "--property", "colour"], 2, "name=value"],
  [["send", "q", "a", "--lines"], 2, "leave out the body"],
  [["send", "queue:", "a"], 2, "needs a name"],
  [["send", "q", "a", "--url", "nonsense"], 2, "not a broker's address"],
  [["send", "q", "a", "--vhost", "shop"], 1, "shop"],
  [["receive", "q", "--count", "0"], 2, "1 or more"],
  [["receive", "q", "--durable", "audit"], 2, "for a topic"],
  [["receive", "q", "--selector", "a >", "--timeout", "0"], 2, "selector"],
])("%j exits with %i", async (args, status, cause) => {
  const { run } = await setUpCommands();
  expect(await run(args)).toMatchObject({ status, stdout: "", stderr: expect.stringContaining(cause) });
});
