import { createReadStream } from "node:fs";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { BYTES, eventually, hashOfStream, MiB, startOnFiles, TEXT } from "../amqp10/support/large.ts";
import { RecordingLogger } from "../support/index.ts";
import { hash } from "../support/large-bodies.ts";
import { connectRhea, refusal, roundTrip, setUp, startProxy, startRheaServer, WAYS } from "./support.ts";

const HUGE = Buffer.alloc(40 * MiB, BYTES);

/** Gives the bytes in one buffer that it uses again. */
async function* chunksOf(bytes: Uint8Array, size = 70_001) {
  const buffer = new Uint8Array(size);
  for (let at = 0; at < bytes.length; at += size) {
    buffer.set(bytes.subarray(at, at + size));
    yield buffer.subarray(0, bytes.length - at);
  }
}

async function setUpOnFiles(config = {}) {
  const rig = await startOnFiles(config);
  const client = await connect(rig.broker.url);
  onTestFinished(() => client.close());
  return { ...rig, client, queue: client.queue("q") };
}

describe.each(WAYS)("%s", (way) => {
  test.each([
    ["bytes", () => BYTES, BYTES],
    ["a string", () => TEXT, TEXT],
    ["an async iterable", () => chunksOf(BYTES), BYTES],
    ["a web stream", () => new Blob([BYTES]).stream(), BYTES],
    ["a stream of Node's", () => Readable.from([BYTES]), BYTES],
  ])("%s can be received whole or as a stream", async (_, body, content) => {
    const queue = (await setUp(way)).client.queue("q");
    await Promise.all([queue.send(body()), queue.send(body(), { properties: { n: 2 } }), queue.send("last")]);
    const whole = await queue.receive();
    expect([typeof whole.body, hash(whole.body)]).toEqual([typeof content, hash(content)]);
    const streamed = await queue.receive({ stream: true });
    expect(streamed.toJSON()).toMatchObject({ properties: { n: 2 }, body: undefined });
    expect(() => streamed.body).toThrow("read its body with stream()");
    expect(await hashOfStream(streamed.stream())).toBe(hash(content));
    const small = await queue.receive({ stream: true });
    expect([small.body, await text(small.stream())]).toEqual(["last", "last"]);
  });
});

test("large JSON is parsed", async () => {
  const queue = (await setUp()).client.queue("q");
  await queue.send({ text: TEXT });
  expect((await queue.receive()).body.text === TEXT).toBe(true);
});

test.each([0, 200_000])("a stream of %d bytes goes as one section, as Qpid JMS needs", async (size) => {
  const { broker, client } = await setUp();
  await client.queue("q").send(chunksOf(BYTES.subarray(0, size)));
  const { body } = await (await connectRhea(broker)).receive("q");
  expect([body.multiple ?? false, hash(body.content)]).toEqual([false, hash(BYTES.subarray(0, size))]);
});

test("a stream is read no faster than the broker takes it, and is let go when the connection is lost", async () => {
  const { broker } = await setUp();
  const proxy = await startProxy(broker);
  const client = await connect(proxy.url);
  await client.queue("q").send("opens the link");
  proxy.frozen = true;
  const source = { bytesRead: 0, ended: false };
  async function* endless() {
    try {
      for (; ; source.bytesRead += MiB) yield BYTES.subarray(0, MiB);
    } finally {
      source.ended = true;
    }
  }
  const sending = client.queue("q").send(endless());
  await eventually(() => source.bytesRead).toBeGreaterThan(5 * MiB);
  proxy.cut();
  await expect(sending).rejects.toMatchObject(refusal("CONNECTION_FAILED"));
  expect(source.bytesRead).toBeLessThan(16 * MiB);
  await eventually(() => source.ended).toBe(true);
});

test("a stream that waits holds up only its own queue", async () => {
  const { client } = await setUp();
  const pipe = new TransformStream();
  const sends = [client.queue("q").send(pipe.readable), client.queue("q").send("behind")];
  const writer = pipe.writable.getWriter();
  await writer.write(BYTES);
  await client.queue("other").send("past");
  expect(await client.queue("q").receive()).toBeUndefined();
  await Promise.all([writer.close(), ...sends]);
  expect(hash((await client.queue("q").receive()).body)).toBe(hash(BYTES));
});

async function* breakingOff() {
  yield BYTES;
  throw new Error("the source broke");
}

test.each([
  ["breaks", breakingOff, { message: "the source broke" }],
  ["cannot be opened", () => createReadStream("no such file"), { code: "ENOENT" }],
  ["gives strings", () => Readable.from(["a"]), refusal("INVALID_MESSAGE", "must give Uint8Arrays")],
  ["passes the broker's limit", () => chunksOf(HUGE), refusal("MESSAGE_TOO_LARGE", "limits.messageSize")],
])("a stream that %s fails its own send, and leaves nothing", async (_, source, error) => {
  const { queue, bodyFiles } = await setUpOnFiles({ limits: { messageSize: "10MB" } });
  const [failing, behind] = [queue.send(source()), queue.send("behind")];
  await expect(failing).rejects.toMatchObject(error);
  await behind;
  expect((await queue.receive()).body).toBe("behind");
  await eventually(bodyFiles).toEqual([]);
});

test("an unread body is not fetched far ahead and holds up nothing else, and settling it ends its stream", async () => {
  const { broker, client } = await setUp();
  await client.queue("q").send(HUGE);
  const proxy = await startProxy(broker);
  const reader = await connect(proxy.url);
  onTestFinished(() => reader.close());
  const message = await reader.queue("q").receive({ stream: true });
  for (let trip = 0; trip < 100; trip++) await roundTrip(reader);
  expect(proxy.bytesFromBroker).toBeLessThan(16 * MiB);

  await message.release();
  await expect(hashOfStream(message.stream())).rejects.toMatchObject(refusal("CLOSED", "before its body was read"));
  const again = await reader.queue("q").receive({ stream: true, timeout: "10s" });
  expect([again.redelivered, await hashOfStream(again.stream())]).toEqual([false, hash(HUGE)]);
  expect(() => again.stream()).toThrow("only once");
});

test("a streaming loop gets large and small messages in order, and gives back what it fetched ahead", async () => {
  const { queue, bodyFiles } = await setUpOnFiles();
  const sent = [BYTES, ...Array.from({ length: 600 }, String), TEXT, "small", BYTES];
  await Promise.all(sent.map((body) => queue.send(body)));
  const hashes = [];
  for await (const message of queue.consume({ stream: true })) {
    hashes.push(await hashOfStream(message.stream()));
    await message.ack();
    if (hashes.length === sent.length - 1) break;
  }
  const last = await queue.receive();
  expect([...hashes, hash(last.body)]).toEqual(sent.map(hash));
  await last.ack();
  await eventually(bodyFiles).toEqual([]);
});

test.each([undefined, "audit"])("a body can be read after its subscription has closed (%s)", async (durable) => {
  const { client } = await setUp();
  const subscription = await client.topic("t").subscribe({ stream: true, durable });
  await client.topic("t").publish(HUGE);
  const message = await subscription.receive({ timeout: "10s" });
  await subscription.close();
  expect(await hashOfStream(message.stream())).toBe(hash(HUGE));
  await message.ack();
  await subscription.unsubscribe();
});

test("a transaction can take a large message and send it on, or roll both back", async () => {
  const { client, queue, bodyFiles } = await setUpOnFiles();
  await queue.send(HUGE);
  const move = async (then = () => {}) => {
    const message = await queue.receive({ stream: true, timeout: "10s" });
    await client.transaction(async (tx) => {
      tx.ack(message);
      await tx.queue("out").send(message.stream());
      await then();
    });
  };
  await expect(move(() => Promise.reject(new Error("undo")))).rejects.toThrow("undo");
  expect(await client.queue("out").receive()).toBeUndefined();
  await eventually(bodyFiles).toHaveLength(1);

  await move();
  expect(await queue.receive()).toBeUndefined();
  expect(hash((await client.queue("out").receive()).body)).toBe(hash(HUGE));
});

test("a rejected large message is a dead letter with all of its body", async () => {
  const { client, queue } = await setUpOnFiles();
  await queue.send(TEXT);
  await (await queue.receive({ stream: true })).reject("no");
  const letter = await client.queue("dlq.q").receive({ timeout: "10s" });
  expect([letter.properties["x-dead-reason"], letter.body === TEXT]).toEqual(["rejected", true]);
});

test("the stream of a damaged body ends in an error", async () => {
  const { queue, damageBody } = await setUpOnFiles({ logger: new RecordingLogger() });
  await queue.send(HUGE);
  damageBody();
  const message = await queue.receive({ stream: true });
  await expect(hashOfStream(message.stream())).rejects.toMatchObject(refusal("STORE_DAMAGED"));
});

test("a message too large to be received whole gives an error that names the way to it", async () => {
  const { container, url } = await startRheaServer();
  container.on("sender_open", ({ sender }) => {
    const description = `It has more than ${sender.max_message_size} bytes.`;
    sender.close({ condition: "amqp:link:message-size-exceeded", description });
  });
  const client = await connect(url);
  onTestFinished(() => client.close());
  const remedy = "more than 512000000 bytes. At most 512MB is received whole: read it with the option stream";
  await expect(client.queue("q").receive()).rejects.toMatchObject(refusal("MESSAGE_TOO_LARGE", remedy));
});

test("a subscriber replays from the beginning, a position, a time or a while ago", async () => {
  const topic = (await setUp("over TCP", { topics: { t: { history: {} } } })).client.topic("t");
  for (const body of ["a", TEXT, "c"]) await topic.publish(body);
  const replay = async (from) => {
    const messages = [];
    for await (const message of await topic.subscribe({ from, idleTimeout: 0 })) messages.push(message);
    return messages;
  };
  const all = await replay("beginning");
  expect(all.map(({ body }) => hash(body))).toEqual(["a", TEXT, "c"].map(hash));
  expect((await replay(all[2].position)).map(({ body }) => body)).toEqual(["c"]);
  expect(await replay("10m")).toHaveLength(3);
  expect(await replay(new Date(Date.now() + 60_000))).toHaveLength(0);
  for (const from of ["soon", -1, new Date(Number.NaN)]) {
    await expect(replay(from)).rejects.toMatchObject(refusal("INVALID_ARGUMENT", "cannot start from"));
  }
});
