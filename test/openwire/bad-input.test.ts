import { connect } from "node:net";
import fc from "fast-check";
import { expect, test } from "vitest";
import { startTestBroker } from "../support/index.ts";
import { ACK, connectOpenWire, greeting, OpenWireClient, queue, TX, texts, topic } from "./client.ts";
import { frame, int } from "./wire.ts";

const nested = (depth, wrap) => Array.from({ length: depth }).reduce(wrap, null);
const claim = (size, type) => Buffer.concat([int(size), Buffer.of(type)]);

function withBadText(client) {
  const bytes = frame(client.message("q", "", { correlationId: "ZZZZ" }));
  return bytes.fill(0xff, bytes.indexOf("ZZZZ"), bytes.indexOf("ZZZZ") + 1);
}

test.each([
  ["a negative size", () => claim(-1, 28), "its size is -1"],
  ["a message over the limit", () => claim(3_000_000, 28), "limits.messageSize"],
  ["a command over the limit", () => claim(1_500_000, 5), "for all but messages"],
  ["an unknown type", () => claim(1, 99), "no structure of type 99"],
  ["a frame cut short", () => claim(1, 5), "runs past its end"],
  ["an id of the wrong kind", () => frame({ type: 5, consumer: queue("q") }), "in place of a ConsumerId"],
  ["deep structures", () => frame(nested(40, (object) => ({ type: 12, object }))), "nest more than 32"],
  ["text that Java could not read", withBadText, "not modified UTF-8"],
  [
    "deep properties",
    (client) => frame(client.message("q", "", { properties: { a: nested(40, (item) => ["list", [item]]) } })),
    "nest more than 32",
  ],
])("%s costs its connection, with the cause, and nobody else", async (_, bytes, cause) => {
  await using broker = await startTestBroker({ limits: { messageSize: "1MB" } });
  await using bystander = await connectOpenWire(broker);
  await using client = await connectOpenWire(broker);

  client.socket.write(bytes(client));

  await client.closed;
  expect(client.others.items.at(-1).exception.message).toContain(cause);
  await bystander.send("q", "fine");
  expect(texts(await bystander.browse("q"))).toEqual(["fine"]);
});

test.each([
  ["a large frame", () => claim(40_000, 3), "before login"],
  ["a send", (client) => frame(client.message("q", "")), "before ConnectionInfo"],
])("%s is refused before login", async (_, bytes, cause) => {
  await using broker = await startTestBroker();
  await using client = await OpenWireClient.open(broker);

  client.socket.write(bytes(client));

  await client.closed;
  expect(client.others.items.at(-1).exception.message).toContain(cause);
});

test("a reply address that a client could not read is refused with its message", async () => {
  await using broker = await startTestBroker();
  await using client = await connectOpenWire(broker);

  await expect(client.send("q", "", { replyTo: queue("a?%") })).rejects.toThrow("InvalidDestinationException");
});

test("a large body that is cut off leaves no message", async () => {
  await using broker = await startTestBroker();
  await using client = await connectOpenWire(broker);
  await using other = await connectOpenWire(broker);

  client.socket.end(frame(client.message("q", { bytes: Buffer.alloc(5e6) })).subarray(0, -1));

  await client.closed;
  expect(await other.browse("q")).toEqual([]);
});

test("a conversation with random damage is no fault of the broker's, and leaves only messages that can be read", async () => {
  await using broker = await startTestBroker();
  await using reader = await connectOpenWire(broker);
  const consumer = { type: 122, connection: "c", session: 1, value: 1 };
  const tx = { type: 112, format: 1, global: Buffer.of(1), branch: Buffer.of(1) };
  const fields = { properties: { a: ["list", [["int", 1]]], JMSXGroupID: "g" }, replyTo: topic("r"), jmsType: "é" };
  const message = reader.message("q", { bytes: Buffer.of(1) }, fields);
  const commands = [
    { type: 6, producer: reader.producer, destination: queue("q"), window: 1 },
    { type: 5, consumer, destination: topic("t"), prefetch: 1, selector: "a = 1", subscription: "s" },
    message,
    { type: 7, tx, operation: TX.begin },
    { ...message, tx },
    { type: 22, consumer, tx, ackType: ACK.standard, last: message.messageId },
    { type: 20, consumer, timeout: 1 },
    { type: 7, tx, operation: TX.commit },
    { type: 8, destination: { type: 102, name: "c:1" } },
    { type: 12, object: consumer },
  ];
  const sound = Buffer.concat(commands.map((command) => frame(command)));
  const opening = [greeting(), frame({ type: 3, connectionId: { type: 120, value: "c" } })];
  const damage = fc.array(fc.tuple(fc.noBias(fc.nat(sound.length - 1)), fc.nat(255)), { minLength: 1, maxLength: 3 });

  for (const changes of fc.sample(damage, { seed: 6, numRuns: 400 })) {
    const bytes = Buffer.from(sound);
    for (const [at, byte] of changes) bytes[at] = byte;
    const socket = connect(broker.port, "127.0.0.1").on("error", () => {});
    await new Promise((resolve) =>
      socket
        .resume()
        .on("close", resolve)
        .end(Buffer.concat([...opening, bytes])),
    );
  }

  expect(broker.logged.filter(({ level }) => level === "error")).toEqual([]);
  expect((await reader.browse("q")).length).toBeGreaterThan(100);
});

test("a connection has a limited number of advisory consumers, each of which costs it every temporary destination", async () => {
  await using broker = await startTestBroker();
  await using client = await connectOpenWire(broker);
  for (let count = 0; count < 16; count++) await client.watchTemporaries();

  await expect(client.watchTemporaries()).rejects.toThrow("ResourceAllocationException");
});

test("the name of a connection's next temporary queue cannot be taken from it", async () => {
  await using broker = await startTestBroker();
  await using client = await connectOpenWire(broker);
  await using other = await connectOpenWire(broker);
  const creation = { type: 8, destination: { type: 102, name: `${client.connectionId}:1` } };

  await expect(other.request(creation)).rejects.toThrow("InvalidDestinationException");
  await client.request(creation);
});
