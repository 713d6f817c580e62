import { expect, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { connectRhea } from "../amqp10/support/rhea-client.ts";
import { startTestBroker } from "../support/index.ts";

test.each([
  ["topic://prices.#", "topic://prices.eur"],
  ["orders.*", "orders.eu"],
  ["orders,topic://audit", "topic://audit"],
])("an AMQP receiver of %s learns that a message with no `to` comes from %s", async (source, address) => {
  await using broker = await startTestBroker();
  using client = await connectRhea(broker);
  const receiver = await client.receiver(source);
  const sent = { body: "x", subject: "s", priority: 7, message_annotations: { "x-opt-mine": 1 } };
  await (await client.sender(address)).send(sent);

  const first = await receiver.next();
  first.delivery.modified({ delivery_failed: true });

  expect(first).toMatchObject({ ...sent, to: address });
  expect(await receiver.next()).toMatchObject({ ...sent, to: address, delivery_count: 1 });
});

test("a sender's own `to` is kept, and the source comes beside it for one hop", async () => {
  await using broker = await startTestBroker();
  using client = await connectRhea(broker);
  await (await client.sender("orders.eu")).send({ body: "x", to: "elsewhere" });

  const { delivery: _, ...message } = await (await client.receiver("orders.*")).next();
  await (await client.sender("next")).send(message);

  expect(message).toEqual({ body: "x", to: "elsewhere", delivery_annotations: { "x-opt-source": "orders.eu" } });
  expect((await (await client.receiver("next")).next()).delivery_annotations).toBeUndefined();
});

test("a receiver of one name gets no `to` that the sender did not give", async () => {
  await using broker = await startTestBroker();
  using client = await connectRhea(broker);
  await (await client.sender("orders")).send("x");
  expect((await (await client.receiver("orders")).next()).to).toBeUndefined();
});

test.each([undefined, "prices.eur", "elsewhere"])("the client names the real source when `to` is %s", async (to) => {
  await using broker = await startTestBroker();
  await using client = await connect(broker);
  using rhea = await connectRhea(broker);
  await using prices = await client.topic("prices.#").subscribe();
  await (await rhea.sender("topic:prices.eur,queue:orders.eu,queue:plain")).send({ body: "x", to });

  const messages = [
    await prices.receive({ timeout: "5s" }),
    await client.queue("orders.*").receive(),
    await client.queue("plain").receive(),
  ];

  expect(messages.map((message) => message?.destination)).toEqual([
    "topic:prices.eur",
    "queue:orders.eu",
    "queue:plain",
  ]);
});

test("the client names the group of a message that has it as a property", async () => {
  await using broker = await startTestBroker();
  await using client = await connect(broker);
  await client.queue("q").send("x", { properties: { JMSXGroupID: "a" } });
  expect((await client.queue("q").receive())?.group).toBe("a");
});

test.each([undefined, "elsewhere"])("a large message whose `to` is %s names its source too", async (to) => {
  await using broker = await startTestBroker();
  await using client = await connect(broker);
  using rhea = await connectRhea(broker);
  const body = "0123456789".repeat(1_000_000);
  await (await rhea.sender("orders.eu")).send({ body, to, durable: true });

  const message = await client.queue("orders.*").receive({ timeout: "10s" });

  expect([message?.destination, message?.body === body]).toEqual(["queue:orders.eu", true]);
});
