import rhea from "rhea";
import { expect, test } from "vitest";
import { bodyHead, Sections } from "../../src/protocols/amqp10/codec/index.ts";
import { RecordingLogger, startTestBroker } from "../support/index.ts";
import { hash } from "../support/large-bodies.ts";
import { connectRawStomp } from "../support/raw-client.ts";
import { attachFrame, BEGIN, FrameClient } from "./support/frame-client.ts";
import { BYTES, eventually, MiB, startOnFiles, TEXT } from "./support/large.ts";
import { connectRhea } from "./support/rhea-client.ts";

const ACCEPTED = { kind: "accepted" };
const { data_section, data_sections } = rhea.message;
const DATA = Buffer.concat([bodyHead("data", "bytes", BYTES.length), BYTES]);

/** Sends the bytes as one delivery, and leaves it unfinished. */
function begin(client, handle: number, bytes: Uint8Array) {
  client.transfer(handle, new Uint8Array(0), { more: true });
  for (let at = 0; at < bytes.length; at += MiB / 2) {
    client.send({ kind: "transfer", handle, more: true }, bytes.subarray(at, at + MiB / 2));
  }
}

async function payloadOfNext(client) {
  const payloads = [];
  for (let more = true; more; ) {
    const frame = await client.next("transfer");
    payloads.push(frame.payload);
    more = frame.more;
  }
  return Buffer.concat(payloads);
}

test.each([
  ["a data section", data_section(BYTES), (body) => body.content, BYTES],
  ["data sections", data_sections([BYTES.subarray(0, 9), BYTES.subarray(9)]), (body) => body.content, BYTES],
  ["a binary", BYTES, (body) => body, BYTES],
  ["a string", TEXT, (body) => body.normalize(), TEXT],
])("%s waits in a file, survives a restart and comes back as one section", async (_, body, contentOf, content) => {
  const rig = await startOnFiles();
  using producer = await connectRhea(rig.broker);
  const rest = { durable: true, subject: "s", application_properties: { n: 1 }, footer: { sum: "f" } };
  await (await producer.sender()).send({ ...rest, to: "a", body });
  expect(rig.bodyFiles()).toHaveLength(1);

  await rig.restart();
  using consumer = await connectRhea(rig.broker);
  const { body: received, delivery, ...others } = await (await consumer.receiver("a")).next();
  expect(hash(contentOf(received))).toBe(hash(content));
  expect(others).toMatchObject(rest);
  delivery.accept();
  await eventually(rig.bodyFiles).toEqual([]);
});

test("a large body of another kind is carried whole", async () => {
  const { broker, bodyFiles } = await startOnFiles();
  using client = await connectRhea(broker);
  await (await client.sender("a")).send({ body: [1, BYTES] });
  expect(bodyFiles()).toEqual([]);
  expect(hash((await (await client.receiver("a")).next()).body[1])).toBe(hash(BYTES));
});

test("subscribers share one file, and messages keep their order around it", async () => {
  const { broker, bodyFiles } = await startOnFiles();
  using client = await connectRhea(broker);
  const subscribers = [await client.receiver("topic://t"), await client.receiver("topic://t")];
  await (await client.sender("topic://t")).sendAll(["before", TEXT, "after"]);
  expect(bodyFiles()).toHaveLength(1);
  for (const subscriber of subscribers) {
    expect((await subscriber.bodies()).map(hash)).toEqual(["before", TEXT, "after"].map(hash));
  }
  await eventually(bodyFiles).toEqual([]);
});

test.each([
  ["is aborted", (client) => client.send({ kind: "transfer", handle: 0, aborted: true })],
  ["loses its link", (client) => client.send({ kind: "detach", handle: 0 })],
  ["loses its session", (client) => client.send({ kind: "end" })],
  ["loses its connection", (client) => client.socket.destroy()],
  ["ends too soon", (client) => client.send({ kind: "transfer", handle: 0 })],
  ["has no destination", (client) => client.send({ kind: "transfer", handle: 0 }, DATA.subarray(-1))],
  ["passes the size limit", (client) => client.send({ kind: "transfer", handle: 0, more: true }, Buffer.alloc(9999))],
])("a half-received message that %s leaves no file", async (how, end) => {
  const { broker, bodyFiles } = await startOnFiles({ limits: { messageSize: DATA.length + 1000 } });
  using client = await FrameClient.open(broker);
  await client.attach("sender", 0, how === "has no destination" ? "" : "a");
  begin(client, 0, DATA.subarray(0, -1));
  await eventually(bodyFiles).toHaveLength(1);
  end(client);
  await eventually(bodyFiles).toEqual([]);
  using other = await connectRhea(broker);
  expect(await (await other.receiver("a")).bodies()).toEqual([]);
});

test("others are served while 50 MB trickles in", async () => {
  const { broker } = await startOnFiles();
  using slow = await FrameClient.open(broker);
  await slow.attach("sender", 0, "large");
  using other = await connectRhea(broker);
  const [sender, receiver] = [await other.sender("small"), await other.receiver("small")];
  const body = Buffer.alloc(50e6, BYTES);
  slow.transfer(0, bodyHead("data", "bytes", body.length), { more: true });
  for (let at = 0; at < body.length; at += 10_000) {
    slow.send({ kind: "transfer", handle: 0, more: true }, body.subarray(at, at + 10_000));
    if (at % 2e6 !== 0) continue;
    await sender.send({ body: at, durable: true });
    expect(await receiver.bodies()).toEqual([at]);
  }
  slow.send({ kind: "transfer", handle: 0 });
  expect((await slow.next("disposition")).state).toEqual(ACCEPTED);
  expect(hash((await (await other.receiver("large")).next()).body.content)).toBe(hash(body));
});

/** A consumer that has had the first three frames of a large message, and has closed its window. */
async function stalledConsumer(flow = {}) {
  const rig = await startOnFiles();
  const other = await connectRhea(rig.broker);
  await (await other.sender("a")).sendAll([{ body: data_section(BYTES), durable: true }, "next"]);
  const client = await FrameClient.open(rig.broker);
  await client.attach("receiver", 0, "a");
  client.flow({ handle: 0, linkCredit: 5, incomingWindow: 3, ...flow });
  await client.next("flow");
  expect(client.transfersReceived).toBe(3);
  return { ...rig, client, other };
}

test("a large message keeps to the window, holds up no other session, and a drain ends after it", async () => {
  const { client, other } = await stalledConsumer({ drain: true });
  await (await other.sender("b")).send("meanwhile");
  client.send(BEGIN, undefined, 1);
  client.send(attachFrame("receiver", 0, "b"), undefined, 1);
  client.send({ ...BEGIN, kind: "flow", handle: 0, linkCredit: 1 }, undefined, 1);
  const { payload } = await client.inbox.next(({ kind, channel }) => kind === "transfer" && channel === 1);
  expect(rhea.message.decode(payload).body).toBe("meanwhile");
  expect(client.inbox.items.filter(({ drain }) => drain)).toEqual([]);

  client.flow({ nextIncomingId: 3 });
  expect(hash(new Sections(await payloadOfNext(client)).get("data"))).toBe(hash(BYTES));
  expect((await client.receive()).body).toBe("next");
  expect(await client.inbox.next(({ drain }) => drain)).toMatchObject({ deliveryCount: 5, linkCredit: 0 });
});

test("settling a large message early aborts its transfer", async () => {
  const { client, bodyFiles } = await stalledConsumer();
  client.settle(0, ACCEPTED);
  client.flow();
  await client.inbox.next(({ aborted }) => aborted);
  const { payload } = await client.inbox.next(({ deliveryId }) => deliveryId === 1);
  expect(rhea.message.decode(payload).body).toBe("next");
  await eventually(bodyFiles).toEqual([]);
});

test.each([
  ["detaches", (client) => client.ask({ kind: "detach", handle: 0 }, "detach"), 0],
  ["is dropped", (client) => client.socket.destroy(), 1],
])("what a consumer was receiving when it %s comes again whole", async (_, leave, deliveryCount) => {
  const { client, other, bodyFiles } = await stalledConsumer();
  await leave(client);
  const message = (await (await other.receiver("a")).take(2)).find(({ body }) => body !== "next");
  expect([hash(message.body.content), message.delivery_count ?? 0]).toEqual([hash(BYTES), deliveryCount]);
  message.delivery.accept();
  await eventually(bodyFiles).toEqual([]);
});

test("a link's max-message-size counts a large body, which stays in its queue", async () => {
  await using broker = await startTestBroker();
  using client = await connectRhea(broker);
  await (await client.sender("a")).send(BYTES);
  const refused = (await client.receiver("a", { max_message_size: BYTES.length })).next();
  await expect(refused).rejects.toMatchObject({ condition: "amqp:link:message-size-exceeded" });
  expect((await (await client.receiver("a")).bodies()).map(hash)).toEqual([hash(BYTES)]);
});

test("a damaged body is never taken for a message", async () => {
  const { broker, damageBody } = await startOnFiles({ logger: new RecordingLogger() });
  using client = await connectRhea(broker);
  await (await client.sender("a")).sendAll([{ body: BYTES, durable: true }, "next"]);
  damageBody();
  const damaged = (await client.receiver("a")).next();
  await expect(damaged).rejects.toMatchObject({ info: { "posthorn-code": "STORE_DAMAGED" } });
  using again = await connectRhea(broker);
  expect(await (await again.receiver("a")).bodies()).toEqual(["next"]);
});

test("large text from STOMP arrives as a string", async () => {
  await using broker = await startTestBroker();
  using stomp = await connectRawStomp(broker);
  stomp.socket.write(`SEND\ndestination:/queue/a\n\n${TEXT}\0`);
  using client = await connectRhea(broker);
  expect((await (await client.receiver("a")).next()).body === TEXT).toBe(true);
});
