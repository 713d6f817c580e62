import { expect, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { MemoryLog } from "../../src/store/log/memory-log.ts";
import { scratchDirectory, spawnBroker, startTestBroker } from "../support/index.ts";
import { connectRawStomp } from "../support/raw-client.ts";
import { everyPage, get, http, post } from "./support.ts";

test("a queue shows its figures, and a purge leaves only what a consumer holds", async () => {
  await using broker = await startTestBroker({ queues: { orders: { maxDeliveries: 3 } } });
  await using client = await connect(broker);
  for (const query of ["", "", "?group=g", "?group=g", "?delay=1h"])
    await post(broker, `queues/orders/messages${query}`);
  const held = await client.queue("orders").receive({ timeout: "5s" });

  expect(await get(broker, "queues/orders")).toMatchObject({
    ...{ name: "orders", ready: 3, unacknowledged: 1, scheduled: 1, consumers: 1, declared: true },
    counters: { enqueued: 5, delivered: 1 },
    policy: { maxDeliveries: 3, maxMessages: "unlimited", deadLetter: "queue:dlq.{queue}" },
  });
  expect(await post(broker, "queues/orders/purge", "")).toEqual({ name: "orders", removed: 4 });
  expect(await get(broker, "queues/orders")).toMatchObject({ ready: 0, unacknowledged: 1, scheduled: 0 });

  await held.ack();
  await post(broker, "queues/orders/messages?group=g", "later");
  expect((await client.queue("orders").receive({ timeout: "5s" })).body).toBe("later");
});

test("a posted body arrives as the text, JSON or bytes that it was", async () => {
  await using broker = await startTestBroker();
  await using client = await connect(broker);
  const roundTrip = async (body, type) => {
    const sent = await http(broker, "POST queues/q/messages", { body, headers: type ? { "content-type": type } : {} });
    expect(sent.body).toEqual({ id: expect.stringMatching(/^\d+$/) });
    const message = await client.queue("q").receive({ timeout: "5s" });
    await message.ack();
    return message.body;
  };

  expect(await roundTrip("grüß", "application/x-www-form-urlencoded")).toBe("grüß");
  expect(await roundTrip('{"a":1}', "application/json")).toEqual({ a: 1 });
  expect([...(await roundTrip(Buffer.from([0, 255]), undefined))]).toEqual([0, 255]);
  expect(await roundTrip("", "text/plain")).toBe("");
});

test("looking creates nothing, and each virtual host has its own queues", async () => {
  await using broker = await startTestBroker({ vhosts: { lyon: {} } });
  await post(broker, "queues/a%2Fb/messages?vhost=lyon");

  expect(await get(broker, "queues/a%2Fb")).toMatchObject({ status: 404, code: "NOT_FOUND" });
  expect(await get(broker, "topics/t")).toMatchObject({ status: 404 });
  expect(await get(broker, "queues")).toEqual({ items: [], next: null });
  expect(await get(broker, "queues/a%2Fb?vhost=lyon")).toMatchObject({ name: "a/b", ready: 1 });
  expect((await get(broker, "queues?vhost=nice")).detail).toContain('virtual host named "nice"');
});

test("pages give every queue once, in order of name", async () => {
  const names = Array.from({ length: 5000 }, (_, index) => `q${(index * 7919) % 5000}`);
  await using broker = await startTestBroker({ queues: Object.fromEntries(names.map((name) => [name, {}])) });

  const pages = await everyPage(broker, "queues?limit=500");

  expect(pages).toHaveLength(10);
  expect(pages.flat().map(({ name }) => name)).toEqual(names.sort());
});

test("deleting a queue ends its consumers; a declared one comes back empty", async () => {
  await using broker = await startTestBroker({ autoCreate: true, queues: { kept: {} } });
  using consumer = await connectRawStomp(broker);
  await consumer.ask("SUBSCRIBE\nid:1\ndestination:/queue/gone\nreceipt:r\n\n\0", "RECEIPT");
  await post(broker, "queues/kept/messages");

  await http(broker, "DELETE queues/gone");
  expect((await http(broker, "DELETE queues/kept")).body).toEqual({ name: "kept", removed: 1 });

  await consumer.take("was deleted");
  expect((await get(broker, "queues")).items).toMatchObject([{ name: "kept", ready: 0 }]);
});

test("a topic is purged and deleted without touching its neighbours", async () => {
  await using broker = await startTestBroker({ topics: { "prices.#": { retain: "last" }, news: {} } });
  await using client = await connect(broker);
  await (await client.topic("prices.eur").subscribe({ durable: "audit" })).close();
  await (await client.topic("prices.#").subscribe({ durable: "all" })).close();
  for (const name of ["eur", "usd"]) {
    for (const query of ["", "?delay=1h"]) await post(broker, `topics/prices.${name}/messages${query}`);
  }
  const names = async () => (await everyPage(broker, "topics?limit=2")).flat().map(({ name }) => name);

  expect(await names()).toEqual(["news", "prices.#", "prices.eur", "prices.usd"]);
  expect(await get(broker, "topics/prices.eur")).toMatchObject({
    retained: 1,
    subscriptions: [{ name: "audit", durable: true, ready: 1, consumers: 0 }],
  });
  expect(await post(broker, "topics/prices.eur/purge", "")).toMatchObject({ removed: 3 });
  expect((await http(broker, "DELETE topics/prices.eur")).body).toMatchObject({ removed: 0, subscriptionsEnded: 1 });

  expect(await names()).toEqual(["news", "prices.#", "prices.usd"]);
  expect((await get(broker, "topics/prices.%23")).subscriptions).toMatchObject([{ ready: 2 }]);
  expect((await get(broker, "scheduled")).items).toMatchObject([{ destination: "topic:prices.usd" }]);
});

test("scheduled messages are listed with their recurrence, and cancelled by id", async () => {
  await using broker = await startTestBroker();
  await using client = await connect(broker);
  const { id } = await post(broker, "queues/q/messages?delay=1h");
  await client.topic("t").publish("x", { properties: { "x-cron": "0 0 1 1 *" } });

  const [[once], [yearly]] = await everyPage(broker, "scheduled?limit=1");
  expect(once).toMatchObject({ id, destination: "queue:q", recurrence: null });
  expect(yearly).toMatchObject({ destination: "topic:t", recurrence: { cron: "0 0 1 1 *", repeat: -1 } });
  expect(yearly.dueAt).toMatch(/-01-01T00:00:00.000Z$/);
  expect((await get(broker, "scheduled?destination=topic:t")).items).toEqual([yearly]);

  expect((await http(broker, `DELETE scheduled/${yearly.id}`)).body).toEqual({ id: yearly.id, removed: 1 });
  expect((await http(broker, `DELETE scheduled/${yearly.id}`)).status).toBe(404);
  expect((await get(broker, "scheduled")).items).toEqual([once]);
});

test("long work reads messages back from disk, and what was answered survives a kill", async () => {
  using folder = scratchDirectory();
  const count = 10_000;
  {
    await using broker = await spawnBroker({ data: folder.path });
    await using client = await connect(broker.url);
    await Promise.all(Array.from({ length: count }, () => client.queue("q").send("x", { delay: "1h" })));
    await post(broker, "queues/gone/messages");
  }
  {
    await using broker = await spawnBroker({ data: folder.path });
    const ids = (await everyPage(broker, "scheduled?limit=1000")).flat().map(({ id }) => id);
    expect(new Set(ids).size).toBe(count);
    await http(broker, `DELETE scheduled/${ids.at(-1)}`);
    await http(broker, "DELETE queues/gone");
    expect(await post(broker, "queues/q/purge", "")).toMatchObject({ removed: count - 1 });
  }
  await using broker = await spawnBroker({ data: folder.path });
  expect((await get(broker, "queues")).items).toMatchObject([{ name: "q", scheduled: 0, bytes: 0 }]);
}, 60_000);

test.each(["POST queues/q/purge", "DELETE queues/q", "POST queues/q/messages"])(
  "%s waits for the sync",
  async (line) => {
    const log = new MemoryLog();
    await using broker = await startTestBroker({ log });
    await post(broker, "queues/q/messages");
    const append = log.append.bind(log);
    const stalled = new Promise<() => void>((resolve) => {
      log.append = (...batch) => resolve(() => append(...batch));
    });
    let isAnswered = false;

    const answered = http(broker, line).finally(() => {
      isAnswered = true;
    });
    const sync = await stalled;
    await get(broker, "queues");
    const wasAnsweredEarly = isAnswered;
    log.append = append;
    sync();

    expect(wasAnsweredEarly).toBe(false);
    expect((await answered).status).toBe(200);
  },
);
