import { expect, test } from "vitest";
import { SimulatedDisk } from "../../src/store/disk/simulated-disk.ts";
import { drain, publish, send, setUp, texts } from "./clients.ts";
import { frame, header, method, publishFrames, RawPeer } from "./raw-peer.ts";

const PERSISTENT = Buffer.of(0x10, 0, 2);
const names = (frames) => frames.map(({ name }) => name);

/** Each step takes a turn, so that an answer which did not wait for the sync would overtake it. */
function slowDisk(seed) {
  return new SimulatedDisk({ seed, defer: (step) => setTimeout(step, 1) });
}

async function transacted(config = {}) {
  const rig = await setUp(config);
  const peer = await RawPeer.open(rig.broker);
  await peer.call(1, "tx.select");
  return { ...rig, peer };
}

test("publishes count at the commit, and not after a rollback or a close", async () => {
  const { channel, peer } = await transacted();
  peer.send(publishFrames(1, "q", "rolled back"), method(1, "tx.rollback"), publishFrames(1, "q", "kept"));
  await peer.call(1, "basic.qos");
  expect(await drain(channel, "q")).toEqual([]);

  peer.send(method(1, "tx.commit"), publishFrames(1, "q", "never committed"));
  await peer.call(1, "channel.close");

  expect(texts(await drain(channel, "q"))).toEqual(["kept"]);
});

test("a rolled-back ack leaves the delivery with its channel, under the same tag", async () => {
  const { channel, peer } = await transacted();
  await send(channel, "q", "a", "b", "c");
  for (let count = 0; count < 3; count++) await peer.call(1, "basic.get", { queue: "q" });

  peer.send(method(1, "basic.ack", { deliveryTag: 3, multiple: true }));
  await peer.call(1, "tx.rollback");
  expect(await drain(channel, "q")).toEqual([]);
  peer.send(method(1, "basic.ack", { deliveryTag: 2, multiple: true }), method(1, "tx.commit"));
  peer.send(method(1, "basic.ack", { deliveryTag: 3 }));
  await peer.call(1, "channel.close");

  expect(texts(await drain(channel, "q"))).toEqual(["c"]);
});

test("a mandatory message is returned at the commit", async () => {
  const { peer } = await transacted();

  peer.send(
    method(1, "basic.publish", { routingKey: "nowhere", mandatory: true }),
    header(1, 1),
    frame(3, 1, Buffer.of(1)),
  );
  peer.send(method(1, "basic.qos"), method(1, "tx.commit"));

  expect(names(await peer.through("tx.commit-ok"))).toEqual([
    "basic.qos-ok",
    "basic.return",
    "header",
    "body",
    "tx.commit-ok",
  ]);
});

test("a commit that a full queue refuses closes the channel, and none of it happens", async () => {
  const { channel, peer } = await transacted();
  await channel.assertQueue("full", { maxLength: 1, arguments: { "x-overflow": "reject-publish" } });
  await send(channel, "full", "x");

  peer.send(publishFrames(1, "q", "a"), publishFrames(1, "full", "b"), method(1, "tx.commit"));

  expect(await peer.until("channel.close")).toMatchObject({ replyCode: 406, classId: 90, methodId: 20 });
  expect(await drain(channel, "q")).toEqual([]);
});

test("frames sent without waiting are answered in order, while other channels go ahead", async () => {
  const { broker } = await setUp({ disk: slowDisk(1) });
  const peer = await RawPeer.open(broker);

  peer.send(
    method(1, "queue.declare", { queue: "new", durable: true }),
    method(1, "queue.declare", { queue: "brief" }),
    publishFrames(1, "new", "purged"),
    method(1, "queue.purge", { queue: "new", noWait: true }),
    publishFrames(1, "new", "kept"),
    method(1, "basic.get", { queue: "new" }),
    method(2, "channel.open"),
    method(0, "connection.close"),
  );

  const frames = await peer.through("connection.close-ok");
  expect(
    frames.map(({ name, queue, bytes }) => queue ?? (name === "body" ? Buffer.from(bytes).toString() : name)),
  ).toEqual(["channel.open-ok", "new", "brief", "basic.get-ok", "header", "kept", "connection.close-ok"]);
});

test("confirms count from confirm.select", async () => {
  const peer = await RawPeer.open((await setUp()).broker);

  peer.send(publishFrames(1, "q", "before"), method(1, "confirm.select"), publishFrames(1, "q", "after"));

  expect(await peer.until("basic.ack")).toMatchObject({ deliveryTag: 1, multiple: false });
});

test.each([1, 2, 3])("whatever was confirmed survives a power cut (seed %i)", async (seed) => {
  const disk = slowDisk(seed);
  const { channel } = await setUp({ disk });
  const bodies = Array.from({ length: 50 }, (_, index) => `message ${index}`);
  await send(channel, "q", ...bodies);

  const after = await setUp({ disk: disk.cutPower() });

  expect(texts(await drain(after.channel, "q"))).toEqual(bodies);
});

test.each([1, 2, 3])("a commit's publishes and acks survive a power cut together (seed %i)", async (seed) => {
  const disk = slowDisk(seed);
  const { channel, peer } = await transacted({ disk });
  await send(channel, "q", "request");
  await peer.call(1, "basic.get", { queue: "q" });
  peer.send(method(1, "basic.ack", { deliveryTag: 1 }), publishFrames(1, "q", "result", PERSISTENT));
  await peer.call(1, "tx.commit");

  const after = await setUp({ disk: disk.cutPower() });

  expect(texts(await drain(after.channel, "q"))).toEqual(["result"]);
});

test.each([
  ["a binding", (channel) => channel.bindQueue("q", "amq.fanout", ""), ["old", "new"]],
  ["a purge", (channel) => channel.purgeQueue("q"), []],
  ["a deletion", (channel) => channel.deleteQueue("q"), []],
])("%s that was answered survives a power cut", async (_, change, expected) => {
  const disk = slowDisk(4);
  const { channel } = await setUp({ disk });
  await send(channel, "q", "old");
  await change(channel);

  const after = await setUp({ disk: disk.cutPower() });

  await publish(after.channel, "amq.fanout", "", "new");
  expect(texts(await drain(after.channel, "q"))).toEqual(expected);
});
