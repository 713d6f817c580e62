import { expect, test } from "vitest";
import { parseDestinations } from "../../src/message/parse-destination.ts";
import { queueOf, start } from "./setup.ts";

const TRANSIENT = { durable: false };

/** A consumer that takes what it is offered within a send, and notes which way each message came. */
function listen(client, source, options = {}, takes = (_body) => true) {
  const seen = [];
  const consumer = client.session.createConsumer(
    { sources: parseDestinations(source), autoAck: true, ...options },
    {
      deliver: ({ body }) => seen.push(`queued ${body.text}`),
      deliverAtOnce: ({ body }) => takes(body.text) && seen.push(`at once ${body.text}`) > 0,
      closed: ({ code }) => seen.push(`closed ${code}`),
    },
  );
  return { seen, consumer };
}

test("a non-persistent message for a waiting consumer is counted and confirmed, and never stored", async () => {
  const { rig, client } = await start();
  const { seen, consumer } = listen(client, "q");
  client.sendAll("q", ["a", "b"], TRANSIENT);
  expect(seen).toEqual(["at once a", "at once b"]);
  expect(rig.journal.usage.memoryBytes).toBe(0);

  consumer.drain(() => seen.push("drained"));
  await rig.settle();
  expect([client.confirmed, seen.at(-1)]).toEqual([2, "drained"]);
  expect(queueOf(rig, "q").counters).toMatchObject({ enqueued: 2, delivered: 2, acknowledged: 2 });
});

test("it overtakes neither a message that waits for its sync nor one that was declined", async () => {
  const { rig, client } = await start();
  const { seen } = listen(client, "q", {}, (body) => body !== "declined");
  client.send("q", "persistent");
  client.send("q", "behind", TRANSIENT);
  await rig.settle();
  client.sendAll("q", ["first", "declined", "last"], TRANSIENT);
  await rig.settle();
  expect(seen).toEqual(["queued persistent", "queued behind", "at once first", "queued declined", "queued last"]);
});

test("credit, pauses, selectors, delays and transactions hold it back as ever", async () => {
  const { rig, client } = await start();
  const credited = listen(client, "credit", { credit: 1 });
  const [paused, ofPausedQueue, delayed, inTransaction] = ["p", "pq", "d", "t"].map((name) => listen(client, name));
  const selecting = listen(client, "s", { selector: "n = 1" });
  const browsing = listen(client, "b", { browse: true });
  paused.consumer.setPaused(true);
  queueOf(rig, "pq").setPaused(true);

  client.sendAll("credit", ["a", "b"], TRANSIENT);
  for (const name of ["p", "pq", "s", "b"]) client.send(name, "a", TRANSIENT);
  client.send("d", "a", { ...TRANSIENT, deliverAt: rig.clock.now() + 1000 });
  client.send("t", "a", { ...TRANSIENT, transaction: client.session.begin() });
  await rig.settle();
  expect([credited.seen, browsing.seen]).toEqual([["at once a"], ["queued a"]]);
  expect([paused, ofPausedQueue, selecting, delayed, inTransaction].flatMap(({ seen }) => seen)).toEqual([]);
  expect(["credit", "p", "pq", "s", "b", "d"].map((name) => queueOf(rig, name).table.size)).toEqual([1, 1, 1, 1, 1, 1]);
});

test("of a topic's subscribers, those that are not waiting get it from their queues", async () => {
  const { rig, client } = await start();
  const subscribers = [false, true, false, true, false].map((takes) => listen(client, "topic:t", {}, () => takes));
  client.send("topic:t", "a", TRANSIENT);
  await rig.settle();
  expect(subscribers.map(({ seen }) => seen.join())).toEqual([
    "queued a",
    "at once a",
    "queued a",
    "at once a",
    "queued a",
  ]);
});

test("a fault in one consumer costs that consumer, and neither the sender nor the message", async () => {
  const { rig, client } = await start();
  const { seen } = listen(client, "q", {}, () => {
    throw new Error("a bug");
  });
  client.sendAll("q", ["a", "b"], TRANSIENT);
  await rig.settle();
  expect([seen, client.confirmed]).toEqual([["closed INTERNAL"], 2]);
  expect(await rig.takeAll("q")).toEqual(["a", "b"]);
});
