import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { bodies, range, takeAll } from "../client/support.ts";
import { runProgram, spawnBroker } from "../support/index.ts";
import { hash } from "../support/large-bodies.ts";
import {
  drain,
  exportLines,
  fingerprint,
  importLines,
  joinParts,
  jsonLines,
  largeLine,
  scratch,
  sendEach,
  store,
  withBroker,
} from "./support.ts";

const hello = { type: "message", destination: "queue:a", body: "hello" };
const FUTURE = "2999-01-01T00:00:00.000Z";

test("a line written by hand is delivered, after what the queue already has", async () => {
  const data = scratch()("data");
  await withBroker(data, (client) => sendEach(client, "a", ["first"]));
  await importLines(data, [
    { ...hello, properties: { count: 3, JMSXGroupID: "g" } },
    { ...hello, body: "not yet", properties: { "x-delay": 3_600_000 } },
  ]);
  await using broker = await spawnBroker({ data });
  await using client = await connect(broker.url);
  const messages = await takeAll(client.queue("a"));
  expect(bodies(messages)).toEqual(["first", "hello"]);
  expect(messages[1]).toMatchObject({ properties: { count: 3 }, group: "g", redelivered: false });
});

test("a line for a topic is published, in order, when the broker starts", async () => {
  const data = scratch()("data");
  const texts = range(20).map(String);
  const subscription = { type: "subscription", name: "audit", topics: ["t.#"] };
  await withBroker(data, async (client) => (await client.topic("t.#").subscribe({ durable: "audit" })).close());
  const [, defined] = await exportLines(data);
  await importLines(data, [
    { ...defined, ...subscription },
    ...texts.map((body) => ({ type: "message", destination: "topic:t.a", body })),
  ]);
  const received = await withBroker(data, async (client) => {
    const subscribed = await client.topic("t.#").subscribe({ durable: "audit" });
    const messages = [];
    for await (const message of subscribed) if (messages.push(message) === texts.length) break;
    return bodies(messages);
  });
  expect(received).toEqual(texts);
});

test("every field and type comes out as it went in", async () => {
  const data = scratch()("data");
  const properties = {
    ["__proto__"]: "only a name",
    text: "é\n\u{1f4ef}",
    yes: true,
    nothing: null,
    long: { type: "long", value: "-9223372036854775808" },
    ulong: { type: "ulong", value: "18446744073709551615" },
    byte: { type: "byte", value: -128 },
    float: { type: "float", value: "NaN" },
    zero: { type: "double", value: "-0" },
    binary: { type: "binary", value: "AP8=" },
    char: { type: "char", value: "ß" },
    uuid: { type: "uuid", value: "0f8fad5b-d9cb-469f-a165-70867728950e" },
    decimal: { type: "decimal32", value: "AAAAAQ==" },
  };
  const nested = {
    type: "map",
    value: [
      [
        { type: "symbol", value: "k" },
        { type: "list", value: ["v", null] },
      ],
    ],
  };
  const message = (id, fields) => ({ ...hello, id, receivedAt: "2020-01-01T00:00:00.000Z", ...fields });
  const lines = [
    { type: "queue", destination: "queue:a" },
    { type: "queue", vhost: "other", destination: "queue:empty" },
    { type: "subscription", name: "s", clientId: "c", topics: ["topic:t.*"], selector: "n > 1", shared: true },
    message(1, { properties, priority: 9, expiresAt: FUTURE, group: "g", lastValueKey: "k", deliveryCount: 3 }),
    message(2, { messageId: { type: "ulong", value: "7" }, correlationId: "c", replyTo: "topic:r", subject: "s" }),
    message(3, { timestamp: FUTURE, contentType: "text/plain", userId: "u", deliveryCount: 2, failedAttempts: 1 }),
    message(4, { bodyType: "bytes", body: "AP8=", dueAt: FUTURE, deadReason: "rejected" }),
    message(5, { bodyType: "map", body: { nested } }),
    message(6, { bodyType: "stream", body: [{ type: "int", value: 1 }, "two"] }),
    message(7, { bodyType: "object", body: "rO0=", contentType: "application/x-java-serialized-object" }),
    message(8, { bodyType: "value", body: { type: "long", value: "1" } }),
    message(9, { bodyType: "empty", body: undefined }),
    message(10, { destination: "topic:t.a", subscription: { name: "s", clientId: "c" } }),
    message(11, { destination: "topic:t.a", queue: "queue:a" }),
    message(12, {
      type: "scheduled",
      destination: "topic:t.a",
      deliverAt: FUTURE,
      recurrence: { periodMs: 5, repeat: 2 },
    }),
    message(13, { type: "retained", destination: "topic:t.a", position: 14, deliverAt: "2020-01-01T00:00:00.000Z" }),
    { type: "duplicate", destination: "queue:a", dedupId: "d", until: FUTURE },
    { type: "end" },
  ];
  await importLines(data, [{ type: "header", version: 1, nextId: 100 }, ...lines]);
  expect((await exportLines(data)).slice(1)).toEqual(lines);
});

test("what a broker held works as before in the one that it is moved to", async () => {
  const path = scratch();
  const config = { topics: { news: { retain: "last" } } };
  const fill = async (client) => {
    await client.queue("a").send({ n: 1 }, { properties: { "x-dedup-id": "once", big: 2n ** 63n - 1n } });
    await client.queue("a").send("delayed", { delay: "1h" });
    await (await client.topic("news").subscribe({ durable: "audit" })).close();
    await client.topic("news").publish("headline");
  };
  await withBroker(path("old"), fill, config);
  expect((await store(path("old"), "export", path("file.jsonl"))).stderr).toContain(
    "1 durable subscription and 4 messages",
  );
  expect((await store(path("new"), "import", path("file.jsonl"))).status).toBe(0);

  const use = async (client) => {
    await client.queue("a").send("repeat", { properties: { "x-dedup-id": "once" } });
    expect(await takeAll(client.queue("a"))).toMatchObject([{ body: { n: 1 }, properties: { big: 2n ** 63n - 1n } }]);
    for (const options of [{ durable: "audit" }, {}]) {
      const subscription = await client.topic("news").subscribe(options);
      expect((await subscription[Symbol.asyncIterator]().next()).value.body).toBe("headline");
    }
  };
  await withBroker(path("new"), use, config);
});

test("a large body goes out in several lines, and comes in again", async () => {
  const path = scratch();
  const body = randomBytes(5_000_000);
  await importLines(path("old"), [largeLine("a", body)]);
  const lines = await exportLines(path("old"));
  expect(lines.filter(({ type }) => type === "part")).toHaveLength(5);
  await importLines(path("new"), lines);
  expect(hash(joinParts(await exportLines(path("new"))))).toBe(hash(body));
});

test("a file may have a byte order mark, CRLF, blank lines and no last line ending", async () => {
  const path = scratch();
  const line = JSON.stringify(hello);
  writeFileSync(path("file"), `\ufeff${line}\r\n\r\n  \r\n ${line} \r\n${line}`);
  expect((await store(path("data"), "import", path("file"))).status).toBe(0);
  expect(await drain(path("data"), "a")).toEqual(["hello", "hello", "hello"]);
});

test("a bad line is named by number and field, and nothing is imported", async () => {
  const data = scratch()("data");
  await importLines(data, [hello]);
  const before = fingerprint(data);
  const cases = [
    [{ ...hello, priority: 16 }, 'line 3: the field "priority" must be a whole number from 0 to 15'],
    [{ ...hello, prority: 1 }, 'line 3: the field "prority" is not known'],
    [{ type: "message" }, 'line 3: the field "destination" is missing'],
    [{ ...hello, expiresAt: "tomorrow" }, 'line 3: the field "expiresAt" must be an ISO 8601 time'],
    [{ ...hello, properties: { n: 2 ** 60 } }, 'line 3: the field "properties.n" has more digits'],
    [{ ...hello, bodyType: "bytes", body: "no!" }, 'line 3: the field "body" must be base64'],
    [{ ...hello, subscription: { name: "nobody" } }, 'line 3: the field "subscription" names one that'],
    [{ type: "subscription", name: "s", topics: ["t"], selector: "a >" }, 'line 3: the field "selector" is not valid'],
    [{ type: "header", version: 2, more: 1 }, 'line 3: the field "version" is newer'],
    [{ type: "header", version: 1 }, "may be cut short"],
    [{ ...hello, body: undefined, bodyBytes: 9 }, "9 bytes short"],
    ["{", "line 3: it is not one JSON object"],
    [Buffer.from('{"type":"\xe9"}', "latin1"), "line 3: it is not UTF-8"],
  ];
  for (const [bad, cause] of cases) {
    const last = typeof bad === "string" || bad instanceof Buffer ? bad : JSON.stringify(bad);
    const input = Buffer.concat([Buffer.from(`${jsonLines([hello])}\n`), Buffer.from(last)]);
    const { status, stderr } = await runProgram(["store", "import", "-", "--data", data], { input });
    expect(stderr).toContain(cause);
    expect(status).toBe(1);
    expect(fingerprint(data)).toEqual(before);
  }
}, 90_000);

test("an empty file is not taken for an empty export", async () => {
  expect(await store(scratch()("data"), "import", "-")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("is empty"),
  });
});

test("the example in the manual imports", async () => {
  const manual = readFileSync(new URL("../../docs/backup.md", import.meta.url), "utf8");
  const input = /```jsonl\r?\n(.*?)```/s.exec(manual)[1];
  const { stderr } = await runProgram(["store", "import", "-", "--data", scratch()("data")], { input });
  expect(stderr).toBe("Imported 2 queues, 1 durable subscription and 4 messages.\n");
});

test("a message for a subscription that is still being filled from a history comes after that", async () => {
  const data = scratch()("data");
  const config = { topics: { t: { history: {} } } };
  const past = range(2100).map(String);
  const subscribe = (client, options) => client.topic("t").subscribe({ durable: "audit", ...options });
  await withBroker(
    data,
    async (client) => {
      await Promise.all(past.map((body) => client.topic("t").publish(body)));
      await (await subscribe(client, { from: "beginning" })).close();
    },
    config,
  );
  const { name, clientId } = (await exportLines(data)).find(({ type }) => type === "subscription");
  await importLines(data, [{ ...hello, destination: "topic:t", subscription: { name, clientId } }]);
  const received = [];
  await withBroker(
    data,
    async (client) => {
      for await (const message of await subscribe(client, { idleTimeout: 0 })) {
        received.push(message.body);
        message.ack();
      }
    },
    config,
  );
  expect(received).toEqual([...past, "hello"]);
});
