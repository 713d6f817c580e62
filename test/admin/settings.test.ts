import amqp from "amqplib";
import { expect, test, vi } from "vitest";
import { runProgram, scratchDirectory, startTestBroker } from "../support/index.ts";
import { connectRawStomp } from "../support/raw-client.ts";
import { everyPage, get, http, post } from "./support.ts";

async function send(broker, line, fields = undefined, user = undefined) {
  const headers = user ? { authorization: `Basic ${btoa(`${user}:pw`)}` } : {};
  const { status, body } = await http(broker, line, { body: fields && JSON.stringify(fields), headers });
  return { ...body, status };
}

function guardedBroker() {
  return startTestBroker({
    users: { root: { password: "pw" }, ann: { password: "pw" } },
    permissions: [
      { user: "root", allow: "manage", on: "#" },
      { user: "ann", allow: ["create", "send", "receive"], on: ["queue:ann.#", "topic:ann.#", "exchange:ann.#"] },
      { user: "ann", allow: "create", on: "queue:shared" },
    ],
  });
}

test("own settings beat patterns, yield to arguments, and inspect says where each came from", async () => {
  await using broker = await startTestBroker({
    queues: { "a.#": { ttl: "1h", maxBytes: 99, redelivery: { delay: 5 } } },
  });
  await send(broker, "PUT queues/a.b", { settings: { ttl: "2h", maxMessages: 7, redelivery: { max: "unlimited" } } });
  const connection = await amqp.connect(broker.url);
  await (await connection.createChannel()).assertQueue("a.b", { maxLength: 3 });
  await connection.close();

  expect(await get(broker, "queues/a.b")).toMatchObject({
    policy: { ttl: 7_200_000, maxBytes: 99, maxMessages: 3 },
    origins: { ttl: "api", maxBytes: "queue:a.#", maxMessages: "declaration", "redelivery.delay": "queue:a.#" },
  });
  const changed = await send(broker, "PATCH queues/a.b", { settings: { ttl: null, redelivery: { multiplier: 2 } } });
  expect(changed.settings).toEqual({ maxMessages: 7, redelivery: { max: "unlimited", multiplier: 2 } });
  expect((await get(broker, "queues/a.b")).policy.ttl).toBe(3_600_000);
});

test("they last through a restart, an export and an import, and go with a deletion", async () => {
  using scratch = scratchDirectory();
  const [data, copy, file] = ["data", "copy", "lines"].map((name) => `${scratch.path}/${name}`);
  await using before = await startTestBroker({ data, autoCreate: false });
  const created = await runProgram(["queues", "create", "q", "--settings", "ttl: 1h", "--url", before.url]);
  expect(created.stderr).toBe('Created queue "q".\n');
  await send(before, "PUT topics/t", { settings: { retain: "last" } });
  await before.close();
  expect((await runProgram(["store", "export", file, "--data", data])).status).toBe(0);
  expect((await runProgram(["store", "import", file, "--data", copy])).status).toBe(0);

  await using broker = await startTestBroker({ data: copy, autoCreate: false });
  await post(broker, "topics/t/messages");
  expect((await get(broker, "queues/q")).policy.ttl).toBe(3_600_000);
  expect(await get(broker, "topics/t")).toMatchObject({ retained: 1, origins: { retain: "api" } });
  for (const target of ["queues/q", "topics/t"]) await send(broker, `DELETE ${target}`);
  await broker.close();

  await using after = await startTestBroker({ data: copy });
  for (const list of ["queues", "topics"]) expect((await get(after, list)).items).toEqual([]);
}, 60_000);

test("no target reaches further than the caller, and taking messages needs receive", async () => {
  await using broker = await guardedBroker();
  const statusOf = async (line, settings) => (await send(broker, line, { settings }, "ann")).status;

  expect(await statusOf("PUT queues/other", {})).toBe(403);
  for (const key of ["deadLetter", "forwardTo", "mirror"]) {
    expect(await statusOf(`PUT queues/ann.${key}`, { [key]: "payroll.{queue}" })).toBe(403);
    expect(await statusOf("PUT queues/shared", { [key]: "ann.copy" })).toBe(403);
    expect(await statusOf(`PUT queues/ann.${key}`, { [key]: "{queue}.copy" })).toBe(200);
  }
  expect(await statusOf("PUT topics/ann.t", { unroutable: "topic:$exchange.amq\\.direct.key" })).toBe(403);

  for (let count = 0; count < 2; count++) await send(broker, "POST queues/shared/messages", {}, "root");
  const settings = { maxMessages: 1, whenFull: "drop-oldest" };
  expect(await statusOf("PATCH queues/shared", settings)).toBe(403);
  const tried = await send(broker, "PATCH queues/shared", { settings, dryRun: true }, "root");
  expect(tried).toMatchObject({ applied: false, messages: [{ outcome: "drop", messages: 1 }] });
  expect((await send(broker, "GET queues/shared", undefined, "root")).ready).toBe(2);
});

test("what makes no sense is refused by its field, also where a reload would close a circle", async () => {
  await using broker = await startTestBroker();
  await send(broker, "PUT queues/a", { settings: { forwardTo: "b" } });

  for (const [line, settings, refusal] of [
    ["PUT queues/q", { maxMesages: 1 }, { field: "settings", detail: expect.stringContaining('"maxMessages"?') }],
    ["PUT queues/q", { schema: "none" }, { field: "settings.schema" }],
    ["PUT queues/q.*", {}, { field: "name" }],
    ["PUT queues/b", { forwardTo: "a" }, { field: "settings.forwardTo" }],
    ["PUT queues/a", {}, { status: 409 }],
    ["PATCH queues/missing", {}, { status: 404 }],
    ["PATCH topics/missing", {}, { status: 404 }],
  ]) {
    expect(await send(broker, line, { settings })).toMatchObject(refusal);
  }
  await expect(broker.reconfigure({ queues: { b: { forwardTo: "a" } } })).rejects.toThrow(/circle/);
});

test("exchanges and bindings are made, listed in pages, used and removed", async () => {
  await using broker = await startTestBroker({ queues: { q: {} } });
  await send(broker, "PUT exchanges/x", { type: "headers" });
  const connection = await amqp.connect(broker.url);
  const channel = await connection.createConfirmChannel();
  await channel.bindQueue("q", "x", "", { size: 1, format: "pdf" });
  for (const key of ["a", "b"]) await send(broker, "POST exchanges/amq.direct/bindings", { toExchange: "x", key });

  channel.publish("amq.direct", "b", Buffer.from("1"), { headers: { size: 1, format: "pdf" } });
  await channel.waitForConfirms();
  await connection.close();
  expect((await get(broker, "queues/q")).ready).toBe(1);
  expect((await everyPage(broker, "bindings?limit=2")).map((page) => page.map(({ key }) => key))).toEqual([
    ["a", "b"],
    [""],
  ]);
  expect((await everyPage(broker, "exchanges?limit=4")).flat()).toHaveLength(6);
  expect((await send(broker, "PUT exchanges/x", { type: "topic" })).status).toBe(409);

  const unbind = [
    "bindings",
    "delete",
    "x",
    "--queue",
    "q",
    "--arguments",
    "size: 1, format: pdf",
    "--url",
    broker.url,
  ];
  expect((await runProgram(unbind)).stderr).toMatch(/^Removed the binding/);
  expect((await get(broker, "bindings?queue=q")).items).toEqual([]);
  await send(broker, "DELETE exchanges/x");
  expect((await get(broker, "bindings")).items).toEqual([]);
}, 30_000);

test("exchanges and bindings need what they do over AMQP 0-9-1", async () => {
  await using broker = await guardedBroker();
  const asAnn = (line, fields = undefined) => send(broker, line, fields, "ann");
  for (const line of ["PUT exchanges/secret", "PUT queues/payroll"]) await send(broker, line, {}, "root");
  await send(broker, "POST exchanges/secret/bindings", { queue: "payroll" }, "root");
  for (const line of ["PUT exchanges/ann.x", "PUT queues/ann.q"]) await asAnn(line);

  expect((await asAnn("POST exchanges/ann.x/bindings", { queue: "ann.q" })).status).toBe(200);
  for (const [line, fields] of [
    ["PUT exchanges/other"],
    ["PUT exchanges/ann.y", { arguments: { "alternate-exchange": "secret" } }],
    ["GET exchanges/secret"],
    ["DELETE exchanges/secret"],
    ["POST exchanges/secret/bindings", { queue: "ann.q" }],
    ["POST exchanges/ann.x/bindings", { queue: "payroll" }],
    ["POST exchanges/secret/unbind", { queue: "payroll" }],
    ["GET config"],
  ]) {
    expect((await asAnn(line, fields)).status, line).toBe(403);
  }
  expect((await asAnn("GET exchanges")).items.map(({ name }) => name)).toEqual(["amq.topic", "ann.x"]);
  expect((await asAnn("GET bindings")).items).toMatchObject([{ exchange: "ann.x" }]);
});

test("dead letters are found where a queue's own settings send them", async () => {
  await using broker = await startTestBroker();
  await send(broker, "PUT queues/q", { settings: { maxMessages: 1, whenFull: "dead-letter", deadLetter: "failed" } });
  for (let count = 0; count < 2; count++) await post(broker, "queues/q/messages");

  await vi.waitFor(async () => expect(JSON.stringify(await get(broker, "dead-letters"))).toContain("failed"));
});

test("a topic's own settings leave alone a subscription that has other topics too", async () => {
  await using broker = await startTestBroker();
  const client = await connectRawStomp(broker);
  await client.ask("SUBSCRIBE\nid:1\nack:client\ndestination:/topic/mine,/topic/secret\nreceipt:r\n\n\0", "\0");
  await send(broker, "PUT topics/mine", { settings: { maxMessages: 1, whenFull: "dead-letter", deadLetter: "loot" } });

  for (let count = 0; count < 2; count++) await post(broker, "topics/secret/messages");

  expect((await get(broker, "topics/secret")).subscriptions).toMatchObject([{ unacknowledged: 2 }]);
  expect((await get(broker, "queues")).items).toEqual([]);
});
