import { execFile } from "node:child_process";
import { once } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import { promisify } from "node:util";
import { expect, onTestFinished, test, vi } from "vitest";
import { connect } from "../../src/client/index.ts";
import { startTestBroker } from "../../src/testing/index.ts";
import { connect as connectAmqplib, openChannel } from "../amqp091/clients.ts";
import { bodies, range, refusal, roundTrip, takeAll } from "../client/support.ts";
import { connectMqtt } from "../mqtt/clients.ts";

async function setUp(config = {}) {
  const broker = await startTestBroker(config);
  const client = await connect(broker, { reconnect: { delay: 0 } });
  onTestFinished(async () => {
    await client.close();
    await broker.close();
  });
  return { broker, client, orders: client.queue("orders") };
}

test("delays, expiry and schedules follow the clock, and a month costs no connection", async () => {
  const { broker, client, orders } = await setUp();
  const channel = await openChannel(await connectAmqplib(broker, { heartbeat: 5 }));
  await orders.send("late", { delay: "5s" });
  await orders.send("brief", { ttl: "1s" });
  await client.queue("days").send("tick", { every: "1d", delay: "1d" });

  await broker.clock.advance(4999);
  expect(await orders.receive()).toBeUndefined();
  await broker.clock.advance(1);
  expect(bodies(await takeAll(orders))).toEqual(["late"]);
  await broker.clock.advance("30d");

  expect((await channel.checkQueue("days")).messageCount).toBe(30);
  expect((await channel.checkQueue("dlq.orders")).messageCount).toBe(1);
});

test("idle waits for a chain of workers, passes over dead letters, and names what is stuck", async () => {
  const { broker, client, orders } = await setUp();
  await Promise.all([1, 2].map((id) => orders.send({ id })));
  await expect(broker.idle({ timeout: 1 })).rejects.toMatchObject(refusal("TIMEOUT", '"queue:orders" has 2 waiting'));
  await broker.idle({ on: "other.#" });
  const shipped = [];

  orders.process((message) => (message.body.id === 1 ? message.reject() : client.queue("ship").send(message.body)));
  client.queue("ship").process(async ({ body }) => shipped.push(await roundTrip(client).then(() => body)));
  await broker.idle();

  expect(shipped).toEqual([{ id: 2 }]);
});

test("it shows what was sent, by any protocol", async () => {
  const { broker, orders } = await setUp();
  const mqtt = await connectMqtt(broker);

  await orders.send({ id: 1 }, { properties: { key: Uint8Array.of(7) }, replyTo: "answers" });
  for (const state of [1, 0]) await mqtt.publishAsync("lamps/hall", Buffer.of(state), { qos: 1 });

  expect(broker.sent("orders")).toMatchObject([
    { body: { id: 1 }, properties: { key: Uint8Array.of(7) }, replyTo: "queue:answers" },
  ]);
  expect(broker.sent("topic:lamps.*").map(({ body, protocol }) => [...body, protocol])).toEqual([
    [1, "mqtt"],
    [0, "mqtt"],
  ]);
  expect(broker.sent()).toHaveLength(3);
});

test.for(["crash", "restart"])("after a %s the durable messages are there, on the same port", async (fault) => {
  const { broker, orders } = await setUp();
  const mqtt = await connectMqtt(broker);
  await Promise.all([orders.send("kept"), orders.send("fleeting", { persistent: false })]);

  await Promise.all([once(mqtt, "close"), broker[fault]()]);
  await orders.send("after");

  await using again = await connect(broker.url);
  expect(bodies(await takeAll(again.queue("orders")))).toEqual(["kept", "after"]);
});

test("connections can be dropped, and a full disk holds sends until it is freed", async () => {
  const { broker, client, orders } = await setUp();
  const back = new Promise((resolve) => client.on("reconnected", resolve));
  broker.dropConnections();
  await back;

  await broker.fillDisk();
  const held = orders.send("x");
  await expect.poll(() => broker.sent()).toHaveLength(1);
  expect(await orders.receive()).toBeUndefined();
  await broker.freeDisk();

  await held;
});

test("it works under a test runner's fake timers", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const { broker, orders } = await setUp();
  await orders.send("x", { delay: "1m" });

  await broker.clock.advance("1m");

  expect(bodies(await takeAll(orders))).toEqual(["x"]);
});

test("it leaves no handle open", async () => {
  const program = `
    const { startTestBroker } = await import("posthorn/testing");
    const broker = await startTestBroker();
    await fetch(broker.url.replace("amqp", "http") + "/api/v1/queues", { headers: { connection: "close" } });
    await broker.crash();
    await broker.idle();
    await broker.close();
    console.log("closed");`;

  const run = promisify(execFile)(process.execPath, ["--input-type=module", "-e", program], { timeout: 20_000 });

  expect(await run).toEqual({ stdout: "closed\n", stderr: "" });
});

test("faults that overlap take their turns, and a client in the process outlasts them", async () => {
  const { broker, orders } = await setUp();
  await orders.send(0);

  await Promise.all([broker.crash(), broker.restart(), broker.crash()]);
  for (const _ of range(40)) await nextTurn().then(broker.dropConnections);
  await orders.send(1);

  expect(bodies(await takeAll(orders))).toEqual([0, 1]);
});

test("a broker that has been closed is not started again by a late fault", async () => {
  const broker = await startTestBroker();
  await broker.close();

  await expect(broker.crash()).rejects.toMatchObject(refusal("CLOSED"));

  await expect(connect(broker.url)).rejects.toThrow("nothing is listening");
});

test("idle passes over what is there to stay: tuples, history and retained messages", async () => {
  const { broker, client } = await setUp({ topics: { news: { history: {} }, prices: { retain: "last" } } });
  await Promise.all([
    client.space("work").write({}),
    client.topic("news").publish(1),
    client.topic("prices").publish(1),
  ]);

  await broker.idle({ timeout: 1 });

  await expect(broker.idle({ on: "$spaces.work", timeout: 1 })).rejects.toMatchObject(refusal("TIMEOUT"));
});
