import fc from "fast-check";
import { expect, test } from "vitest";
import { FakeClock } from "../support/index.ts";
import { RawClient } from "../support/raw-client.ts";
import { connect, drain, refusal, send, setUp, texts } from "./clients.ts";
import { frame, header, login, method, publishFrames, RawPeer, withHeaders } from "./raw-peer.ts";

const BODY = Buffer.from("x");
const PUBLISH = method(1, "basic.publish", { routingKey: "q" });
const latin1 = (text) => Buffer.from(text, "latin1");

function nested(depth) {
  let value = latin1("V");
  for (let level = 0; level < depth; level++) {
    value = Buffer.concat([latin1("A\0\0\0\0"), value]);
    value.writeUInt32BE(value.length - 5, 1);
  }
  return withHeaders(Buffer.concat([latin1("\x01n"), value]));
}

test.each([
  ["a missing queue", (channel) => channel.checkQueue("none"), [404, 50, 10]],
  ["a missing exchange", (channel) => channel.checkExchange("none"), [404, 40, 10]],
  ["consuming from a missing queue", (channel) => channel.consume("none", () => {}), [404, 60, 20]],
  ["a get from a missing queue", (channel) => channel.get("none"), [404, 60, 70]],
  ["an empty name with no queue declared", (channel) => channel.purgeQueue(""), [404, 50, 30]],
  ["publishing to a missing exchange", (channel) => channel.publish("none", "", BODY), [404, 60, 40]],
  ["publishing to an internal exchange", (channel) => channel.publish("inner", "", BODY), [403, 60, 40]],
  ["a reserved name", (channel) => channel.assertQueue("amq.mine"), [403, 50, 10]],
  ["another connection's queue", (channel) => channel.checkQueue("theirs"), [405, 50, 10]],
  ["a different declaration", (channel) => channel.assertQueue("q", { autoDelete: true }), [406, 50, 10]],
  ["an unknown delivery tag", (channel) => channel.ack({ fields: { deliveryTag: 9 } }), [406, 60, 80]],
  ["another's user-id", (channel) => channel.sendToQueue("q", BODY, { userId: "root" }), [406, 60, 40]],
  ["a malformed expiration", (channel) => channel.sendToQueue("q", BODY, { expiration: "-1" }), [406, 60, 40]],
  ["a CC that is no array", (channel) => channel.sendToQueue("q", BODY, { headers: { CC: "a" } }), [406, 60, 40]],
  ["too many CC keys", (channel) => channel.sendToQueue("q", BODY, { CC: Array(1001).fill("a") }), [406, 60, 40]],
  ["a body over the limit", (channel) => channel.sendToQueue("q", Buffer.alloc(200_000)), [406, 60, 40]],
  [
    "direct reply-to with no consumer",
    (channel) => channel.sendToQueue("q", BODY, { replyTo: "amq.rabbitmq.reply-to" }),
    [406, 60, 40],
  ],
  [
    "a reply consumer that acknowledges",
    (channel) => channel.consume("amq.rabbitmq.reply-to", () => {}),
    [406, 60, 20],
  ],
  [
    "a malformed selector",
    (channel) => channel.consume("q", () => {}, { arguments: { "x-selector": "a =" } }),
    [406, 60, 20],
  ],
])("%s costs only its channel", async (_, act, [code, classId, methodId]) => {
  const { broker, connection, channel } = await setUp({ limits: { messageSize: 100_000 } });
  await channel.assertExchange("inner", "fanout", { internal: true });
  await (await (await connect(broker)).createChannel()).assertQueue("theirs", { exclusive: true });

  expect(await refusal(connection, act)).toMatchObject({ code, classId, methodId });

  await send(channel, "q", "fine");
  expect(texts(await drain(channel, "q"))).toEqual(["fine"]);
});

test.each([
  ["an unknown frame type", [frame(9, 1, BODY)], 501],
  ["a frame with no end", [latin1("\x01\0\x01\0\0\0\0x")], 501],
  ["a frame over the limit, known by its head", [latin1("\x03\0\x01\x7f\0\0\0")], 501],
  ["a body longer than stated", [PUBLISH, header(1, 1), frame(3, 1, latin1("ab"))], 501],
  ["a method cut short", [frame(1, 1, latin1("\0\x32\0\x0a\0\0\x09a"))], 502],
  ["an unknown field type", [publishFrames(1, "q", "x", withHeaders(latin1("\x01a?")))], 502],
  ["headers nested too deeply", [publishFrames(1, "q", "x", nested(65))], 502],
  ["a method that only a broker sends", [method(1, "basic.get-empty")], 503],
  ["a second login", [login()], 503],
  ["a channel that is not open", [method(2, "basic.qos")], 504],
  ["opening a channel twice", [method(1, "channel.open")], 504],
  ["a body with no publish", [frame(3, 1, BODY)], 505],
  ["a method within a publish", [PUBLISH, method(1, "basic.qos")], 505],
  ["a channel beyond the limit", [method(2048, "channel.open")], 530],
  ["a consumer tag used twice", Array(2).fill(method(1, "basic.consume", { queue: "q", consumerTag: "t" })), 530],
  ["an unknown method", [frame(1, 1, latin1("\0\x63\0\x01"))], 540],
  ["the immediate flag", [method(1, "basic.publish", { immediate: true })], 540],
  ["too many unfinished bodies", Array.from({ length: 70 }, (_, index) => unfinished(index + 2)), 506],
])("%s costs only its connection", async (_, frames, replyCode) => {
  const { broker, channel } = await setUp();
  const peer = await RawPeer.open(broker);

  peer.send(...frames);

  expect(await peer.until("connection.close")).toMatchObject({ replyCode });
  await peer.closed;
  expect(await drain(channel, "q")).toEqual([]);
});

function unfinished(channel) {
  const begun = [method(channel, "basic.publish"), header(channel, 4_000_000), frame(3, channel, BODY)];
  return Buffer.concat([method(channel, "channel.open"), ...begun]);
}

test.each([
  ["a large frame", [frame(1, 0, Buffer.alloc(20_000))], 501],
  ["a channel", [method(1, "channel.open")], 504],
  ["an unknown mechanism", [method(0, "connection.start-ok", { mechanism: "GUESS" })], 503],
  ["a tiny frame-max", [login(), method(0, "connection.tune-ok", { frameMax: 100 })], 530],
  [
    "an unknown virtual host",
    [login(), method(0, "connection.tune-ok"), method(0, "connection.open", { virtualHost: "x" })],
    530,
  ],
])("before login, %s is refused", async (_, frames, replyCode) => {
  const peer = await RawPeer.greeted((await setUp()).broker);

  peer.send(...frames);

  expect(await peer.until("connection.close")).toMatchObject({ replyCode });
});

test("a client that does not log in is dropped", async () => {
  const clock = new FakeClock();
  const peer = await RawPeer.greeted((await setUp({ clock })).broker);

  clock.advance(31_000);

  await peer.closed;
  expect(peer.received).toEqual([]);
});

test("a 0-9 client is served, and a 0-8 client is told the version to speak", async () => {
  const { broker } = await setUp();
  using old = await RawClient.connect(broker.port);
  old.socket.write("AMQP\x01\x01\x08\x00");

  const peer = await RawPeer.greeted(broker, latin1("AMQP\x01\x01\x00\x09"));

  expect(peer.start).toMatchObject({ versionMajor: 0, versionMinor: 9 });
  expect(await old.closed).toBe("AMQP\x00\x00\x09\x01");
});

test("py-amqp's tag for a long reaches amqplib in a form that it reads", async () => {
  const { broker, channel } = await setUp();
  const peer = await RawPeer.open(broker);

  peer.send(
    publishFrames(1, "q", "x", withHeaders(latin1("\x01nL\0\0\x01\0\0\0\0\0"))),
    publishFrames(1, "q", "y", nested(64)),
  );
  await peer.call(1, "basic.qos");

  const [long, deep] = await drain(channel, "q");
  expect(long.properties.headers).toEqual({ n: 2 ** 40 });
  expect(deep.properties.headers.n.flat(64)).toEqual([null]);
});

test("a damaged conversation never causes a fault in the broker", { timeout: 30_000 }, async () => {
  const { broker, channel } = await setUp();
  const conversation = Buffer.concat([
    method(1, "queue.declare", { queue: "f", arguments: new Map([["x-max-length", { type: "int", value: 5 }]]) }),
    method(1, "queue.bind", { queue: "f", exchange: "amq.topic", routingKey: "a.#" }),
    method(1, "tx.select"),
    method(1, "basic.consume", { queue: "f", arguments: new Map([["x-selector", "n IS NULL"]]) }),
    publishFrames(1, "f", "body", withHeaders(latin1("\x07x-delayI\0\0\0\0\x02CCA\0\0\0\x06S\0\0\0\x01f"))),
    method(1, "tx.commit"),
    method(1, "basic.get", { queue: "f" }),
    method(1, "basic.nack", { multiple: true }),
    method(1, "queue.delete", { queue: "f" }),
  ]);
  const damage = fc.array(fc.tuple(fc.nat(conversation.length - 1), fc.nat(255)), { minLength: 1, maxLength: 3 });

  for (const changes of fc.sample(damage, { seed: 5, numRuns: 200 })) {
    const bytes = Buffer.from(conversation);
    for (const [at, value] of changes) bytes[at] = value;
    const peer = await RawPeer.open(broker);
    peer.socket.end(Buffer.concat([bytes, method(0, "connection.close")]));
    await peer.closed;
  }

  expect(broker.logged.filter(({ level }) => level === "error")).toEqual([]);
  await send(channel, "q", "fine");
});
