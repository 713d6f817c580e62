import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { expect, test } from "vitest";
import { SimulatedDisk } from "../../src/store/disk/simulated-disk.ts";
import { FakeClock } from "../support/index.ts";
import { connect, consume, drain, openChannel, publish, send, settle, setUp, texts } from "./clients.ts";
import { frame, header, method, publishFrames, RawPeer } from "./raw-peer.ts";

const BODY = "x".repeat(50_000);
const MIB = 2 ** 20;
const HOLDS_ONE = { queues: { q: { maxMessages: 1, whenFull: "block" } } };
const slowDisk = () => new SimulatedDisk({ seed: 1, defer: (step) => setTimeout(step, 2) });

test("a held-back publisher hears that it is blocked, and its own acks set it going again", async () => {
  const clock = new FakeClock();
  const { connection, channel } = await setUp({ clock, ...HOLDS_ONE });
  const inbox = await consume(channel, "q");
  let confirmed = 0;
  const sends = ["a", "b", "c"].map((body) => send(channel, "q", body).then(() => confirmed++));
  await settle(channel);
  clock.advance(1000);
  await once(connection, "blocked");
  expect(confirmed).toBe(1);

  const unblocked = once(connection, "unblocked");
  for (const body of ["a", "b", "c"]) {
    const message = await inbox.next();
    expect(texts([message])).toEqual([body]);
    channel.ack(message);
  }

  await Promise.all([...sends, unblocked]);
});

test("a publisher that outruns a full queue is not read, gets heartbeats, and loses nothing", async () => {
  const clock = new FakeClock();
  const { broker, channel } = await setUp({ clock, ...HOLDS_ONE });
  const peer = await RawPeer.open(broker, { heartbeat: 1 });
  const count = 400;
  peer.send(...Array(count).fill(publishFrames(1, "q", BODY)), method(1, "basic.qos"));
  for (let round = 0; round < 100; round++) await settle(channel);

  clock.advance(60_000);

  expect((await peer.through("heartbeat")).map(({ name }) => name)).toEqual(["heartbeat"]);
  expect(await (await consume(channel, "q", { noAck: true })).take(count)).toHaveLength(count);
  await peer.until("basic.qos-ok");
});

test("a silent client is dropped after two heartbeats, and its exclusive queue goes", async () => {
  const clock = new FakeClock();
  const { broker, channel } = await setUp({ clock });
  const peer = await RawPeer.open(broker, { heartbeat: 10 });
  await peer.call(1, "queue.declare", { queue: "mine", exclusive: true });

  clock.advance(19_000);
  await peer.call(1, "basic.qos");
  clock.advance(30_000);

  expect(await peer.until("connection.close")).toMatchObject({ replyCode: 320 });
  await channel.assertQueue("mine", { exclusive: true });
});

test("a consumer that stops reading is given no more, and gets the rest when it reads again", async () => {
  const { broker, channel } = await setUp();
  const peer = await RawPeer.open(broker);
  await peer.call(1, "basic.consume", { queue: "q", noAck: true });
  peer.socket.pause();

  await send(channel, "q", ...Array(600).fill(BODY));

  expect((await channel.checkQueue("q")).messageCount).toBeGreaterThan(200);
  peer.socket.resume();
  for (let count = 0; count < 600; count++) await peer.until("body");
});

test("channel.flow stops and starts deliveries", async () => {
  const { broker, channel } = await setUp();
  const peer = await RawPeer.open(broker);
  await peer.call(1, "basic.consume", { queue: "q" });

  await peer.call(1, "channel.flow", { active: false });
  await send(channel, "q", "a");

  expect(await channel.checkQueue("q")).toMatchObject({ messageCount: 1 });
  await peer.call(1, "channel.flow", { active: true });
  await peer.until("basic.deliver");
});

test("a large body is delivered, got and returned whole, in order with its neighbours", async () => {
  const { broker, channel } = await setUp();
  const large = randomBytes(5 * MIB);
  const returned = [];
  channel.on("return", ({ content }) => returned.push(content.equals(large)));
  await send(channel, "q", "a", large, "b", large);
  const reader = await openChannel(await connect(broker));
  await reader.prefetch(3);

  const [first, second, third] = await (await consume(reader, "q")).take(3);
  const [last] = await drain(channel, "q");
  await publish(channel, "", "nowhere", large, { mandatory: true });

  expect(texts([first, third])).toEqual(["a", "b"]);
  expect([second.content.equals(large), last.content.equals(large), ...returned]).toEqual([true, true, true]);
});

test("basic.get sees a large publish that came just before it", async () => {
  const { connection } = await setUp({ disk: slowDisk() });
  const channel = await openChannel(connection, { confirms: false });

  channel.sendToQueue("q", Buffer.alloc(5 * MIB), { persistent: true });

  expect((await channel.get("q")).content?.length).toBe(5 * MIB);
});

test("basic.get is not stuck behind a large publish that waits for the room it makes", async () => {
  const clock = new FakeClock();
  const { broker, channel } = await setUp({ clock, ...HOLDS_ONE });
  await send(channel, "q", "first");
  const peer = await RawPeer.open(broker);
  peer.send(largePublishFrames({ routingKey: "q" }));
  peer.send(method(1, "basic.get", { queue: "q", noAck: true }));
  await peer.call(2, "channel.open");

  clock.advance(5000);

  expect(Buffer.from((await peer.until("body")).bytes).toString()).toBe("first");
  expect((await (await consume(channel, "q")).next()).content).toHaveLength(5 * MIB);
});

test("other channels are served while a large body goes out, and its own close waits for it", async () => {
  const { broker, channel } = await setUp();
  await send(channel, "q", Buffer.alloc(24 * MIB));
  const peer = await RawPeer.open(broker);

  await peer.call(1, "basic.get", { queue: "q" });
  peer.send(method(1, "channel.close"), method(2, "channel.open"));

  const frames = await peer.through("channel.close-ok");
  const bodies = frames.filter(({ name }) => name === "body");
  expect(bodies.reduce((sum, { bytes }) => sum + bytes.length, 0)).toBe(24 * MIB);
  expect(frames.slice(0, frames.indexOf(bodies.at(-1))).map(({ name }) => name)).toContain("channel.open-ok");
});

test("bodies on two channels may be interleaved, and one that is cut short leaves nothing", async () => {
  const { broker, channel } = await setUp();
  const peer = await RawPeer.open(broker);
  const begin = (number, size) => [method(number, "basic.publish", { routingKey: "q" }), header(number, size)];
  const piece = (number, text) => frame(3, number, Buffer.from(text));
  peer.send(method(2, "channel.open"), method(3, "channel.open"), ...begin(1, 4), ...begin(2, 4), ...begin(3, 5 * MIB));

  peer.send(piece(1, "ab"), piece(3, BODY), piece(2, "wx"), piece(2, "yz"), piece(1, "cd"));
  await peer.call(0, "connection.close");

  expect(texts(await drain(channel, "q"))).toEqual(["wxyz", "abcd"]);
});

test("basic.get is answered while channel.flow has stopped deliveries", async () => {
  const { broker, channel } = await setUp();
  await send(channel, "q", "a");
  const peer = await RawPeer.open(broker);
  await peer.call(1, "channel.flow", { active: false });

  await peer.call(1, "basic.get", { queue: "q" });
  peer.send(method(1, "basic.get", { queue: "q" }));

  await peer.until("basic.get-empty");
});

test("basic.get on a congested socket is answered once the client reads again", async () => {
  const { broker, channel } = await setUp();
  await channel.assertQueue("other");
  await send(channel, "other", "wanted");
  const peer = await RawPeer.open(broker);
  await peer.call(1, "basic.consume", { queue: "q", noAck: true });
  peer.socket.pause();
  await send(channel, "q", ...Array(600).fill(BODY));

  peer.send(method(1, "basic.get", { queue: "other" }));
  await settle(channel);
  peer.socket.resume();

  const before = await peer.through("basic.get-ok");
  expect(before.filter(({ name }) => name === "basic.deliver").length).toBeLessThan(600);
});

test("what is held back counts for the whole connection, however many channels it is spread over", async () => {
  const { broker, channel } = await setUp(HOLDS_ONE);
  await send(channel, "q", "first");
  const peer = await RawPeer.open(broker);
  const numbers = Array.from({ length: 200 }, (_, index) => index + 2);

  for (const number of numbers) peer.send(method(number, "channel.open"), publishFrames(number, "q", BODY));
  for (let round = 0; round < 100; round++) await settle(channel);

  expect(peer.received.length).toBeLessThan(150);
  expect(await (await consume(channel, "q", { noAck: true })).take(201)).toHaveLength(201);
});

test("a client that does not read its large returns is not read either, and then gets them all", async () => {
  const { broker, channel } = await setUp();
  const peer = await RawPeer.open(broker);
  peer.socket.pause();

  for (let count = 0; count < 6; count++) peer.send(largePublishFrames({ routingKey: "nowhere", mandatory: true }));
  peer.send(publishFrames(1, "q", "last"));
  for (let round = 0; round < 300; round++) await settle(channel);

  expect(await channel.checkQueue("q")).toMatchObject({ messageCount: 0 });
  peer.socket.resume();
  for (let count = 0; count < 6; count++) await peer.until("basic.return");
  expect(texts([await (await consume(channel, "q")).next()])).toEqual(["last"]);
});

test.for([
  [1, "channel.close", {}],
  [0, "connection.close", {}],
  [1, "exchange.delete", { exchange: "brief" }],
])("a large publish is in its queue by the answer to a following %i %s", async ([number, name, values]) => {
  const { broker, channel } = await setUp({ disk: slowDisk() });
  await channel.assertExchange("brief", "fanout");
  await channel.bindQueue("q", "brief", "");
  const peer = await RawPeer.open(broker);

  peer.send(largePublishFrames({ exchange: "brief" }));
  await peer.call(number, name, values);

  expect(await channel.checkQueue("q")).toMatchObject({ messageCount: 1 });
});

test("a close that waits for a large publish is answered, though that publish is refused", async () => {
  const { broker } = await setUp({ disk: slowDisk() });
  const peer = await RawPeer.open(broker);

  peer.send(largePublishFrames({ exchange: "missing" }), method(1, "channel.close"));

  expect(await peer.through("channel.close-ok")).toMatchObject([{ replyCode: 404 }, {}]);
});

test("a publisher that dies while it is not being read is noticed during the block", async () => {
  const clock = new FakeClock();
  const { broker, channel } = await setUp({ clock, ...HOLDS_ONE });
  await channel.assertQueue("work");
  await send(channel, "work", "held");
  const [live, dead] = [await RawPeer.open(broker, { heartbeat: 1 }), await RawPeer.open(broker, { heartbeat: 1 })];
  await dead.call(1, "basic.get", { queue: "work" });
  for (const peer of [live, dead]) peer.send(...Array(400).fill(publishFrames(1, "q", BODY)));
  for (let round = 0; round < 100; round++) await settle(channel);
  const work = await consume(channel, "work");

  dead.socket.resetAndDestroy();
  await dead.closed;
  for (let second = 0; second < 10; second++) {
    clock.advance(1000);
    await settle(channel);
  }

  expect(texts(work.waiting)).toEqual(["held"]);
  expect(new Set(live.received.map(({ name }) => name))).toEqual(new Set(["heartbeat"]));
});

test("publishes on either side of a refused one are acknowledged, and it is not", async () => {
  const { channel } = await setUp();
  await channel.assertQueue("full", { arguments: { "x-max-length": 1, "x-overflow": "reject-publish" } });
  const queues = ["full", "q", "full", "q", "q", "full", "full", "q", "full"];

  const outcomes = await Promise.allSettled(queues.map((queue) => send(channel, queue, "a")));

  const expected = queues.map((queue, index) => (queue === "q" || index === 0 ? "fulfilled" : "rejected"));
  expect(outcomes.map(({ status }) => status)).toEqual(expected);
});

test("a connection's consumers are limited, and a closed channel gives its own back", async () => {
  const { broker } = await setUp();
  const peer = await RawPeer.open(broker);
  await peer.call(2, "channel.open");
  peer.send(...Array(9999).fill(method(1, "basic.consume", { queue: "q", noWait: true })));
  await peer.call(2, "basic.consume", { queue: "q" });

  peer.send(method(1, "basic.consume", { queue: "q" }));

  expect(await peer.until("channel.close")).toMatchObject({ channel: 1, replyCode: 406 });
  await peer.call(2, "basic.consume", { queue: "q" });
});

function largePublishFrames(values) {
  const pieces = Array(80).fill(frame(3, 1, Buffer.alloc(MIB / 16)));
  return Buffer.concat([method(1, "basic.publish", values), header(1, 5 * MIB), ...pieces]);
}
