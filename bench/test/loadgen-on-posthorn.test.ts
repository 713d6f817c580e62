import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { buildLoadgen } from "../run/loadgen.ts";
import { freeBasePort } from "../run/machine.ts";

const data = mkdtempSync(join(tmpdir(), "loadgen-"));
let loadgen;
let broker;
let port;
let destinations = 0;

const newName = () => `q${++destinations}`;

async function run(protocol, options) {
  const child = spawn(loadgen, [protocol, "--port", String(port), "--timeout", "5", ...options.split(" ")]);
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { status, stderr, ...JSON.parse(stdout || "{}") };
}

beforeAll(async () => {
  loadgen = buildLoadgen();
  execFileSync("npm", ["run", "--silent", "build"]);
  port = await freeBasePort();
  const start = ["dist/cli/main.js", "start", "--port", String(port), "--data", data];
  broker = spawn(process.execPath, start, { stdio: "ignore" });
  await vi.waitFor(async () => expect((await run("amqp1", "--dest ready --count 0")).status).toBe(0), 20_000);
});

afterAll(async () => {
  if (broker?.kill()) await once(broker, "exit");
  rmSync(data, { recursive: true });
});

/** Runs 1,000 messages through a new queue, which must be left empty, and counts the bytes that the consumer wrote. */
async function bytesFromConsumer(protocol, options) {
  let bytes = 0;
  const relay = createServer({ noDelay: true }, (consumer) => {
    const upstream = connect({ host: "127.0.0.1", port, noDelay: true });
    consumer.on("data", (chunk) => {
      bytes += chunk.length;
    });
    consumer.on("error", () => upstream.destroy());
    upstream.on("error", () => consumer.destroy());
    consumer.pipe(upstream).pipe(consumer);
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => relay.close());
  const dest = `--dest ${protocol === "stomp" ? "/queue/" : ""}${newName()}`;

  const relayed = await run(protocol, `${dest} --count 1000 --consumer-port ${relay.address().port} ${options}`);
  expect(relayed).toMatchObject({ ok: true, received: 1000 });
  expect(await run(protocol, `${dest} --count 1`)).toMatchObject({ ok: true, unexpected: 0 });
  return bytes;
}

test.each([
  ["--count 3000", 3000],
  ["--count 3000 --durable", 3000],
  ["--count 20 --durable --window 1", 20],
  ["--count 50 --durable --rate 1000", 50],
  ["--count 600 --producers 3 --consumers 2 --prefetch 10", 600],
  ["--count 600 --topic --consumers 3 --prefetch 50", 1800],
  ["--count 600 --topic --consumers 3 --durable", 1800],
  ["--count 3 --size 2000000 --durable", 3],
])("OpenWire accounts for every message with %s", async (options, received) => {
  expect(await run("openwire", `--dest ${newName()} ${options}`)).toMatchObject({ status: 0, ok: true, received });
});

test("OpenWire keeps many queues apart, and times its confirms", async () => {
  const output = await run("openwire", `--dest ${newName()}-%d --queues 60 --count 600 --durable --window 2`);

  expect(output).toMatchObject({ ok: true, received: 600, confirm_p50_us: expect.any(Number) });
});

test("OpenWire finds out the messages that another run left", async () => {
  const dest = `--dest ${newName()}`;
  await run("amqp1", `${dest} --produce-only --count 7`);

  expect(await run("openwire", `${dest} --count 10`)).toMatchObject({ status: 1, received: 10, unexpected: 7 });
});

test("OpenWire gives the broker's reason for a refusal", async () => {
  const { status, stderr } = await run("openwire", "--dest orders.> --produce-only --count 1");

  expect(status).toBe(2);
  expect(stderr).toMatch(/openwire: \S+Exception: .*orders/);
});

test("OpenWire acknowledges a range at a time", async () => {
  const singly = await bytesFromConsumer("openwire", "--ack-batch 1");

  expect(await bytesFromConsumer("openwire", "--ack-batch 100")).toBeLessThan(singly / 10);
});

test.each(["stomp", "amqp1", "amqp091"])("with --no-ack, a consumer on %s acknowledges nothing", async (protocol) => {
  expect(await bytesFromConsumer(protocol, "--ack-batch 1")).toBeGreaterThan(10_000);
  expect(await bytesFromConsumer(protocol, "--ack-batch 1 --no-ack")).toBeLessThan(1000);
});

test.each([
  ["openwire", "--no-ack", "whose consumers always acknowledge"],
  ["mqtt", "--no-ack --durable", "excludes --durable on mqtt"],
  ["stomp", "--no-ack --transaction 10", "nothing to commit"],
])("%s refuses %s", async (protocol, options, cause) => {
  expect(await run(protocol, `--dest q ${options}`)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(cause),
  });
});
