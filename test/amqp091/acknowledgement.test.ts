import { expect, test } from "vitest";
import { FakeClock } from "../support/index.ts";
import { connect, consume, drain, drop, openChannel, publish, refusal, send, settle, setUp, texts } from "./clients.ts";
import { RawPeer } from "./raw-peer.ts";

const DEAD_TO_Q = { deadLetterExchange: "", deadLetterRoutingKey: "q" };

test("acks, single or multiple, remove; what a closed channel held comes again in order, marked and counted", async () => {
  const { connection, channel } = await setUp();
  await send(channel, "q", "a", "b", "c", "d", "e");
  const worker = await openChannel(connection);
  const held = await (await consume(worker, "q")).take(5);

  worker.ack(held[3]);
  worker.ack(held[1], true);
  await worker.close();

  const again = await drain(channel, "q");
  expect(texts(again)).toEqual(["c", "e"]);
  expect(again[0]).toMatchObject({ fields: { redelivered: true }, properties: { headers: { "x-delivery-count": 1 } } });
});

test("what a lost connection held goes to the next consumer", async () => {
  const { broker, channel } = await setUp();
  await send(channel, "q", "a", "b");
  const doomed = await connect(broker);
  await (await consume(await openChannel(doomed), "q")).take(2);

  drop(doomed);

  expect(texts(await (await consume(channel, "q")).take(2))).toEqual(["a", "b"]);
});

test("nack and recover requeue in order, and reject without requeue dead-letters", async () => {
  const { channel } = await setUp();
  await channel.assertQueue("work", DEAD_TO_Q);
  await publish(channel, "", "work", "a", { expiration: "60000" });
  await send(channel, "work", "b");
  const inbox = await consume(channel, "work");
  await inbox.take(2);

  channel.nackAll(true);
  expect(texts(await inbox.take(2))).toEqual(["a", "b"]);
  await channel.recover();
  channel.reject((await inbox.take(2))[0], false);

  const dead = await (await consume(channel, "q")).next();
  expect(dead.fields.routingKey).toBe("q");
  expect(dead.properties.expiration).toBeUndefined();
  expect(dead.properties.headers["x-death"]).toMatchObject([
    { queue: "work", reason: "rejected", count: 1, "routing-keys": ["work"], "original-expiration": "60000" },
  ]);
});

test("a cancelled consumer's deliveries stay with its channel", async () => {
  const { connection, channel } = await setUp();
  await send(channel, "q", "a", "b");
  const worker = await openChannel(connection);
  const inbox = await consume(worker, "q");
  const [first] = await inbox.take(2);

  await worker.cancel(inbox.consumerTag);
  await send(channel, "q", "c");

  expect(await channel.checkQueue("q")).toMatchObject({ messageCount: 1, consumerCount: 0 });
  worker.ack(first);
  await worker.close();
  expect(texts(await drain(channel, "q"))).toEqual(["b", "c"]);
});

test("a changed prefetch applies to a running consumer", async () => {
  const { channel } = await setUp();
  await send(channel, "q", "a", "b", "c", "d");
  await channel.prefetch(1);
  const inbox = await consume(channel, "q");
  await settle(channel);
  expect(inbox.waiting).toHaveLength(1);

  await channel.prefetch(3);

  await settle(channel);
  expect(inbox.waiting).toHaveLength(3);
});

test("a global prefetch is shared by a channel's consumers, which take turns", async () => {
  const { channel } = await setUp();
  await channel.assertQueue("r");
  await channel.prefetch(1, true);
  for (const queue of ["q", "r"]) await send(channel, queue, ...Array(4).fill(queue));
  const inboxes = [await consume(channel, "q"), await consume(channel, "r")];
  const seen = [];

  for (let round = 0; round < 4; round++) {
    await settle(channel);
    const held = inboxes.flatMap((inbox) => inbox.waiting.splice(0));
    expect(held).toHaveLength(1);
    seen.push(...texts(held));
    channel.ack(held[0]);
  }

  expect(seen).toContain("r");
});

test("a delivery is held for days unless its queue has a timeout, which closes the channel with 406", async () => {
  const clock = new FakeClock();
  const { broker, channel } = await setUp({ clock });
  await channel.assertQueue("timed", { arguments: { "x-consumer-timeout": 5000 } });
  for (const queue of ["q", "timed"]) await send(channel, queue, queue);
  const peer = await RawPeer.open(broker);
  await peer.call(2, "channel.open");
  await peer.call(1, "basic.get", { queue: "q" });
  await peer.call(2, "basic.get", { queue: "timed" });

  clock.advance(3 * 86_400_000);

  expect(await peer.until("channel.close")).toMatchObject({ channel: 2, replyCode: 406 });
  const later = await openChannel(await connect(broker));
  expect(texts([...(await drain(later, "q")), ...(await drain(later, "timed"))])).toEqual(["timed"]);
});

test("a full queue nacks each publish that it refuses, and acks the others", async () => {
  const { connection, channel } = await setUp();
  await channel.assertQueue("small", { maxLength: 1, arguments: { "x-overflow": "reject-publish" } });

  const outcomes = await Promise.allSettled(
    ["small", "small", "q", "small", "small"].map((queue) => send(channel, queue, "x")),
  );

  expect(outcomes.map(({ status }) => status === "fulfilled")).toEqual([true, false, true, false, false]);
  await send(channel, "q", "later");
  const unconfirmed = await openChannel(connection, { confirms: false });
  unconfirmed.sendToQueue("small", Buffer.from("dropped"));
  expect(await unconfirmed.checkQueue("small")).toMatchObject({ messageCount: 1 });
});

test("an exclusive consumer keeps others out with 403, in the words that Spring looks for", async () => {
  const { connection, channel } = await setUp();
  await consume(channel, "q", { exclusive: true });

  const error = await refusal(connection, (other) => consume(other, "q"));

  expect(error).toMatchObject({ code: 403, classId: 60, methodId: 20, message: expect.stringContaining("exclusive") });
});

test("headers too large for a consumer's frame-max are left out and counted, and the queue goes on", async () => {
  const { broker, channel } = await setUp();
  await publish(channel, "", "q", "a", { headers: { trace: "x".repeat(20_000), id: 7 }, messageId: "m" });
  await send(channel, "q", "b");
  const narrow = await openChannel(await connect(broker, { frameMax: 4096 }));

  const [first, second] = await (await consume(narrow, "q")).take(2);

  expect(first.properties).toMatchObject({ messageId: "m" });
  expect(first.properties.headers).toEqual({ id: 7, "x-headers-omitted": 1 });
  expect(texts([first, second])).toEqual(["a", "b"]);
  await narrow.close();
  expect((await channel.get("q")).properties.headers.trace).toHaveLength(20_000);
});
