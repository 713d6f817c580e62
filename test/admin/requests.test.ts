import { expect, onTestFinished, test } from "vitest";
import { connect as connectAmqplib, consume, openChannel, publish } from "../amqp091/clients.ts";
import { connectMqtt } from "../mqtt/clients.ts";
import { audited, httpAs, login, startGuarded } from "../security/support.ts";
import { connectStomp } from "../stomp/clients.ts";
import { startTestBroker } from "../support/index.ts";

async function askerAs(broker, user) {
  const client = await connectStomp(broker, { headers: { login: user, passcode: `${user}-secret` } });
  onTestFinished(() => void client.socket.destroy());
  return async (request, headers = {}) => {
    const body = typeof request === "string" ? request : JSON.stringify(request);
    await client.send("$admin", body, { "reply-to": "/temp-queue/answers", "correlation-id": "c1", ...headers });
    const reply = await client.unclaimed.next();
    return { ...reply.headers, body: JSON.parse(reply.body) };
  };
}

test("a request to $admin is performed with its sender's permissions, and answered", async () => {
  const broker = await startGuarded([{ user: "alice", allow: "browse", on: "orders" }]);
  await httpAs(broker, login("root"), "POST queues/orders/messages");
  const [alice, root] = await Promise.all([askerAs(broker, "alice"), askerAs(broker, "root")]);
  const purge = { operation: "queues.purge", name: "orders" };

  expect(await alice({ name: "orders" }, { operation: "queues.inspect" })).toMatchObject({
    status: "200",
    "correlation-id": "c1",
    body: { ready: 1 },
  });
  expect(await alice(purge)).toMatchObject({ status: "403", body: { code: "UNAUTHORIZED" } });
  expect((await root(purge)).body).toEqual({ name: "orders", removed: 1 });

  expect(audited(broker).at(-1)).toMatchObject({ user: "root", protocol: "stomp", operation: "queues.purge" });
  expect((await root({ operation: "queues.list" })).body.items.map(({ name }) => name)).not.toContain("$admin");
});

test.for([
  ["{", "body"],
  [{ operation: "queues.lost" }, "operation"],
  [{ operation: "store.backup" }, "operation"],
  [{ operation: "queues.list", limit: 0 }, "limit"],
])("the request %j is answered with the field at fault", async ([request, field]) => {
  const ask = await askerAs(await startGuarded(), "root");

  expect(await ask(request)).toMatchObject({ status: "400", body: { field } });
});

test("a request that could not be answered is refused, and $admin cannot be read", async () => {
  await using broker = await startTestBroker();

  await expect((await connectStomp(broker)).send("$admin", "{}")).rejects.toThrow("needs a reply-to");
  await expect((await connectStomp(broker)).subscribe("$admin")).rejects.toThrow("holds no messages");
});

test("MQTT and AMQP 0-9-1 ask in their own ways, and requests are answered in order", async () => {
  await using broker = await startTestBroker({ queues: { orders: {} } });
  const mqtt = await connectMqtt(broker);
  await mqtt.subscribeAsync("answers");
  const channel = await openChannel(await connectAmqplib(broker));
  const replies = await consume(channel, "amq.rabbitmq.reply-to", { noAck: true });
  const request = (verb) => JSON.stringify({ operation: `queues.${verb}`, name: "orders" });

  for (const verb of ["pause", "inspect"])
    publish(channel, "", "$admin", request(verb), { replyTo: "amq.rabbitmq.reply-to" });
  expect(JSON.parse((await replies.take(2))[1].content)).toMatchObject({ paused: true, ready: 0 });
  await mqtt.publishAsync("$admin", request("resume"), { qos: 2, properties: { responseTopic: "answers" } });

  expect(JSON.parse((await mqtt.messages.next()).payload)).toEqual({ name: "orders", paused: false });
});

test("a field that is nested without end is refused", async () => {
  const ask = await askerAs(await startGuarded(), "root");
  const nested = "[".repeat(100_000) + "]".repeat(100_000);

  const answer = await ask(`{"operation":"queues.create","name":"q","settings":{"ttl":${nested}}}`);

  expect(answer).toMatchObject({ status: "400", body: { field: "settings" } });
});

test("the bytes of one connection's waiting requests have a limit", async () => {
  await using broker = await startTestBroker({ queues: { full: { maxMessages: 1 } } });
  const client = await connectStomp(broker);
  await client.send("full", "keeps the first reply waiting");
  const ask = () => client.send("$admin", " ".repeat(3 * 2 ** 20), { "reply-to": "full" });

  await ask();
  await ask();

  await expect(ask()).rejects.toThrow("bytes waiting");
});
