import { expect, test } from "vitest";
import { connectStomp } from "../stomp/clients.ts";
import { FakeClock, startTestBroker } from "../support/index.ts";
import { ACK, connectOpenWire, identityOf, idOf, texts, topic } from "./client.ts";

async function withQueue(bodies, config = {}) {
  const broker = await startTestBroker(config);
  const client = await connectOpenWire(broker);
  await client.sendAll("q", bodies);
  return { broker, client, [Symbol.asyncDispose]: () => broker.close() };
}

const counts = (messages) => messages.map(({ body, redeliveries }) => `${body.text}:${redeliveries}`);

test("ranges and individual acknowledgements consume just what they name", async () => {
  await using rig = await withQueue([..."abcdefg"]);
  const inbox = await rig.client.consume("q");
  const [a, b, , d, e, , g] = await inbox.take(7);

  inbox.ack(e, { first: d.messageId });
  inbox.ackAs(ACK.individual, g);
  inbox.ack(b);
  inbox.ack(a);
  await inbox.close();

  expect(texts(await rig.client.browse("q"))).toEqual(["c", "f"]);
});

test("the prefetch holds, is widened by what the application has seen, and narrows again", async () => {
  await using rig = await withQueue([..."abcdefgh"]);
  const inbox = await rig.client.consume("q", { prefetch: 2 });
  const arrived = () => rig.client.settle().then(() => inbox.items.length);
  expect(await arrived()).toBe(2);

  inbox.ackAs(ACK.delivered, inbox.items[1], { count: 2 });
  expect(await arrived()).toBe(4);
  inbox.ack(inbox.items[1]);
  expect(await arrived()).toBe(4);
  inbox.setPrefetch(3);
  expect(await arrived()).toBe(5);
});

test.each([
  ["the first", (first) => first.messageId.brokerSequence, ["a:1", "b:0", "c:0"]],
  ["none", () => -1, ["a:0", "b:0", "c:0"]],
  ["it does not know which", () => -2, ["a:1", "b:1", "c:1"]],
])("a consumer that closes having seen %s leaves only those marked as redelivered", async (_, last, expected) => {
  await using rig = await withQueue([..."abc"]);
  const inbox = await rig.client.consume("q");

  await inbox.close(last((await inbox.take(3))[0]));

  expect(counts(await (await rig.client.consume("q")).take(3))).toEqual(expected);
});

test("closing a session closes its consumers, and no others", async () => {
  await using rig = await withQueue([..."ab"]);
  const { client } = rig;
  await (await client.consume("q", { session: 2 })).take(2);
  const other = await client.consume("q", { session: 3 });

  client.write({ type: 12, object: { type: 121, connection: client.connectionId, value: 2 }, lastDelivered: -1 });

  expect(counts(await other.take(2))).toEqual(["a:0", "b:0"]);
});

test("a poisoned message is a dead letter with its cause, its JMSMessageID and a new identity", async () => {
  await using rig = await withQueue(["a"]);
  const inbox = await rig.client.consume("q");
  const message = await inbox.next();

  const cause = { className: "any.Class", message: "too often" };
  inbox.ackAs(ACK.poison, message, { first: message.messageId, cause });

  const letter = await (await rig.client.consume("dlq.q")).next();
  expect(letter.properties).toMatchObject({ "x-dead-reason": "rejected", "x-dead-description": "too often" });
  expect([idOf(letter), letter.destination.name]).toEqual([idOf(message), "dlq.q"]);
  expect(identityOf(letter)).not.toBe(identityOf(message));
});

test.each([
  [2000, "expired"],
  [0, "rejected"],
])("a message that the client finds expired %i ms on is dead-lettered as %s", async (passedMs, reason) => {
  const clock = new FakeClock();
  await using rig = await withQueue([], { clock });
  await rig.client.send("q", "a", { expiration: clock.now() + 1000 });
  const inbox = await rig.client.consume("q");
  const message = await inbox.next();

  clock.advance(passedMs);
  inbox.ackAs(ACK.expired, message);
  await rig.client.settle();
  clock.advance(1000);

  const letter = await (await rig.client.consume("dlq.q")).next();
  expect([letter.properties["x-dead-reason"], letter.expiration]).toEqual([reason, 0]);
});

test("another protocol's messages have identities of their own, which are the same when they come again", async () => {
  await using rig = await withQueue([]);
  await using stomp = await connectStomp(rig.broker);
  for (const body of "ab") await stomp.send("/queue/q", body, { "amqp-message-id": "ID:same" });
  const inbox = await rig.client.consume("q");
  const first = await inbox.take(2);
  await inbox.close();

  const again = await rig.client.consume("q");
  const second = await again.take(2);
  again.ackAs(ACK.individual, first[1]);
  await again.close();

  expect(first.map(idOf)).toEqual(["ID:same", "ID:same"]);
  expect(new Set(first.map(identityOf)).size).toBe(2);
  expect(second.map(identityOf)).toEqual(first.map(identityOf));
  expect(texts(await rig.client.browse("q"))).toEqual(["a"]);
});

test("with no prefetch each pull gets one message, or nothing once its time is up", async () => {
  const clock = new FakeClock();
  await using rig = await withQueue([..."ab"], { clock });
  const inbox = await rig.client.consume("q", { prefetch: 0 });
  const pull = (timeout) => {
    inbox.pull(timeout);
    return rig.client.settle().then(() => inbox.items.splice(0).map((message) => message?.body.text));
  };

  expect([await pull(-1), await pull(500), await pull(-1), await pull(500)]).toEqual([["a"], ["b"], [undefined], []]);
  clock.advance(500);
  expect(await inbox.next()).toBe(null);
  await rig.client.sendAll("q", [..."cd"]);
  expect(await pull(0)).toEqual(["c"]);
});

test("a browser goes on as it acknowledges, ends with an empty dispatch, and takes nothing", async () => {
  await using rig = await withQueue([..."abcd"]);
  const browser = await rig.client.consume("q", { browser: true, prefetch: 2 });
  await rig.client.settle();
  expect(texts(browser.items)).toEqual(["a", "b"]);

  for (let round = 0; round < 2; round++) browser.ack((await browser.take(2))[1], { count: 2 });

  expect(await browser.next()).toBe(null);
  expect(await rig.client.browse("q")).toHaveLength(4);
});

test("a durable subscription gathers while it is detached, has one consumer, and ends when it is removed", async () => {
  await using rig = await withQueue([]);
  const subscribe = () => rig.client.consume(topic("t"), { subscription: "s", selector: "n > 1" });
  const unsubscribe = () => rig.client.request({ type: 9, subscription: "s" });
  await (await subscribe()).close();
  for (const n of [1, 2]) await rig.client.send(topic("t"), `${n}`, { properties: { n: ["int", n] } });

  const inbox = await subscribe();
  expect((await inbox.next()).body.text).toBe("2");
  await expect(subscribe()).rejects.toThrow("javax.jms.JMSException");
  await expect(unsubscribe()).rejects.toThrow("javax.jms.JMSException");

  await inbox.close();
  await unsubscribe();
  const fresh = await subscribe();
  await rig.client.settle();
  expect(fresh.items).toEqual([]);
});

test.each([{ exclusive: true }, { priority: 5 }])("a consumer with %o gets all the messages", async (options) => {
  await using rig = await withQueue([]);
  await rig.client.consume("q");
  const chosen = await rig.client.consume("q", options);

  await rig.client.sendAll("q", [..."abcd"]);

  expect(texts(await chosen.take(4))).toEqual([..."abcd"]);
});

test("a group stays with one consumer", async () => {
  await using rig = await withQueue([]);
  const inboxes = [await rig.client.consume("q"), await rig.client.consume("q")];

  for (const group of "xxyyxy") await rig.client.send("q", group, { group });
  await rig.client.settle();

  const holders = (group) => inboxes.filter(({ items }) => texts(items).includes(group)).length;
  expect([holders("x"), holders("y"), inboxes.flatMap(({ items }) => items).length]).toEqual([1, 1, 6]);
});

test("a closed group moves on once its last message is acknowledged", async () => {
  await using rig = await withQueue([]);
  const first = await rig.client.consume("q");
  await rig.client.send("q", "opens", { group: "g" });
  await first.next();
  const preferred = await rig.client.consume("q", { priority: 1 });

  await rig.client.send("q", "closes", { group: "g", groupSequence: -1 });
  await rig.client.send("q", "anew", { group: "g" });
  const closing = await first.next();
  await rig.client.settle();
  expect([closing.body.text, first.items, preferred.items]).toEqual(["closes", [], []]);
  first.ack(closing);

  expect(await preferred.next()).toMatchObject({ body: { text: "anew" }, firstOfGroup: true });
});

test("a consumer that keeps a closed group is told that it starts anew", async () => {
  await using rig = await withQueue([]);
  for (const groupSequence of [1, -1, 1]) await rig.client.send("q", "", { group: "g", groupSequence });

  const messages = await (await rig.client.consume("q")).take(3);

  expect(messages.map(({ firstOfGroup }) => firstOfGroup)).toEqual([true, false, true]);
});

test("a retroactive consumer gets a topic's history, if it has one, and a no-local one nothing of its own", async () => {
  await using rig = await withQueue([], { topics: { kept: { history: { size: "1MB" } } } });
  await using other = await connectOpenWire(rig.broker);
  await other.send(topic("kept,plain"), "past");
  const kept = await rig.client.consume(topic("kept"), { retroactive: true });
  const plain = await rig.client.consume(topic("plain"), { retroactive: true, noLocal: true });

  await rig.client.send(topic("plain"), "own");
  await other.send(topic("plain"), "other's");

  expect(texts([await kept.next(), await plain.next()])).toEqual(["past", "other's"]);
});

test("a consumer whose queue is deleted is closed, and told why", async () => {
  await using rig = await withQueue([]);
  const destination = await rig.client.createTemporary();
  await rig.client.consume(destination);

  await rig.client.request({ type: 8, destination, operation: 1 });

  expect(rig.client.others.items).toMatchObject([
    { type: 17, close: true },
    { exception: { className: "javax.jms.InvalidDestinationException" } },
  ]);
});
