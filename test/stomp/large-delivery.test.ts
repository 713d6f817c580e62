import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FakeClock, RecordingLogger, startTestBroker } from "../support/index.ts";
import { blobsIn, hash } from "../support/large-bodies.ts";
import { connectStomp } from "./clients.ts";
import { binary, connectBulk, dataDirectory, MIB, untilBodyFiles } from "./large-clients.ts";

/** More than the sockets' buffers hold. */
const BODY = binary(32);

/** A consumer that has stopped reading within the body. */
async function stalledConsumer(broker, { connect = "", subscribe = "" } = {}) {
  using producer = await connectBulk(broker);
  await producer.send("q", BODY);
  const consumer = await connectBulk(broker, connect);
  await consumer.subscribe("q", subscribe);
  await consumer.heads.next();
  consumer.socket.pause();
  return consumer;
}

test("every subscriber of a topic gets the large message, which is stored once", async () => {
  const data = dataDirectory();
  await using broker = await startTestBroker({ data });
  using first = await connectBulk(broker);
  using second = await connectBulk(broker);
  using producer = await connectBulk(broker);
  await first.subscribe("/topic/a", "ack:client\n");
  await second.subscribe("/topic/a");
  await second.subscribe("/topic/*");
  const body = binary(9);

  await producer.send("/topic/a", body);

  const frames = [await first.frames.next(), ...(await second.frames.take(2))];
  expect(frames.map((frame) => frame.hash)).toEqual(Array(3).fill(hash(body)));
  expect(blobsIn(data)).toHaveLength(1);
  first.socket.write(`ACK\nid:${frames[0].headers.ack}\n\n\0`);
  await untilBodyFiles(data, 0);
});

test("receipts, other messages and heart-beats wait behind a body, and never land in it", async () => {
  const clock = new FakeClock();
  await using broker = await startTestBroker({ clock });
  using consumer = await stalledConsumer(broker, { connect: "heart-beat:0,300\n" });
  await using other = await connectStomp(broker);
  const signal = await other.subscribe("signal");
  consumer.socket.write("SUBSCRIBE\nid:2\ndestination:small\nreceipt:r\n\n\0SEND\ndestination:small\n\nhello\0");
  consumer.socket.write("SEND\ndestination:signal\n\n\0");
  await signal.next();

  consumer.socket.on("data", () => clock.advance(300)).resume();

  expect(await consumer.frames.take(3)).toMatchObject([
    { hash: hash(BODY) },
    { command: "RECEIPT" },
    { hash: hash("hello") },
  ]);
  const beat = new Promise((resolve) => consumer.socket.once("data", resolve));
  clock.advance(300);
  expect(String(await beat)).toMatch(/^\n+$/);
});

test("DISCONNECT lets the body under way finish", async () => {
  await using broker = await startTestBroker();
  using consumer = await stalledConsumer(broker);
  await using other = await connectStomp(broker);

  consumer.socket.write("DISCONNECT\nreceipt:bye\n\n\0");
  await other.settle();
  consumer.socket.resume();

  expect(await consumer.frames.take(2)).toMatchObject([{ hash: hash(BODY) }, { headers: { "receipt-id": "bye" } }]);
  await consumer.closed;
});

test("a client that disconnects and reads no more does not keep the file", async () => {
  const [data, clock] = [dataDirectory(), new FakeClock()];
  await using broker = await startTestBroker({ data, clock });
  using consumer = await stalledConsumer(broker);
  const ticking = setInterval(() => clock.advance(5000), 20);

  consumer.socket.write("DISCONNECT\n\n\0");

  await untilBodyFiles(data, 0).finally(() => clearInterval(ticking));
});

test("a consumer lost within a body leaves the whole message to the next", async () => {
  const data = dataDirectory();
  await using broker = await startTestBroker({ data });
  (await stalledConsumer(broker, { subscribe: "ack:client\n" })).socket.destroy();

  using next = await connectBulk(broker);
  await next.subscribe("q");

  expect(await next.frames.next()).toMatchObject({ hash: hash(BODY), headers: { redelivered: "true" } });
  await untilBodyFiles(data, 0);
});

test("a damaged body closes the connection before its frame ends", async () => {
  const [data, logger] = [dataDirectory(), new RecordingLogger()];
  await using broker = await startTestBroker({ data, logger });
  using client = await connectBulk(broker);
  await client.send("q", binary(6));
  const path = join(data, blobsIn(data)[0]);
  const stored = readFileSync(path);
  stored[stored.length - MIB / 2] ^= 1;
  writeFileSync(path, stored);

  await client.subscribe("q", "ack:client\n");
  await client.closed;

  expect(client.heads.items).toHaveLength(1);
  expect(client.frames.items).toEqual([]);
  expect(JSON.stringify(logger.lines)).toContain("a large body could not be read");
});
