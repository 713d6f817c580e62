import { once } from "node:events";
import rhea from "rhea";
import { expect, test } from "vitest";
import { scratchDirectory, startTestBroker } from "../support/index.ts";
import { connectRhea } from "./support/rhea-client.ts";

const { types } = rhea;
const numbers = (count) => Array.from({ length: count }, (_, index) => index + 1);
const TOPIC = (address) => ({ address, capabilities: ["topic"] });

test("messages arrive in order, well past the first credit and the session's window", async () => {
  await using broker = await startTestBroker();
  using client = await connectRhea(broker);
  const { sendAll } = await client.sender("orders");
  for (let batch = 0; batch < 5; batch++) await sendAll(numbers(1000).map((number) => batch * 1000 + number));

  const receiver = await client.receiver("orders", { autoaccept: true });
  expect((await receiver.take(5000)).map(({ body }) => body)).toEqual(numbers(5000));
  expect(await receiver.drain()).toEqual([]);
});

test("every section but the delivery annotations arrives as it was sent, also after a restart", async () => {
  using directory = scratchDirectory();
  const message = {
    durable: true,
    priority: 7,
    message_annotations: { "x-trace": "abc" },
    message_id: "m-1",
    user_id: "alice",
    subject: "greeting",
    reply_to: "answers",
    content_type: "text/plain",
    creation_time: new Date(1_700_000_000_000),
    group_sequence: 3,
    body: { list: [1, "two", null], bytes: Buffer.of(1, 2) },
    footer: { sum: "ff" },
  };
  const biggest = Buffer.alloc(8, 0xff);
  {
    await using broker = await startTestBroker({ data: directory.path });
    using client = await connectRhea(broker);
    const typed = { correlation_id: types.wrap_ulong(biggest), application_properties: { one: types.wrap_double(1) } };
    await (await client.sender("orders")).send({
      ...message,
      ...typed,
      delivery_annotations: { hop: 1 },
      delivery_count: 5,
    });
  }
  await using broker = await startTestBroker({ data: directory.path });
  using client = await connectRhea(broker);
  const received = await (await client.receiver("orders")).next();
  expect(received).toMatchObject({ ...message, user_id: Buffer.from("alice"), correlation_id: biggest });
  expect(received.delivery_annotations).toBeUndefined();
  expect(received.delivery_count ?? 0).toBe(0);
});

test("a receiver gets no more than its credit, and a drain uses up what is left", async () => {
  await using broker = await startTestBroker();
  using client = await connectRhea(broker);
  await (await client.sender("orders")).sendAll([1, 2, 3]);
  const first = await client.receiver("orders");
  await first.take(2);

  const second = await client.receiver("orders");
  expect(await second.bodies()).toEqual([3]);
  expect(second.link.credit).toBe(0);
});

test("a large message is cut to each side's frame size, and waits for a small session window", async () => {
  await using broker = await startTestBroker();
  using producer = await connectRhea(broker);
  using consumer = await connectRhea(broker, { max_frame_size: 4096, session_buffer_size: 16 });
  const body = Buffer.from(Uint8Array.from({ length: 3_000_000 }, (_, index) => index % 251));
  await (await producer.sender("files")).sendAll([body, "after"]);

  const receiver = await consumer.receiver("files");
  const [large, small] = await receiver.drain();
  expect(large.body.equals(body)).toBe(true);
  expect(small.body).toBe("after");

  large.delivery.modified({ delivery_failed: true });
  const again = await receiver.next();
  expect([again.delivery_count, again.body.equals(body)]).toEqual([1, true]);
});

test("presettled messages go in and out with no outcome, and do not come back", async () => {
  await using broker = await startTestBroker();
  using client = await connectRhea(broker);
  const { link } = await client.sender("ticks", { snd_settle_mode: 1 });
  for (const body of numbers(500)) link.send({ body });
  const receiver = await client.receiver("ticks", { snd_settle_mode: 1 });
  const received = await receiver.take(500);
  expect(received.map(({ body }) => body)).toEqual(numbers(500));
  expect(received.every(({ delivery }) => delivery.remote_settled)).toBe(true);
  await receiver.leave("close");
  expect(await (await client.receiver("ticks")).drain()).toEqual([]);
});

test("a receiver that settles second is told when its outcome stands", async () => {
  await using broker = await startTestBroker();
  using client = await connectRhea(broker);
  await (await client.sender("orders")).send("one");
  const receiver = await client.receiver("orders", { rcv_settle_mode: 1 });
  const { delivery } = await receiver.next();
  delivery.accept();
  await once(receiver.link, "settled");
  await receiver.leave("close");
  expect(await (await client.receiver("orders")).drain()).toEqual([]);
});

test("every spelling of an address means the same, and a queue and a topic may share a name", async () => {
  await using broker = await startTestBroker();
  using client = await connectRhea(broker);
  const queue = await client.receiver("a");
  const topic = await client.receiver(TOPIC("a"));
  const queues = ["a", "/queue/a", "queue://a", "queue:a", "a?consumer.exclusive=true"];
  const topics = ["/topic/a", "topic://a", "topic:a"];
  for (const address of [...queues, ...topics]) await (await client.sender(address)).send(address);
  await (await client.sender({ address: "a", capabilities: "topic" })).send("capability");
  await (await client.sender("a,topic://a")).send("both");

  expect(await queue.bodies()).toEqual([...queues, "both"]);
  expect(await topic.bodies()).toEqual([...topics, "capability", "both"]);
});

test("a link with no target routes each message by its `to`, and outlives one that has none", async () => {
  await using broker = await startTestBroker();
  using client = await connectRhea(broker);
  expect(client.connection.offered_capabilities).toContain("ANONYMOUS-RELAY");
  const topic = await client.receiver("topic://a");
  const { send } = await client.sender();
  await expect(send({ body: "nowhere" })).rejects.toThrow("needs a `to`");
  await expect(send({ to: "$temp.gone", body: "late" })).rejects.toMatchObject({ condition: "amqp:not-found" });
  await send({ to: "a", body: "queue" });
  await send({ to: "a", body: "topic", message_annotations: { "x-opt-jms-dest": types.wrap_byte(1) } });

  expect(await (await client.receiver("a")).bodies()).toEqual(["queue"]);
  expect(await topic.bodies()).toEqual(["topic"]);
});

test.each(["temporary-queue", "temporary-topic"])("a reply reaches a %s by its address alone", async (kind) => {
  await using broker = await startTestBroker();
  using asker = await connectRhea(broker);
  using server = await connectRhea(broker);
  const replies = await asker.receiver({ dynamic: true, capabilities: [kind] });
  await (await asker.sender("requests")).send({ reply_to: replies.link.source.address, body: "ping" });

  const { reply_to } = await (await server.receiver("requests")).next();
  await (await server.sender()).send({ to: reply_to, body: "pong" });
  expect(await replies.bodies()).toEqual(["pong"]);
  await expect(server.receiver(reply_to)).rejects.toThrow();

  await replies.leave("close");
  await expect(server.sender(reply_to)).rejects.toMatchObject({ condition: "amqp:not-found" });
});

test("a temporary queue made by a sender ends with that link, and so do its consumers", async () => {
  await using broker = await startTestBroker();
  using client = await connectRhea(broker);
  const owner = await client.sender({ dynamic: true, capabilities: ["temporary-queue"] });
  const receiver = await client.receiver(owner.link.target.address);
  await owner.send("kept");
  expect(await receiver.bodies()).toEqual(["kept"]);
  owner.link.close();
  expect(await receiver.detached).toMatchObject({ condition: "amqp:resource-deleted" });
});

test("a browser sees the messages and takes none", async () => {
  await using broker = await startTestBroker();
  using client = await connectRhea(broker);
  await (await client.sender("orders")).sendAll([1, 2, 3]);
  const browser = await client.receiver({ address: "orders", distribution_mode: "copy" });
  expect((await browser.take(2)).map(({ body }) => body)).toEqual([1, 2]);
  expect(await browser.bodies()).toEqual([3]);
  expect(await (await client.receiver("orders")).bodies()).toEqual([1, 2, 3]);
});

test("a link with a bad address is refused, and the connection goes on", async () => {
  await using broker = await startTestBroker();
  using client = await connectRhea(broker);
  await expect(client.sender("bad\\")).rejects.toThrow("ends in a backslash");
  await expect(client.receiver({})).rejects.toThrow("needs a source address");
  await (await client.sender("good")).send("fine");
});

test("a message that is too large for a receiver closes its link, and stays in the queue", async () => {
  await using broker = await startTestBroker();
  using client = await connectRhea(broker);
  await (await client.sender("files")).sendAll(["small", "x".repeat(2000)]);
  const receiver = await client.receiver("files", { max_message_size: 1000, snd_settle_mode: 1 });
  receiver.link.add_credit(2);
  expect(await receiver.detached).toMatchObject({ condition: "amqp:link:message-size-exceeded" });
  expect(await (await client.receiver("files")).bodies()).toEqual(["x".repeat(2000)]);
});

test.for([
  { kind: "persistent", durable: true },
  { kind: "non-persistent", durable: false },
])("so does a $kind one that outgrows a waiting receiver only when its source is added", async ({ durable }) => {
  await using broker = await startTestBroker({ limits: { messageSize: 1000 } });
  using client = await connectRhea(broker);
  const queue = `files.${"n".repeat(3000)}`;
  const receiver = await client.receiver("files.*", { max_message_size: 3000, snd_settle_mode: 1 });
  receiver.link.add_credit(1);
  await (await client.sender(queue)).send({ body: "small", durable });
  expect(await receiver.detached).toMatchObject({ condition: "amqp:link:message-size-exceeded" });
  expect(await (await client.receiver(queue)).bodies()).toEqual(["small"]);
});
