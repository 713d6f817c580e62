import { expect, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { connect as connectAmqplib, openChannel } from "../amqp091/clients.ts";
import { ACK, connectOpenWire, identityOf, idOf, topic } from "../openwire/client.ts";
import { httpAs, login, startGuarded, urlFor } from "../security/support.ts";
import { startTestBroker } from "../support/index.ts";
import { act, bodiesIn, everyPage, get, http, post, until } from "./support.ts";

const retry = (broker, fields) => act(broker, "dead-letters/retry", fields);

async function kill(client, name, body, options = {}) {
  await client.queue(name).send(body, options);
  await (await client.queue(name).receive()).reject(`bad ${body}`);
}

const untilDead = (broker, queue, ready) => until(async () => (await get(broker, `queues/${queue}`)).ready === ready);

test("letters are grouped by origin and reason, and a group is sent back as new", async () => {
  await using broker = await startTestBroker({ queues: { a: { maxDeliveries: 1, mirror: "topic:seen" } } });
  await using client = await connect(broker);
  await kill(client, "a", "1", { dedupId: "d", properties: { n: 1 } });
  await kill(client, "a", "2");
  await kill(client, "b", "3");
  await client.queue("a").send("4");
  await (await client.queue("a").receive()).retry();
  await untilDead(broker, "dlq.a", 3);
  const [{ id }] = (await get(broker, "queues/dlq.a/messages?reason=rejected")).items;
  await client.topic("seen").subscribe();

  expect((await everyPage(broker, "dead-letters?limit=1")).flat()).toMatchObject([
    { queue: "dlq.a", origin: "queue:a", reason: "max-deliveries", count: 1 },
    { queue: "dlq.a", origin: "queue:a", reason: "rejected", count: 2, description: "bad 2" },
    { queue: "dlq.b", origin: "queue:b", reason: "rejected", count: 1 },
  ]);
  expect(await retry(broker, { all: true, dryRun: true })).toMatchObject({ count: 4, dryRun: true });
  expect(await retry(broker, { reason: "rejected", origin: "a" })).toMatchObject({ count: 2 });

  const { items } = await get(broker, "queues/a/messages");
  expect(items).toMatchObject([{ id, body: "1", deliveryCount: 0, death: null, properties: { n: 1 } }, { body: "2" }]);
  expect(Object.keys(items[0].properties).filter((name) => name.startsWith("x-dead"))).toEqual([]);
  expect((await get(broker, "topics/seen")).subscriptions[0].counters.enqueued).toBe(0);
  expect(await bodiesIn(broker, "dlq.a")).toEqual(["4"]);
  expect(await retry(broker, { queue: "dlq.a" })).toMatchObject({ status: 400, field: "all" });
});

test("a letter goes back to its own subscription and not to a namesake, or stays if that has ended", async () => {
  await using broker = await startTestBroker();
  await using one = await connectOpenWire(broker, { clientId: "one" });
  await using two = await connectOpenWire(broker, { clientId: "two" });
  await two.consume(topic("t.>"), { subscription: "audit" });
  const lasting = await one.consume(topic("t.>"), { subscription: "audit" });
  const passing = await one.consume(topic("t.x"), { subscription: "passing" });
  await post(broker, "topics/t.x/messages");
  for (const consumer of [lasting, passing]) consumer.ackAs(ACK.poison, await consumer.next());
  await untilDead(broker, "dlq.t.x", 2);
  await http(broker, "DELETE topics/t.x");

  expect(await retry(broker, { all: true })).toMatchObject({
    count: 1,
    skipped: [{ count: 1, cause: expect.stringContaining("has ended") }],
  });
  const { subscriptions } = await get(broker, "topics/t.%23");
  expect(subscriptions.map(({ clientId, counters }) => [clientId, counters.enqueued])).toEqual([
    ["two", 1],
    ["one", 2],
  ]);
});

test("what was unroutable goes back once something subscribes", async () => {
  await using broker = await startTestBroker({ topics: { t: { unroutable: "queue:lost" } } });
  await using client = await connect(broker);
  await post(broker, "topics/t/messages", "early");

  expect(await retry(broker, { all: true })).toMatchObject({ count: 0, skipped: [{ count: 1 }] });
  const subscription = await client.topic("t").subscribe();
  await retry(broker, { all: true });

  expect((await subscription[Symbol.asyncIterator]().next()).value.body).toBe("early");
});

test("letters behind a dead-letter exchange go back with their first routing key, and without x-death", async () => {
  await using broker = await startTestBroker();
  const channel = await openChannel(await connectAmqplib(broker));
  await channel.assertQueue("parked");
  await channel.bindQueue("parked", "amq.fanout", "");
  await channel.assertQueue("work", { deadLetterExchange: "amq.fanout" });
  await channel.bindQueue("work", "amq.direct", "order.new");
  channel.publish("amq.direct", "order.new", Buffer.from("ours"));
  // As one that was shovelled over from RabbitMQ.
  const death = { queue: "work", reason: "delivery_limit", exchange: "", "routing-keys": ["work"] };
  channel.sendToQueue("parked", Buffer.from("theirs"), { headers: { "x-death": [death] } });
  await channel.waitForConfirms();
  channel.reject(await channel.get("work"), false);
  await untilDead(broker, "parked", 2);

  expect((await get(broker, "dead-letters")).items).toMatchObject([
    { queue: "parked", origin: "queue:work", reason: "max-deliveries" },
    { queue: "parked", origin: "queue:work", reason: "rejected" },
  ]);
  await retry(broker, { all: true });

  expect(String((await channel.get("work")).content)).toBe("theirs");
  const { fields, properties } = await channel.get("work");
  expect(fields).toMatchObject({ exchange: "amq.direct", routingKey: "order.new", redelivered: false });
  expect(properties.headers ?? {}).toEqual({});
});

test.each([{}, { body: "mended" }])("ActiveMQ's client does not take a retry of %j for a duplicate", async (edit) => {
  await using broker = await startTestBroker();
  await using client = await connectOpenWire(broker);
  await client.send("q", "order", { properties: { market: "Paris" } });
  const consumer = await client.consume("q");
  const first = await consumer.next();
  consumer.ackAs(ACK.poison, first);
  await untilDead(broker, "dlq.q", 1);
  const [{ id }] = (await get(broker, "queues/dlq.q/messages")).items;

  await retry(broker, { ids: [id], ...edit });

  const again = await consumer.next();
  expect(again).toMatchObject({
    body: { text: edit.body ?? "order" },
    redeliveries: 0,
    properties: { market: "Paris" },
  });
  expect(idOf(again)).toBe(idOf(first));
  expect(identityOf(again)).not.toBe(identityOf(first));
});

test("an edited letter names its editor, who sees and sends back only what is permitted", async () => {
  const broker = await startGuarded([
    { user: "alice", allow: "manage", on: ["queue:dlq.a", "queue:dlq.b"] },
    { user: "alice", allow: "send", on: "queue:a" },
  ]);
  const as = async (user, line, fields) =>
    (await httpAs(broker, login(user), line, { body: JSON.stringify(fields) })).body;
  await using root = await connect(urlFor(broker, login("root")));
  for (const name of ["a", "b", "c"]) await kill(root, name, "secret", { properties: { gone: 1, kept: 2 } });
  await root.queue("sync").send("x");
  const [{ id }] = (await as("alice", "GET queues/dlq.a/messages")).items;

  expect((await as("alice", "GET dead-letters")).items.map(({ queue }) => queue)).toEqual(["dlq.a", "dlq.b"]);
  expect((await as("alice", "POST dead-letters/retry", { queue: "dlq.c", all: true })).status).toBe(403);
  const edit = { ids: [id], keep: true, body: "mended", properties: { gone: null, added: true, JMSXUserID: "root" } };
  await as("alice", "POST dead-letters/retry", edit);
  expect(await as("alice", "POST dead-letters/retry", { all: true })).toMatchObject({
    count: 1,
    skipped: [{ count: 1, cause: expect.stringContaining('may not send to "queue:b"') }],
  });

  const { items } = await as("root", "GET queues/a/messages");
  expect(items.map(({ body, headers, properties }) => [body, headers.user, properties])).toEqual([
    ["mended", "alice", { kept: 2, added: true }],
    ["secret", "root", { gone: 1, kept: 2 }],
  ]);
  expect(JSON.stringify(broker.logged)).not.toContain("mended");
});

test("the trace follows a message through a retry, a move, a copy and a deletion", async () => {
  const broker = await startGuarded();
  const as = async (line) => (await httpAs(broker, login("root"), line)).body;
  await using client = await connect(broker);
  await kill(client, "a", "1");
  const { id } = await until(async () => (await as("GET queues/dlq.a/messages")).items?.[0]);

  await as("POST dead-letters/retry?all=true");
  for (const action of ["a/move?to=b&", "b/copy?to=c&", "b/delete-messages?"])
    await as(`POST queues/${action}all=true`);

  const { events, now } = await as(`GET messages/${id}/trace`);
  expect(
    events.filter(({ user }) => user === "root").map(({ event, destination, to }) => [event, destination, to]),
  ).toEqual([
    ["retried", "queue:dlq.a", "queue:a"],
    ["moved", "queue:a", "queue:b"],
    ["copied", "queue:b", "queue:c"],
    ["deleted", "queue:b", undefined],
  ]);
  expect(now).toMatchObject([{ destination: "queue:c", state: "ready" }]);
});
