import { randomBytes } from "node:crypto";
import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { route } from "../../src/index.ts";
import { get, http, post, until } from "../admin/support.ts";
import { bodies, range, refusal } from "../client/support.ts";
import { FakeClock } from "../support/index.ts";
import { startRoutes, startSteps } from "./support.ts";

const OUT = { to: "queue:out" };
const withN = (n) => ({ properties: { n } });

test("a filter and a choice route by selectors, and leave the message as it was", async () => {
  const choice = [{ when: "market = 'Euronext'", to: "queue:paris" }, { otherwise: "queue:elsewhere" }];
  const rig = await startSteps([{ filter: "amount > 0" }, { choice }]);

  await rig.send("none", { properties: { amount: 0, market: "Euronext" } });
  await rig.send({ id: 1 }, { priority: 7, properties: { amount: 5, market: "Euronext" } });
  await rig.send("other", { properties: { amount: 5, market: "LSE" } });

  expect(bodies(await rig.take(1, "elsewhere"))).toEqual(["other"]);
  expect(await rig.take(1, "paris")).toMatchObject([{ body: { id: 1 }, priority: 7, properties: { amount: 5 } }]);
  expect(await rig.status()).toMatchObject({
    from: "queue:in",
    to: ["queue:paris", "queue:elsewhere"],
    taken: 3,
    dropped: 1,
  });
});

test("what a branch makes goes on to the steps after the choice, and a multicast's branches keep to themselves", async () => {
  const rig = await startSteps([
    { choice: [{ when: { jsonata: "n > 1" }, steps: [{ transform: "{ 'n': n * 10 }" }] }] },
    { multicast: [[{ transform: "{ 'copy': n }" }, { to: "queue:copies" }], "queue:plain"] },
    OUT,
  ]);

  for (const n of [1, 2]) await rig.send({ n });

  expect(bodies(await rig.take(2))).toEqual([{ n: 1 }, { n: 20 }]);
  expect(bodies(await rig.take(2, "copies"))).toEqual([{ copy: 1 }, { copy: 20 }]);
  expect(bodies(await rig.take(2, "plain"))).toEqual([{ n: 1 }, { n: 20 }]);
});

test("split and transform make a message of each part, and aggregate gathers them again", async () => {
  const rig = await startSteps([
    { split: "items" },
    { transform: "{ 'sku': sku }" },
    { wireTap: "queue:parts" },
    { aggregate: {} },
    OUT,
  ]);

  await rig.send({ items: [{ sku: "a", n: 1 }, { sku: "b" }] }, { properties: { customer: "c9" } });

  const parts = await rig.take(2, "parts");
  expect(parts.map(({ properties }) => properties["x-split-index"])).toEqual([0, 1]);
  const [whole] = await rig.take(1);
  expect(whole.body).toEqual([{ sku: "a" }, { sku: "b" }]);
  expect(whole.properties).toMatchObject({ customer: "c9", "x-aggregate-size": 2, "x-aggregate-reason": "count" });
});

test("properties are set and removed, and a control that is set takes effect", async () => {
  const set = {
    fixed: 7,
    fromBody: { jsonata: "customer" },
    copied: { property: "old" },
    JMSXGroupID: { jsonata: "customer" },
  };
  const rig = await startSteps([{ set }, { remove: "old" }, OUT]);

  await rig.send({ customer: "c9" }, { properties: { old: true } });

  const [{ properties, group }] = await rig.take(1);
  expect([properties.fixed, properties.fromBody, properties.copied, properties.old, group]).toEqual([
    7,
    "c9",
    true,
    undefined,
    "c9",
  ]);
});

test("slow steps run side by side, and their messages keep their order", async () => {
  const opened = [];
  const wait = ({ body }) => new Promise((resolve) => opened.push(() => resolve(body)));
  const rig = await startSteps([wait, OUT]);

  for (const n of range(8)) await rig.send({ n });
  await until(async () => opened.length === 8);
  for (const open of opened.reverse()) open();

  expect(bodies(await rig.take(8))).toEqual(range(8).map((n) => ({ n })));
});

test("a recipient list sends where the message says, within what is allowed", async () => {
  const rig = await startSteps([{ recipientList: { from: { property: "to" }, allow: "queue:branch.*" } }]);

  await rig.send("good", { properties: { to: "branch.a, queue:branch.b" } });
  await rig.send("sly", { properties: { to: "branch.a, payroll" } });

  const [letter] = await rig.take(1, "dlq.in");
  expect(letter.properties["x-dead-error"]).toContain('"queue:payroll", which is not under allow');
  for (const queue of ["branch.a", "branch.b"]) expect(bodies(await rig.take(1, queue))).toEqual(["good"]);
});

test("a routing slip visits each stop in turn, and enrich takes in a reply", async () => {
  const rig = await startSteps([
    { routingSlip: { from: "slip", allow: "queue:#" } },
    { enrich: { from: "queue:prices", request: "{ 'sku': sku }", into: "price" } },
    { enrich: { from: "queue:prices", merge: "{ 'seen': seen, 'total': price + $reply }" } },
    OUT,
  ]);
  for (const stop of ["pack", "weigh"])
    rig.client.queue(stop).process(({ body }) => ({ ...body, seen: [...body.seen, stop] }));
  rig.client.queue("prices").process(({ body }) => (body.sku === "a" ? 5 : 0));

  await rig.send({ sku: "a", slip: ["weigh", "pack"], seen: [] });

  expect(bodies(await rig.take(1))).toEqual([{ seen: ["weigh", "pack"], total: 10 }]);
});

test("a route can answer a request, and a requester hears why it could not", async () => {
  const rig = await startSteps([
    { validate: { that: { jsonata: "n > 0" } } },
    { transform: "{ 'twice': n * 2 }" },
    { reply: true },
  ]);
  const queue = rig.client.queue("in");

  expect((await queue.request({ n: 21 })).body).toEqual({ twice: 42 });
  await expect(queue.request({ n: 0 })).rejects.toMatchObject(refusal("REQUEST_FAILED", 'does not meet "n > 0"'));
});

test("a message that fails a schema is dead-lettered at once, with the route, step and error", async () => {
  const schemas = { order: { json: { type: "object", required: ["id"] } } };
  const rig = await startSteps([{ filter: "true" }, { validate: "order" }, OUT], { schemas });

  await rig.send({ name: "no id" });
  await rig.send({ id: 1 });

  expect(bodies(await rig.take(1))).toEqual([{ id: 1 }]);
  expect((await rig.take(1, "dlq.in"))[0].properties).toMatchObject({
    "x-dead-reason": "rejected",
    "x-dead-route": "r",
    "x-dead-step": "steps[1] (validate)",
    "x-dead-error": 'It does not meet the schema "order": /id is missing.',
  });
});

test("a step that throws is tried again with back-off, and what earlier steps sent counts only if all succeed", async () => {
  const clock = new FakeClock();
  let attempts = 0;
  const fail = () => Promise.reject(new Error(`attempt ${++attempts}`));
  const rig = await startSteps([{ to: "queue:early" }, fail, OUT], { clock, route: { maxDeliveries: 3 } });

  await rig.send("x");
  for (const [attempt, waitMs] of [
    [1, 1000],
    [2, 2000],
  ]) {
    await until(async () => (await rig.status()).failures === attempt);
    clock.advance(waitMs - 1);
    expect([await rig.depth("in"), attempts]).toEqual([0, attempt]);
    clock.advance(1);
  }

  expect((await rig.take(1, "dlq.in"))[0].properties).toMatchObject({
    "x-dead-reason": "max-deliveries",
    "x-dead-error": "attempt 3",
  });
  expect(await rig.depth("early")).toBe(0);
});

test("a route waits while its target is full, and loses nothing", async () => {
  const rig = await startSteps([OUT], { queues: { out: { maxMessages: 3 } } });
  for (const n of range(20)) await rig.send(n);
  expect(await rig.depth("out")).toBe(3);

  const got = [];
  for await (const message of rig.client.queue("out").consume({ limit: 20 }))
    got.push(await message.ack().then(() => message.body));

  expect(got).toEqual(range(20));
});

test("a delay holds each message across a crash", async () => {
  const clock = new FakeClock();
  const rig = await startSteps([{ delay: "1h" }, OUT], { clock });
  await rig.send("x");
  await until(async () => (await rig.status()).waiting === 1);
  await rig.send("so that all before is durable", {}, "other");

  await rig.crash();
  clock.advance(3_599_000);
  expect(await rig.depth("out")).toBe(0);
  clock.advance(1000);

  expect(bodies(await rig.take(1))).toEqual(["x"]);
});

test("a throttle lets so many through in each period, the parts of a split too", async () => {
  const clock = new FakeClock();
  const rig = await startSteps([{ split: "$" }, { throttle: { rate: 2, per: "1s" } }, OUT], { clock });

  await rig.send(range(5));

  for (const expected of [[0, 1], [2, 3], [4]]) {
    expect(bodies(await rig.take(expected.length))).toEqual(expected);
    clock.advance(1000);
  }
});

test("duplicates are dropped within the window, across a crash", async () => {
  const clock = new FakeClock();
  const rig = await startSteps([{ dropDuplicates: { key: "id", window: "1m" } }, OUT], { clock });
  await rig.send({ id: 1, take: "first" });
  expect(await rig.take(1)).toHaveLength(1);

  await rig.crash();
  await rig.send({ id: 1, take: "second" });
  await rig.send({ id: 2 });
  expect(bodies(await rig.take(1))).toEqual([{ id: 2 }]);
  clock.advance(60_000);
  await rig.send({ id: 1, take: "third" });

  expect(bodies(await rig.take(1))).toEqual([{ id: 1, take: "third" }]);
});

test("groups complete by count, condition or timeout, and wait across a crash", async () => {
  const clock = new FakeClock();
  const rig = await startSteps(
    [{ aggregate: { key: "k", count: 3, until: { jsonata: "$sum(n) >= 100" }, timeout: "1m" } }, OUT],
    { clock },
  );
  for (const [k, n] of [
    ["count", 1],
    ["late", 1],
    ["sum", 60],
    ["count", 2],
    ["late", 2],
  ])
    await rig.send({ k, n });
  await until(async () => (await rig.status()).waiting === 5);

  await rig.crash();
  await rig.send({ k: "count", n: 3 });
  await rig.send({ k: "sum", n: 40 });
  const early = await rig.take(2);
  clock.advance(60_000);

  const summary = ({ body, properties }) => [properties["x-aggregate-reason"], body.map(({ n }) => n)];
  expect([...early, ...(await rig.take(1))].map(summary)).toEqual([
    ["count", [1, 2, 3]],
    ["until", [60, 40]],
    ["timeout", [1, 2]],
  ]);
});

test("messages are put in order, a gap is given up after its time, and the place outlives a crash", async () => {
  const clock = new FakeClock();
  const rig = await startSteps([{ resequence: { by: { property: "n" }, timeout: "10s" } }, OUT], { clock });
  for (const n of [2, 4, 1]) await rig.send(n, withN(n));
  expect(bodies(await rig.take(2))).toEqual([1, 2]);

  await rig.crash();
  for (const n of [7, 3]) await rig.send(n, withN(n));
  expect(bodies(await rig.take(2))).toEqual([3, 4]);
  clock.advance(10_000);
  expect(bodies(await rig.take(1))).toEqual([7]);
  await rig.send(5, withN(5));

  expect(bodies(await rig.take(1))).toEqual([5]);
});

test("a large body passes through unread, or is read by a step that needs it", async () => {
  const large = randomBytes(5 * 2 ** 20);
  const rig = await startSteps([
    { set: { seen: true } },
    OUT,
    ({ body }) => ({ length: body.length }),
    { to: "queue:sizes" },
  ]);

  await rig.send(Readable.from([large]));

  expect(large.equals((await rig.take(1))[0].body)).toBe(true);
  expect(bodies(await rig.take(1, "sizes"))).toEqual([{ length: large.length }]);
});

test("a route from a topic misses nothing, and sees each message's topic", async () => {
  const rig = await startRoutes({ r: { from: "topic:prices.#", steps: [({ destination }) => destination, OUT] } });

  await rig.client.topic("prices.eur").publish(1);

  expect(bodies(await rig.take(1))).toEqual(["topic:prices.eur"]);
});

test("a timer makes up one of the times that it missed", async () => {
  const clock = new FakeClock(Date.parse("2030-01-01T00:00:30Z"));
  const rig = await startRoutes({ r: { from: { timer: { cron: "* * * * *" } }, steps: [OUT] } }, { clock });
  await rig.send("so that the timer has started", {}, "other");

  clock.advance(30_000);
  expect(bodies(await rig.take(1))).toEqual([{ at: "2030-01-01T00:01:00.000Z" }]);
  await rig.crash();
  clock.jump(600_000);

  expect(bodies(await rig.take(1))).toEqual([{ at: "2030-01-01T00:02:00.000Z" }]);
});

test("the builder makes the same routes, with functions for steps", async () => {
  const lines = route("queue:in")
    .split(({ body }) => body.items)
    .filter(({ body }) => body.n > 0)
    .choice(
      { when: ({ body }) => body.n > 5, to: (big) => big.transform(({ body }) => body.n).to("queue:big") },
      { otherwise: "queue:small" },
    );
  const rig = await startRoutes({ lines });

  await rig.send({ items: [{ n: 0 }, { n: 1 }, { n: 9 }] });

  expect([bodies(await rig.take(1, "small")), bodies(await rig.take(1, "big"))]).toEqual([[{ n: 1 }], [9]]);
});

test("routes reload live, and one that is refused changes nothing", async () => {
  const rig = await startSteps([OUT]);
  const reload = (routes) => rig.broker.reconfigure({ store: "memory", listen: [{ port: 0 }], routes });

  await reload({ r: { from: "queue:in", steps: [{ to: "queue:new" }] } });
  await expect(reload({ r: { from: "queue:in", steps: [{ to: "queue:in" }] } })).rejects.toThrow("loop of routes");
  await rig.send("moved");
  expect(bodies(await rig.take(1, "new"))).toEqual(["moved"]);
  await reload({});
  await rig.send("stays");

  expect(await rig.depth("in")).toBe(1);
});

test("a route goes on after its queue has been deleted", async () => {
  const clock = new FakeClock();
  const rig = await startSteps([OUT], { clock });
  await http(rig.broker, "DELETE queues/in");
  expect(await rig.status()).toMatchObject({ state: "troubled" });

  await rig.send("x");
  clock.advance(1000);

  expect(bodies(await rig.take(1))).toEqual(["x"]);
  expect(await rig.status()).toMatchObject({ state: "running" });
});

test("a route shows in the trace and the metrics", async () => {
  const rig = await startSteps([OUT]);

  const { id } = await post(rig.broker, "queues/in/messages");
  await until(async () => (await rig.depth("out")) === 1);

  const { events, now } = await get(rig.broker, `messages/${id}/trace`);
  expect(events).toContainEqual(
    expect.objectContaining({
      event: "delivered",
      client: expect.objectContaining({ protocol: "route", clientId: "r" }),
    }),
  );
  expect(now).toMatchObject([{ destination: "queue:out", state: "ready" }]);
  expect((await http(rig.broker, "GET /metrics")).body).toContain('posthorn_route_taken_total{vhost="/",route="r"} 1');
});
