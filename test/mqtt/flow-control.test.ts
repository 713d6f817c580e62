import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LARGE_BODY_BYTES } from "../../src/message/large-body.ts";
import { connectStomp } from "../stomp/clients.ts";
import { dataDirectory } from "../stomp/large-clients.ts";
import { RecordingLogger, startTestBroker } from "../support/index.ts";
import { blobsIn } from "../support/large-bodies.ts";
import { connectRaw, LASTING, payloads, publish } from "./clients.ts";

test("no more than Receive Maximum are in flight, and a QoS 2 message counts until PUBCOMP", async () => {
  await using broker = await startTestBroker();
  const client = await connectRaw(broker, { properties: { receiveMaximum: 2 } });
  const publisher = await connectRaw(broker);
  await client.subscribe("t", 2);
  for (const [index, qos] of [1, 2, 1, 1].entries()) await publisher.publish("t", String(index), { qos });
  const [one, two, ...more] = await client.rest();
  expect(more).toEqual([]);

  await client.ask({ cmd: "pubrec", messageId: two.messageId });
  expect(await client.rest()).toEqual([]);
  client.send({ cmd: "pubcomp", messageId: two.messageId });
  expect(payloads(await client.rest())).toEqual(["2"]);
  client.send({ cmd: "puback", messageId: one.messageId, reasonCode: 0x80 });
  expect(payloads(await client.rest())).toEqual(["3"]);
});

test("a message waits while the identifier that falls to it is still in flight", async () => {
  await using broker = await startTestBroker();
  const [client, publisher] = await Promise.all([connectRaw(broker), connectRaw(broker)]);
  await client.subscribe("t");
  await publisher.publish("t", "first");
  const first = await client.next();
  const between = 0xc000 - 1;
  publisher.send(Buffer.concat(Array(between).fill(Buffer.of(0x30, 4, 0, 1, 0x74, 0))));
  await publisher.publish("t", "last");
  await client.take(between);
  expect(await client.rest()).toEqual([]);

  const last = await client.ask({ cmd: "puback", messageId: first.messageId });
  expect(last).toMatchObject({ payload: Buffer.from("last"), messageId: first.messageId, dup: false });
});

test("a message too large for a client is left out for that client alone", async () => {
  await using broker = await startTestBroker();
  const small = await connectRaw(broker, { properties: { maximumPacketSize: 40, topicAliasMaximum: 5 } });
  const [other, publisher] = await Promise.all([connectRaw(broker), connectRaw(broker)]);
  await Promise.all([small.subscribe("t"), other.subscribe("t")]);
  for (const size of [30, 29]) await publisher.publish("t", "x".repeat(size));

  expect(await small.rest()).toMatchObject([{ topic: "t", length: 38 }]);
  expect(await other.rest()).toHaveLength(2);
});

test("a publisher that is held back is still heard, so its own acknowledgements free it", async () => {
  await using broker = await startTestBroker({ topics: { "$sessions.#": { maxMessages: 1, whenFull: "block" } } });
  const client = await connectRaw(broker, { clientId: "s", ...LASTING });
  await client.subscribe("t");
  client.send(...[1, 2].map((messageId) => publish("t", String(messageId), { qos: 1, messageId })));
  const before = await client.rest();
  client.send({ cmd: "puback", messageId: before.find(({ cmd }) => cmd === "publish").messageId });

  const summary = (packets) => packets.map((packet) => `${packet.cmd} ${packet.payload ?? packet.messageId}`).sort();
  expect(summary(before)).toEqual(["puback 1", "publish 1"]);
  expect(summary(await client.take(2))).toEqual(["puback 2", "publish 2"]);
});

test("a held-back QoS 2 message that is sent again on a new connection arrives once", async () => {
  await using broker = await startTestBroker({ queues: { q: { maxMessages: 1, whenFull: "block" } } });
  const before = await connectRaw(broker, { clientId: "p", ...LASTING });
  await before.publish("$queue/q", "filler");
  const held = publish("$queue/q", "held", { qos: 2, messageId: 1 });
  before.send(held);
  expect(await before.rest()).toEqual([]);
  const after = await connectRaw(broker, { clientId: "p", ...LASTING });
  after.send({ ...held, dup: true }, publish("$queue/q", "last", { qos: 1, messageId: 2 }));

  const received = await (await connectStomp(broker)).subscribe("/queue/q");
  expect((await received.take(3)).map(({ body }) => body)).toEqual(["filler", "held", "last"]);
});

test("a subscriber that stops reading holds nobody up, and misses nothing", async () => {
  await using broker = await startTestBroker();
  const [stalled, reading, publisher] = await Promise.all([1, 2, 3].map(() => connectRaw(broker)));
  await Promise.all([stalled.subscribe("t", 0), reading.subscribe("t", 0)]);
  stalled.socket.pause();
  for (let index = 0; index < 150; index++) await publisher.publish("t", Buffer.alloc(100_000, index));

  const order = Array.from({ length: 150 }, (_, index) => index);
  expect((await reading.take(150)).map(({ payload }) => payload[0])).toEqual(order);
  stalled.socket.resume();
  expect((await stalled.take(150)).map(({ payload }) => payload[0])).toEqual(order);
});

test.for([4, 5])(
  "at level %i large payloads arrive whole and in order, and can be retained",
  async (protocolVersion) => {
    await using broker = await startTestBroker();
    const [client, late, publisher] = await Promise.all([1, 2, 3].map(() => connectRaw(broker, { protocolVersion })));
    await client.subscribe("t");
    const sent = [randomBytes(LARGE_BODY_BYTES + 1), randomBytes(5), randomBytes(LARGE_BODY_BYTES + 70_000)];
    publisher.send(
      ...sent.map((payload, index) => publish("t", payload, { qos: 1, messageId: index + 1, retain: true })),
    );
    await publisher.take(3);
    await late.subscribe("t");
    late.send({ cmd: "pingreq" });

    expect((await client.take(3)).map(({ payload }, index) => payload.equals(sent[index]))).toEqual([true, true, true]);
    expect((await late.take(2)).find(({ cmd }) => cmd === "publish").payload.equals(sent[2])).toBe(true);
  },
);

test("another protocol's large text arrives marked as text", async () => {
  await using broker = await startTestBroker();
  const client = await connectRaw(broker);
  await client.subscribe("t");
  const text = "é".repeat(LARGE_BODY_BYTES / 2 + 1);
  await (await connectStomp(broker)).send("/topic/t", text, { "content-type": "text/plain" });

  const { payload, properties } = await client.next();
  expect([String(payload) === text, properties.payloadFormatIndicator]).toEqual([true, true]);
});

test("a damaged large payload is never passed off as whole, and does not block what is behind it", async () => {
  const [data, logger] = [dataDirectory(), new RecordingLogger()];
  await using broker = await startTestBroker({ data, logger });
  const connect = () => connectRaw(broker, { clientId: "s", ...LASTING });
  const [away, publisher] = await Promise.all([connect(), connectRaw(broker)]);
  await away.subscribe("t");
  await away.drop();
  await publisher.publish("t", randomBytes(LARGE_BODY_BYTES + 1));
  await publisher.publish("t", "behind");
  const path = join(data, blobsIn(data)[0]);
  const stored = readFileSync(path);
  stored[stored.length - 1000] ^= 1;
  writeFileSync(path, stored);

  const first = await connect();
  await first.closed;

  expect(first.packets.items).toEqual([]);
  expect(payloads([await (await connect()).next()])).toEqual(["behind"]);
  expect(JSON.stringify(logger.lines)).toContain("could not be read");
});

test.for([
  { role: "publisher", heard: 3, unheard: 3 },
  { role: "subscriber", heard: 30, unheard: 4 },
])("a held-back $role is read past $heard MiB but no further, and loses nothing", async ({ role, heard, unheard }) => {
  await using broker = await startTestBroker({ queues: { q: { maxMessages: 1, whenFull: "block" } } });
  const [client, other] = await Promise.all([connectRaw(broker), connectRaw(broker)]);
  if (role === "subscriber") await client.subscribe("t");
  await client.publish("$queue/q", "filler");
  const mebibytes = (count) => Array(count * 16).fill(publish("$queue/q", Buffer.alloc(2 ** 16)));

  client.send(...mebibytes(heard));
  expect(await client.rest()).toEqual([]);
  client.send(...mebibytes(unheard), { cmd: "pingreq" });
  for (let round = 0; round < 100; round++) await other.rest();

  expect(client.packets.items).toEqual([]);
  const received = await (await connectStomp(broker)).subscribe("/queue/q");
  await received.take(1 + (heard + unheard) * 16);
  expect(await client.next()).toMatchObject({ cmd: "pingresp" });
});
