import amqp from "amqplib";
import mqtt from "mqtt";
import { expect, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { parseConfig } from "../../src/config/file/parse-config.ts";
import { MemoryLog } from "../../src/store/log/memory-log.ts";
import { get, http, post } from "../admin/support.ts";
import { FakeClock } from "../support/fake-clock.ts";
import { scratchDirectory, startTestBroker } from "../support/index.ts";

const BASE = { listen: [{ port: 0 }], store: "memory" } as const;
const ROOT = { authorization: `Basic ${btoa("root:root-secret")}` };
const GUARDED = {
  users: { root: { password: "root-secret" }, ann: { password: "ann-secret" }, bob: { password: "bob-secret" } },
  permissions: [{ allow: "manage", on: "#" }],
} as const;

function ask(broker, line, config, headers = {}) {
  return http(broker, line, { body: JSON.stringify({ config: { ...BASE, ...config } }), headers });
}

async function fill(broker, target, count) {
  for (let number = 1; number <= count; number++) await post(broker, `${target}/messages`, String(number));
}

test("the plan counts what lower limits would do, and applying it does just that", async () => {
  await using broker = await startTestBroker();
  for (const name of ["drops", "blocks", "untouched"]) await fill(broker, `queues/${name}`, 5);
  const queues = { drops: { maxMessages: 2, whenFull: "drop-oldest" }, blocks: { maxMessages: 1 } };

  const { body: plan } = await ask(broker, "POST config/plan", { queues });
  expect(plan.changes.map(({ setting }) => setting)).toEqual(["queues.drops", "queues.blocks"]);
  expect(plan.messages).toMatchObject([
    { destination: "queue:drops", setting: "maxMessages", outcome: "drop", messages: 3 },
    { destination: "queue:blocks", outcome: "block", messages: 4 },
  ]);
  expect(await get(broker, "queues/drops")).toMatchObject({ ready: 5, policy: { maxMessages: "unlimited" } });

  expect((await ask(broker, "PUT config", { queues })).body).toEqual(plan);
  expect((await get(broker, "queues")).items.map(({ ready }) => ready)).toEqual([5, 2, 5]);
  await using client = await connect(broker);
  expect((await client.queue("drops").receive({ timeout: "5s" })).body).toBe("4");

  const blocked = post(broker, "queues/blocks/messages");
  await broker.reconfigure(BASE);
  expect(await blocked).toHaveProperty("id");
});

test("a lower ttl counts from the change for the messages that wait", async () => {
  const clock = new FakeClock();
  await using broker = await startTestBroker({ clock });
  await fill(broker, "queues/q", 2);

  const plan = await broker.reconfigure({ ...BASE, queues: { q: { ttl: "10s" } } });
  expect(plan.messages).toMatchObject([{ setting: "ttl", outcome: "dead-letter", messages: 2, afterMs: 10_000 }]);
  clock.advance(9_000);
  expect((await get(broker, "queues/q")).ready).toBe(2);
  clock.advance(1_000);
  expect((await get(broker, "queues/dlq.q")).ready).toBe(2);
});

test("settings reach subscriptions, MQTT sessions, retained messages and declared queues, whose arguments win", async () => {
  await using broker = await startTestBroker({ topics: { t: { retain: 3 } } });
  await using client = await connect(broker);
  await (await client.topic("t").subscribe({ durable: "audit" })).close();
  const device = await mqtt.connectAsync(`mqtt://127.0.0.1:${broker.port}`, { clientId: "d", clean: false });
  await device.subscribeAsync("t", { qos: 1 });
  await device.endAsync();
  const connection = await amqp.connect(broker.url);
  await (await connection.createChannel()).assertQueue("declared", { arguments: { "x-message-ttl": 5000 } });
  await connection.close();
  await fill(broker, "topics/t", 3);

  const limit = { maxMessages: 1, whenFull: "drop-oldest" } as const;
  const topics = { t: { ...limit, retain: 2 }, "$sessions.#": limit };
  const plan = await broker.reconfigure({ ...BASE, topics, queues: { "#": { ttl: "1h", maxBytes: 99 } } });

  expect(plan.messages.map(({ subscription, messages }) => [subscription, messages])).toEqual([
    ["audit", 2],
    ["d", 2],
    [null, 1],
  ]);
  expect(await get(broker, "topics/t")).toMatchObject({ retained: 2, subscriptions: [{ ready: 1 }, { ready: 1 }] });
  expect((await get(broker, "queues/declared")).policy).toMatchObject({ ttl: 5000, maxBytes: 99 });
});

test("a configuration that fails in any step changes nothing", async () => {
  await using broker = await startTestBroker({ queues: { q: { maxMessages: 5 } } });
  const before = await get(broker, "config");
  const queues = { q: { maxMessages: 1 }, other: {} };

  for (const fault of [
    { autoCreat: true },
    { audit: { file: "/no/such/directory/audit" } },
    { plugins: ["./no.js"] },
  ]) {
    await expect(broker.reconfigure({ ...BASE, queues, ...fault })).rejects.toMatchObject({ code: "INVALID_CONFIG" });
  }
  expect(await get(broker, "config")).toEqual(before);
  expect((await get(broker, "queues")).items).toHaveLength(1);
  await broker.close();
  await expect(broker.reconfigure(BASE)).rejects.toMatchObject({ code: "SHUTTING_DOWN" });
});

test("a virtual host that is added gets back its messages and serves MQTT; one left out waits for a restart", async () => {
  const log = new MemoryLog();
  await using before = await startTestBroker({ log, vhosts: { shop: {} } });
  await post(before, "queues/q/messages?vhost=shop");
  await before.close();
  await using broker = await startTestBroker({ log });

  await broker.reconfigure({ ...BASE, vhosts: { shop: {} } });
  expect((await get(broker, "queues/q?vhost=shop")).ready).toBe(1);
  const device = await mqtt.connectAsync(`mqtt://127.0.0.1:${broker.port}`, { username: "shop:me", password: "x" });
  await device.subscribeAsync("t");
  expect((await get(broker, "topics/t?vhost=shop")).subscriptionCount).toBe(1);
  await device.endAsync();

  const { changes } = await broker.reconfigure({ ...BASE, listen: [{ port: 1 }], limits: { messageSize: "1MB" } });
  expect(changes.map(({ setting, takesEffect }) => `${setting} ${takesEffect}`)).toEqual([
    "listen restart",
    "limits.messageSize restart",
    "vhosts.shop restart",
  ]);
  expect((await get(broker, "config")).config).toMatchObject({ limits: { messageSize: 128e6 }, vhosts: { shop: {} } });
});

test("the plan names the connections that a change of users ends, and nothing shows a secret", async () => {
  await using broker = await startTestBroker({ ...GUARDED, plugins: [{ setup() {}, key: "plugin-secret" }] });
  const [ann, bob] = await Promise.all(
    ["ann", "bob"].map((user) => amqp.connect(`amqp://${user}:${user}-secret@127.0.0.1:${broker.port}`)),
  );
  const ended = new Promise((resolve) => ann.on("error", () => {}).on("close", resolve));
  const users = { ...GUARDED.users, ann: { password: "new-secret" }, cy: { password: "cy-secret" } };

  const plan = await ask(broker, "POST config/plan", { ...GUARDED, users }, ROOT);
  expect(plan.body.connections).toMatchObject([{ user: "ann", protocol: "amqp091" }]);
  expect(plan.body.changes[0]).toMatchObject({ setting: "users.ann.password", from: "(hidden)", to: "(hidden)" });
  const applied = await ask(broker, "PUT config", { ...GUARDED, users }, ROOT);
  await ended;
  await bob.createChannel();
  await bob.close();

  const shown = await http(broker, "GET config", { headers: ROOT });
  const sentBack = await ask(broker, "PUT config", { ...shown.body.config, plugins: [] }, ROOT);
  expect(sentBack.body).toMatchObject({
    status: 400,
    detail: expect.stringContaining("users.root.password is (hidden)"),
  });
  expect(JSON.stringify(broker.logged)).toContain("config.apply");
  expect(JSON.stringify([plan.body, applied.body, shown.body, sentBack.body, broker.logged])).not.toContain("-secret");
});

test("a configuration that comes over HTTP loads no code, opens no file and reads no variable", async () => {
  using scratch = scratchDirectory();
  await using broker = await startTestBroker();
  const config = {
    plugins: [`${scratch.path}/missing.js`],
    audit: { file: `${scratch.path}/missing/audit` },
    queues: { q: { lastValueProperty: "$".concat("{PATH}") } },
  };

  const { body } = await ask(broker, "PUT config", config);

  expect(body.changes.map(({ setting, takesEffect }) => `${setting} ${takesEffect}`)).toEqual([
    "queues.q now",
    "audit.file reload",
    "plugins reload",
  ]);
  expect((await get(broker, "config")).config).toMatchObject({ plugins: [], audit: {}, queues: config.queues });
});

test("configured exchanges and bindings follow the file, and leave a client's bindings alone", async () => {
  const log = new MemoryLog();
  const topology = (type, ...bound) => ({
    queues: { a: {}, b: {} },
    exchanges: { x: { type } },
    bindings: bound.map((queue) => ({ exchange: "x", queue, key: queue })),
  });
  const reached = async (broker, key) => {
    await post(broker, `topics/$exchange.x.${key}/messages`);
    const names = (await get(broker, "queues")).items.filter(({ ready }) => ready > 0).map(({ name }) => name);
    for (const name of names) await http(broker, `DELETE queues/${name}`);
    return names;
  };
  await using broker = await startTestBroker({ log, ...topology("direct", "a") });
  expect(await reached(broker, "a")).toEqual(["a"]);
  expect(await reached(broker, "a")).toEqual(["a"]);
  const connection = await amqp.connect(broker.url);
  const channel = (await connection.createChannel()).on("error", () => {});
  await channel.assertQueue("own");
  await channel.bindQueue("own", "x", "own");
  await expect(channel.deleteExchange("x")).rejects.toThrow(/configuration/);
  await connection.close();

  await broker.reconfigure({ ...BASE, ...topology("topic", "b") });
  expect(await reached(broker, "a")).toEqual([]);
  expect(await reached(broker, "b")).toEqual(["b"]);
  await broker.close();

  await using again = await startTestBroker({ log, ...topology("fanout", "a") });
  expect(await reached(again, "any")).toEqual(["a", "own"]);
  await expect(again.reconfigure(topology("fanout", "nowhere"))).rejects.toThrow(/bindings\[0\] leads to the queue/);
});

test("exclusive counts for the consumers that are connected", async () => {
  await using broker = await startTestBroker({ queues: { q: { exclusive: true } } });
  await using client = await connect(broker);
  const connection = await amqp.connect(broker.url);
  const channel = await connection.createChannel();
  await channel.prefetch(1);
  await channel.consume("q", () => {});
  await fill(broker, "queues/q", 2);
  expect(await client.queue("q").receive({ timeout: 0 })).toBeUndefined();

  await broker.reconfigure({ ...BASE, queues: { q: {} } });

  expect((await client.queue("q").receive({ timeout: "5s" })).body).toBe("2");
  await connection.close();
});

test.each(["*hunter2", "!hunter2", "{ a: b }hunter2", "x$".concat("{hunter2}"), "|hunter2"])(
  "the complaint about the password %s does not quote it",
  (password) => {
    const text = `users:\n  ann:\n    password: ${password}\n  bob: { password: a,hunter2 }`;

    expect(() => parseConfig(text, "file", {})).toThrow(/file:3: /);
    expect(() => parseConfig(text, "file", {})).not.toThrow(/hunter2/);
  },
);

test("a schema comes with the owner's configuration, and a request cannot use one that is not loaded", async () => {
  await using broker = await startTestBroker();
  const config = { schemas: { order: { json: { type: "object" } } }, queues: { q: { schema: "order" } } };

  expect((await ask(broker, "PUT config", config)).body.detail).toMatch(/queues.q.schema must be one of the names/);
  await broker.reconfigure({ ...BASE, ...config });

  expect((await post(broker, "queues/q/messages", "7")).code).toBe("INVALID_MESSAGE");
  expect((await get(broker, "config")).config.schemas).toEqual(config.schemas);
});
