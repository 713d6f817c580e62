import amqplib from "amqplib";
import mqtt from "mqtt";
import { expect, onTestFinished, test } from "vitest";
import { get } from "../admin/support.ts";
import { range } from "../client/support.ts";
import { CHAIN, collect, PAIR, RING, startNetwork, take } from "./support.ts";

const publish = (client, topic, all) =>
  Promise.all(all.map((n) => client.topic(topic).publish(n, { properties: { n } })));
const subscriptionsOf = async (broker) => (await get(broker, "subscriptions")).items;

test.each([
  ["two brokers that dial each other", ["a>b", "b>a"], "ab", 1],
  ["a ring", RING, "abc", 2],
  ["a ring of four", ["a>b", "b>c", "c>d", "d>a"], "abcd", 3],
])("P32: in %s each subscriber gets one copy, and the links fall silent", async (_shape, links, names, crossings) => {
  const network = await startNetwork(links);
  const got = [];
  for (const name of names) got.push(collect(await (await network.client(name)).topic("news").subscribe()));
  await network.inStep();

  await (await network.client("a")).topic("news").publish("once");

  expect(await network.quiet()).toEqual({ crossings });
  await expect.poll(() => got).toEqual([...names].map(() => ["once"]));
});

test("a message crosses a link once however many want it, and not at all if none does", async () => {
  const network = await startNetwork(["a>h", "b>h", "c>h"]);
  const [a, b, c] = [await network.client("a"), await network.client("b"), await network.client("c")];
  const got = [
    collect(await b.topic("prices.#").subscribe({ selector: "n >= 8" })),
    collect(await b.topic("prices.eur").subscribe({ durable: "audit", selector: "n = 9" })),
    collect(await c.topic("prices.*").subscribe({ selector: "n = 9" })),
  ];
  await network.inStep();

  await publish(a, "prices.eur", range(10));
  await publish(a, "weather", range(10));

  await expect.poll(() => got).toEqual([[8, 9], [9], [9]]);
  await network.quiet();
  const received = await Promise.all([..."hbc"].map(async (name) => (await network.linksOf(name))[0].received));
  expect(received).toEqual([2, 2, 1]);
});

test("nothing crosses for a subscriber that has left", async () => {
  const network = await startNetwork(PAIR);
  await (await (await network.client("b")).topic("news").subscribe()).close();
  await network.inStep();

  await publish(await network.client("a"), "news", range(3));

  expect(await network.quiet()).toEqual({ crossings: 0 });
});

test("a durable subscription collects while a link is down, through crashes of every broker", async () => {
  const network = await startNetwork(CHAIN);
  await (await (await network.client("c")).topic("news").subscribe({ durable: "audit" })).close();
  await network.inStep();
  await network.cut("b>c");
  await publish(await network.client("a"), "news", [0, 1]);
  await network.cut("a>b");
  await publish(await network.client("a"), "news", [2]);

  for (const name of "abc") await network.crash(name);
  await network.start("a");
  await publish(await network.client("a"), "news", [3]);
  for (const name of "bc") await network.start(name);
  network.wires["a>b"].isOpen = true;
  await network.mend("b>c");
  await network.quiet();

  expect(await subscriptionsOf(network.brokers.c)).toMatchObject([{ ready: 4 }]);
  expect(await take(await (await network.client("c")).topic("news").subscribe({ durable: "audit" }), 4)).toEqual(
    range(4),
  );
});

test("P31: a durable subscriber that moves gets what was collected for it, once, and can move back", async () => {
  const network = await startNetwork(PAIR);
  const [a, b] = [await network.client("a"), await network.client("b")];
  const subscribe = (client) => client.topic("news").subscribe({ durable: "audit" });
  await (await subscribe(b)).close();
  await network.inStep();
  await publish(a, "news", range(5));
  await network.quiet();

  const moved = await subscribe(a);
  await publish(a, "news", [5]);
  expect(await take(moved, 6)).toEqual(range(6));
  await publish(b, "news", [6, 7]);
  await network.quiet();
  await moved.close();

  expect(await take(await subscribe(b), 2)).toEqual([6, 7]);
  await network.quiet();
  for (const broker of Object.values(network.brokers)) {
    await expect.poll(() => subscriptionsOf(broker)).toMatchObject([{ ready: 0, unacknowledged: 0 }]);
  }
});

test.each(["a", "b"])("unsubscribing on %s ends a subscription that has been on both", async (name) => {
  const network = await startNetwork(PAIR);
  const subscribe = async (where) => (await network.client(where)).topic("news").subscribe({ durable: "audit" });
  for (const where of "ba") {
    await (await subscribe(where)).close();
    await network.inStep();
  }

  await (await subscribe(name)).unsubscribe();

  for (const broker of Object.values(network.brokers)) await expect.poll(() => subscriptionsOf(broker)).toEqual([]);
});

test("another selector on another broker replaces a durable subscription", async () => {
  const network = await startNetwork(PAIR);
  const [a, b] = [await network.client("a"), await network.client("b")];
  await (await b.topic("news").subscribe({ durable: "audit" })).close();
  await network.inStep();

  const got = collect(await a.topic("news").subscribe({ durable: "audit", selector: "n = 1" }));
  await network.quiet();
  await publish(b, "news", range(3));

  await expect.poll(() => got).toEqual([1]);
  expect(await subscriptionsOf(network.brokers.b)).toEqual([]);
});

test("a virtual topic's queue gets one copy, on however many brokers it is", async () => {
  const network = await startNetwork(RING);
  const got = [];
  for (const name of "bc") {
    const queue = (await network.client(name)).queue("Consumer.billing.VirtualTopic.orders");
    await queue.receive();
    got.push(collect(queue.consume()));
  }
  await network.inStep();

  for (const name of "abc") await (await network.client(name)).topic("VirtualTopic.orders").publish(name);

  await network.quiet();
  await expect.poll(() => got.flat().toSorted()).toEqual(["a", "b", "c"]);
});

test("an MQTT device reaches an MQTT subscriber and a queue bound to amq.topic on another broker", async () => {
  const network = await startNetwork(PAIR);
  const [device, watcher] = await Promise.all(
    [..."ab"].map((name) => mqtt.connectAsync(`mqtt://127.0.0.1:${network.brokers[name].port}`)),
  );
  const connection = await amqplib.connect(network.brokers.b.url);
  onTestFinished(() => Promise.all([device.endAsync(), watcher.endAsync(), connection.close()]));
  const got = [];
  watcher.on("message", (topic, body) => got.push(`${topic} ${body}`));
  await watcher.subscribeAsync("lamps/+", { qos: 1 });
  const channel = await connection.createChannel();
  const { queue } = await channel.assertQueue("", { exclusive: true });
  await channel.bindQueue(queue, "amq.topic", "lamps.#");
  await channel.consume(queue, ({ fields, content }) => got.push(`${fields.routingKey} ${content}`), { noAck: true });
  await network.inStep();

  await device.publishAsync("lamps/hall", "on", { qos: 1 });

  await expect.poll(() => got.toSorted()).toEqual(["lamps.hall on", "lamps/hall on"]);
  expect(await network.quiet()).toEqual({ crossings: 1 });
});

test("a publication in a transaction crosses only if that commits", async () => {
  const network = await startNetwork(PAIR);
  const a = await network.client("a");
  const got = collect(await (await network.client("b")).topic("news").subscribe());
  await network.inStep();

  const undone = a.transaction(async (tx) => {
    await tx.topic("news").publish("undone");
    throw new Error("no");
  });
  await expect(undone).rejects.toThrow("no");
  await a.transaction((tx) => tx.topic("news").publish("done"));

  expect(await network.quiet()).toEqual({ crossings: 1 });
  await expect.poll(() => got).toEqual(["done"]);
});

test("a topic's forwarding is done once, where the message is published", async () => {
  const all = { topics: { news: { forwardTo: "queue:archive", forwardOnly: false } } };
  const network = await startNetwork(PAIR, { all });
  await (await network.client("b")).topic("news").subscribe();
  await network.inStep();

  await publish(await network.client("a"), "news", [1]);

  expect(await network.quiet()).toEqual({ crossings: 1 });
  expect([await network.depth("a", "archive"), await network.depth("b", "archive")]).toEqual([1, 0]);
});
