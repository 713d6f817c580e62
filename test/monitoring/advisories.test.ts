import { expect, onTestFinished, test } from "vitest";
import { get, http, post } from "../admin/support.ts";
import { amqp10 } from "../cross-protocol/parties/amqp10.ts";
import { mqtt5 } from "../cross-protocol/parties/mqtt.ts";
import { connectRabbit } from "../exchanges/rabbit.ts";
import { connectStomp, sendAll } from "../stomp/clients.ts";
import { FakeClock, startTestBroker } from "../support/index.ts";

async function listen(pattern: string, config = {}) {
  const broker = await startTestBroker(config);
  onTestFinished(() => broker.close());
  const listener = await connectStomp(broker);
  const inbox = await listener.subscribe(`/topic/$events.${pattern}`);
  const heard = async () => {
    await listener.settle();
    return inbox.items.splice(0).map(({ body }) => JSON.parse(body));
  };
  await heard();
  return { broker, listener, inbox, heard };
}

test("connections, consumers, queues and dead letters are published as JSON", async () => {
  const { broker, inbox } = await listen("#", { queues: { "q.#": { maxDeliveries: 1 } } });

  const client = await connectStomp(broker, { headers: { login: "worker" } });
  const { id } = await post(broker, "queues/q/messages");
  await client.nack(await (await client.subscribe("/queue/q", { ack: "client" })).next());
  await client.client.deactivate();
  const messages = await inbox.take(7);
  await http(broker, "DELETE queues/dlq.q");
  messages.push(await inbox.next());

  expect(messages[0].headers).toMatchObject({
    destination: "/topic/$events.connection.opened",
    "content-type": "application/json",
  });
  expect(messages.map(({ body }) => JSON.parse(body))).toMatchObject([
    { event: "connection.opened", vhost: "/", client: { user: "worker", protocol: "stomp" } },
    { event: "queue.created", destination: "queue:q" },
    { event: "consumer.opened", sources: ["queue:q"] },
    { event: "message.dead-lettered", id, destination: "queue:q", reason: "max-deliveries" },
    { event: "queue.created", destination: "queue:dlq.q" },
    { event: "consumer.closed" },
    { event: "connection.closed" },
    { event: "queue.deleted", destination: "queue:dlq.q", messages: 1 },
  ]);
});

test("a slow subscriber is published", async () => {
  const topics = { t: { slowSubscribers: { policy: "drop", backlog: "1KB" } } };
  const { broker, heard } = await listen("subscription.slow", { topics });
  const client = await connectStomp(broker);
  await client.subscribe("/topic/t", { ack: "client", "prefetch-count": "1" });

  await sendAll(client, "/topic/t", Array(10).fill("x".repeat(500)));

  expect(await heard()).toMatchObject([{ destination: "topic:t", action: "drop-oldest" }]);
});

test("an alarm is published, though it holds every producer back", async () => {
  const { broker, inbox } = await listen("alarm.*", { limits: { memory: "100KB" } });
  const client = await connectStomp(broker);
  await client.send("/queue/hog", "x".repeat(200_000));

  client.client.publish({ destination: "/queue/hog", body: "held" });

  expect(JSON.parse((await inbox.next()).body)).toMatchObject({ event: "alarm.raised", alarm: "memory" });
});

test("an event that dies, however often, makes no other", async () => {
  const clock = new FakeClock();
  const { broker, heard } = await listen("message.dead-lettered", { clock });
  const { channel } = await connectRabbit(broker);
  const dyingInto = (key) => ({ messageTtl: 1000, deadLetterExchange: "", deadLetterRoutingKey: key });
  await channel.assertQueue("grave");
  await channel.assertQueue("second", dyingInto("grave"));
  await channel.assertQueue("first", dyingInto("second"));
  await channel.bindQueue("first", "amq.topic", "$events.message.#");
  await post(broker, "queues/q/messages?ttl=1s");

  const events = [];
  for (let round = 0; round < 6; round++) {
    clock.advance(2000);
    events.push(...(await heard()));
  }

  expect(events).toMatchObject([{ destination: "queue:q", reason: "expired" }]);
  expect((await get(broker, "queues/grave")).ready).toBe(1);
});

test("no client can publish an event, by any route", async () => {
  const clock = new FakeClock();
  const forged = "$events.alarm.raised";
  const queues = {
    relay: { forwardTo: [`topic:${forged}`] },
    "$events.#": { mirror: "topic:{queue}", deadLetter: "topic:{queue}" },
  };
  const { broker, heard } = await listen("alarm.#", { clock, queues });
  const rabbit = await connectRabbit(broker);
  await rabbit.boundQueue("bound", "amq.topic", "$events.alarm.#");
  const stompSend = async (destination, headers = {}) => (await connectStomp(broker)).send(destination, "{}", headers);
  const refused = /Only the broker publishes/;

  for (const destination of [`/topic/${forged}`, "/topic/$events.#", `/topic/a,/topic/${forged}`]) {
    await expect(stompSend(destination), destination).rejects.toThrow(refused);
  }
  await expect(stompSend(`/topic/${forged}`, { "x-delay": "1" })).rejects.toThrow(refused);
  expect((await post(broker, `topics/${forged}/messages`)).detail).toMatch(refused);
  await expect((await amqp10.connect(broker)).send(forged, { body: "{}" })).rejects.toThrow(refused);
  await expect((await mqtt5.connect(broker)).send("$events/alarm/raised", { body: "{}" })).rejects.toThrow();
  for (const [key, options] of [
    [forged, {}],
    ["a", { CC: [forged] }],
  ]) {
    const other = await connectRabbit(broker);
    await expect(other.publish("amq.topic", key, "{}", options)).rejects.toThrow();
  }

  await post(broker, "queues/parked/messages");
  expect((await post(broker, `queues/parked/move?to=topic:${forged}&selector=TRUE`, "")).detail).toMatch(refused);

  await stompSend("/topic/#");
  await stompSend("/queue/relay");
  await post(broker, `queues/${forged}/messages?ttl=1s`);
  await rabbit.channel.bindExchange("amq.topic", "amq.fanout", "");
  await rabbit.channel.assertExchange("detour", "direct", { alternateExchange: "amq.topic" });
  for (const exchange of ["amq.fanout", "detour"]) {
    await rabbit.publish(exchange, forged, "{}");
    await stompSend(`/topic/$exchange.${exchange.replace(".", "\\.")}.${forged}`);
  }
  for (const exchange of ["amq.topic", "amq.fanout"]) {
    await rabbit.channel.assertQueue(exchange.slice(4), { deadLetterExchange: exchange, deadLetterRoutingKey: forged });
    await rabbit.publish("", exchange.slice(4), "{}", { expiration: "1" });
  }
  clock.advance(5000);

  expect(await heard()).toEqual([]);
  expect(await rabbit.bodiesIn("bound")).toEqual([]);
});
