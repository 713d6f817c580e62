import { expect, test } from "vitest";
import { startWithRabbit } from "./rabbit.ts";

const deadLettersTo = (queue) => ({ deadLetterExchange: "", deadLetterRoutingKey: queue });

test("a binding on amq.topic gets its messages though topics are not created on first use", async () => {
  const { boundQueue, publish, bodiesIn } = await startWithRabbit({ autoCreate: false });
  await boundQueue("prices", "amq.topic", "prices.*");

  await publish("amq.topic", "prices.eur", "1.08");

  expect(await bodiesIn("prices")).toEqual(["1.08"]);
});

test("a virtual topic's queue that is also bound to the topic gets one copy", async () => {
  const { boundQueue, publish, bodiesIn } = await startWithRabbit({ topics: { "#": { history: { age: "1h" } } } });
  await boundQueue("Consumer.A.VirtualTopic.Orders", "amq.topic", "VirtualTopic.#");

  await publish("amq.topic", "VirtualTopic.Orders", "once");

  expect(await bodiesIn("Consumer.A.VirtualTopic.Orders")).toEqual(["once"]);
});

test("a large message that a full queue refuses is whole as a dead letter", async () => {
  const { channel, publish, takeAll } = await startWithRabbit();
  await channel.assertQueue("dead");
  await channel.assertQueue("full", { maxLength: 0, overflow: "reject-publish-dlx", ...deadLettersTo("dead") });
  const body = Buffer.alloc(5_000_000, "large");

  await expect(publish("", "full", body, { persistent: true })).rejects.toThrow("nacked");
  await publish("", "dead", "later", { persistent: true });

  const [letter] = await takeAll("dead");
  expect(letter.content.equals(body)).toBe(true);
});

test("a dead letter that the configuration sends to a declared queue takes its turn there", async () => {
  const config = { queues: { work: { deadLetter: "queue:dead" } } };
  const { channel, publish, bodiesIn } = await startWithRabbit(config);
  await channel.assertQueue("dead");
  await channel.assertQueue("work", { maxPriority: 9 });
  await publish("", "work", "first", { priority: 1 });
  channel.reject(await channel.get("work"), false);
  await publish("", "work", "second", { priority: 9 });
  channel.reject(await channel.get("work"), false);
  await publish("", "dead", "third");

  expect(await bodiesIn("dead")).toEqual(["first", "second", "third"]);
});

test("a dead letter is delivered though its routing key is longer than a client could send", async () => {
  const { channel, boundQueue, publish, bodiesIn } = await startWithRabbit();
  await boundQueue("dead", "amq.fanout");
  await channel.assertQueue("work", { deadLetterExchange: "amq.fanout", deadLetterRoutingKey: "k".repeat(300) });
  await publish("", "work", "rejected", { persistent: true });

  channel.reject(await channel.get("work"), false);
  await publish("", "dead", "later", { persistent: true });

  expect(await bodiesIn("dead")).toEqual(["rejected", "later"]);
});
