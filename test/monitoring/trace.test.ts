import rhea from "rhea";
import { expect, test } from "vitest";
import { get, http, post } from "../admin/support.ts";
import { amqp10 } from "../cross-protocol/parties/amqp10.ts";
import { amqp091 } from "../cross-protocol/parties/amqp091.ts";
import { mqtt5 } from "../cross-protocol/parties/mqtt.ts";
import { stomp } from "../cross-protocol/parties/stomp.ts";
import { connectOpenWire } from "../openwire/client.ts";
import { httpAs, login, startGuarded } from "../security/support.ts";
import { connectStomp, sendAll } from "../stomp/clients.ts";
import { FakeClock, runProgram, startTestBroker } from "../support/index.ts";

const BY_HAND = { ack: "client-individual" };
const UUID = "0f8fad5b-d9cb-469f-a165-70867728950e";
const trace = (broker, id, query = "") => get(broker, `messages/${encodeURIComponent(id)}/trace${query}`);
const named = (id) => ({ "amqp-message-id": id });
const story = ({ events }) =>
  events.map(({ event, destination, reason }) => [event, destination, reason].join(" ").trim());

test("a message is followed from its sender, through each delivery, to the dead letters", async () => {
  const clock = new FakeClock();
  await using broker = await startTestBroker({ clock, queues: { orders: { maxDeliveries: 2 } } });
  await using shop = await connectStomp(broker, { headers: { login: "shop", "client-id": "till-1" } });
  await using worker = await connectStomp(broker, { headers: { login: "worker" } });
  await shop.send("/queue/orders", "x", named("order-1"));
  expect((await trace(broker, "order-1")).now).toMatchObject([{ destination: "queue:orders", state: "ready" }]);

  const inbox = await worker.subscribe("/queue/orders", BY_HAND);
  const first = await inbox.next();
  const id = first.headers["message-id"];
  expect((await trace(broker, id)).now).toMatchObject([{ state: "unacknowledged", client: { user: "worker" } }]);
  clock.advance(5000);
  await worker.nack(first);
  await worker.nack(await inbox.next());

  const found = await trace(broker, id);
  expect(story(found)).toEqual([
    "sent queue:orders",
    "queued queue:orders",
    "delivered queue:orders",
    "failed queue:orders",
    "delivered queue:orders",
    "failed queue:orders",
    "dead-lettered queue:orders max-deliveries",
    "queued queue:dlq.orders",
  ]);
  const [sent, , delivered, failed] = found.events;
  const address = `127.0.0.1:${shop.socket.localPort}`;
  expect(sent.client).toMatchObject({ user: "shop", clientId: "till-1", protocol: "stomp", address });
  expect(failed.client).toEqual(delivered.client);
  expect(Date.parse(failed.at) - Date.parse(delivered.at)).toBe(5000);
  expect(found).toMatchObject({ complete: true, now: [{ id, destination: "queue:dlq.orders", state: "ready" }] });
});

test("it says that a message reached nobody, was a duplicate, was refused or was rolled back", async () => {
  await using broker = await startTestBroker({ queues: { full: { maxMessages: 1, whenFull: "reject" } } });
  const client = await connectStomp(broker);
  await client.send("/topic/void", "", named("a"));
  await client.send("/queue/full", "", { "x-dedup-id": "d" });
  await client.send("/queue/full", "", { "x-dedup-id": "d", ...named("b") });
  const transaction = client.client.begin();
  await client.send("/queue/q", "", { transaction: transaction.id, ...named("c") });
  transaction.abort();
  await expect(client.send("/queue/full", "", named("d"))).rejects.toThrow("limit");

  expect(story(await trace(broker, "a"))).toEqual(["sent topic:void", "unrouted topic:void"]);
  expect(story(await trace(broker, "b"))).toEqual(["sent queue:full", "duplicate queue:full"]);
  expect((await trace(broker, "c")).events).toMatchObject([{ inTransaction: true }, { event: "rolled-back" }]);
  expect(story(await trace(broker, "d"))).toEqual(["sent queue:full", "refused queue:full QUEUE_FULL"]);
});

test("it records expiry, drops, purges, cancellations and the deletion of a queue", async () => {
  const clock = new FakeClock();
  const queues = { brief: { deadLetter: "discard" }, small: { maxMessages: 1, whenFull: "drop-oldest" } };
  await using broker = await startTestBroker({ clock, queues });
  const ids = [];
  for (const target of [
    "brief/messages?ttl=1s",
    "small/messages",
    "small/messages",
    "a/messages?delay=1h",
    "b/messages",
  ]) {
    ids.push((await post(broker, `queues/${target}`)).id);
  }
  expect((await trace(broker, ids[3])).now).toMatchObject([{ state: "scheduled", dueAt: expect.any(String) }]);
  clock.advance(2000);
  await post(broker, "queues/small/purge", "");
  await http(broker, `DELETE scheduled/${ids[3]}`);
  await http(broker, "DELETE queues/b");

  const traces = await Promise.all(ids.map((id) => trace(broker, id)));
  expect(traces.map((found) => story(found).slice(1))).toEqual([
    ["queued queue:brief", "expired queue:brief", "dropped queue:brief expired"],
    ["queued queue:small", "dropped queue:small queue-full"],
    ["queued queue:small", "purged queue:small"],
    ["scheduled queue:a", "cancelled queue:a"],
    ["queued queue:b", "dropped queue:b queue-deleted"],
  ]);
  expect(traces.flatMap(({ now }) => now)).toEqual([]);
});

test("each subscription's copy has a story of its own", async () => {
  await using broker = await startTestBroker();
  await using client = await connectStomp(broker, { headers: { "client-id": "c" } });
  const quick = await client.subscribe("/topic/prices.#", { ...BY_HAND, "durable-subscription-name": "quick" });
  await client.subscribe("/topic/prices.*", { ...BY_HAND, "durable-subscription-name": "slow" });
  const { id } = await post(broker, "topics/prices.eur/messages");
  await client.ack(await quick.next());

  const { events, now } = await trace(broker, id);
  expect(events.at(-1)).toMatchObject({
    event: "acknowledged",
    destination: "topic:prices.eur",
    subscription: "quick",
  });
  expect(now).toMatchObject([{ subscription: "slow", state: "unacknowledged" }]);
});

test.each([
  ["AMQP 1.0", amqp10, { message_id: "ID:a:1", correlation_id: "c é" }, ["ID:a:1", "c é"]],
  ["AMQP 1.0, long", amqp10, { message_id: "m".repeat(300) }, [`ID:AMQP_NO_PREFIX:${"m".repeat(300)}`]],
  ["AMQP 1.0, UUID", amqp10, { message_id: rhea.string_to_uuid(UUID) }, [UUID, `ID:AMQP_UUID:${UUID}`]],
  ["AMQP 1.0, numbers", amqp10, { message_id: 77, correlation_id: 70_000 }, ["ID:AMQP_ULONG:77", "70000"]],
  ["AMQP 1.0, binary", amqp10, { message_id: rhea.types.wrap_binary(Buffer.of(255, 1)) }, ["ID:AMQP_BINARY:FF01"]],
  ["AMQP 0-9-1", amqp091, { messageId: "m1", correlationId: "c1" }, ["m1", "ID:AMQP_NO_PREFIX:m1", "c1"]],
  ["STOMP", stomp, { "message-id": "ID:a:1", "correlation-id": "c1" }, ["ID:a:1", "c1"]],
  ["MQTT", mqtt5, { correlationData: Buffer.from("c1") }, ["c1"]],
])("the sender's ids find a message from %s", async (_name, party, more, ids) => {
  await using broker = await startTestBroker();
  await using client = await party.connect(broker);
  await client.send("other", party.sends.text("x"));
  await client.send("t", { ...party.sends.text("x"), more });

  for (const id of ids) expect(story(await trace(broker, id)), id).toEqual(["sent topic:t", "unrouted topic:t"]);
});

test("the sender's ids find a message from OpenWire or HTTP, as a consumer sees them", async () => {
  await using broker = await startTestBroker();
  await using sender = await connectOpenWire(broker);
  await using receiver = await connectStomp(broker);
  const inbox = await receiver.subscribe("/queue/q");
  await sender.send("q", "x", { sequence: 1203, correlationId: "c😀" });
  await post(broker, "queues/q/messages");

  const messages = await inbox.take(2);
  for (const { headers } of messages) {
    expect((await trace(broker, headers["amqp-message-id"])).events[0].id).toBe(headers["message-id"]);
  }
  expect((await trace(broker, "c😀")).events[0].id).toBe(messages[0].headers["message-id"]);
});

test("a request and its reply are found together, unless the kind of id is given", async () => {
  await using broker = await startTestBroker();
  await using client = await connectStomp(broker);
  await client.send("/queue/requests", "", named("r1"));
  await client.send("/queue/replies", "", { "correlation-id": "r1" });
  const places = async (query) => (await trace(broker, "r1", query)).now.map(({ destination }) => destination);

  expect(await places("")).toEqual(["queue:requests", "queue:replies"]);
  expect(await places("?by=messageId")).toEqual(["queue:requests"]);
  expect(await places("?by=correlationId")).toEqual(["queue:replies"]);
  expect(await trace(broker, "r1", "?by=id")).toMatchObject({ status: 404 });
});

test("it says when the ring has lost the start, and when there is more than it shows", async () => {
  await using broker = await startTestBroker({ trace: { events: 1000 } });
  await using client = await connectStomp(broker);
  const { id } = await post(broker, "queues/old/messages");
  await sendAll(client, "/topic/noise", Array(600).fill(""), { "correlation-id": "shared" });
  expect(await trace(broker, id)).toMatchObject({ status: 404, detail: expect.stringContaining("reaches back to") });

  await client.ack(await (await client.subscribe("/queue/old", BY_HAND)).next());

  const found = await trace(broker, id);
  expect([story(found), found.complete]).toEqual([["delivered queue:old", "acknowledged queue:old"], false]);
  expect(await trace(broker, "shared")).toMatchObject({ truncated: true, events: { length: 200 } });
});

test("a caller sees only events on what it may browse, in its own virtual host", async () => {
  const broker = await startGuarded([{ user: "alice", allow: "browse", on: ["queue:open", "topic:open"] }], {
    queues: { open: { forwardTo: ["queue:secret"], forwardOnly: false } },
    vhosts: { lyon: { permissions: [{ user: "root", allow: "manage", on: "#" }] } },
  });
  const ask = async (user, line) => (await httpAs(broker, login(user), line)).body;
  await using client = await connectStomp(broker, { headers: { login: "root", passcode: "root-secret" } });
  await client.subscribe("/topic/open,/topic/secret");
  const { id } = await ask("root", "POST queues/open/messages");
  const published = await ask("root", "POST topics/secret/messages");

  expect((await ask("root", `GET messages/${id}/trace`)).now).toHaveLength(2);
  expect(JSON.stringify(await ask("alice", `GET messages/${id}/trace`))).not.toContain("secret");
  expect(story(await ask("alice", `GET messages/${id}/trace`))).toEqual(["sent queue:open", "queued queue:open"]);
  expect((await ask("alice", `GET messages/${published.id}/trace`)).status).toBe(404);
  expect((await ask("bob", `GET messages/${id}/trace`)).status).toBe(404);
  expect((await ask("root", `GET messages/${id}/trace?vhost=lyon`)).status).toBe(404);
});

test("with the trace off, the answer says so", async () => {
  await using broker = await startTestBroker({ trace: { enabled: false } });
  const { id } = await post(broker, "queues/q/messages");

  expect(await trace(broker, id)).toMatchObject({ status: 404, detail: expect.stringContaining("is off") });
});

test("posthorn trace prints a line for each event, whatever the names hold", { timeout: 60_000 }, async () => {
  await using broker = await startTestBroker();
  const { id } = await post(broker, `queues/${encodeURIComponent("a\n\u001b[2J")}/messages`);

  const { stdout } = await runProgram(["trace", id, "--url", broker.url]);

  const name = "queue:a\\u000a\\u001b[2J";
  expect(stdout.split("\n").map((line) => line.replace(/^\S+Z +\d+ +| +(?=queue:)|:\d+$/g, ""))).toEqual([
    `sent${name} by http 127.0.0.1`,
    `queued${name}`,
    "",
    `Now: ${id} is ready in${name}.`,
    "",
  ]);
});

test("a non-persistent message that goes straight to its consumer has the same story as any other", async () => {
  await using broker = await startTestBroker();
  await using shop = await connectStomp(broker);
  await using worker = await connectStomp(broker, { headers: { login: "worker" } });
  const inbox = await worker.subscribe("/queue/orders");
  await shop.send("/queue/orders", "x", { ...named("order-1"), persistent: "false" });
  await inbox.next();

  const found = await trace(broker, "order-1");
  expect(story(found)).toEqual(["sent", "queued", "delivered", "acknowledged"].map((step) => `${step} queue:orders`));
  expect(found.events[2].client).toMatchObject({ user: "worker" });
});
