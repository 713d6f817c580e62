import { createHash, randomBytes } from "node:crypto";
import { Readable } from "node:stream";
import amqplib from "amqplib";
import { expect, onTestFinished, test } from "vitest";
import { get, post, until } from "../admin/support.ts";
import { bodies, range, roundTrip, sendAll, takeAll } from "../client/support.ts";
import { CHAIN, collect, PAIR, RING, startNetwork, take } from "./support.ts";

const WAIT = { timeout: "20s" };

test.each([
  ["a", "b"],
  ["b", "a"],
])("a queue's messages go from %s to a consumer on %s, in order", async (from, to) => {
  const network = await startNetwork(PAIR);
  await sendAll((await network.client(from)).queue("orders"), range(500));

  expect(await take((await network.client(to)).queue("orders").consume(), 500)).toEqual(range(500));
  expect(await network.quiet()).toEqual({ crossings: 500 });
  expect(await network.depth(from, "orders")).toBe(0);
});

test.each([
  ["a chain", CHAIN, "c", 2],
  ["a star", ["a>h", "b>h", "c>h"], "c", 2],
  ["a tree", ["a>l", "b>l", "l>r", "r>m", "d>m"], "d", 4],
  ["a mesh", ["a>b", "a>c", "a>d", "b>c", "b>d", "c>d"], "d", 1],
])("in %s they take the shortest way", async (_shape, links, to, hops) => {
  const network = await startNetwork(links);
  await sendAll((await network.client("a")).queue("orders"), range(20));

  expect(await take((await network.client(to)).queue("orders").consume(), 20)).toEqual(range(20));
  expect(await network.quiet()).toEqual({ crossings: 20 * hops });
});

test("P32: with no consumer anywhere, messages stay where they were sent", async () => {
  const network = await startNetwork(RING);
  for (const name of "abc") await sendAll((await network.client(name)).queue("orders"), range(5));

  expect(await network.quiet()).toEqual({ crossings: 0 });
  expect(await network.depth("b", "orders")).toBe(5);
});

test("a consumer here comes first, and one elsewhere gets what it has no room for", async () => {
  const network = await startNetwork(PAIR);
  const [a, b] = [await network.client("a"), await network.client("b")];
  const far = collect(b.queue("orders").consume());
  const near = a.queue("orders").consume({ limit: 10 });
  const first = take(near, 10);
  await Promise.all([roundTrip(a), roundTrip(b)]);
  await network.inStep();

  await sendAll(a.queue("orders"), range(15));

  expect(await first).toEqual(range(10));
  await expect.poll(() => far).toEqual([10, 11, 12, 13, 14]);
});

test("a broker is given no more than its consumers have room for", async () => {
  const network = await startNetwork(CHAIN);
  await sendAll((await network.client("a")).queue("jobs"), range(100));

  const held = await (await network.client("c")).queue("jobs").receive(WAIT);

  expect(held.body).toBe(0);
  await network.quiet();
  expect(await network.depth("a", "jobs")).toBe(99);
});

test("only what a selector wants crosses, past any number that it does not", async () => {
  const network = await startNetwork(CHAIN);
  const queue = (await network.client("a")).queue("orders");
  await Promise.all(range(300).map((n) => queue.send(n, { properties: { n } })));

  const wanted = (await network.client("c")).queue("orders").consume({ selector: "n >= 298", prefetch: 1 });

  expect(await take(wanted, 2)).toEqual([298, 299]);
  expect(await network.quiet()).toEqual({ crossings: 4 });
});

test("a consumer of a pattern gets queues that only another broker has", async () => {
  const network = await startNetwork(PAIR);
  const a = await network.client("a");
  await a.queue("orders.early").send("early");
  const got = collect((await network.client("b")).queue("orders.#").consume());

  await a.queue("invoices").send("no");
  await a.queue("orders.late").send("late");

  await expect.poll(() => got.toSorted()).toEqual(["early", "late"]);
  expect(await network.quiet()).toEqual({ crossings: 2 });
});

test("P31: messages come back for a consumer that moves to the broker that they came from", async () => {
  const network = await startNetwork(PAIR);
  const [a, b] = [await network.client("a"), await network.client("b")];
  await Promise.all(range(20).map((n) => a.queue("orders").send(n, { dedupId: `order-${n}` })));
  await b.queue("orders").consume({ prefetch: 100 }).next();
  await network.quiet();
  await b.close();
  expect(await network.depth("b", "orders")).toBe(20);

  expect(await take(a.queue("orders").consume(), 20)).toEqual(range(20));
});

test("two brokers whose consumers are busy do not pass messages to and fro", async () => {
  const network = await startNetwork(PAIR);
  const [a, b] = [await network.client("a"), await network.client("b")];
  const [one, other] = [a, b].map((client) => client.queue("jobs").consume({ prefetch: 2 }).next());
  await Promise.all([roundTrip(a), roundTrip(b)]);
  await network.inStep();

  await Promise.all([a, b].map((client) => sendAll(client.queue("jobs"), range(50))));
  await Promise.all([one, other]);

  expect((await network.quiet()).crossings).toBeLessThanOrEqual(6);
});

test("the envelope crosses with the message, and does not reorder the link", async () => {
  const network = await startNetwork(CHAIN);
  const queue = (await network.client("a")).queue("orders");
  await queue.send({ n: 1 }, { priority: 8, group: "g", ttl: "1h", properties: { market: "Euronext" } });
  await queue.send("fleeting", { persistent: false });

  const far = (await network.client("c")).queue("orders");
  const [first, second] = [await far.receive(WAIT), await far.receive(WAIT)];

  expect(first).toMatchObject({ body: { n: 1 }, priority: 8, group: "g", properties: { market: "Euronext" } });
  expect(second).toMatchObject({ body: "fleeting", persistent: false });
});

test("a group stays with one broker while the consumers stay the same", async () => {
  const network = await startNetwork(["a>b", "a>c"]);
  const clients = [await network.client("b"), await network.client("c")];
  const got = clients.map((client) => collect(client.queue("orders").consume()));
  await Promise.all(clients.map(roundTrip));
  await network.inStep();
  const queue = (await network.client("a")).queue("orders");

  for (const n of range(40)) await queue.send(n, { group: `g${n % 4}` });

  await expect.poll(() => got.flat().length).toBe(40);
  for (const group of range(4)) {
    const shares = got.map((some) => some.filter((n) => n % 4 === group)).filter((share) => share.length > 0);
    expect(shares).toEqual([range(10).map((n) => 4 * n + group)]);
  }
});

test("a large body is streamed along a chain, in its place among the others", async () => {
  const network = await startNetwork(CHAIN);
  const large = randomBytes(21 * 2 ** 20);
  const middling = "m".repeat(700_000);
  const queue = (await network.client("a")).queue("files");
  await queue.send(middling);
  await queue.send(Readable.from([large]));
  await queue.send("last");

  const [first, second, third] = await take((await network.client("c")).queue("files").consume(), 3);

  const hash = (bytes) => createHash("sha256").update(bytes).digest("hex");
  expect([first === middling, hash(second), third]).toEqual([true, hash(large), "last"]);
});

test("a reply finds its temporary queue across a chain, and the likeness ends with it", async () => {
  const network = await startNetwork(CHAIN);
  const [a, c] = [await network.client("a"), await network.client("c")];
  c.queue("quotes").process(({ body }) => body * 2);
  const temporaries = async () =>
    (await get(network.brokers.c, "queues")).items.filter(({ name }) => name.startsWith("$temp"));

  expect((await a.queue("quotes").request(21, WAIT)).body).toBe(42);

  expect(await temporaries()).toHaveLength(1);
  await a.close();
  await expect.poll(temporaries).toEqual([]);
});

test.each(["amq.rabbitmq.reply-to", ""])("amqplib's request and reply works across a link, by %j", async (name) => {
  const network = await startNetwork(PAIR);
  const [client, server] = await Promise.all(
    ["a", "b"].map(async (broker) => {
      const connection = await amqplib.connect(network.brokers[broker].url);
      onTestFinished(() => connection.close());
      return connection.createChannel();
    }),
  );
  await server.assertQueue("rpc");
  await server.consume("rpc", ({ properties }) => server.sendToQueue(properties.replyTo, Buffer.from("pong")), {
    noAck: true,
  });
  await network.inStep();
  const replyTo = name || (await client.assertQueue("", { exclusive: true })).queue;
  const replies = [];
  await client.consume(replyTo, ({ content }) => replies.push(String(content)), { noAck: true });

  client.sendToQueue("rpc", Buffer.from("ping"), { replyTo });

  await expect.poll(() => replies).toEqual(["pong"]);
});

test("a consumer that polls is served after an empty answer or two", async () => {
  const network = await startNetwork(PAIR);
  await sendAll((await network.client("a")).queue("orders"), ["one", "two", "three"]);
  const connection = await amqplib.connect(network.brokers.b.url);
  onTestFinished(() => connection.close());
  const channel = await connection.createChannel();
  await channel.assertQueue("orders");

  const got = await until(() => channel.get("orders", { noAck: true }));

  expect(String(got.content)).toBe("one");
  await network.quiet();
  expect(await network.depth("a", "orders")).toBeGreaterThan(0);
});

test("while a link is down messages wait in their queue, where a consumer here can have them", async () => {
  const network = await startNetwork(PAIR);
  const [a, b] = [await network.client("a"), await network.client("b")];
  const far = collect(b.queue("orders").consume());
  await roundTrip(b);
  await network.inStep();
  await network.cut("a>b");

  await sendAll(a.queue("orders"), range(3));
  expect(bodies(await takeAll(a.queue("orders")))).toEqual(range(3));
  await post(network.brokers.a, "queues/orders/messages", "later");
  await network.mend("a>b");

  await expect.poll(() => far).toEqual(["later"]);
});
