import amqplib from "amqplib";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { KEEP_MS } from "../../src/network/limits.ts";
import { startTestBroker as startBrokerForUsers } from "../../src/testing/index.ts";
import { get, http, post, until } from "../admin/support.ts";
import { range, roundTrip, sendAll } from "../client/support.ts";
import { connectOpenWire } from "../openwire/client.ts";
import { FakeClock } from "../support/index.ts";
import { linkScriptedPeer } from "./scripted-peer.ts";
import { CHAIN, collect, PAIR, startNetwork } from "./support.ts";

async function channelTo(broker) {
  const connection = await amqplib.connect(broker.url);
  onTestFinished(() => connection.close().catch(() => {}));
  return connection.createChannel();
}

test("a consumer that never waits is served after an empty answer or two", async () => {
  const network = await startNetwork(PAIR);
  await sendAll((await network.client("a")).queue("orders"), ["one", "two"]);
  const queue = (await network.client("b")).queue("orders");

  expect((await until(() => queue.receive())).body).toBe("one");
});

test("a poll with a selector is served, whatever else waits at its broker", async () => {
  const network = await startNetwork(PAIR);
  await (await network.client("b")).queue("orders").send("other", { properties: { n: 1 } });
  await (await network.client("a")).queue("orders").send("wanted", { properties: { n: 2 } });
  const poll = () => http(network.brokers.b, "POST queues/orders/receive?selector=n%3D2");

  await expect.poll(async () => (await poll()).body.messages).toHaveLength(1);
});

test("two brokers that are both polled do not pass a message to and fro", async () => {
  const network = await startNetwork(PAIR);
  for (const name of "ab") await http(network.brokers[name], "POST queues/orders/receive");
  await network.inStep();

  await (await network.client("a")).queue("orders").send("one");

  expect(await network.quiet()).toEqual({ crossings: 1 });
});

test("what was fetched for a consumer that takes no more goes to another after a while", async () => {
  const clock = new FakeClock();
  const network = await startNetwork(["a>b", "c>b"], { b: { clock } });
  const [a, c] = [await network.client("a"), await network.client("c")];
  // Each of the two is asked for one, and the consumer holds the first for ever.
  await Promise.all([a, c].map((client) => client.queue("jobs").send("job")));
  const channel = await channelTo(network.brokers.b);
  await channel.assertQueue("jobs");
  await channel.prefetch(1);
  await channel.consume("jobs", () => {});
  await until(async () => (await network.depth("b", "jobs")) === 1);
  const got = collect(a.queue("jobs").consume());
  await roundTrip(a);
  await network.inStep();
  expect(got).toEqual([]);

  clock.advance(KEEP_MS);

  await expect.poll(() => got).toEqual(["job"]);
});

test.each(["before", "after"])("a sole consumer that comes %s the demand keeps all, until it leaves", async (when) => {
  const network = await startNetwork(PAIR);
  const [a, b] = [await network.client("a"), await network.client("b")];
  const channel = await channelTo(network.brokers.a);
  await channel.assertQueue("jobs");
  await channel.prefetch(1);
  const consumeAlone = () => channel.consume("jobs", () => {}, { exclusive: true });
  if (when === "before") await consumeAlone();
  const got = collect(b.queue("jobs").consume());
  await roundTrip(b);
  await network.inStep();
  if (when === "after") await consumeAlone();

  await sendAll(a.queue("jobs"), range(3));
  expect(await network.quiet()).toEqual({ crossings: 0 });
  await channel.close();

  await expect.poll(() => got).toEqual(range(3));
});

test("a consumer of a pattern does not take replies that are for another broker", async () => {
  const network = await startNetwork(CHAIN);
  const [requester, responder] = [await channelTo(network.brokers.a), await channelTo(network.brokers.b)];
  const c = await network.client("c");
  const stolen = collect(c.queue("#").consume());
  const { queue } = await requester.assertQueue("", { exclusive: true });
  const replies = [];
  await requester.consume(queue, ({ content }) => replies.push(String(content)), { noAck: true });
  await roundTrip(c);
  await network.inStep();

  for (const n of range(4)) responder.sendToQueue(queue, Buffer.from(`${n}`));

  await expect.poll(() => replies).toEqual(["0", "1", "2", "3"]);
  expect(stolen).toEqual([]);
});

test("another broker's demand is explained and drawn as that broker, unless it is excluded", async () => {
  const network = await startNetwork(PAIR, { "a>b": { exclude: "queue:local" } });
  const { a, b } = network.brokers;
  const [near, far] = [await channelTo(a), await channelTo(b)];
  await far.prefetch(1);
  for (const name of ["orders", "local"]) {
    await far.assertQueue(name);
    await far.consume(name, () => {});
    await sendAll((await network.client("a")).queue(name), range(3));
  }
  await network.quiet();

  expect(await get(a, "queues/local/explain")).toMatchObject({ cause: "no-consumer" });
  expect((await get(a, "flow")).nodes).toContainEqual(expect.objectContaining({ kind: "link", name: "b" }));
  await near.deleteQueue("local", { ifUnused: true });
  near.on("error", () => {});
  await expect(near.deleteQueue("orders", { ifUnused: true })).rejects.toThrow("it has consumers");
});

test("explain names the broker whose consumers have no room", async () => {
  const network = await startNetwork(PAIR);
  const peer = await linkScriptedPeer(network.brokers.a);
  peer.announce({ kind: "demand", queue: "queue:orders" });
  await post(network.brokers.a, "queues/orders/messages");

  await expect
    .poll(async () => (await get(network.brokers.a, "queues/orders/explain")).explanation)
    .toContain('its consumer at broker "far" has no credit');
});

test("a test broker is not idle while a message waits for a link", async () => {
  const broker = await startBrokerForUsers({ name: "near" });
  const client = await connect(broker);
  onTestFinished(() => client.close().then(() => broker.close()));
  const peer = await linkScriptedPeer(broker);
  peer.announce({ kind: "feed", topic: "topic:news", isDurable: true });
  await until(async () => (await get(broker, "links")).items[0].reaches.length > 0);
  await client.topic("news").publish("one");

  await expect(broker.idle({ timeout: 30 })).rejects.toThrow("$network.far");

  await until(async () => peer.heard.arrivals.length > 0);
  peer.say({ type: "stored", bytes: 0, through: peer.heard.arrivals[0].position });
  await broker.idle();
});

test("a client that fails over can make its temporary queue again, but nobody can while it is in reach", async () => {
  const network = await startNetwork(PAIR);
  const connectTo = (name) => connectOpenWire(network.brokers[name], { connectionId: "ID:requester" });
  await (await connectTo("a")).createTemporary();
  await network.inStep();
  const intruder = await connectTo("b");
  await expect(intruder.createTemporary()).rejects.toThrow("Another connection has made");
  await intruder.logOut();

  await network.crash("a");
  await until(async () => (await network.link("b", "a")).state === "down");

  const again = await connectTo("b");
  await again.consume(await again.createTemporary());
});
