import { request } from "node:http";
import { expect, test } from "vitest";
import { MAX_LEASES } from "../../src/admin/leases.ts";
import { SimulatedDisk } from "../../src/store/disk/simulated-disk.ts";
import { bodiesIn, fill, get, http, post, until } from "../admin/support.ts";
import { httpAs, login, startGuarded } from "../security/support.ts";
import { FakeClock, startTestBroker } from "../support/index.ts";
import { receive, settle } from "./support.ts";

const untilConsumers = (broker, count) => until(async () => (await get(broker, "queues/q")).consumers === count);

test("a message is sent with its controls, properties and trace context, and received with them", async () => {
  await using broker = await startTestBroker();
  const traceparent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
  const properties = JSON.stringify({ n: 2, market: "Paris", "x-delay": 0 });
  const query = new URLSearchParams({
    properties,
    correlationId: "c",
    replyTo: "topic:r",
    type: "order",
    messageId: "m",
  });
  const headers = { "content-type": "application/json", traceparent, tracestate: "a=b" };

  await http(broker, "POST queues/q/messages?persistent=false", { headers: { ...headers, traceparent: "nonsense" } });
  const { id } = (await http(broker, `POST queues/q/messages?${query}&group=g`, { body: "{}", headers })).body;

  const [message] = await receive(broker, "queues/q/receive?selector=n%3D2");
  expect(message).toMatchObject({ id, body: "{}", source: "queue:q", persistent: true, deliveryCount: 0 });
  expect(message.headers).toMatchObject({
    correlationId: "c",
    replyTo: "topic:r",
    type: "order",
    messageId: "m",
    group: "g",
  });
  expect(message.properties).toEqual({ n: 2, market: "Paris", traceparent, tracestate: "a=b" });
  const [plain] = await receive(broker, "queues/q/receive");
  expect([plain.persistent, plain.properties]).toEqual([false, {}]);
  expect((await get(broker, "messages/c/trace")).events[0]).toMatchObject({ id, event: "sent" });
});

test("a send may repeat, replace a waiting message, or be retained", async () => {
  await using broker = await startTestBroker();
  for (const body of ["old", "new"]) await post(broker, "queues/q/messages?lastValueKey=k", body);
  await post(broker, "queues/later/messages?deliverAt=2999-01-01T00:00:00Z&period=1s&repeat=2");
  await post(broker, "topics/t/messages?retain=keep");

  expect(await bodiesIn(broker, "q")).toEqual(["new"]);
  expect((await get(broker, "scheduled")).items).toMatchObject([
    { dueAt: "2999-01-01T00:00:00.000Z", recurrence: { period: 1000, repeat: 2 } },
  ]);
  expect((await get(broker, "topics/t")).retained).toBe(1);
});

test.each([
  ["messages?properties=%5B%5D", "properties"],
  ['messages?properties={"n":9007199254740993}', "properties.n"],
  ["messages?deliverAt=soon", "deliverAt"],
  ["receive?wait=61s", "wait"],
  ["receive?lease=0", "lease"],
  ["receive?count=101", "count"],
  ["receive?subscription=s", "subscription"],
])("%s is refused", async (target, field) => {
  await using broker = await startTestBroker();

  expect(await post(broker, `queues/q/${target}`, "")).toMatchObject({ status: 400, field });
});

test("a receive waits for the first message, and no longer than it was told", async () => {
  const clock = new FakeClock();
  await using broker = await startTestBroker({ clock });
  expect(await receive(broker, "queues/q/receive")).toEqual([]);

  const waiting = receive(broker, "queues/q/receive?wait=20s&count=5");
  await untilConsumers(broker, 1);
  await post(broker, "queues/q/messages", "a");
  expect(await waiting).toMatchObject([{ body: "a" }]);

  const inVain = receive(broker, "queues/q/receive?wait=20s");
  await untilConsumers(broker, 1);
  clock.advance(20_000);
  expect(await inVain).toEqual([]);
});

test("each way of settling has its effect, once", async () => {
  await using broker = await startTestBroker();
  await fill(broker, "q", 4);
  const [done, released, failed, rejected] = await receive(broker, "queues/q/receive?count=10");

  expect((await settle(broker, done, "acknowledge")).body).toEqual({ id: done.id });
  await settle(broker, released, "release");
  await settle(broker, failed, "release?failed=true");
  await settle(broker, rejected, "reject?description=why");

  expect((await settle(broker, done, "release")).status).toBe(404);
  expect((await get(broker, "queues/q/messages")).items).toMatchObject([
    { body: "1", state: "ready", deliveryCount: 0 },
    { body: "2", state: "ready", deliveryCount: 1 },
  ]);
  expect((await get(broker, "dead-letters")).items).toMatchObject([{ reason: "rejected", description: "why" }]);
  expect((await get(broker, "connections")).items).toEqual([]);
});

test("a lease that runs out is a failed attempt, unless it was extended", async () => {
  const clock = new FakeClock();
  await using broker = await startTestBroker({ clock });
  await fill(broker, "q", 2);
  const [lapsed, kept] = await receive(broker, "queues/q/receive?count=2&lease=10s");

  await settle(broker, kept, "extend?duration=11s");
  clock.advance(10_000);

  expect((await settle(broker, lapsed, "acknowledge")).status).toBe(404);
  expect((await settle(broker, kept, "acknowledge")).status).toBe(200);
  expect(await receive(broker, "queues/q/receive?count=2")).toMatchObject([{ id: lapsed.id, deliveryCount: 1 }]);
});

test("a caller that hangs up while it waits takes nothing, and a GET neither takes nor creates", async () => {
  await using broker = await startTestBroker();
  for (const path of ["receive", "stream", "messages"])
    expect((await http(broker, `GET queues/q/${path}`)).status).toBeGreaterThan(403);
  expect((await get(broker, "queues")).items).toEqual([]);
  const waiting = request({
    host: "127.0.0.1",
    port: broker.port,
    method: "POST",
    path: "/api/v1/queues/q/receive?wait=1m",
  });
  waiting.on("error", () => {}).end();
  await untilConsumers(broker, 1);

  waiting.destroy();
  await untilConsumers(broker, 0);
  await post(broker, "queues/q/messages");

  expect(await receive(broker, "queues/q/receive")).toMatchObject([{ deliveryCount: 0 }]);
});

test("an acknowledgement that was answered survives a power cut", async () => {
  const disk = new SimulatedDisk({ seed: 1, defer: (step) => setTimeout(step, 5) });
  const before = await startTestBroker({ disk });
  await fill(before, "q", 2);
  const [first] = await receive(before, "queues/q/receive?count=2");

  await settle(before, first, "acknowledge");
  const found = disk.cutPower();

  // It cannot finish closing, since its disk answers no more.
  void before.close();
  await using after = await startTestBroker({ disk: found });
  expect(await bodiesIn(after, "q")).toEqual(["1"]);
});

test("only its taker settles a lease, and it ends with the taker's permission", async () => {
  let host;
  let isRevoked = false;
  const plugin = {
    setup: (given) => {
      host = given;
    },
    authorize: ({ user }) => (isRevoked && user === "alice" ? false : undefined),
  };
  const broker = await startGuarded([{ group: "sales", allow: "receive", on: "queue:q" }], { plugins: [plugin] });
  const as = (user, line) => httpAs(broker, login(user), line);
  await fill(broker, "q", 1);
  const [{ lease }] = (await as("alice", "POST queues/q/receive")).body.messages;

  expect((await as("alice", "POST queues/other/receive")).status).toBe(403);
  for (const user of ["bob", "root"]) expect((await as(user, `POST leases/${lease}/acknowledge`)).status).toBe(404);
  expect((await as("alice", `POST leases/${lease}/extend`)).status).toBe(200);
  isRevoked = true;
  host.recheck();

  expect((await as("alice", `POST leases/${lease}/acknowledge`)).status).toBe(404);
  expect((await as("bob", "POST queues/q/receive")).body.messages).toHaveLength(1);
});

test("a durable subscription is made by its first use, and a slip does not replace it", async () => {
  await using broker = await startTestBroker();
  await receive(broker, "topics/t.%23/receive?subscription=s&selector=JMSPriority>5");
  for (const priority of [1, 9]) await post(broker, `topics/t.a/messages?priority=${priority}`, String(priority));

  for (const slip of ["t/receive?", "t.%23/receive?selector=true&"]) {
    expect((await http(broker, `POST topics/${slip}subscription=s`)).status).toBe(409);
  }
  expect(await receive(broker, "topics/t.%23/receive?subscription=s&count=5")).toMatchObject([
    { body: "9", source: "topic:t.a" },
  ]);
});

test("a user's leases are limited", async () => {
  await using broker = await startTestBroker({ clock: new FakeClock() });
  await fill(broker, "q", MAX_LEASES + 1);
  let last;
  for (let held = 0; held < MAX_LEASES; held += 100) [last] = await receive(broker, "queues/q/receive?count=100");

  expect((await http(broker, "POST queues/q/receive")).body.code).toBe("LIMIT_EXCEEDED");
  await settle(broker, last, "acknowledge");
  expect(await receive(broker, "queues/q/receive")).toHaveLength(1);
}, 60_000);
