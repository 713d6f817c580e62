import { expect, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { SimulatedDisk } from "../../src/store/disk/simulated-disk.ts";
import { Inbox } from "../stomp/clients.ts";
import { FakeClock, scratchDirectory } from "../support/index.ts";
import { connectRabbit, startWithRabbit } from "./rabbit.ts";

const HOUR_MS = 3_600_000;

async function consume(channel, queue, options = {}) {
  const inbox = new Inbox();
  const { consumerTag } = await channel.consume(queue, inbox.put, options);
  return Object.assign(inbox, { consumerTag });
}

async function inspect(broker, queue) {
  return (await fetch(`http://127.0.0.1:${broker.port}/api/v1/queues/${queue}`)).json();
}

test("a full queue drops its head, or refuses, by x-overflow", async () => {
  const { channel, publish, bodiesIn } = await startWithRabbit();
  await channel.assertQueue("dead");
  const overflows = {
    "drop-head": { kept: ["2", "3"], dead: ["1"], refused: false },
    "reject-publish": { kept: ["1", "2"], dead: [], refused: true },
    "reject-publish-dlx": { kept: ["1", "2"], dead: ["3"], refused: true },
  };
  for (const [overflow, expected] of Object.entries(overflows)) {
    await channel.assertQueue(overflow, {
      maxLength: 2,
      overflow,
      deadLetterExchange: "",
      deadLetterRoutingKey: "dead",
    });
    const sends = await Promise.allSettled(["1", "2", "3"].map((body) => publish("", overflow, body)));
    const refused = sends[2].status === "rejected";
    expect({ kept: await bodiesIn(overflow), dead: await bodiesIn("dead"), refused }).toEqual(expected);
  }
});

test("x-max-length drops nothing that a consumer holds or has room for", async () => {
  const { channel, publish } = await startWithRabbit();
  await channel.assertQueue("q", { maxLength: 1 });
  await channel.prefetch(5);
  const inbox = await consume(channel, "q");

  await Promise.all(["1", "2", "3", "4", "5", "6"].map((body) => publish("", "q", body, { persistent: true })));

  expect((await inbox.take(5)).map(({ content }) => String(content))).toEqual(["1", "2", "3", "4", "5"]);
  expect((await channel.checkQueue("q")).messageCount).toBe(1);
});

test("with a time to live of 0, only a waiting consumer gets the message", async () => {
  const { channel, publish } = await startWithRabbit();
  await channel.assertQueue("q", { messageTtl: 0 });
  await publish("", "q", "nobody there", { persistent: true });
  const inbox = await consume(channel, "q");
  await publish("", "q", "awaited", { persistent: true });
  expect(String((await inbox.next()).content)).toBe("awaited");
});

test("priorities order a queue only as far as x-max-priority says, across a restart", async () => {
  const disk = new SimulatedDisk({ seed: 3 });
  const before = await startWithRabbit({ disk });
  const expected = {
    0: ["none", "1", "9", "10", "200"],
    5: ["9", "10", "200", "1", "none"],
    10: ["10", "200", "9", "1", "none"],
    255: ["200", "10", "9", "1", "none"],
  };
  for (const max of Object.keys(expected)) {
    await before.channel.assertQueue(max, { maxPriority: Number(max) || undefined });
    for (const body of expected[0]) {
      await before.publish("", max, body, { persistent: true, priority: Number(body) || undefined });
    }
  }

  const { takeAll } = await startWithRabbit({ disk: disk.cutPower() });

  for (const [max, order] of Object.entries(expected)) {
    const seen = (await takeAll(max)).map(({ properties }) => String(properties.priority ?? "none"));
    expect(seen, `up to ${max}`).toEqual(order);
  }
});

test("x-expires deletes a queue only when it has gone unused for that long", async () => {
  const clock = new FakeClock();
  const { channel, refusalOf } = await startWithRabbit({ clock });
  await channel.assertQueue("q", { expires: 1000 });
  const { consumerTag } = await consume(channel, "q");
  clock.advance(5000);
  await channel.cancel(consumerTag);
  clock.advance(900);
  await channel.get("q");
  clock.advance(900);
  await channel.assertQueue("q", { expires: 1000 });
  clock.advance(999);
  await channel.bindQueue("q", "amq.fanout", "");

  clock.advance(1);

  expect(await refusalOf((other) => other.checkQueue("q"))).toMatch(/404/);
});

test("an auto-delete queue outlives a get and a restart, and goes with its last consumer", async () => {
  using directory = scratchDirectory();
  const data = directory.path;
  const before = await startWithRabbit({ data });
  await before.channel.assertQueue("q", { autoDelete: true });
  await before.channel.get("q");
  await consume(before.channel, "q");
  await before.broker.close();

  const { broker, channel, refusalOf } = await startWithRabbit({ data });
  const [first, second] = [await consume(channel, "q"), await consume(channel, "q")];
  await channel.cancel(first.consumerTag);
  await channel.checkQueue("q");
  await channel.cancel(second.consumerTag);

  expect(await refusalOf((other) => other.checkQueue("q"))).toMatch(/404/);
  await broker.close();
});

test("a single active consumer hands over when it leaves", async () => {
  const { channel, publish } = await startWithRabbit();
  await channel.assertQueue("q", { arguments: { "x-single-active-consumer": true } });
  const [first, second] = [await consume(channel, "q", { noAck: true }), await consume(channel, "q", { noAck: true })];
  for (const body of ["1", "2"]) await publish("", "q", body);
  await first.take(2);
  await channel.cancel(first.consumerTag);
  await publish("", "q", "3");
  expect(String((await second.next()).content)).toBe("3");
});

test("a worker keeps a delivery for hours, and the operator can see since when", async () => {
  const clock = new FakeClock();
  const { broker, publish, channel } = await startWithRabbit({ clock });
  await channel.assertQueue("q");
  await publish("", "q", "long task");
  const deliveredAt = new Date(clock.now()).toISOString();
  const task = await channel.get("q");

  // In steps, each with a word from the worker, as its heartbeats would be.
  for (let step = 0; step < (3 * HOUR_MS) / 60_000; step++) {
    clock.advance(60_000);
    await channel.checkQueue("q");
  }

  expect(await inspect(broker, "q")).toMatchObject({ unacknowledged: 1, unacknowledgedSince: deliveredAt });
  channel.ack(task);
  await channel.checkQueue("q");
  expect(await inspect(broker, "q")).toMatchObject({ ready: 0, unacknowledged: 0, unacknowledgedSince: null });
});

test.each([
  ["an argument", { arguments: { "x-consumer-timeout": 5000 } }, {}],
  ["the configuration", {}, { queues: { "#": { ackTimeout: "5s" } } }],
])("a deadline from %s closes the channel of a consumer that passes it", async (_, options, config) => {
  const clock = new FakeClock();
  const { channel, openChannel, publish, takeAll } = await startWithRabbit({ clock, ...config });
  await channel.assertQueue("q", options);
  const worker = await openChannel();
  const refusal = new Promise((resolve) => worker.on("error", resolve));
  const inbox = await consume(worker, "q");
  await publish("", "q", "in time");
  clock.advance(4000);
  worker.ack(await inbox.next());
  await publish("", "q", "too slow");
  await inbox.next();
  clock.advance(4999);
  await worker.checkQueue("q");

  clock.advance(1);

  expect((await refusal).message).toMatch(/406.*not acknowledged within 5000 ms/);
  expect((await takeAll("q")).map(({ content, fields }) => [String(content), fields.redelivered])).toEqual([
    ["too slow", true],
  ]);
});

test("a declared queue has none of the defaults that would take a message away", async () => {
  const clock = new FakeClock();
  const { channel, publish, bodiesIn, refusalOf } = await startWithRabbit({
    clock,
    queues: { "#": { idleTimeout: "1s" } },
  });
  await channel.assertQueue("q");
  await channel.assertQueue("idle");
  await publish("", "q", "stubborn");
  for (let attempt = 0; attempt < 30; attempt++) channel.nack(await channel.get("q"));
  clock.advance(5000);

  expect(await bodiesIn("q")).toEqual(["stubborn"]);
  await channel.checkQueue("idle");
  expect(await refusalOf((other) => other.checkQueue("dlq.q"))).toMatch(/404/);
});

test("a queue that another protocol made takes its first declaration, with its messages", async () => {
  const { broker, channel, bodiesIn, refusalOf } = await startWithRabbit();
  await (await connect(broker)).queue("q").send("first");
  expect(await refusalOf((other) => other.assertQueue("q", { autoDelete: true }))).toMatch(/406.*autoDelete/);
  expect(await refusalOf((other) => other.assertQueue("q", { exclusive: true }))).toMatch(/405/);
  await channel.assertQueue("dead");

  await channel.assertQueue("q", { durable: false, deadLetterExchange: "", deadLetterRoutingKey: "dead" });
  channel.reject(await channel.get("q"), false);

  expect(await bodiesIn("dead")).toEqual(["first"]);
});

test("arguments are compared by value after a restart, and bad ones are named", async () => {
  const disk = new SimulatedDisk({ seed: 4 });
  const before = await startWithRabbit({ disk });
  await before.channel.assertQueue("q", { arguments: { "x-message-ttl": { "!": "long", value: 100 } } });

  const { channel, refusalOf } = await startWithRabbit({ disk: disk.cutPower() });
  const refusalOfArguments = (queue, written) => refusalOf((other) => other.assertQueue(queue, { arguments: written }));

  await channel.assertQueue("q", { messageTtl: 100, arguments: { "x-queue-type": "classic", note: "mine" } });
  expect(await refusalOfArguments("q", { "x-message-ttl": 200 })).toMatch(/406.*x-message-ttl 100.*200/);
  expect(await refusalOfArguments("new", { "x-message-ttl": "100" })).toMatch(/406.*x-message-ttl.*whole number/);
  expect(await refusalOfArguments("new", { "x-queue-type": "stream" })).toMatch(/406.*stream/);
  expect(await refusalOfArguments("new", { "x-dead-letter-routing-key": "k" })).toMatch(/406.*x-dead-letter-exchange/);
  expect(await refusalOf((other) => other.checkQueue("new"))).toMatch(/404/);
});

test("nobody else consumes from an exclusive queue, on any protocol or through a pattern", async () => {
  const { broker, channel, bodiesIn } = await startWithRabbit();
  const client = await connect(broker);
  await channel.assertQueue("mine", { exclusive: true });
  await client.queue("mine").send("private");

  await expect(client.queue("mine").receive({ timeout: 0 })).rejects.toThrow(/exclusive/);
  expect(await client.queue("#").receive({ timeout: 0 })).toBeUndefined();
  expect(await (await connectRabbit(broker)).refusalOf((other) => other.purgeQueue("mine"))).toMatch(/405/);
  expect(await bodiesIn("mine")).toEqual(["private"]);
});
