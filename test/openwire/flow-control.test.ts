import { expect, test, vi } from "vitest";
import { startTestBroker } from "../support/index.ts";
import { connectOpenWire, topic } from "./client.ts";
import { frame } from "./wire.ts";

const MEGABYTE = { bytes: Buffer.alloc(2 ** 20) };

test("a subscriber that stops reading holds nobody up, and then gets its messages and the news that still matters", async () => {
  await using broker = await startTestBroker();
  await using slow = await connectOpenWire(broker);
  await using other = await connectOpenWire(broker);
  const [news, stalled] = [await slow.watchTemporaries(), await slow.consume(topic("t"))];
  const inbox = await other.consume(topic("t"));
  slow.socket.pause();

  await other.sendAll(topic("t"), Array(30).fill(MEGABYTE));
  await inbox.take(30);
  await other.request({ type: 8, destination: await other.createTemporary(), operation: 1 });
  const replyTo = await other.createTemporary();
  await other.send(topic("t"), "last", { replyTo });
  slow.socket.resume();

  expect((await stalled.take(31)).at(-1).body.text).toBe("last");
  expect(news.items.map(({ data }) => data.destination)).toEqual([replyTo]);
});

test("a producer with no window is no longer read while its queue is full, and loses nothing", async () => {
  await using broker = await startTestBroker({ queues: { q: { maxMessages: 1, whenFull: "block" } } });
  await using producer = await connectOpenWire(broker);
  await using consumer = await connectOpenWire(broker);
  const answered = vi.fn();

  for (let count = 0; count < 10; count++) producer.write(producer.message("q", MEGABYTE));
  producer.request({ type: 4 }).then(answered);
  const inbox = await consumer.consume("q");
  const first = await inbox.next();
  for (let round = 0; round < 100; round++) await consumer.settle();
  expect(answered).not.toHaveBeenCalled();

  inbox.ack(first);
  for (let count = 1; count < 10; count++) inbox.ack(await inbox.next());
  await producer.settle();
  expect(answered).toHaveBeenCalled();
});

test.each(["ends", "is cut off"])("large frames that cannot be streamed wait until the oldest %s", async (ending) => {
  await using broker = await startTestBroker();
  await using oldest = await connectOpenWire(broker);
  await using waiting = await connectOpenWire(broker);
  await using small = await connectOpenWire(broker);
  const object = (client, megabytes) => ({
    ...client.message("q", { bytes: Buffer.alloc(megabytes * 2 ** 20) }),
    type: 26,
  });
  const whole = frame(object(oldest, 62));
  await new Promise((resolve) => oldest.socket.write(whole.subarray(0, -1), resolve));
  const answered = vi.fn();

  const sent = waiting.request({ ...object(waiting, 8), destination: topic("t") }).then(answered);
  for (let round = 0; round < 200; round++) await small.send(topic("t"), "goes on");
  expect(answered).not.toHaveBeenCalled();

  if (ending === "ends") oldest.socket.write(whole.subarray(-1));
  else oldest.socket.destroy();
  await sent;
});
