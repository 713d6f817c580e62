import { expect, test } from "vitest";
import { SimulatedDisk } from "../../src/store/disk/simulated-disk.ts";
import { connectStomp } from "../stomp/clients.ts";
import { FakeClock } from "../support/index.ts";
import { startWithRabbit } from "./rabbit.ts";

const deadLettersTo = (queue) => ({ deadLetterExchange: "", deadLetterRoutingKey: queue });
const counts = ({ properties }) =>
  properties.headers["x-death"].map(({ queue, reason, count }) => [queue, reason, count]);

test("a dead letter goes through the exchange under its own keys, and says how it died", async () => {
  const clock = new FakeClock(1_800_000_000_000);
  const { channel, boundQueue, publish, takeAll, bodiesIn } = await startWithRabbit({ clock });
  await channel.assertExchange("dlx", "direct");
  await boundQueue("dead", "dlx", "order");
  await boundQueue("copies", "dlx", "copy");
  await channel.assertQueue("work", { deadLetterExchange: "dlx" });
  await channel.bindQueue("work", "amq.direct", "order");
  await publish("amq.direct", "order", "late", { expiration: "2000", CC: "copy", headers: { mine: 1 } });

  clock.advance(2000);
  clock.advance(10_000);

  const [letter] = await takeAll("dead");
  expect(letter.fields).toMatchObject({ exchange: "dlx", routingKey: "order" });
  expect(letter.properties.expiration).toBeUndefined();
  expect(letter.properties.headers).toMatchObject({
    mine: 1,
    "x-first-death-queue": "work",
    "x-first-death-reason": "expired",
    "x-last-death-exchange": "amq.direct",
  });
  expect(letter.properties.headers["x-death"]).toEqual([
    {
      queue: "work",
      reason: "expired",
      count: 1,
      time: { "!": "timestamp", value: 1_800_000_002 },
      exchange: "amq.direct",
      "routing-keys": ["order", "copy"],
      "original-expiration": "2000",
    },
  ]);
  expect(await bodiesIn("copies")).toEqual(["late"]);
});

test("a thousand rounds through a retry queue leave one entry for each queue and reason", async () => {
  const clock = new FakeClock();
  const { channel, publish } = await startWithRabbit({ clock });
  await channel.assertQueue("work", deadLettersTo("retry"));
  await channel.assertQueue("retry", { messageTtl: 10, ...deadLettersTo("work") });
  await publish("", "work", "again");

  for (let round = 0; round < 1000; round++) {
    let message = await channel.get("work");
    if (round % 100 === 50) {
      channel.ack(message);
      await publish("", "work", "again", { headers: message.properties.headers });
      message = await channel.get("work");
    }
    channel.reject(message, false);
    await channel.checkQueue("retry");
    clock.advance(10);
  }

  const message = await channel.get("work");
  expect(counts(message)).toEqual([
    ["retry", "expired", 1000],
    ["work", "rejected", 1000],
  ]);
  expect(message.properties.headers).toMatchObject({ "x-first-death-queue": "work", "x-last-death-queue": "retry" });
});

test.each([
  ["text", "nonsense", 1],
  ["a list of other things", [1, null, { queue: 5 }, ["work"]], 1],
  ["a count that is no number", [{ queue: "work", reason: "rejected", count: "many" }], 1],
  ["one entry twice", Array(2).fill({ queue: "work", reason: "rejected", count: 7 }), 8],
])("an x-death that is %s does no harm", async (_, mangled, count) => {
  const { channel, publish } = await startWithRabbit();
  await channel.assertQueue("work", deadLettersTo("work"));
  await publish("", "work", "x", { headers: { "x-death": mangled } });
  channel.reject(await channel.get("work"), false);
  expect(counts(await channel.get("work"))).toEqual([["work", "rejected", count]]);
});

test("x-delivery-limit counts returns across a power cut", async () => {
  const disk = new SimulatedDisk({ seed: 5 });
  const before = await startWithRabbit({ disk });
  await before.channel.assertQueue("work", { ...deadLettersTo("dead"), arguments: { "x-delivery-limit": 2 } });
  await before.publish("", "work", "poison", { persistent: true });
  for (let returns = 0; returns < 2; returns++) before.channel.nack(await before.channel.get("work"));
  await before.channel.assertQueue("dead");

  const { channel, takeAll } = await startWithRabbit({ disk: disk.cutPower() });
  channel.nack(await channel.get("work"));

  expect((await takeAll("dead")).map(counts)).toEqual([[["work", "delivery_limit", 1]]]);
});

test("a round with no rejection in it ends, even for a message whose format has no tables", async () => {
  const clock = new FakeClock();
  const { broker, channel } = await startWithRabbit({ clock });
  await channel.assertQueue("a", { messageTtl: 10, ...deadLettersTo("b") });
  await channel.assertQueue("b", { messageTtl: 10, ...deadLettersTo("a") });
  const depths = async () => [
    (await channel.checkQueue("a")).messageCount,
    (await channel.checkQueue("b")).messageCount,
  ];
  await (await connectStomp(broker)).send("/queue/a", "round and round");

  clock.advance(10);
  expect(await depths()).toEqual([0, 1]);
  clock.advance(10);

  expect(await depths()).toEqual([0, 0]);
  expect(broker.logged.map(({ fields }) => fields?.cause)).toContain("it would go round for ever");
});

test("two full queues that dead-letter to each other come to rest", async () => {
  const { channel, publish, bodiesIn } = await startWithRabbit();
  await channel.assertQueue("a", { maxLength: 1, ...deadLettersTo("b") });
  await channel.assertQueue("b", { maxLength: 1, ...deadLettersTo("a") });
  for (const body of ["1", "2", "3"]) await publish("", "a", body);
  expect([await bodiesIn("a"), await bodiesIn("b")]).toEqual([["3"], ["2"]]);
});
