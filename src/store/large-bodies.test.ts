import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { CoreRig, type Received, type RigClient } from "../../test/support/core-rig.ts";
import { RecordingLogger } from "../../test/support/recording-logger.ts";
import { LargeBodies } from "./large-bodies.ts";
import { MemoryLog } from "./log/memory-log.ts";

const body = randomBytes(3_500_000);

function receive(client: RigClient, bytes = body) {
  const writer = client.session.beginLargeBody(() => {});
  for (let from = 0; from < bytes.length; from += 300_000) writer.write(bytes.subarray(from, from + 300_000));
  return writer;
}

async function readWhole({ message }: Received): Promise<Buffer> {
  const reader = message.large.open();
  const pieces = [];
  for (let piece = await reader.read(); piece; piece = await reader.read()) pieces.push(Buffer.from(piece));
  reader.close();
  return Buffer.concat(pieces);
}

async function start(options = {}) {
  const rig = await CoreRig.start(options);
  return { rig, client: await rig.connect() };
}

test("a large body keeps its place among small messages, survives a crash, and goes with its last entry", async () => {
  const { rig, client } = await start();
  client.send("a,b", "large", { large: receive(client).finish("bytes") });
  client.send("a", "small");
  await rig.settle();
  expect(client.confirmed).toBe(2);

  const after = await rig.crash();
  const consumer = await after.connect();
  const [a, b] = [consumer.consume("a"), consumer.consume("b")];
  await after.settle();
  expect(a.bodies).toEqual(["large", "small"]);
  a.ackAll();
  await after.advance(100);
  expect((await readWhole(b.received[0])).equals(body)).toBe(true);
  b.ackAll();
  await after.advance(100);
  expect(await after.log.blobs.list()).toEqual([]);
});

test("a body stays until the acknowledgement that frees it is durable", async () => {
  const { rig, client } = await start();
  client.send("q", "large", { large: receive(client).finish("bytes") });
  const inbox = client.consume("q");
  await rig.settle();
  inbox.ackAll();

  const after = await rig.crash();
  const again = (await after.connect()).consume("q");
  await after.settle();
  expect((await readWhole(again.received[0])).equals(body)).toBe(true);
});

test("a dead letter keeps its large body", async () => {
  const { rig, client } = await start();
  client.send("q", "large", { large: receive(client).finish("text") });
  client.consume("q", {}, ({ delivery }) => delivery.reject());
  const letters = client.consume("dlq.q");
  await rig.advance(100);
  expect(letters.received[0].message.large).toMatchObject({ kind: "text", sizeBytes: body.length });
  expect((await readWhole(letters.received[0])).equals(body)).toBe(true);
});

test.each([
  ["its sender leaves half-way", (client: RigClient) => receive(client) && client.session.close("lost")],
  ["its sender gives up", (client: RigClient) => receive(client).abandon()],
  ["it is refused", (client: RigClient) => client.send("$temp.404", "", { large: receive(client).finish("bytes") })],
  [
    "no subscription wants it",
    (client: RigClient) => client.send("topic:t", "", { large: receive(client).finish("bytes") }),
  ],
  [
    "its transaction is rolled back",
    (client: RigClient) => {
      const transaction = client.session.begin();
      client.send("q", "", { large: receive(client).finish("bytes"), transaction });
      transaction.rollback("requeue");
    },
  ],
])("a body leaves nothing behind when %s", async (_, act) => {
  const { rig, client } = await start();
  act(client);
  await rig.advance(100);
  expect(await rig.log.blobs.list()).toEqual([]);
});

test("a commit waits for its large bodies, and one that never came is cleared away at the next start", async () => {
  const { rig, client } = await start();
  const [committed, open] = [client.session.begin(), client.session.begin()];
  client.send("q", "uncommitted", { large: receive(client).finish("bytes"), transaction: open });
  client.send("q", "committed", { large: receive(client).finish("bytes"), transaction: committed });
  expect(await rig.finish(new Promise((resolve) => committed.commit(resolve)))).toBeUndefined();

  const after = await rig.crash();
  expect(await after.log.blobs.list()).toHaveLength(1);
  expect(await after.takeAll("q")).toEqual(["committed"]);
});

test("a body that there is no room for is refused with the cause, and others go on", async () => {
  const { rig, client } = await start({ settings: { memoryLimitBytes: 2e6 } });
  const refused = client.send("q", "large", { large: receive(client).finish("bytes") });
  client.send("q", "small");
  expect(await rig.takeAll("q")).toEqual(["small"]);
  expect(client.refusals.get(refused)?.message).toMatch(/ran out of memory.*limits\.memory/);
  expect(await rig.log.blobs.list()).toEqual([]);
});

test("the bodies of sends that are held back count as held, but for the last", async () => {
  const { rig, client } = await start({ settings: { vhosts: { "/": { queues: { q: { maxMessages: 1 } } } } } });
  client.send("q", "fills it");
  const bodiesHeld = [];
  for (let sent = 0; sent < 3; sent++) {
    client.send("q", "large", { large: receive(client).finish("bytes") });
    await rig.settle();
    bodiesHeld.push(Math.floor(client.producer.heldBytes / body.length));
  }
  expect(bodiesHeld).toEqual([0, 1, 2]);
  await rig.takeAll("q");
  expect(client.producer.heldBytes).toBe(0);
});

test("a standby forgets the bodies that only dropped segments named", () => {
  const bodies = new LargeBodies(new MemoryLog(), new RecordingLogger());
  for (const id of [1, 2]) bodies.get(id, "bytes", 10);
  bodies.replayedOffset = 500;
  const rewritten = bodies.get(2, "bytes", 10);
  bodies.forgetBefore(500);
  expect([[...bodies.all()], bodies.totalBytes]).toEqual([[rewritten], 10]);
});
