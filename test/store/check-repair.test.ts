import { randomBytes } from "node:crypto";
import {
  appendFileSync,
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { post } from "../admin/support.ts";
import { bodies, range, takeAll } from "../client/support.ts";
import { RecordingLogger, runProgram, spawnBroker, startTestBroker } from "../support/index.ts";
import { blobsIn, hash } from "../support/large-bodies.ts";
import {
  drain,
  exportLines,
  FIRST_SEGMENT,
  fingerprint,
  flipBit,
  importLines,
  joinParts,
  largeLine,
  report,
  scratch,
  sendEach,
  store,
  withBroker,
} from "./support.ts";

const TEXTS = ["<one>", "<two>", "<three>", "<four>"];
const start = (data: string) => runProgram(["start", "--port", "0", "--data", data]);

async function filled() {
  const data = scratch()("data");
  await withBroker(data, (client) => sendEach(client, "a", TEXTS));
  return { data, segment: join(data, FIRST_SEGMENT) };
}

test("a sound store passes, and neither check nor repair changes it", async () => {
  const { data } = await filled();
  const before = fingerprint(data);
  const checked = await store(data, "check");
  expect(checked.status).toBe(0);
  expect(checked.stdout).toContain("1 queue, 0 durable subscriptions and 4 messages");
  expect((await store(data, "repair")).stdout).toContain("nothing to repair");
  expect(fingerprint(data)).toEqual(before);
});

test("a mistyped directory is not called sound, and is not made", async () => {
  const data = scratch()("typo");
  for (const command of ["check", "repair", "export"]) {
    expect(await store(data, command)).toMatchObject({ status: 1, stderr: expect.stringContaining("no journal") });
  }
  expect(existsSync(data)).toBe(false);
});

test("the directory can be named by the configuration", async () => {
  const { data } = await filled();
  const config = join(data, "..", "other.yaml");
  writeFileSync(config, `data: ${JSON.stringify(data)}\n`);
  expect((await runProgram(["store", "check", "--config", config])).stdout).toContain("4 messages");
});

test("check and repair refuse while a broker has the directory", async () => {
  await using broker = await spawnBroker();
  for (const command of ["check", "repair"]) {
    expect(await store(broker.data, command)).toMatchObject({ status: 1, stderr: expect.stringContaining("is using") });
  }
});

test.each([
  ["cut in the middle of a batch", (segment) => truncateSync(segment, readFileSync(segment).length - 20)],
  ["followed by junk", (segment) => appendFileSync(segment, "junk".repeat(100))],
  ["an empty newest file", (segment) => writeFileSync(segment.replace("1.log", "2.log"), "")],
])("a tail that is %s is harmless, and the broker starts unaided", async (_, tear) => {
  const { data, segment } = await filled();
  tear(segment);
  const before = fingerprint(data);
  expect(await report(data, "check")).toMatchObject({ status: 0, damage: [], tornTails: [{}] });
  expect(fingerprint(data)).toEqual(before);

  await using broker = await spawnBroker({ data });
  await using client = await connect(broker.url);
  expect(bodies(await takeAll(client.queue("a")))).toEqual(TEXTS);
  expect(broker.stderr()).toContain("torn tail");
});

test("a flipped bit stops the start, is found by check, and costs only its batch", async () => {
  const { data, segment } = await filled();
  const flippedAt = flipBit(segment, "<two>");
  const before = fingerprint(data);

  const checked = await report(data, "check");
  const [damage] = checked.damage;
  expect(checked).toMatchObject({ status: 1, damage: [{ file: FIRST_SEGMENT, batches: 1 }], summary: { messages: 3 } });
  expect(flippedAt - damage.offset).toBeGreaterThanOrEqual(0);
  expect(flippedAt - damage.offset).toBeLessThan(damage.bytes);

  const refused = await start(data);
  expect(refused.status).toBe(1);
  expect(refused.stderr).toContain(`${segment} is damaged at offset ${damage.offset}`);
  expect(refused.stderr).toMatch(/posthorn store check.*posthorn store repair/);
  expect(fingerprint(data)).toEqual(before);

  const { status, stdout } = await store(data, "repair");
  expect(status).toBe(0);
  expect(stdout).toContain(`Lost: 1 batch (${damage.bytes} bytes)`);
  expect(stdout).toContain("acknowledged may be delivered again");
  const aside = readdirSync(data).find((name) => name.startsWith("damaged-"));
  expect(fingerprint(join(data, aside))[FIRST_SEGMENT]).toBe(before[FIRST_SEGMENT]);

  const [one, three] = (await exportLines(data)).filter(({ type }) => type === "message");
  expect(damage.before).toEqual({ id: one.id, destination: "queue:a", receivedAt: one.receivedAt });
  expect(damage.after.id).toBe(three.id);
  await using broker = await spawnBroker({ data });
  await using client = await connect(broker.url);
  expect(bodies(await takeAll(client.queue("a")))).toEqual(["<one>", "<three>", "<four>"]);
  expect(Number((await post(broker, "queues/a/messages")).id)).toBeGreaterThan(2 ** 40);
});

test("each of several damaged stretches is reported, and a damaged file header loses nothing", async () => {
  const { data, segment } = await filled();
  for (const where of [30, "<two>", "<four>"]) flipBit(segment, where);
  const { damage } = await report(data, "repair");
  expect(damage.map(({ batches }) => batches)).toEqual([0, 1, 1]);
  expect(await drain(data, "a")).toEqual(["<one>", "<three>"]);
});

test("messages whose queue's definition was lost are kept, and a deleted queue's stay deleted", async () => {
  const data = scratch()("data");
  await withBroker(data, async (client, broker) => {
    await sendEach(client, "a", TEXTS);
    await (await client.topic("t").subscribe({ durable: "audit" })).close();
    await client.topic("t").publish("news");
    await sendEach(client, "deleted", ["unwanted"]);
    await runProgram(["queues", "delete", "deleted", "--url", broker.url]);
  });
  flipBit(join(data, FIRST_SEGMENT), '"destination":"queue:a"');
  flipBit(join(data, FIRST_SEGMENT), '"type":"subscription"');

  const { rehomed } = await report(data, "repair");
  const names = rehomed.map(({ destination }) => destination).sort();
  expect(names).toEqual(["queue:a", expect.stringMatching(/^queue:recovered\.\d+$/)]);
  expect((await drain(data, "a")).slice(-3)).toEqual(TEXTS.slice(1));
  expect(await drain(data, names[1].slice("queue:".length))).toEqual(["news"]);
  expect(await drain(data, "deleted")).toEqual([]);
});

test.each(["<0>", "<4>", "<8>"])("a transaction that lost the batch with %s is dropped whole", async (marker) => {
  const data = scratch()("data");
  await withBroker(data, async (client) => {
    await sendEach(client, "a", ["before"]);
    await client.transaction(async (tx) => {
      for (const index of range(9)) await tx.queue("a").send(`<${index}>`.padEnd(400_000, "."));
    });
    await sendEach(client, "a", ["after"]);
  });
  flipBit(join(data, FIRST_SEGMENT), `${marker}...`);
  expect((await report(data, "repair")).damage[0].dropped.messages).toBeGreaterThan(5);
  expect(await drain(data, "a")).toEqual(["before", "after"]);
});

test("a segment that is missing or cut short is reported, and those around it are kept", async () => {
  const path = scratch();
  const line = (index) => ({ type: "message", destination: "a", body: `${index}`.padEnd(2 ** 21) });
  await importLines(path("data"), range(36).map(line));
  const second = "journal-0000000002.log";
  const kept = async (data) => (await drain(data, "a")).map(Number);

  cpSync(path("data"), path("cut"), { recursive: true });
  truncateSync(path("cut", second), 3 * 2 ** 20);
  expect((await report(path("cut"), "repair")).damage).toMatchObject([{ file: second, batches: 15 }]);
  expect(await kept(path("cut"))).toEqual([...range(17), 32, 33, 34, 35]);

  rmSync(path("data", second));
  expect((await report(path("data"), "repair")).damage).toMatchObject([
    { problem: "the file is missing", batches: 16 },
  ]);
  expect(await kept(path("data"))).toEqual([...range(16), 32, 33, 34, 35]);
}, 90_000);

test("a damaged large body is named with its message, and set aside", async () => {
  const data = scratch()("data");
  const sound = randomBytes(5_000_000);
  await importLines(data, [largeLine("a", randomBytes(5_000_000)), largeLine("b", sound)]);
  const [file] = blobsIn(data);
  flipBit(join(data, file), 3_000_000);

  expect(await report(data, "check")).toMatchObject({
    status: 1,
    damage: [{ file, message: { destination: "queue:a" } }],
  });
  const { setAside, summary } = await report(data, "repair");
  expect(readdirSync(setAside.directory)).toEqual([file, "report.json"]);
  expect(summary).toMatchObject({ messages: 1, largeBodies: 1 });
  expect(hash(joinParts(await exportLines(data)))).toBe(hash(sound));
});

test("a repair that is killed at any step can be run again, and no broker starts in between", async () => {
  const { data: original, segment } = await filled();
  flipBit(segment, "<two>");
  const damagedHash = hash(readFileSync(segment));
  const preload = new URL("kill-at-step.js", import.meta.url);
  let step = 1;
  for (; ; step++) {
    const data = `${original}-${step}`;
    cpSync(original, data, { recursive: true });
    const env = { NODE_OPTIONS: `--import ${preload}`, KILL_AT_STEP: String(step) };
    if ((await runProgram(["store", "repair", "--data", data], { env })).status === 0) break;
    await expect(startTestBroker({ data })).rejects.toThrow("Run that command again");
    expect((await store(data, "repair")).status).toBe(0);
    expect(Object.values(fingerprint(data))).toContain(damagedHash);
    expect(await drain(data, "a")).toEqual(["<one>", "<three>", "<four>"]);
  }
  expect(step).toBeGreaterThan(8);
}, 180_000);

test("damage found on a later read is logged and never delivered, while other messages flow", async () => {
  const data = scratch()("data");
  const texts = range(4).map((index) => `<${index}>`.padEnd(700_000, "."));
  await withBroker(data, (client) => sendEach(client, "a", texts));

  const logger = new RecordingLogger();
  const work = async (client) => {
    flipBit(join(data, FIRST_SEGMENT), "<1>...");
    await client.queue("a").send("new");
    return bodies(await takeAll(client.queue("a"))).map((text) => text.slice(0, 3));
  };
  expect(await withBroker(data, work, { logger })).toEqual(["<0>", "<2>", "<3>", "new"]);
  expect(JSON.stringify(logger.lines)).toContain(`${FIRST_SEGMENT} is damaged at offset`);
  expect((await report(data, "repair")).damage).toMatchObject([{ batches: 1 }]);
  expect(await drain(data, "a")).toEqual([]);
});
