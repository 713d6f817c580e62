import { expect, test } from "vitest";
import { scratchDirectory, startTestBroker } from "../support/index.ts";
import { bodies, connectStomp, drain, sendAll } from "./clients.ts";

const DURABLE = { id: "s", durable: "true", "auto-delete": "false" };

async function queueNames(broker) {
  const { items } = await (await fetch(`http://127.0.0.1:${broker.port}/api/v1/queues`)).json();
  return items.map(({ name }) => name);
}

test("each subscriber to an exchange gets what its key matches, and sees where that was sent", async () => {
  await using broker = await startTestBroker();
  await using client = await connectStomp(broker);
  const red = [
    await client.subscribe("/exchange/amq.direct/a%2Fred"),
    await client.subscribe("/exchange/amq.direct/a/red"),
  ];
  const all = await client.subscribe("/exchange/amq.fanout");

  await client.send("/exchange/amq.direct/blue", "unheard");
  await client.send("/exchange/amq.direct/a%2Fred", "direct");
  await client.send("/exchange/amq.fanout/any.key", "fanout");

  for (const inbox of red) {
    expect(await inbox.next()).toMatchObject({
      body: "direct",
      headers: { destination: "/exchange/amq.direct/a%2Fred" },
    });
  }
  expect(await all.next()).toMatchObject({ body: "fanout", headers: { destination: "/exchange/amq.fanout/any.key" } });
});

test("a subscription's queue ends with it", async () => {
  await using broker = await startTestBroker();
  await using client = await connectStomp(broker);
  const inbox = await client.subscribe("/exchange/amq.fanout");
  expect(await queueNames(broker)).toEqual([expect.stringMatching(/^stomp-subscription-/)]);

  await inbox.unsubscribe();

  expect(await queueNames(broker)).toEqual([]);
});

test("subscribers that give one queue name share the messages", async () => {
  await using broker = await startTestBroker();
  await using client = await connectStomp(broker);
  const headers = { "x-queue-name": "workers", ack: "client", "prefetch-count": "1" };
  const first = await client.subscribe("/exchange/amq.fanout", headers);
  const second = await client.subscribe("/exchange/amq.fanout", headers);

  await sendAll(client, "/exchange/amq.fanout", ["1", "2"]);

  expect(bodies([await first.next(), await second.next()]).sort()).toEqual(["1", "2"]);
});

test("a durable subscription to an exchange outlives a restart, until it is removed", async () => {
  using folder = scratchDirectory();
  {
    await using broker = await startTestBroker({ data: folder.path });
    await using client = await connectStomp(broker);
    await (await client.subscribe("/exchange/amq.direct/k", DURABLE)).unsubscribe();
    await client.send("/exchange/amq.direct/k", "kept", { persistent: "true" });
  }
  await using broker = await startTestBroker({ data: folder.path });
  await using client = await connectStomp(broker);
  const inbox = await client.subscribe("/exchange/amq.direct/k", DURABLE);

  expect(await inbox.next()).toMatchObject({ body: "kept", headers: { destination: "/exchange/amq.direct/k" } });
  await inbox.unsubscribe(DURABLE);
  expect(await queueNames(broker)).toEqual([]);
});

test.each(["send", "subscribe"])("a %s to an exchange that is missing is refused, and leaves nothing", async (act) => {
  await using broker = await startTestBroker();
  await using client = await connectStomp(broker);

  const attempt = act === "send" ? client.send("/exchange/logs/x", "") : client.subscribe("/exchange/logs/x", DURABLE);

  await expect(attempt).rejects.toMatchObject({
    message: expect.stringContaining("logs"),
    headers: { "error-code": "NOT_FOUND" },
  });
  expect(await queueNames(broker)).toEqual([]);
});

test("%2F is a slash only in RabbitMQ's own spellings", async () => {
  await using broker = await startTestBroker();
  await using client = await connectStomp(broker);

  for (const address of ["/amq/queue/a%2Fb", "/exchange//c%2F100%", "/queue/d%2Fe"]) await client.send(address, "");

  expect(await queueNames(broker)).toEqual(["a/b", "c/100%", "d%2Fe"]);
});

test("queue arguments shape a new queue, and leave one that exists as it is", async () => {
  await using broker = await startTestBroker({ queues: { old: {} } });
  await using client = await connectStomp(broker);
  await (await client.subscribe("/queue/subscribed", { "x-max-length": "3" })).unsubscribe();

  for (const name of ["sent", "old"]) await sendAll(client, name, ["1", "2", "3", "4"], { "x-max-length": "3" });
  await sendAll(client, "subscribed", ["1", "2", "3", "4"]);

  // The marker that ends a drain takes a place too.
  expect(bodies(await drain(broker, "sent"))).toEqual(["3", "4"]);
  expect(bodies(await drain(broker, "subscribed"))).toEqual(["3", "4"]);
  expect(bodies(await drain(broker, "old"))).toEqual(["1", "2", "3", "4"]);
});
