import fc from "fast-check";
import { expect, test } from "vitest";
import { CoreRig, numbered } from "../../test/support/core-rig.ts";

const sizes = { pageBytes: 2048, segmentBytes: 8192 };
const logBytes = ({ log }: CoreRig) => log.end - (log.segmentStarts[0] ?? 0);

test("what was confirmed survives a crash, and what was acknowledged does not come back", async () => {
  const rig = await CoreRig.start({ sizes });
  const client = await rig.connect();
  const bodies = numbered("m", 500);
  client.sendAll("q", bodies);
  client.send("q", "transient", { durable: false });
  const inbox = client.consume("q");
  await rig.settle();
  for (const body of bodies.filter((_, index) => index % 3 > 0)) inbox.delivery(body).ack();
  await rig.finish(new Promise<void>((resolve) => client.session.afterSync(resolve)));

  expect(await (await rig.crash()).takeAll("q")).toEqual(bodies.filter((_, index) => index % 3 === 0));
});

test.each([
  { each: 4, syncs: 1 },
  // The disk starts on the first few hundred, and the next sync covers all the rest.
  { each: 20, syncs: 2 },
])("a turn's sends, $each on each of 50 queues, take $syncs syncs", async ({ each, syncs }) => {
  const rig = await CoreRig.start();
  const client = await rig.connect();
  const before = rig.journal.batchNumber;
  for (const queue of numbered("q", 50)) client.sendAll(queue, numbered("m", each));
  await rig.settle();
  expect([client.confirmed, rig.journal.batchNumber - before]).toEqual([50 * each, syncs]);
});

test("a value that is put over and over takes one record a batch, and its last is what a crash leaves", async () => {
  const rig = await CoreRig.start();
  const before = rig.log.end;
  for (let count = 1000; count < 2000; count++) rig.journal.put("s", "k", [count]);
  await rig.finish(new Promise<void>((resolve) => rig.journal.afterSync(resolve)));
  expect(rig.log.end - before).toBeLessThan(200);
  expect(rig.journal.get("s", "k")).toEqual([1999]);

  // The batch has gone to the log, so this one needs a record of its own.
  rig.journal.put("s", "k", [2000]);
  await rig.finish(new Promise<void>((resolve) => rig.journal.afterSync(resolve)));
  expect((await rig.crash()).journal.get("s", "k")).toEqual([2000]);
});

test("puts and deletes in any order, across pages, are recovered as they stood", async () => {
  const values = fc.constantFrom(undefined, 1, 2, 10, "é", "ab", "x".repeat(1500));
  const change = fc.tuple(fc.constantFrom("s", "t"), fc.constantFrom("a", "b"), fc.array(values, { maxLength: 4 }));
  const stateOf = ({ journal }: CoreRig) => [[...journal.values("s")], [...journal.values("t")]];
  const property = fc.asyncProperty(fc.array(change), async (changes) => {
    const rig = await CoreRig.start({ sizes });
    for (const [space, key, inTurn] of changes) {
      for (const value of inTurn) {
        if (value === undefined) rig.journal.delete(space, key);
        else rig.journal.put(space, key, value);
        expect(rig.journal.get(space, key)).toBe(value);
      }
    }
    await rig.finish(new Promise<void>((resolve) => rig.journal.afterSync(resolve)));
    const expected = stateOf(rig);
    expect(stateOf(await rig.crash())).toEqual(expected);
  });
  await fc.assert(property, { seed: 1, numRuns: 50 });
});

test("a message in many queues is stored once", async () => {
  const rig = await CoreRig.start();
  const client = await rig.connect();
  for (const name of numbered("s", 20)) {
    client.consume("topic:t", { subscription: { name, global: true, durable: true, shared: false } });
  }
  client.send("topic:t", "x".repeat(100_000));
  await rig.settle();
  expect(logBytes(rig)).toBeGreaterThan(100_000);
  expect(logBytes(rig)).toBeLessThan(120_000);
});

test("a queue that is drained gives its space back with no copying", async () => {
  const rig = await CoreRig.start({ sizes });
  (await rig.connect()).sendAll("q", numbered("x".repeat(200), 1000));
  await rig.settle();
  const filledTo = rig.log.end;
  await rig.takeAll("q");
  await rig.advance(1000);
  expect(logBytes(rig)).toBeLessThan(2 * sizes.segmentBytes);
  expect(rig.log.end - filledTo).toBeLessThan(filledTo / 10);
});

test("old messages do not pin the journal, and keep their order and their counts when they are moved", async () => {
  const rig = await CoreRig.start({ sizes });
  const client = await rig.connect();
  client.consume("busy", { autoAck: true });
  client.send("idle", "failed once");
  const inbox = client.consume("idle", { credit: 1 });
  await rig.settle();
  inbox.delivery("failed once").fail();
  inbox.consumer.close("unseen");
  const kept = numbered("kept", 40);
  for (const body of kept) {
    client.send("idle", body);
    client.sendAll("busy", numbered("x".repeat(500), 20));
    await rig.advance(100);
  }
  expect(rig.log.end).toBeGreaterThan(400_000);
  expect(logBytes(rig)).toBeLessThan(6 * sizes.segmentBytes);

  const after = await rig.restart();
  const survivors = (await after.connect()).consume("idle");
  await after.settle();
  expect(survivors.bodies).toEqual(["failed once", ...kept]);
  expect(survivors.delivery("failed once").deliveryCount).toBe(1);
  expect(await after.takeAll("busy")).toEqual([]);
});

test("a transaction that spans many batches is whole or absent after a crash between any two", async () => {
  const rig = await CoreRig.start({ sizes });
  const client = await rig.connect();
  const bodies = numbered("x".repeat(300), 60);
  const transaction = client.session.begin();
  client.sendAll("q", bodies, { transaction });
  await rig.settle();

  const crashes = [];
  const append = rig.log.append.bind(rig.log);
  rig.log.append = (batch, startSegment, done) => {
    crashes.push(rig.log.crash());
    append(batch, startSegment, done);
  };
  await rig.finish(new Promise((resolve) => transaction.commit(resolve)));
  expect(crashes.length).toBeGreaterThan(5);

  for (const log of crashes) {
    const after = await CoreRig.start({ log, sizes });
    (await after.connect()).send("q", "later");
    expect(await (await after.restart()).takeAll("q")).toEqual(["later"]);
  }
  expect(await (await rig.crash()).takeAll("q")).toEqual(bodies);
});

test("no id is used twice, even after a crash that lost the message that had it", async () => {
  const ids = [];
  let rig = await CoreRig.start();
  for (const next of ["crash", "restart", "crash", "crash"] as const) {
    const client = await rig.connect();
    const inbox = client.consume("q");
    client.send("q", "m", { durable: false });
    await rig.settle();
    ids.push(inbox.delivery("m").messageId);
    rig = await rig[next]();
  }
  expect(new Set(ids).size).toBe(4);
});

test("a segment of many values is not copied for nothing, and goes once they have", async () => {
  const rig = await CoreRig.start({ sizes });
  const keys = numbered("key", 400);
  for (const key of keys) rig.journal.put("test", key, 0);
  await rig.advance(100);
  expect(rig.log.segmentStarts).toEqual([0, expect.any(Number)]);

  for (const key of keys.slice(1)) rig.journal.delete("test", key);
  await rig.advance(100);
  expect(rig.log.segmentStarts[0]).toBeGreaterThan(0);
  expect([...(await rig.crash()).journal.values("test")]).toEqual([["key0", 0]]);
});
