import amqplib from "amqplib";
import { describe, expect, onTestFinished, test } from "vitest";
import { bodiesOf, eventually, numbers, proxyTo, reaches, start } from "../../test/bridges/support.ts";
import { usePeer } from "./peer.ts";

const rabbit = usePeer("rabbitmq");
const portOf = (protocol) => rabbit.ports[protocol === "stomp" ? "stomp" : "amqp"];
const urlOf = (protocol, port = portOf(protocol)) => `${protocol}://guest:guest@127.0.0.1:${port}`;

async function openChannel() {
  const connection = await amqplib.connect(urlOf("amqp"));
  onTestFinished(() => connection.close());
  return connection.createConfirmChannel();
}

async function collect(channel, queue) {
  const got = [];
  await channel.consume(queue, (message) => got.push(message), { noAck: true });
  return got;
}

const textsOf = (messages) => messages.map(({ content }) => String(content));

describe.each(["amqp091", "amqp", "stomp"])("over %s", (protocol) => {
  test("a backlog comes in whole and in order, though connections are cut", async () => {
    const channel = await openChannel();
    const { queue } = await channel.assertQueue(`in-${protocol}`);
    for (const n of numbers(100)) {
      channel.sendToQueue(queue, Buffer.from(n), {
        persistent: true,
        contentType: "text/plain",
        headers: { "x-dedup-id": n },
      });
    }
    await channel.waitForConfirms();
    const proxy = await proxyTo({ port: portOf(protocol) });
    proxy.cutAfterBytes = 8001;

    const here = await start({
      bridges: { b: { direction: "in", url: urlOf(protocol, proxy.port), from: queue, to: "q", maxInFlight: 20 } },
    });

    expect(await bodiesOf(here, "q", 100)).toEqual(numbers(100));
    expect(proxy.cuts).toBeGreaterThan(0);
    await eventually(async () => expect((await channel.checkQueue(queue)).messageCount).toBe(0));
  });

  test("messages go out persistent and with their properties, and a repeat has the id of its original", async () => {
    const channel = await openChannel();
    const { queue } = await channel.assertQueue(`out-${protocol}`);
    const got = await collect(channel, queue);
    const proxy = await proxyTo({ port: portOf(protocol) });
    proxy.cutAfterBytes = 15_001;
    const here = await start({
      bridges: { b: { direction: "out", url: urlOf(protocol, proxy.port), from: "q", to: queue, maxInFlight: 20 } },
    });

    const options = { properties: { city: "Lyon" }, correlationId: "c1", ttl: "1h" };
    await Promise.all(numbers(100).map((n) => here.client.queue("q").send(Buffer.from(n), options)));

    await reaches(here, { forwarded: 100, deadLettered: 0 });
    const byId = () => new Map(got.map((message) => [message.properties.headers["x-dedup-id"], message]));
    await eventually(() => expect(textsOf([...byId().values()])).toEqual(numbers(100)));
    expect(got[0].properties).toMatchObject({ deliveryMode: 2, correlationId: "c1", headers: { city: "Lyon" } });
    expect(Number(got[0].properties.expiration)).toBeGreaterThan(3_500_000);
    expect(proxy.cuts).toBeGreaterThan(0);
  });

  test("a pattern of topics goes out to an exchange", async () => {
    const channel = await openChannel();
    const { queue } = await channel.assertQueue("", { exclusive: true });
    await channel.bindQueue(queue, "amq.direct", "paris.a.b");
    const got = await collect(channel, queue);
    const here = await start({
      bridges: {
        b: { direction: "out", url: urlOf(protocol), from: "topic:t.#", to: "topic:$exchange.amq\\.direct.paris.#" },
      },
    });

    await here.client.topic("t.unwanted").publish(Buffer.from("y"));
    await here.client.topic("t.a.b").publish(Buffer.from("x"));

    await eventually(() => expect(textsOf(got)).toEqual(["x"]));
    await reaches(here, { forwarded: 2, refused: 0 });
  });

  test("a message over RabbitMQ's size limit becomes a dead letter, and the next goes on", async () => {
    const channel = await openChannel();
    const { queue } = await channel.assertQueue(`large-${protocol}`);
    const got = await collect(channel, queue);
    const here = await start({
      bridges: { b: { direction: "out", url: urlOf(protocol), from: "q", to: queue, maxAttempts: 2 } },
    });

    for (const body of [Buffer.alloc(17 * 2 ** 20), Buffer.from("after")]) await here.client.queue("q").send(body);

    await reaches(here, { forwarded: 1, deadLettered: 1 });
    await eventually(() => expect(got.map(({ content }) => content.length)).toContain(5));
  });

  test("a wrong password is named as the cause", async () => {
    const here = await start({
      bridges: { b: { direction: "out", url: urlOf(protocol), password: "wr0ng", from: "q", retry: { delay: "1h" } } },
    });

    await reaches(here, { state: "waiting", lastError: expect.stringMatching(/login|refused/i) });
  });
});

test.each(["amqp091", "stomp"])("over %s a topic's messages collect while the bridge is away", async (protocol) => {
  const channel = await openChannel();
  const proxy = await proxyTo({ port: portOf(protocol) });
  const here = await start({
    bridges: { b: { direction: "in", url: urlOf(protocol, proxy.port), from: `topic:${protocol}.#`, to: "got.#" } },
  });
  await reaches(here, { state: "connected" });

  proxy.cutAfterBytes = 1;
  proxy.cut();
  channel.publish("amq.topic", `${protocol}.a.b`, Buffer.from("x"), { contentType: "text/plain" });
  await channel.waitForConfirms();
  proxy.cutAfterBytes = Number.POSITIVE_INFINITY;

  expect(await bodiesOf(here, "got.a.b", 1)).toEqual(["x"]);
});

test("a queue that is missing is made, and one that goes missing takes no message with it", async () => {
  const channel = await openChannel();
  const here = await start({
    bridges: { b: { direction: "out", url: urlOf("amqp091"), from: "made", maxAttempts: 2 } },
  });
  await here.client.queue("made").send("1");
  await reaches(here, { forwarded: 1 });

  expect(await channel.deleteQueue("made")).toEqual({ messageCount: 1 });
  await here.client.queue("made").send("2");

  expect(await bodiesOf(here, "dlq.bridge.b", 1)).toEqual(["2"]);
});
