import { once } from "node:events";
import { expect, test } from "vitest";
import { FakeClock } from "../support/index.ts";
import { connect, consume, drain, openChannel, publish, refusal, send, settle, setUp, texts } from "./clients.ts";

test("a message arrives with every property, its exchange and its key", async () => {
  const { channel } = await setUp();
  await channel.bindQueue("q", "amq.direct", "a.b");
  const properties = {
    contentType: "text/plain",
    contentEncoding: "utf-8",
    headers: {
      text: "é",
      small: -3,
      big: 2 ** 40,
      real: 1.5,
      none: null,
      list: [1, ["a"]],
      table: { b: Buffer.of(0) },
    },
    deliveryMode: 2,
    priority: 200,
    correlationId: "c",
    replyTo: "r",
    expiration: "60000",
    messageId: "m",
    timestamp: 1_700_000_000,
    type: "t",
    userId: "guest",
    appId: "app",
  };
  await publish(channel, "amq.direct", "a.b", "hello", properties);

  const message = await (await consume(channel, "q")).next();

  expect(message.properties).toEqual(properties);
  expect(message.fields).toMatchObject({
    deliveryTag: 1,
    redelivered: false,
    exchange: "amq.direct",
    routingKey: "a.b",
  });
  expect(texts([message])).toEqual(["hello"]);
});

test("bodies of any size come whole, between clients with different frame sizes", async () => {
  const { broker, channel } = await setUp();
  const narrow = await openChannel(await connect(broker, { frameMax: 4096 }));
  const bodies = [0, 1, 4087, 4088, 4089, 131_064, 131_065, 300_000].map((size) => "abc".repeat(size).slice(0, size));

  for (const [from, to] of [
    [channel, narrow],
    [narrow, channel],
  ]) {
    await send(from, "q", ...bodies);
    expect(texts(await drain(to, "q"))).toEqual(bodies);
  }
});

test("basic.get tells how many are left, and sees a publish that came just before it", async () => {
  const { connection } = await setUp();
  const channel = await openChannel(connection, { confirms: false });
  for (const body of ["a", "b"]) channel.sendToQueue("q", Buffer.from(body), { persistent: true });

  expect((await drain(channel, "q")).map(({ fields }) => fields.messageCount)).toEqual([1, 0]);
});

test("an unroutable mandatory message is returned intact before its confirm, and no queue is created", async () => {
  const { connection, channel } = await setUp();
  const returned = [];
  channel.on("return", (message) => returned.push(message));

  await publish(channel, "", "q", "routed", { mandatory: true });
  await publish(channel, "", "nowhere", "dropped");
  await publish(channel, "", "nowhere", "back", { mandatory: true, headers: { id: 7 } });

  expect(texts(returned)).toEqual(["back"]);
  expect(returned[0]).toMatchObject({
    fields: { replyCode: 312, replyText: "NO_ROUTE", exchange: "", routingKey: "nowhere" },
    properties: { headers: { id: 7 } },
  });
  expect(await refusal(connection, (other) => other.checkQueue("nowhere"))).toMatchObject({ code: 404 });
});

test("CC and BCC add routing keys, a queue gets one copy, and nobody sees BCC", async () => {
  const { channel } = await setUp();
  for (const queue of ["cc", "bcc"]) await channel.assertQueue(queue);

  await publish(channel, "", "q", "x", { CC: ["cc", "q", "missing"], BCC: ["bcc"] });

  for (const queue of ["q", "cc", "bcc"]) {
    const seen = (await drain(channel, queue)).map(({ fields, properties }) => [fields.routingKey, properties.headers]);
    expect(seen).toEqual([["q", { CC: ["cc", "q", "missing"] }]]);
  }
});

test("x-delay holds a message and is removed, and one that makes no sense is no delay", async () => {
  const clock = new FakeClock();
  const { channel } = await setUp({ clock });
  for (const delay of [5000, -1, "soon"]) {
    await publish(channel, "", "q", String(delay), { headers: { "x-delay": delay }, expiration: "2000" });
  }

  expect(texts(await drain(channel, "q"))).toEqual(["-1", "soon"]);
  clock.advance(5000);
  expect((await drain(channel, "q")).map(({ properties }) => properties.headers)).toEqual([{}]);
});

test("a message is gone after its expiration", async () => {
  const clock = new FakeClock();
  const { channel } = await setUp({ clock });
  for (const expiration of ["1000", "3000"]) await publish(channel, "", "q", expiration, { expiration });

  clock.advance(2000);

  expect(texts(await drain(channel, "q"))).toEqual(["3000"]);
});

test("an expiration of 0 reaches a waiting consumer, and nobody else", async () => {
  const { channel } = await setUp();
  await publish(channel, "", "q", "missed", { expiration: "0" });
  const inbox = await consume(channel, "q");

  await publish(channel, "", "q", "met", { expiration: "0" });

  expect(texts(await inbox.take(1))).toEqual(["met"]);
});

test("direct reply-to carries several replies, and ends with its consumer", async () => {
  const { broker, channel: client } = await setUp();
  const responder = await connect(broker);
  const server = await openChannel(responder);
  await client.checkQueue("amq.rabbitmq.reply-to");
  const replies = await consume(client, "amq.rabbitmq.reply-to", { noAck: true });
  await publish(client, "", "q", "request", { replyTo: "amq.rabbitmq.reply-to" });
  const { replyTo } = (await server.get("q")).properties;

  await send(server, replyTo, "one", "two");

  expect(replyTo).toMatch(/^amq\.rabbitmq\.reply-to\.\d+$/);
  expect(texts(await replies.take(2))).toEqual(["one", "two"]);
  expect(await server.assertQueue(replyTo)).toMatchObject({ messageCount: 0, consumerCount: 1 });

  await client.cancel(replies.consumerTag);
  const returned = [];
  server.on("return", (message) => returned.push(message));
  await publish(server, "", replyTo, "late", { mandatory: true });
  expect(returned).toEqual([]);
  expect(await refusal(responder, (other) => other.checkQueue(replyTo))).toMatchObject({ code: 404 });
});

test("a consumer may give a selector and a priority", async () => {
  const { channel } = await setUp();
  const rest = await consume(channel, "q");
  const red = await consume(channel, "q", { priority: 5, arguments: { "x-selector": "colour = 'red' AND size > 1" } });

  for (const colour of ["red", "blue", "red"])
    await publish(channel, "", "q", colour, { headers: { colour, size: 2 } });

  expect(texts(await red.take(2))).toEqual(["red", "red"]);
  expect(texts(await rest.take(1))).toEqual(["blue"]);
});

test("deleting a queue cancels its consumers, and their tags can still be acknowledged", async () => {
  const { channel } = await setUp();
  const inbox = await consume(channel, "q");
  await send(channel, "q", "a");
  const held = await inbox.next();

  await channel.deleteQueue("q");

  expect(await inbox.next()).toBeNull();
  channel.ack(held);
  await settle(channel);
});

test("an exclusive or auto-delete queue is gone by close-ok, every time", { timeout: 60_000 }, async () => {
  const { broker } = await setUp();
  for (let round = 0; round < 1000; round++) {
    const connection = await connect(broker);
    const channel = await openChannel(connection);
    await channel.assertQueue("mine", { exclusive: true });
    expect(await channel.assertQueue("brief", { autoDelete: true })).toMatchObject({ messageCount: 0 });
    const inbox = await consume(channel, "brief");
    await send(channel, "brief", "left unacknowledged");
    await inbox.next();
    await connection.close();
  }
});

test("a broker that stops says so with 320", async () => {
  const { broker, connection } = await setUp();
  const closed = once(connection, "close");

  await broker.close();

  expect((await closed)[0]).toMatchObject({ code: 320 });
});

test("virtual hosts are apart, and an unknown one is refused", async () => {
  const { broker } = await setUp({ vhosts: { other: {} } });

  const other = await connect(broker, { vhost: "other" });

  expect(await refusal(other, (channel) => channel.checkQueue("q"))).toMatchObject({ code: 404 });
  await expect(connect(broker, { vhost: "missing" })).rejects.toThrow(/ConnectionClose|530/);
});

test("a client that renews its secret carries on", async () => {
  const { connection, channel } = await setUp();

  await connection.updateSecret(Buffer.from("a fresh token"), "the old one expires");

  await send(channel, "q", "still here");
  expect(String((await channel.get("q")).content)).toBe("still here");
});

test("a client that deletes a queue has its answer before its consumer is cancelled", async () => {
  const { connection, channel } = await setUp();
  const inbox = await consume(channel, "q");
  const closed = inbox.next().then(() => connection.close());

  await expect(channel.deleteQueue("q")).resolves.toEqual({ messageCount: 0 });

  await closed;
});
