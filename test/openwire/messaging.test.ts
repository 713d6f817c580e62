import { deflateSync } from "node:zlib";
import { expect, test } from "vitest";
import { MAX_INFLATED_BYTES } from "../../src/protocols/openwire/limits.ts";
import { connectStomp } from "../stomp/clients.ts";
import { FakeClock, startTestBroker } from "../support/index.ts";
import { connectOpenWire, identityOf, idOf, OpenWireClient, queue, texts, topic } from "./client.ts";
import { BLOB, BYTES, decodeMap, encodeBody, int, TEMP_QUEUE, TEXT } from "./wire.ts";

const HEADERS = {
  group: "g",
  groupSequence: 2,
  correlationId: "é\0😀",
  persistent: true,
  expiration: 4_000_000_000_000,
  priority: 7,
  replyTo: topic("replies"),
  timestamp: 1_700_000_000_000,
  jmsType: "order",
  userId: "ann",
};

test.each([
  [12, 12],
  [9, 9],
  [9, 11],
  [10, 9],
])("a message keeps all its fields from version %i to version %i", async (from, to) => {
  await using broker = await startTestBroker();
  await using sender = await connectOpenWire(broker, { version: from });
  await using receiver = await connectOpenWire(broker, { version: to });
  const inbox = await receiver.consume("q");
  const properties = { n: ["long", "9007199254740993"] };
  const blob = { type: BLOB, url: "http://files.invalid/a", mimeType: "a/b", deleted: true };

  await sender.send("q", "é\0😀", { ...HEADERS, properties });
  await sender.send("q", {}, { ...HEADERS, ...blob });

  const [first, second] = await inbox.take(2);
  expect(first).toMatchObject({ ...HEADERS, properties, body: { text: "é\0😀" }, destination: queue("q") });
  expect(second).toMatchObject({ ...HEADERS, ...blob });
  expect(idOf(first)).toBe(`${sender.connectionId}:1:1:1`);
  expect([first.firstOfGroup, second.firstOfGroup]).toEqual(to === 9 ? [undefined, undefined] : [true, false]);
});

test("the broker offers the loose encoding, in the lower of the two versions", async () => {
  await using broker = await startTestBroker();
  await using client = await OpenWireClient.open(broker, { version: 13, options: { TightEncodingEnabled: true } });

  expect(client.offer.version).toBe(12);
  expect(decodeMap(client.offer.options)).toMatchObject({ TightEncodingEnabled: false, CacheEnabled: false });
});

test("a compressed body stays as it is for OpenWire, and is inflated, within a limit, for others", async () => {
  await using broker = await startTestBroker();
  await using client = await connectOpenWire(broker);
  await using stomp = await connectStomp(broker);
  const [own, other] = [await client.consume(topic("t")), await stomp.subscribe("/topic/t")];
  const bomb = deflateSync(Buffer.alloc(MAX_INFLATED_BYTES + 1), { level: 1 });
  const sent = [
    { type: TEXT, content: deflateSync(encodeBody({ text: "text" }).content) },
    { type: BYTES, content: Buffer.concat([int(5), deflateSync("bytes")]) },
    { type: TEXT, content: bomb },
  ];

  for (const message of sent) await client.send(topic("t"), {}, { ...message, compressed: true });

  expect((await own.take(3)).map(({ content }, at) => content.equals(sent[at].content))).toEqual([true, true, true]);
  const [text, bytes, inert] = await other.take(3);
  expect([text.body, bytes.body, inert.binaryBody.length]).toEqual(["text", "bytes", bomb.length]);
});

test("a large text with NULs and surrogates is streamed in and out, and what follows it stays in order", async () => {
  await using broker = await startTestBroker();
  await using client = await connectOpenWire(broker, { version: 9 });
  const text = "a\0é😀".repeat(500_000);

  await client.sendAll("q", [text, "after"], { properties: { n: ["int", 1] } });

  const [large, after] = await (await client.consume("q")).take(2);
  expect([large.body.text === text, large.properties, after.body.text]).toEqual([true, { n: ["int", 1] }, "after"]);
});

test("a large compressed body arrives as it was sent", async () => {
  await using broker = await startTestBroker();
  await using client = await connectOpenWire(broker);
  const content = Buffer.concat([int(5e6), deflateSync(Buffer.alloc(5e6), { level: 0 })]);

  await client.send("q", {}, { type: BYTES, content, compressed: true });

  const received = await (await client.consume("q")).next();
  expect([received.compressed, received.content.equals(content)]).toEqual([true, true]);
});

test("a large body from another protocol has the kind that it was found to have", async () => {
  await using broker = await startTestBroker();
  await using client = await connectOpenWire(broker);
  await using stomp = await connectStomp(broker);

  await stomp.send("/queue/q", Buffer.alloc(5e6, 0xff));

  expect((await (await client.consume("q")).next()).body.bytes.length).toBe(5e6);
});

test("composites and wildcards work for sending and for consuming", async () => {
  await using broker = await startTestBroker();
  await using client = await connectOpenWire(broker);
  const [queues, topics] = [await client.consume("a.*"), await client.consume(topic("news.>"))];

  await client.send("a.x, a.y,topic://news.eu.fr", "1");

  expect((await queues.take(2)).map(({ destination }) => destination.name).sort()).toEqual(["a.x", "a.y"]);
  expect((await topics.next()).destination).toEqual(topic("news.eu.fr"));
});

test.each(["a?b", "a\\,b", "a%3Fb"])("the name %s reaches a client in a form that leads back to it", async (name) => {
  await using broker = await startTestBroker();
  await using client = await connectOpenWire(broker);
  await using stomp = await connectStomp(broker);
  await stomp.send("/queue/q", "", { "reply-to": `/queue/${name}` });
  const { replyTo } = await (await client.consume("q")).next();

  await client.send(replyTo, "back");

  expect(replyTo.name).not.toMatch(/[?,]/);
  expect((await (await stomp.subscribe(`/queue/${name}`)).next()).body).toBe("back");
});

test("a scheduled message comes at its times without its headers, each time under a new identity", async () => {
  const clock = new FakeClock();
  await using broker = await startTestBroker({ clock });
  await using client = await connectOpenWire(broker);
  const inbox = await client.consume("q");
  const schedule = {
    AMQ_SCHEDULED_DELAY: ["long", 1000],
    AMQ_SCHEDULED_PERIOD: "500",
    AMQ_SCHEDULED_REPEAT: ["int", 1],
  };

  await client.send("q", "tick", { properties: { ...schedule, kept: true } });
  await client.settle();
  expect(inbox.items).toEqual([]);
  clock.advance(1000);
  const first = await inbox.next();
  clock.advance(500);
  const second = await inbox.next();

  expect([first.properties, idOf(first)]).toEqual([{ kept: true }, idOf(second)]);
  expect(identityOf(first)).not.toBe(identityOf(second));
});

test("a producer's window is reopened by what it was charged, and only once there is room", async () => {
  await using broker = await startTestBroker({ queues: { q: { maxMessages: 1, whenFull: "block" } } });
  await using client = await connectOpenWire(broker);
  await client.request({ type: 6, producer: client.producer, window: 4096 });
  const message = () => client.message("q", { bytes: Buffer.alloc(10) }, { properties: { a: true } });

  client.write(message());
  client.write(message());
  await client.settle();
  expect(client.others.items).toMatchObject([{ type: 19, producer: client.producer, size: 1024 + 10 + 9 }]);

  // On the connection that is held back.
  const inbox = await client.consume("q");
  inbox.ack(await inbox.next());
  expect(await client.others.take(2)).toMatchObject([{ type: 19 }, { type: 19 }]);
});

test("a client hears of every temporary destination, another protocol's before the message that names it", async () => {
  await using broker = await startTestBroker();
  await using owner = await connectOpenWire(broker);
  const earlier = await owner.createTemporary();
  await using client = await connectOpenWire(broker);
  await using stomp = await connectStomp(broker);
  const [news, requests] = [await client.watchTemporaries(), await client.consume("q")];

  await stomp.send("/queue/q", "", { "reply-to": "/temp-queue/r" });
  const { replyTo } = await requests.next();
  expect(replyTo.type).toBe(TEMP_QUEUE);
  expect(news.items.splice(0).map(({ data }) => [data.operation, data.destination])).toEqual([
    [0, earlier],
    [0, replyTo],
  ]);

  await owner.logOut();
  expect((await news.next()).data).toMatchObject({ operation: 1, destination: earlier });
  await expect(client.send(earlier, "late")).rejects.toThrow("InvalidDestinationException");
});

test.each([
  ["5.18.3", "javax.jms"],
  ["6.0.1", "jakarta.jms"],
])("a client of release %s gets exceptions from %s", async (ProviderVersion, from) => {
  await using broker = await startTestBroker({ queues: { full: { maxMessages: 1, whenFull: "reject" } } });
  await using client = await connectOpenWire(broker, { options: { ProviderVersion } });
  await client.send("full", "1");

  await expect(client.send("full", "2")).rejects.toThrow(`${from}.ResourceAllocationException`);
  await expect(client.consume("q", { selector: "a =" })).rejects.toThrow(`${from}.InvalidSelectorException`);
  await expect(client.send("a.*", "")).rejects.toThrow(`${from}.InvalidDestinationException`);
  await expect(client.request({ type: 9, subscription: "none" })).rejects.toThrow(
    `${from}.InvalidDestinationException`,
  );
  const badDelay = { properties: { AMQ_SCHEDULED_DELAY: "soon" } };
  await expect(client.send("q", "", badDelay)).rejects.toThrow(`${from}.MessageFormatException`);
});

test("a client whose id is taken may try another, and a pooled connection may log out and in", async () => {
  await using broker = await startTestBroker();
  await using first = await connectOpenWire(broker, { clientId: "app" });
  await using second = await OpenWireClient.open(broker);

  await expect(second.logIn({ clientId: "app" })).rejects.toThrow("InvalidClientIDException");
  await second.logIn({ clientId: "other" });
  await first.logOut();
  await second.logOut();
  await second.logIn({ clientId: "app" });

  await second.send("q", "in again");
  expect(texts(await second.browse("q"))).toEqual(["in again"]);
});

test("an idle client gets keep-alives, and a silent one is dropped", async () => {
  const clock = new FakeClock();
  await using broker = await startTestBroker({ clock });
  await using client = await connectOpenWire(broker, { options: { MaxInactivityDuration: ["long", 30_000] } });

  clock.advance(29_000);
  expect(await client.others.next()).toMatchObject({ type: 10 });
  clock.advance(20_000);

  await client.closed;
  expect(client.others.items.at(-1).exception.message).toBe("Nothing came for 30000 ms.");
});
