import { once } from "node:events";
import { createServer, connect as dial } from "node:net";
import { Readable } from "node:stream";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { deferred } from "../../src/client/promises.ts";
import { MemoryLog } from "../../src/store/log/memory-log.ts";
import { get } from "../admin/support.ts";
import { httpAs, login, startGuarded, urlFor } from "../security/support.ts";
import { scratchDirectory, spawnBroker, startTestBroker } from "../support/index.ts";
import { bodies, listen, range, refusal, roundTrip, sendAll, takeAll } from "./support.ts";

const QUICKLY = { delay: 1, maxDelay: 20 };
const next = (client, event) => new Promise((resolve) => client.on(event, resolve));

/** A broker behind a proxy that can swallow either direction, hang up, refuse, and lead to another broker. */
async function setUp(config = {}, reconnect = {}) {
  let log = new MemoryLog();
  const way = {
    broker: await startTestBroker({ log, ...config }),
    toBroker: true,
    toClient: true,
    isOpen: true,
    held: [],
  };
  onTestFinished(() => void way.broker.close());
  const server = createServer({ noDelay: true }, (client) => {
    if (!way.isOpen) return client.destroy();
    const upstream = dial({ host: "127.0.0.1", port: way.broker.port, noDelay: true }).on("error", () => {});
    client.on("data", (chunk) => (way.toBroker ? upstream.write(chunk) : way.held.push([upstream, chunk])));
    upstream.on("data", (chunk) => way.toClient && client.write(chunk));
    client.on("close", () => way.held.some(([socket]) => socket === upstream) || upstream.destroy());
    upstream.on("close", () => client.destroy());
  });
  const proxy = await listen(server.listen(0, "127.0.0.1"));
  const client = await connect(proxy.url, { reconnect: { ...QUICKLY, ...reconnect }, timeout: "2s" });
  onTestFinished(() => client.close().catch(() => {}));
  const cut = () => {
    proxy.cut();
    Object.assign(way, { toBroker: true, toClient: true });
    return next(client, "disconnected");
  };
  return {
    way,
    client,
    cut,
    depth: async (queue) => (await get(way.broker, `queues/${queue}`)).ready,
    async direct() {
      const other = await connect(way.broker);
      onTestFinished(() => other.close());
      return other;
    },
    async crash() {
      const before = way.broker;
      way.isOpen = false;
      log = log.crash();
      await cut();
      void before.close();
      Object.assign(way, { broker: await startTestBroker({ log, ...config }), isOpen: true });
    },
  };
}

test.for(["cut", "crash"])("sends whose confirms were lost in a %s arrive once and in order", async (fault) => {
  const rig = await setUp();
  const orders = rig.client.queue("orders");
  await orders.send(0);
  rig.way.toClient = false;
  const stored = sendAll(orders, [1, 2, new Uint8Array(5 * 2 ** 20).fill(3)]);
  await expect.poll(() => rig.depth("orders")).toBe(4);
  await (await rig.direct()).queue("sync").send("so that all before it is durable");
  rig.way.toBroker = false;
  const lost = sendAll(orders, [4, 5]);

  await rig[fault]();
  await Promise.all([stored, lost, orders.send(6)]);

  expect(bodies(await takeAll(orders)).map((body) => body[0] ?? body)).toEqual(range(7));
});

test("a send that was refused unheard is judged again, and not taken for a repeat", async () => {
  const { client, way, cut, depth, direct } = await setUp({
    queues: { small: { maxMessages: 2, whenFull: "reject" } },
  });
  const [small, other] = [client.queue("small"), await direct()];
  await sendAll(small, ["a", "b"]);
  way.toClient = false;
  const refused = small.send("c");
  await client
    .queue("marker")
    .send("x", { signal: AbortSignal.timeout(1) })
    .catch(() => {});
  await expect.poll(() => depth("marker")).toBe(0);
  await takeAll(other.queue("small"));

  await cut();
  await refused;

  expect(bodies(await takeAll(small))).toEqual(["c"]);
});

test("through three kills of a real broker, every message is sent once, and received in order", async () => {
  using data = scratchDirectory();
  let broker = await spawnBroker({ data: data.path });
  onTestFinished(() => broker.kill("SIGKILL"));
  await using client = await connect(broker.url, { reconnect: QUICKLY });
  const orders = client.queue("orders");
  const sends = [];
  for (const round of range(3)) {
    for (const index of range(3000)) sends.push(orders.send(round * 3000 + index));
    await sends[round * 3000 + 500];
    await broker.kill("SIGKILL");
    broker = await spawnBroker({ data: data.path, args: ["--port", String(broker.port)] });
  }
  // The rest may all have been confirmed before the last kill, and only a send waits for the new connection.
  await Promise.all([...sends, orders.send(9000)]);

  expect(bodies(await takeAll(orders))).toEqual(range(9001));
}, 120_000);

test("a loop, a worker and subscriptions go on, and what was unacknowledged comes again", async () => {
  const { client, crash, direct } = await setUp({ topics: { news: { history: {} } } });
  await sendAll(client.queue("loop"), ["held", "ahead"]);
  await client.topic("news").publish("old");
  const loop = client.queue("loop").consume();
  const [durable, replay] = await Promise.all([
    client.topic("news").subscribe({ durable: "audit" }),
    client.topic("news").subscribe({ from: "beginning" }),
  ]);
  const handled = new Promise((resolve) => client.queue("jobs").process(({ body }) => resolve(body)));
  const { value: held } = await loop.next();
  expect((await replay.receive({ timeout: "5s" })).body).toBe("old");
  const back = next(client, "reconnected");

  await crash();
  expect(client.state).toBe("reconnecting");
  await held.ack();
  const other = await direct();
  await Promise.all([other.topic("news").publish("meanwhile"), other.queue("jobs").send("job"), back]);

  expect((await loop.next()).value).toMatchObject({ body: "held", redelivered: true });
  expect((await loop.next()).value.body).toBe("ahead");
  for (const each of [durable, replay]) expect((await each.receive({ timeout: "5s" })).body).toBe("meanwhile");
  expect([await handled, client.state]).toEqual(["job", "connected"]);
});

async function commitWith({ client, way }, swallowed) {
  let sent;
  const hasSent = new Promise((resolve) => (sent = resolve));
  const commit = client.transaction(async (transaction) => {
    await transaction.queue("orders").send("in it");
    way[swallowed] = false;
    sent();
  });
  await hasSent;
  return { commit: commit.catch((error) => error) };
}

test.for(["cut", "crash"])("a commit whose answer was lost in a %s is found to have happened", async (fault) => {
  const rig = await setUp();
  const { commit } = await commitWith(rig, "toClient");
  await expect.poll(() => rig.depth("orders")).toBe(1);
  await (await rig.direct()).queue("sync").send("so that the commit is durable");

  await rig[fault]();

  expect(await commit).toBeUndefined();
  expect(await rig.depth("orders")).toBe(1);
});

test("a commit that had not arrived is reported as rolled back, and cannot take effect when it does arrive", async () => {
  const rig = await setUp();
  const { commit } = await commitWith(rig, "toBroker");
  await expect.poll(() => rig.way.held.length).toBeGreaterThan(0);

  await rig.cut();
  expect(await commit).toMatchObject(refusal("TRANSACTION_ROLLED_BACK"));
  const [[halfOpen]] = rig.way.held;
  for (const [, chunk] of rig.way.held) halfOpen.write(chunk);

  expect(String(await once(halfOpen, "data"))).toContain("given it up");
  expect(await rig.depth("orders")).toBe(0);
  halfOpen.destroy();
});

test("a transaction that is cut off half way is rolled back, as is one that acknowledges what an old connection got", async () => {
  const { client, cut } = await setUp();
  const orders = client.queue("orders");
  await orders.send("one");
  const message = await orders.receive();

  const cutOff = client.transaction(async (transaction) => {
    await transaction.queue("out").send("before");
    await Promise.all([next(client, "reconnected"), cut()]);
    await transaction.queue("out").send("after");
  });
  await expect(cutOff).rejects.toMatchObject(refusal("TRANSACTION_ROLLED_BACK"));
  await expect(client.transaction((transaction) => transaction.ack(message))).rejects.toMatchObject(
    refusal("TRANSACTION_ROLLED_BACK"),
  );

  expect([bodies(await takeAll(client.queue("out"))), bodies(await takeAll(orders))]).toEqual([[], ["one"]]);
});

test("while there is no connection the buffer is bounded, waits can be aborted, and what cannot be repeated fails", async () => {
  const { client, way, cut } = await setUp({}, { buffer: "2KB" });
  const orders = client.queue("orders");
  const endless = new Readable({ read() {} });
  const doomed = [orders.send(endless), orders.request("?")].map((call) => call.catch((error) => error));
  await roundTrip(client);
  way.isOpen = false;
  await cut();
  const aborting = new AbortController();
  const { signal } = aborting;
  const waits = [
    orders.send("aborted", { signal }),
    orders.receive({ timeout: "1h", signal }),
    client.transaction(() => {}, { signal }),
  ];
  const kept = orders.send("kept");

  await expect(orders.send("x".repeat(2000))).rejects.toMatchObject(refusal("LIMIT_EXCEEDED", "reconnect.buffer"));
  await expect(orders.receive()).rejects.toMatchObject(refusal("CONNECTION_FAILED"));
  aborting.abort("enough");
  expect((await Promise.allSettled(waits)).map(({ reason }) => reason)).toEqual(["enough", "enough", "enough"]);
  expect(await Promise.all(doomed)).toMatchObject([refusal("CONNECTION_FAILED"), refusal("CONNECTION_FAILED")]);

  way.isOpen = true;
  await kept;
  expect(bodies(await takeAll(orders))).toEqual(["kept"]);
});

test("it fails over along a list, and names every address if none answers", async () => {
  const [first, second] = [await startTestBroker(), await startTestBroker()];
  const client = await connect([first.url, second.url], { reconnect: { ...QUICKLY, giveUpAfter: "200ms" } });

  await first.close();
  await client.queue("orders").send("x");
  expect((await get(second, "queues/orders")).ready).toBe(1);
  const closed = next(client, "closed");
  await second.close();

  await expect(client.queue("orders").send("y")).rejects.toMatchObject(refusal("CONNECTION_FAILED"));
  expect((await closed).message).toMatch(new RegExp(`${first.port}.*nothing is listening.*${second.port}`));
  await expect(connect([first.url, second.url])).rejects.toThrow(/listening there.*listening there/);
  expect(client.state).toBe("closed");
});

test("a login that is no longer good ends the client", async () => {
  const broker = await startGuarded([{ allow: "receive", on: "orders" }]);
  await httpAs(broker, login("root"), "POST users/carol", { body: '{"password":"carol-secret"}' });
  const client = await connect(urlFor(broker, login("carol")), { reconnect: QUICKLY });
  const waiting = client
    .queue("orders")
    .receive({ timeout: "1h" })
    .catch((error) => error);

  await httpAs(broker, login("root"), "DELETE users/carol");

  expect(await waiting).toMatchObject(refusal("UNAUTHORIZED", "password is wrong"));
});

test("a read and a take go on waiting across a lost connection", async () => {
  const { client, way, cut } = await setUp();
  const space = client.space("work");
  const read = space.read({ n: 2 }, { timeout: "20s" });
  await space.write({ n: 1 });
  await roundTrip(client);
  const taken = space.take({ n: 1 }, { timeout: "20s" });
  await roundTrip(client);
  way.toBroker = false;
  await expect.poll(() => way.held.splice(0).length).toBeGreaterThan(0);
  await cut();
  await space.write({ n: 2 });

  expect(await Promise.all([taken, read])).toEqual([{ n: 1 }, { n: 2 }]);
});

test("a request that was reported as failed is not sent again", async () => {
  const { client, way, cut } = await setUp();
  await client.admin.queues.list();
  await client.queue("quotes").send("first");
  way.toBroker = false;
  const failed = client
    .queue("quotes")
    .request("?")
    .catch((error) => error);
  await expect.poll(() => way.held.length).toBeGreaterThan(0);

  await cut();
  expect(await failed).toMatchObject(refusal("CONNECTION_FAILED"));
  await client.queue("quotes").send("last");

  expect(bodies(await takeAll(client.queue("quotes")))).toEqual(["first", "last"]);
});

test("a group's message that comes again waits for the handler that still runs from before", async () => {
  const { client, cut } = await setUp();
  const [jobs, seen, slow] = [client.queue("jobs"), [], deferred()];
  await sendAll(jobs, [1, 2], { group: "a" });
  const handler = async ({ body, redelivered }) => {
    seen.push(`begin ${body}`);
    if (body === 1 && !redelivered) await slow.promise;
    seen.push(`end ${body}`);
  };
  jobs.process(handler, { concurrency: 4 });
  await expect.poll(() => seen).toHaveLength(1);

  await cut();
  await jobs.send("other");
  await expect.poll(() => seen).toContain("end other");
  slow.resolve();
  await expect.poll(() => seen).toHaveLength(8);

  expect(seen.filter((step) => !step.includes("other")).join()).toBe("begin 1,end 1,begin 1,end 1,begin 2,end 2");
});
