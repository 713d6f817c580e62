import { expect, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { SimulatedDisk } from "../../src/store/disk/simulated-disk.ts";
import { FakeClock } from "../support/index.ts";
import { startWithRabbit } from "./rabbit.ts";

test("a direct exchange goes by the whole key, and a fanout by none", async () => {
  const { channel, boundQueue, publish, bodiesIn } = await startWithRabbit();
  await channel.assertExchange("direct", "direct");
  await boundQueue("red", "direct", "colour.red");
  await boundQueue("star", "direct", "colour.*");
  await boundQueue("all", "amq.fanout", "ignored");
  await channel.bindExchange("amq.fanout", "direct", "colour.red");

  for (const key of ["colour.red", "colour.*", "colour"]) await publish("direct", key, key);

  expect(await bodiesIn("red")).toEqual(["colour.red"]);
  expect(await bodiesIn("star")).toEqual(["colour.*"]);
  expect(await bodiesIn("all")).toEqual(["colour.red"]);
});

test.each(["amq.topic", "own"])("the patterns of the topic exchange %s", async (exchange) => {
  const { channel, boundQueue, publish, bodiesIn } = await startWithRabbit();
  await channel.assertExchange(exchange, "topic");
  const expected = {
    "#": ["", "a", "a.b", "a.b.c", "a..c", "a.>"],
    "*": ["a"],
    "a.*": ["a.b", "a.>"],
    "a.>": ["a.>"],
    "#.c": ["a.b.c", "a..c"],
    "a.#.b": ["a.b"],
    "": [""],
  };
  for (const pattern of Object.keys(expected)) await boundQueue(`for ${pattern}`, exchange, pattern);

  for (const key of expected["#"]) await publish(exchange, key, key);

  for (const [pattern, keys] of Object.entries(expected))
    expect(await bodiesIn(`for ${pattern}`), pattern).toEqual(keys);
});

test("a headers exchange compares values, whatever their width", async () => {
  const { boundQueue, publish, bodiesIn } = await startWithRabbit();
  await boundQueue("all", "amq.headers", "", { size: { "!": "long", value: 5 }, kind: "a", "x-left-out": 1 });
  await boundQueue("any", "amq.headers", "", { "x-match": "any", size: 5, kind: "a" });
  await boundQueue("present", "amq.headers", "", { kind: null });
  await boundQueue("with-x", "amq.headers", "", { "x-match": "all-with-x", "x-zone": "eu" });

  await publish("amq.headers", "", "both", { headers: { size: 5, kind: "a" } });
  await publish("amq.headers", "", "size", { headers: { size: 5, "x-zone": "eu" } });
  await publish("amq.headers", "", "neither", { headers: { size: "5", kind: "b" } });

  expect(await bodiesIn("all")).toEqual(["both"]);
  expect(await bodiesIn("any")).toEqual(["both", "size"]);
  expect(await bodiesIn("present")).toEqual(["both", "neither"]);
  expect(await bodiesIn("with-x")).toEqual(["size"]);
});

test("a queue gets one copy through a cycle of exchanges, and through copied keys", async () => {
  const { channel, boundQueue, publish, bodiesIn } = await startWithRabbit();
  for (const name of ["a", "b"]) await channel.assertExchange(name, "fanout");
  await channel.bindExchange("a", "b", "");
  await channel.bindExchange("b", "a", "");
  await boundQueue("q", "a");
  await boundQueue("q", "b");

  await publish("a", "", "once", { CC: ["other"], BCC: ["hidden"] });

  expect(await bodiesIn("q")).toEqual(["once"]);
});

test("a fanout reaches more queues than a chain of forwards may", async () => {
  const { channel, publish, bodiesIn } = await startWithRabbit();
  for (let index = 0; index < 1100; index++) {
    await channel.assertQueue(`q${index}`, { durable: false });
    await channel.bindQueue(`q${index}`, "amq.fanout", "");
  }
  await publish("amq.fanout", "", "to all", { priority: 1 });
  expect(await bodiesIn("q1099")).toEqual(["to all"]);
});

test("what no binding wants goes to the alternate exchange, even one declared later, and is not returned", async () => {
  const { channel, boundQueue, publish, bodiesIn } = await startWithRabbit();
  const returned = [];
  channel.on("return", ({ content }) => returned.push(String(content)));
  await channel.assertExchange("main", "direct", { alternateExchange: "spare" });
  await boundQueue("wanted", "main", "known");

  await publish("main", "unknown", "too early", { mandatory: true });
  await channel.assertExchange("spare", "fanout");
  await boundQueue("rest", "spare");
  await publish("main", "unknown", "spared", { mandatory: true });
  await publish("main", "known", "routed", { mandatory: true });

  expect(returned).toEqual(["too early"]);
  expect(await bodiesIn("rest")).toEqual(["spared"]);
  expect(await bodiesIn("wanted")).toEqual(["routed"]);
});

test("a delayed exchange routes when the time has come, across a power cut", async () => {
  const disk = new SimulatedDisk({ seed: 1 });
  const clock = new FakeClock();
  const before = await startWithRabbit({ disk, clock });
  await before.channel.assertExchange("later", "x-delayed-message", { arguments: { "x-delayed-type": "direct" } });
  await before.publish("later", "k", "wake up", { persistent: true, headers: { "x-delay": 5000 } });

  const laterClock = new FakeClock(clock.now());
  const { boundQueue, bodiesIn } = await startWithRabbit({ disk: disk.cutPower(), clock: laterClock });
  await boundQueue("q", "later", "k");
  expect(await bodiesIn("q")).toEqual([]);
  laterClock.advance(5000);

  await expect.poll(() => bodiesIn("q")).toEqual(["wake up"]);
});

test("a consistent-hash exchange shares by weight, and a binding that goes moves only its own keys", async () => {
  const { channel, boundQueue, publish, bodiesIn, refusalOf } = await startWithRabbit();
  await channel.assertExchange("shards", "x-consistent-hash");
  for (const [queue, weight] of Object.entries({ a: "1", b: "1", c: "2" })) await boundQueue(queue, "shards", weight);
  const spread = async () => {
    await Promise.all(Array.from({ length: 400 }, (_, key) => publish("shards", `key ${key}`, `key ${key}`)));
    return { a: await bodiesIn("a"), b: await bodiesIn("b"), c: await bodiesIn("c") };
  };

  const first = await spread();
  await channel.unbindQueue("a", "shards", "1");
  const second = await spread();

  expect(first.a.length + first.b.length + first.c.length).toBe(400);
  expect(Math.abs(first.c.length - 200)).toBeLessThan(40);
  expect(second).toEqual({ a: [], b: expect.arrayContaining(first.b), c: expect.arrayContaining(first.c) });
  expect(await refusalOf((other) => other.bindQueue("a", "shards", "heavy"))).toMatch(/406.*weight/);
});

test("other protocols send to an exchange by its address, and hear what comes to amq.topic", async () => {
  const { broker, channel, boundQueue, publish, takeAll } = await startWithRabbit();
  const client = await connect(broker);
  await channel.assertExchange("shop.events", "topic");
  await channel.bindExchange("amq.topic", "shop.events", "order.*");
  await boundQueue("audit", "amq.topic", "#");
  const orders = await client.topic("order.#").subscribe();

  await client.topic("$exchange.shop\\.events.order.paid").publish("by address");
  await client.topic("stock.low").publish("by topic");
  await publish("shop.events", "order.sent", "by exchange", { contentType: "text/plain" });

  const routes = (await takeAll("audit")).map(({ fields }) => [fields.exchange, fields.routingKey]);
  expect(routes.map(([, key]) => key)).toEqual(["order.paid", "stock.low", "order.sent"]);
  expect(routes[2][0]).toBe("shop.events");
  expect([(await orders.receive()).body, (await orders.receive()).body]).toEqual(["by address", "by exchange"]);
  await expect(client.topic("$exchange.missing.key").publish("x")).rejects.toThrow(/no exchange named "missing"/);
});

test("durable exchanges and bindings survive a power cut, and others do not", async () => {
  const disk = new SimulatedDisk({ seed: 2 });
  const before = await startWithRabbit({ disk });
  await before.channel.assertExchange("kept", "direct");
  await before.channel.assertExchange("fleeting", "fanout", { durable: false });
  await before.boundQueue("q", "kept", "stays");
  await before.boundQueue("q", "kept", "goes");
  await before.boundQueue("q", "fleeting");
  await before.channel.unbindQueue("q", "kept", "goes");

  const { channel, publish, bodiesIn, refusalOf } = await startWithRabbit({ disk: disk.cutPower() });

  expect(await refusalOf((other) => other.checkExchange("fleeting"))).toMatch(/404/);
  await channel.assertExchange("fleeting", "fanout", { durable: false });
  await publish("fleeting", "", "unbound");
  for (const key of ["stays", "goes"]) await publish("kept", key, key);
  expect(await bodiesIn("q")).toEqual(["stays"]);
});

test("a queue takes its bindings with it, and they a chain of auto-delete exchanges", async () => {
  const { channel, boundQueue, publish, bodiesIn, refusalOf } = await startWithRabbit();
  for (const name of ["outer", "inner"]) await channel.assertExchange(name, "fanout", { autoDelete: true });
  await channel.bindExchange("inner", "outer", "");
  await boundQueue("q", "inner");
  await boundQueue("q", "amq.fanout");
  expect(await refusalOf((other) => other.deleteExchange("inner", { ifUnused: true }))).toMatch(/406.*in use/);

  await channel.deleteQueue("q");
  await channel.assertQueue("q");
  await publish("amq.fanout", "", "not bound");

  expect(await bodiesIn("q")).toEqual([]);
  expect(await refusalOf((other) => other.checkExchange("outer"))).toMatch(/404/);
});

test("a declaration or binding that makes no sense is refused with its cause", async () => {
  const { channel, refusalOf } = await startWithRabbit();
  await channel.assertExchange("e", "headers");
  await channel.assertQueue("q");

  expect(await refusalOf((other) => other.assertExchange("e", "topic"))).toMatch(/406.*type "headers".*"topic"/);
  expect(await refusalOf((other) => other.assertExchange("amq.mine", "topic"))).toMatch(/403/);
  expect(await refusalOf((other) => other.deleteExchange("amq.direct"))).toMatch(/403/);
  expect(await refusalOf((other) => other.bindQueue("q", "", "q"))).toMatch(/403/);
  expect(await refusalOf((other) => other.bindQueue("q", "e", "", { "x-match": "most" }))).toMatch(/406.*x-match/);
  expect(await refusalOf((other) => other.assertExchange("d", "x-delayed-message"))).toMatch(/406.*x-delayed-type/);
});
