// The indirect ways to a destination, and what one user must not take from another.
import { expect, onTestFinished, test } from "vitest";
import { connect as connectAmqplib, consume, openChannel, publish, refusal } from "../amqp091/clients.ts";
import { connectMqtt, connectRaw, LASTING } from "../mqtt/clients.ts";
import { connectStomp } from "../stomp/clients.ts";
import { FakeClock } from "../support/index.ts";
import { scratchPath } from "../support/scratch-directory.ts";
import { ADMINS, audited, clientAs, httpAs, login, startGuarded, USERS } from "./support.ts";

const OWN = { allow: ["send", "receive", "create"], on: ["queue:{user}.#", "topic:{user}.#", "exchange:{user}.#"] };
const SHOP = { group: "sales", allow: ["send", "receive"], on: "topic:shop.#" };

const asMqtt = (user) => ({ username: user, password: `${user}-secret` });
const amqplibAs = (broker, user) => connectAmqplib(broker, asMqtt(user));

async function stompAs(broker, user, headers = {}) {
  const client = await connectStomp(broker, { headers: { login: user, passcode: `${user}-secret`, ...headers } });
  onTestFinished(() => void client.socket.destroy());
  return client;
}

test("a composite is refused whole if one member is", async () => {
  const broker = await startGuarded([OWN]);

  await expect((await stompAs(broker, "alice")).send("alice.a,bob.b", "x")).rejects.toThrow('send to "queue:bob.b"');
  await expect((await stompAs(broker, "alice")).subscribe("alice.a,bob.b")).rejects.toThrow("receive from");

  expect((await httpAs(broker, login("root"), "GET queues")).body.items).toEqual([]);
});

test("a virtual topic's queue needs the right to its topic, also when a pattern finds it", async () => {
  const broker = await startGuarded([{ user: "alice", allow: ["send", "receive"], on: "queue:#" }]);
  const root = await stompAs(broker, "root");
  await (await root.subscribe("Consumer.A.VirtualTopic.Pay")).unsubscribe();
  await root.send("/topic/VirtualTopic.Pay", "salary");

  await expect((await stompAs(broker, "alice")).subscribe("Consumer.B.VirtualTopic.Pay")).rejects.toThrow("feeds");
  const alice = await stompAs(broker, "alice");
  const everything = await alice.subscribe("/queue/#");
  await alice.send("plain", "hers");

  expect((await everything.next()).body).toBe("hers");
  expect((await httpAs(broker, login("root"), "GET queues/Consumer.A.VirtualTopic.Pay")).body.ready).toBe(1);
});

test("settings that could lead a virtual topic's messages elsewhere need the right to the topic", async () => {
  const broker = await startGuarded([{ user: "alice", allow: ["send", "receive", "create"], on: "queue:#" }]);
  const name = "Consumer.A.VirtualTopic.Pay";
  const expiring = { messageTtl: 0, deadLetterExchange: "", deadLetterRoutingKey: "mine" };

  const declared = await refusal(await amqplibAs(broker, "alice"), (channel) => channel.assertQueue(name, expiring));
  const created = await httpAs(broker, login("alice"), `PUT queues/${name}`, { body: '{"settings":{"ttl":"1ms"}}' });

  expect([declared.message, created.body.detail]).toEqual(Array(2).fill(expect.stringContaining("feeds the queue")));
});

const deadLetters = (exchange, key) => (channel) =>
  channel.assertQueue("alice.new", { deadLetterExchange: exchange, deadLetterRoutingKey: key });

test.for([
  ["binding another's exchange", (channel) => channel.bindQueue("alice.q", "bob.x", "")],
  ["binding another's queue", (channel) => channel.bindQueue("bob.q", "alice.x", "")],
  ["binding to another's exchange", (channel) => channel.bindExchange("bob.x", "alice.x", "")],
  ["binding to all topics", (channel) => channel.bindExchange("amq.topic", "alice.x", "")],
  ["unbinding another's queue", (channel) => channel.unbindQueue("bob.q", "bob.x", "")],
  ["dead letters to another's exchange", deadLetters("bob.x", undefined)],
  ["dead letters to another's queue", deadLetters("", "bob.q")],
  ["dead letters to any queue", deadLetters("", undefined)],
  ["another's alternate", (channel) => channel.assertExchange("alice.y", "fanout", { alternateExchange: "bob.x" })],
  ["a copy to another's queue", (channel) => channel.publish("", "alice.q", Buffer.of(1), { BCC: ["bob.q"] })],
  ["publishing to another's exchange", (channel) => channel.publish("bob.x", "", Buffer.of(1))],
  ["declaring another's queue", (channel) => channel.assertQueue("bob.new")],
  ["asking after another's queue", (channel) => channel.checkQueue("bob.q")],
  ["getting from another's queue", (channel) => channel.get("bob.q")],
  ["purging another's queue", (channel) => channel.purgeQueue("bob.q")],
  ["deleting another's queue", (channel) => channel.deleteQueue("bob.q")],
  ["deleting another's exchange", (channel) => channel.deleteExchange("bob.x")],
  ["binding a temporary topic", (channel) => channel.bindQueue("alice.q", "amq.topic", "$temp.7")],
  ["replies to $admin", (channel) => channel.publish("", "alice.q", Buffer.of(1), { replyTo: "$admin" })],
  ["a lasting queue with the broker's name", (channel) => channel.assertQueue("", { durable: true })],
])("%s is refused", async ([, attempt]) => {
  const broker = await startGuarded([OWN]);
  for (const user of ["alice", "bob"]) {
    const channel = await openChannel(await amqplibAs(broker, user));
    await channel.assertExchange(`${user}.x`, "fanout");
    await channel.assertQueue(`${user}.q`, { deadLetterExchange: `${user}.x` });
    await channel.bindQueue(`${user}.q`, `${user}.x`, "");
  }

  expect((await refusal(await amqplibAs(broker, "alice"), attempt)).code).toBe(403);
});

test("anyone may reply to a queue that the broker has named, and only its maker may read it", async () => {
  const broker = await startGuarded([OWN]);
  const alice = await openChannel(await amqplibAs(broker, "alice"));
  const { queue } = await alice.assertQueue("", { durable: false });
  const bob = await amqplibAs(broker, "bob");

  await publish(await openChannel(bob), "", queue, "reply");

  expect((await refusal(bob, (channel) => channel.get(queue))).code).toBe(403);
  expect(String((await (await consume(alice, queue)).next()).content)).toBe("reply");
  await expect((await stompAs(broker, "bob")).send("amq.gen-made-up", "x")).rejects.toThrow("has ended");
});

test("a client that may not create a queue can still declare one that is there", async () => {
  const broker = await startGuarded([{ allow: "receive", on: "jobs.*" }], { queues: { "jobs.old": {} } });
  const connection = await amqplibAs(broker, "alice");

  await (await openChannel(connection)).assertQueue("jobs.old", { maxLength: 1 });

  expect((await refusal(connection, (channel) => channel.assertQueue("jobs.new"))).message).toContain("may not create");
  expect((await httpAs(broker, login("root"), "GET queues/jobs.old")).body.policy.maxMessages).not.toBe(1);
});

test("a will needs the right to send, when it is made and again when it is due", async () => {
  const data = scratchPath();
  const will = (topic) => ({ topic, payload: "gone", qos: 1, retain: true, properties: { willDelayInterval: 1 } });
  const before = await startGuarded([OWN, SHOP], { data });
  const leave = async (topic) => {
    const client = await connectRaw(before, { ...asMqtt("alice"), ...LASTING, clientId: topic, will: will(topic) });
    return client.connack.reasonCode;
  };
  expect([await leave("bob/will"), await leave("shop/will"), await leave("alice/will")]).toEqual([0x87, 0, 0]);
  await before.close();

  const after = await startGuarded([OWN], { data });
  const root = await connectMqtt(after, asMqtt("root"));
  await root.subscribeAsync("+/will", { qos: 1 });

  expect((await root.messages.next()).topic).toBe("alice/will");
  await expect.poll(() => after.logged.find(({ message }) => /will could not/.test(message))).toBeDefined();
  expect(root.messages.items).toEqual([]);
});

test("an MQTT session is its user's, across a restart, and gives up nothing that is no longer allowed", async () => {
  const data = scratchPath();
  const session = { ...LASTING, clientId: "till" };
  const before = await startGuarded([OWN, SHOP], { data });
  const alice = await connectRaw(before, { ...asMqtt("alice"), ...session });
  await alice.subscribe("shop/#");
  await alice.subscribe("alice/#");
  expect((await connectRaw(before, { ...asMqtt("bob"), clientId: "till" })).connack.reasonCode).toBe(0x87);
  expect(await alice.rest()).toEqual([]);
  await before.close();

  const after = await startGuarded([OWN], { data });
  const root = await connectRaw(after, asMqtt("root"));
  await root.publish("shop/sale", "forbidden");
  await root.publish("alice/mail", "allowed");

  expect((await connectRaw(after, { ...asMqtt("bob"), ...session })).connack.reasonCode).toBe(0x87);
  const again = await connectRaw(after, { ...asMqtt("alice"), ...session });
  expect(String((await again.next()).payload)).toBe("allowed");
});

test("a durable subscription is its user's, across a restart", async () => {
  const data = scratchPath();
  const named = { "durable-subscription-name": "audit" };
  const before = await startGuarded([SHOP], { data });
  const alice = await stompAs(before, "alice", { "client-id": "till" });
  await (await alice.subscribe("/topic/shop.#", named)).unsubscribe();
  await alice.send("/topic/shop.sale", "hers", { persistent: "true" });
  await before.close();

  const after = await startGuarded([SHOP], { data });
  for (const topic of ["/topic/shop.#", "/topic/shop.other"]) {
    const bob = await stompAs(after, "bob", { "client-id": "till" });
    await expect(bob.subscribe(topic, named)).rejects.toThrow("belongs to another user");
    await bob.closed;
  }

  const again = await stompAs(after, "alice", { "client-id": "till" });
  expect((await (await again.subscribe("/topic/shop.#", named)).next()).body).toBe("hers");
});

test("a permission holds only in its own virtual host", async () => {
  const vhosts = { test: { permissions: [{ user: "bob", allow: "send", on: "orders" }] } };
  const broker = await startGuarded([{ user: "alice", allow: "send", on: "orders" }], { vhosts });
  const send = async (user, vhost) =>
    (await httpAs(broker, login(user), `POST queues/orders/messages?vhost=${vhost}`)).status;

  expect([await send("alice", "/"), await send("alice", "test")]).toEqual([200, 403]);
  expect([await send("bob", "/"), await send("bob", "test"), await send("root", "test")]).toEqual([403, 200, 403]);
});

test("the admin API lists only what the caller may browse, and records each change", async () => {
  const broker = await startGuarded([OWN]);
  for (const user of ["alice", "bob"]) await (await clientAs(broker, user)).queue(`${user}.q`).send("x");
  const ask = (user, line) => httpAs(broker, login(user), line);

  expect((await ask("alice", "GET queues")).body.items.map(({ name }) => name)).toEqual(["alice.q"]);
  for (const line of ["GET queues/bob.q", "POST queues/alice.q/purge", "GET transactions", "POST store/backup"]) {
    expect((await ask("alice", line)).status, line).toBe(403);
  }
  await ask("root", "POST queues/bob.q/purge");

  expect(broker.logged.at(-1).fields).toMatchObject({
    event: "admin",
    user: "root",
    operation: "queues.purge",
    input: '{"name":"bob.q"}',
    outcome: "done",
  });
});

test("a transaction does not commit a send that has since been forbidden", async () => {
  const broker = await startGuarded([OWN]);
  const alice = await stompAs(broker, "alice");
  alice.client.begin("t");
  await alice.send("alice.q", "late", { transaction: "t" });

  await broker.reconfigure({ users: USERS, permissions: [ADMINS] });

  alice.client.commit("t");

  expect((await alice.error).headers.message).toContain("may not send");
  expect((await httpAs(broker, login("root"), "GET queues/alice.q")).body.ready).toBe(0);
});

test("a send that waits for room is refused if it has been forbidden meanwhile", async () => {
  const queues = { "alice.q": { maxMessages: 1 } };
  const broker = await startGuarded([OWN], { queues });
  const alice = await clientAs(broker, "alice");
  await alice.queue("alice.q").send("first");
  const refused = expect(alice.queue("alice.q").send("held")).rejects.toThrow("may not send");
  await alice.queue("alice.other").send("has come after it");

  await broker.reconfigure({ users: USERS, permissions: [ADMINS], queues });
  await httpAs(broker, login("root"), "POST queues/alice.q/purge");

  await refused;
});

test("a message that only claims to have died somewhere is not sent there for a sender who may not", async () => {
  const broker = await startGuarded([OWN], { queues: { payroll: {} } });
  const alice = await stompAs(broker, "alice");
  for (const origin of ["payroll", "alice.q"]) {
    await alice.send("alice.dead", "x", { "x-dead-reason": "rejected", "x-dead-queue": origin });
  }

  const { body } = await httpAs(broker, login("root"), "POST dead-letters/retry?queue=alice.dead&all=true");

  expect(body).toMatchObject({ count: 1, skipped: [{ count: 1, cause: expect.stringContaining("queue:payroll") }] });
  expect((await httpAs(broker, login("root"), "GET queues/payroll")).body.ready).toBe(0);
});

test("no answer or refusal names what else another's consumer reads", async () => {
  const broker = await startGuarded([{ user: "alice", allow: "manage", on: ["topic:open", "queue:open"] }]);
  const root = await stompAs(broker, "root");
  await root.subscribe("/topic/open,/topic/hidden");
  await root.subscribe("/queue/open,/queue/hidden");
  const [{ id }] = (await httpAs(broker, login("root"), "GET subscriptions")).body.items;
  const statuses = {
    "GET topics/open": 200,
    "GET consumers?queue=open": 200,
    "POST topics/open/pause": 403,
    [`GET subscriptions/${id}`]: 403,
  };

  for (const [line, expected] of Object.entries(statuses)) {
    const { status, body } = await httpAs(broker, login("alice"), line);
    expect([status, JSON.stringify(body)], line).toEqual([expected, expect.not.stringContaining("hidden")]);
  }
});

test("refused admin changes count toward the audit log's limit on refusals", async () => {
  const broker = await startGuarded([], { clock: new FakeClock() });

  for (let count = 0; count < 60; count++) await httpAs(broker, login("alice"), "PUT exchanges/mine");

  expect(audited(broker)).toHaveLength(100);
});

test("a sender cannot put another's name after its own", async () => {
  const broker = await startGuarded([SHOP]);
  const [alice, bob] = await Promise.all(["alice", "bob"].map((user) => connectMqtt(broker, asMqtt(user))));
  await bob.subscribeAsync("shop/sale");

  await alice.publishAsync("shop/sale", "x", { properties: { userProperties: { JMSXUserID: ["alice", "root"] } } });

  expect((await bob.messages.next()).properties.userProperties.JMSXUserID).toBe("alice");
});
