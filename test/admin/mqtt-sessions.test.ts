import { expect, test } from "vitest";
import { connectRaw, LASTING, payloads } from "../mqtt/clients.ts";
import { startTestBroker } from "../support/index.ts";
import { get, http, post } from "./support.ts";

const lasting = (clientId) => ({ clientId, ...LASTING });

async function leaveSession(broker, clientId, ...filters) {
  const client = await connectRaw(broker, lasting(clientId));
  for (const filter of filters) await client.subscribe(filter, 2);
  await client.drop();
}

test("MQTT sessions and groups are shown as subscriptions of their topics", async () => {
  await using broker = await startTestBroker();
  await leaveSession(broker, "meter", "heat/+", "$share/crew/jobs");
  const visitor = await connectRaw(broker, { clientId: "visitor" });
  await visitor.subscribe("heat/+");
  await (await connectRaw(broker)).publish("heat/7", "21");

  expect((await get(broker, "topics")).items).toMatchObject([
    { name: "heat.*", subscriptionCount: 2 },
    { name: "jobs", subscriptionCount: 1 },
  ]);
  expect((await get(broker, "topics/heat.*")).subscriptions).toMatchObject([
    { name: "meter", clientId: "meter", durable: true, shared: false, ready: 1, consumers: 0 },
    { name: "visitor", durable: false, consumers: 1 },
  ]);
  expect((await get(broker, "topics/jobs")).subscriptions).toMatchObject([
    { name: "crew/jobs", clientId: null, shared: true },
  ]);
});

test("a purge takes only that topic's messages from a session, and leaves those in flight", async () => {
  await using broker = await startTestBroker();
  await leaveSession(broker, "meter", "a", "b");
  const publisher = await connectRaw(broker);
  await publisher.publish("a", "in flight", { qos: 2 });
  const first = await connectRaw(broker, lasting("meter"));
  await first.next();
  await first.drop();
  await publisher.publish("a", "purged");
  await publisher.publish("b", "kept");

  expect(await post(broker, "topics/a/purge", "")).toEqual({ name: "a", removed: 1 });

  const second = await connectRaw(broker, lasting("meter"));
  expect(payloads(await second.rest())).toEqual(["in flight", "kept"]);
});

test("deleting a topic ends its sessions, connected or not", async () => {
  await using broker = await startTestBroker();
  await leaveSession(broker, "away", "a");
  await (await connectRaw(broker)).publish("a", "waiting");
  const present = await connectRaw(broker, lasting("present"));
  await present.subscribe("a");

  expect((await http(broker, "DELETE topics/a")).body).toEqual({ name: "a", removed: 1, subscriptionsEnded: 2 });

  await present.closed;
  expect((await get(broker, "topics")).items).toEqual([]);
  for (const clientId of ["away", "present"]) {
    expect((await connectRaw(broker, lasting(clientId))).connack.sessionPresent).toBe(false);
  }
});

test("one session can be inspected, purged and deleted by its own name", async () => {
  await using broker = await startTestBroker();
  await leaveSession(broker, "retired", "a");
  await leaveSession(broker, "other", "a");
  await (await connectRaw(broker)).publish("a", "one");

  expect((await get(broker, "topics/$sessions.retired")).subscriptions).toMatchObject([{ ready: 1 }]);
  expect((await post(broker, "topics/$sessions.retired/purge", "")).removed).toBe(1);
  expect((await http(broker, "DELETE topics/$sessions.retired")).body.subscriptionsEnded).toBe(1);
  expect((await get(broker, "topics/a")).subscriptions).toMatchObject([{ name: "other", ready: 1 }]);
});

test("a deleted session that only publishes is disconnected, and its will goes out", async () => {
  await using broker = await startTestBroker();
  const watcher = await connectRaw(broker);
  await watcher.subscribe("wills");
  const client = await connectRaw(broker, { ...lasting("sensor"), will: { topic: "wills", payload: "gone" } });

  await http(broker, "DELETE topics/$sessions.sensor");

  expect(await client.next()).toMatchObject({ cmd: "disconnect" });
  expect(payloads([await watcher.next()])).toEqual(["gone"]);
});

test("a deleted session leaves its groups", async () => {
  await using broker = await startTestBroker();
  await leaveSession(broker, "retired", "$share/crew/jobs");

  await http(broker, "DELETE topics/$sessions.retired");

  expect((await get(broker, "topics")).items).toEqual([]);
});
