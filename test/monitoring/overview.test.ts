import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { get, http, post } from "../admin/support.ts";
import { connectRabbit } from "../exchanges/rabbit.ts";
import { httpAs, login, startGuarded } from "../security/support.ts";
import { connectStomp, sendAll } from "../stomp/clients.ts";
import { FakeClock, runProgram, startTestBroker } from "../support/index.ts";
import { scratchPath } from "../support/scratch-directory.ts";

const MIDNIGHT = Date.UTC(2030, 0, 1);
const some = (count) => Array(count).fill("x");

async function setUp(config = {}) {
  const clock = new FakeClock(MIDNIGHT);
  const broker = await startTestBroker({ clock, ...config });
  onTestFinished(() => broker.close());
  return { broker, clock, client: await connectStomp(broker, { headers: { login: "shop" } }) };
}

test("the overview has totals, rates, limits, the busiest queues and what is stuck", async () => {
  const { broker, clock, client } = await setUp({ queues: { idle: {} }, limits: { memory: "80MB" } });
  const inbox = await client.subscribe("/queue/busy");
  await sendAll(client, "/queue/busy", some(50));
  await inbox.take(50);
  await sendAll(client, "/queue/stuck", some(5));
  await post(broker, "queues/later/messages?delay=1h");
  clock.advance(3000);

  const overview = await get(broker, "overview?top=2");

  expect(overview).toMatchObject({
    totals: { queues: 4, ready: 5, unacknowledged: 0, scheduled: 1, consumers: 1, connections: 1 },
    rates: { enqueued: 11.2, acknowledged: 10 },
    memory: { limit: 60e6 },
    disk: null,
    busiest: [
      { destination: "queue:busy", rates: { enqueued: 10, delivered: 10 }, oldestAge: null },
      { destination: "queue:stuck", ready: 5, oldestAge: 3000 },
    ],
    attention: [{ destination: "queue:stuck", explanation: (await get(broker, "queues/stuck/explain")).explanation }],
    attentionCount: 1,
  });
  clock.advance(3_000_000);
  await post(broker, "queues/idle/messages?delay=1h");
  clock.advance(10_000);
  expect(await get(broker, "overview")).toMatchObject({ rates: { enqueued: 0 }, attentionCount: 1 });
});

test("history fills the time in which nothing happened, and is bounded", async () => {
  const { broker, clock, client } = await setUp();
  await sendAll(client, "/queue/q", some(60));
  clock.advance(3000);
  await http(broker, "DELETE queues/q");
  await sendAll(client, "/queue/r", some(6));
  clock.advance(2000);

  expect(await get(broker, "overview/history")).toMatchObject({
    start: new Date(MIDNIGHT).toISOString(),
    step: 1000,
    enqueued: [60, 0, 0, 6, 0],
    ready: [60, 60, 60, 6, 6],
    connections: [1, 1, 1, 1, 1],
  });
  clock.advance(120_000);
  expect(await get(broker, "overview/history?span=day")).toMatchObject({ enqueued: [1.1, 0], ready: [6, 6] });
  expect((await get(broker, "queues?series=true")).items[0].series).toMatchObject({
    step: 5000,
    depth: Array(25).fill(6),
    enqueued: [1.2, ...Array(24).fill(0)],
  });

  clock.advance(2 * 86_400_000);
  expect((await get(broker, "overview/history")).ready).toEqual(Array(3600).fill(6));
  expect((await get(broker, "overview/history?span=day")).enqueued).toEqual(Array(1440).fill(0));
  expect((await get(broker, "overview/history?points=2")).ready).toEqual([6, 6]);
  expect((await get(broker, "queues/r?series=true")).series).toBeNull();
});

test("a backlog's age and its need of attention outlast a restart", async () => {
  const data = scratchPath();
  {
    await using before = await startTestBroker({ data, clock: new FakeClock(MIDNIGHT) });
    await post(before, "queues/q/messages");
  }
  await using broker = await startTestBroker({ data, clock: new FakeClock(MIDNIGHT + 90_000) });

  expect((await get(broker, "queues/q")).oldestAge).toBe(90_000);
  const { attention, disk } = await get(broker, "overview");
  expect(attention).toMatchObject([{ cause: "no-consumer" }]);
  expect(disk.used).toBeGreaterThan(0);
});

test("sampling keeps no embedded broker's process alive", { timeout: 60_000 }, async () => {
  const program = `
    import { startBroker } from "posthorn";
    import { connect } from "posthorn/client";
    const client = await connect(await startBroker({ store: "memory", queues: { q: {} } }));
    await client.queue("q").send("x");
    await client.close();
    console.log("done");`;

  const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", program], {
    timeout: 50_000,
  });

  expect(stdout).toBe("done\n");
});

test("the flow shows senders, exchanges, subscriptions, dead letters and consumers", async () => {
  const { broker, client } = await setUp({ queues: { fragile: { maxDeliveries: 1 } } });
  const rabbit = await connectRabbit(broker);
  await rabbit.boundQueue("bound", "amq.direct", "k");
  await rabbit.boundQueue("quiet", "amq.fanout");
  for (const body of some(20)) await rabbit.publish("amq.direct", "k", body);
  const prices = await client.subscribe("/topic/prices");
  await sendAll(client, "/topic/prices", some(10));
  await prices.take(10);
  await post(broker, "queues/fragile/messages");
  await client.nack(await (await client.subscribe("/queue/fragile", { ack: "client" })).next());

  const { nodes, edges, truncated } = await get(broker, "flow");

  const names = new Map(nodes.map(({ id, kind, name }) => [id, `${kind} ${name}`]));
  expect(edges.map(({ from, to, kind, rate }) => `${names.get(from)} -${kind}-> ${names.get(to)}: ${rate}`)).toEqual([
    "producer guest -send-> exchange amq.direct: 2",
    "exchange amq.direct -binding-> queue bound: 2",
    "producer shop -send-> topic prices: 1",
    "topic prices -subscription-> subscription prices: 1",
    "subscription prices -delivery-> consumer shop: 1",
    "producer http -send-> queue fragile: 0.1",
    "queue fragile -delivery-> consumer shop: 0.1",
    "queue fragile -dead-letter-> queue dlq.fragile: 0.1",
    "exchange amq.fanout -binding-> queue quiet: 0",
  ]);
  expect(truncated).toBe(false);
  expect(await get(broker, "flow?edges=2")).toMatchObject({ edges: edges.slice(0, 2), truncated: true });
});

test("the flow gives the depth of a queue that is only sent to", async () => {
  const { broker, client } = await setUp();
  await sendAll(client, "/queue/unread", some(3));

  expect((await get(broker, "flow")).nodes).toContainEqual({
    id: "queue:unread",
    kind: "queue",
    name: "unread",
    depth: 3,
  });
});

test("a caller is shown only what it may browse", async () => {
  const broker = await startGuarded([{ user: "alice", allow: "browse", on: "queue:open" }]);
  for (const name of ["open", "secret", "secret"]) await httpAs(broker, login("root"), `POST queues/${name}/messages`);
  const ask = (target) => httpAs(broker, login("alice"), `GET ${target}`);

  for (const target of ["overview", "flow", "/metrics"]) {
    const shown = JSON.stringify((await ask(target)).body);
    expect([shown.includes("open"), shown.includes("secret")], target).toEqual([true, false]);
    expect((await http(broker, `GET ${target}`)).status).toBe(401);
  }
  expect((await ask("overview")).body.totals).toMatchObject({ queues: 1, ready: 1, connections: null });
  expect((await ask("/metrics")).body).not.toContain("posthorn_messages");
  expect((await ask("overview/history")).status).toBe(403);
});

test("metrics are by queue, escaped, and bounded to the deepest", async () => {
  const { broker, clock, client } = await setUp({ vhosts: { lyon: { queues: { far: {} } } } });
  await sendAll(client, "/queue/orders", some(3));
  await client.send("/queue/orders", "x", { "reply-to": "/temp-queue/replies" });
  await post(broker, `queues/${encodeURIComponent('a"\n\\.b')}/messages`);
  clock.advance(2500);

  const { headers, body } = await http(broker, "GET /metrics");

  expect(headers["content-type"]).toBe("text/plain; version=0.0.4; charset=utf-8");
  expect(body.split("\n")).toEqual(
    expect.arrayContaining([
      "# TYPE posthorn_queue_enqueued_total counter",
      'posthorn_queue_messages{vhost="/",queue="orders",state="ready"} 4',
      'posthorn_queue_oldest_message_age_seconds{vhost="/",queue="orders"} 2.5',
      'posthorn_queue_enqueued_total{vhost="/",queue="a\\"\\n\\\\.b"} 1',
      'posthorn_queue_consumers{vhost="lyon",queue="far"} 0',
      'posthorn_messages_enqueued_total{vhost="/"} 5',
      "posthorn_queues_omitted 0",
    ]),
  );
  expect(body).not.toContain("$temp");
  const bounded = (await http(broker, "GET /metrics?queues=1")).body;
  expect(bounded.match(/^posthorn_queue(_consumers|s_omitted).*/gm)).toEqual([
    "posthorn_queues_omitted 2",
    'posthorn_queue_consumers{vhost="/",queue="orders"} 0',
  ]);
});

test("posthorn top shows names as text", { timeout: 60_000 }, async () => {
  const { broker } = await setUp();
  await post(broker, `queues/${encodeURIComponent("a\u001b[2J\nb")}/messages`);

  const { stdout } = await runProgram(["top", "--url", broker.url]);

  expect(stdout).toMatch(/^! Queue .* has 1 message waiting and no consumer\.$/m);
  expect(stdout).toMatch(/^a\\u001b\[2J\\u000ab +1 +0 +0 +0 +0 +0 s$/m);
  expect(stdout).not.toContain("\u001b");
});
