import { expect, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { connectMqtt } from "../mqtt/clients.ts";
import { connectStomp } from "../stomp/clients.ts";
import { scratchDirectory, startTestBroker } from "../support/index.ts";
import { everyPage, get, http, post } from "./support.ts";

const withJson = (broker, line, fields) => http(broker, line, { body: JSON.stringify(fields) });

test("a paused queue takes messages and shows them, and delivers only once it is resumed, across a restart", async () => {
  using data = scratchDirectory();
  {
    await using broker = await startTestBroker({ data: data.path });
    await post(broker, "queues/orders/messages", "first");
    await http(broker, "POST queues/orders/pause");
  }
  await using broker = await startTestBroker({ data: data.path });
  await using client = await connectStomp(broker);
  const browsed = await client.subscribe("orders", { browser: "true" });
  const received = await client.subscribe("orders");
  await client.send("orders", "second");
  await client.settle();

  expect((await browsed.next()).body).toBe("first");
  expect(await get(broker, "queues/orders")).toMatchObject({ paused: true, ready: 2 });
  await http(broker, "POST queues/orders/resume");
  expect((await received.take(2)).map(({ body }) => body)).toEqual(["first", "second"]);
});

test("a subscription made by an operator collects, is changed with its messages, and is there for its client", async () => {
  using data = scratchDirectory();
  {
    await using broker = await startTestBroker({ data: data.path });
    await using client = await connect(broker);
    const publish = (body, amount) => client.topic("sales.paris").publish(body, { properties: { amount } });
    const { id } = (await withJson(broker, "POST topics/sales.%23/subscriptions/audit", { shared: true })).body;
    await publish("small, before", 1);

    expect((await withJson(broker, `PATCH subscriptions/${id}`, { selector: "amount >" })).status).toBe(400);
    await withJson(broker, `PATCH subscriptions/${id}`, { selector: "amount > 5" });
    await publish("small, after", 1);
    await publish("large", 9);
    expect((await withJson(broker, "POST topics/other/subscriptions/audit", {})).status).toBe(409);
  }
  await using broker = await startTestBroker({ data: data.path });
  await using client = await connect(broker);

  const audit = await client.topic("sales.#").subscribe({ durable: "audit", selector: "amount > 5" });

  expect([(await audit.receive()).body, (await audit.receive()).body]).toEqual(["small, before", "large"]);
});

test("subscriptions are listed by pages, paused, purged and deleted", async () => {
  await using broker = await startTestBroker();
  await using client = await connectStomp(broker);
  const inboxes = [await client.subscribe("/topic/news"), await client.subscribe("/topic/news")];
  await (await connectMqtt(broker, { clientId: "lamp" })).subscribeAsync("lights/+");

  const [[first, second], [session]] = await everyPage(broker, "subscriptions?limit=2");
  expect(session).toMatchObject({ clientId: "lamp", topics: ["lights.*"], consumers: 1 });
  expect((await get(broker, "subscriptions?topic=news")).items).toHaveLength(2);

  await http(broker, "POST topics/news/pause");
  await client.send("/topic/news", "old");
  expect((await http(broker, `POST subscriptions/${first.id}/purge`)).body.removed).toBe(1);
  await client.send("/topic/news", "new");
  await http(broker, `POST subscriptions/${first.id}/resume`);
  expect((await inboxes[0].next()).body).toBe("new");
  expect(await get(broker, `subscriptions/${second.id}`)).toMatchObject({ paused: true, ready: 2 });

  expect((await http(broker, `DELETE subscriptions/${second.id}`)).body.removed).toBe(2);
  expect((await client.error).headers.message).toContain("deleted");
  expect((await http(broker, `GET subscriptions/${second.id}`)).status).toBe(404);
});
