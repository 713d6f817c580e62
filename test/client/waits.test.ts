import { getEventListeners } from "node:events";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { deferred } from "../../src/client/promises.ts";
import { startTestBroker } from "../../src/testing/index.ts";
import { bodies, range, refusal, roundTrip, startProxy, takeAll } from "./support.ts";

async function setUp(config = {}, options = {}) {
  const broker = await startTestBroker(config);
  onTestFinished(() => broker.close());
  const proxy = await startProxy(broker);
  const client = await connect(proxy.url, { timeout: "500ms", heartbeat: 0, ...options });
  onTestFinished(() => client.close().catch(() => {}));
  return { broker, proxy, client };
}

test("every call that waits for a silent broker ends when its signal is aborted", async () => {
  const { client, proxy } = await setUp();
  const [orders, space, aborting] = [client.queue("orders"), client.space("work"), new AbortController()];
  const { signal } = aborting;
  const subscription = await client.topic("news").subscribe({ durable: "audit" });
  const lease = await space.write({ n: 1 });
  const [begun, silent] = [deferred(), deferred()];
  const halfWay = client.transaction(
    async (tx) => {
      begun.resolve();
      await silent.promise;
      void tx.queue("orders").send("x");
    },
    { signal },
  );
  await begun.promise;
  proxy.frozen = true;
  silent.resolve();
  const before = proxy.chunksFromClient;

  const calls = [
    halfWay,
    client.transaction(() => {}, { signal }),
    orders.send("x", { signal }),
    orders.receive({ signal }),
    orders.request("x", { signal }),
    client.admin.queues.list({}, { signal }),
    subscription.unsubscribe({ signal }),
    space.write({}, { signal }),
    space.read({}, { signal }),
    space.take({}, { signal }),
    lease.renew("1m", { signal }),
    lease.cancel({ signal }),
  ];
  const subscribing = [client.topic("news").subscribe({ signal }), space.notify({}, { signal })];
  const reasons = calls.map(() => "still waiting");
  for (const [index, call] of calls.entries()) call.catch((reason) => (reasons[index] = reason));
  await expect.poll(() => proxy.chunksFromClient).toBeGreaterThan(before);
  aborting.abort("enough");

  await expect.poll(() => reasons).toEqual(calls.map(() => "enough"));
  for (const ended of await Promise.all(subscribing)) {
    await expect(ended.receive()).rejects.toMatchObject(refusal("CLOSED"));
  }
});

test("a transaction that is aborted while it waits for its sends never takes effect", async () => {
  const { client } = await setUp();
  const [aborting, begun, checked] = [new AbortController(), deferred(), deferred()];
  const schema = { "~standard": { validate: () => checked.promise } };
  const work = (tx) => {
    void tx.queue("orders", { schema }).send("x", { signal: undefined });
    begun.resolve();
  };
  const aborted = client.transaction(work, { signal: aborting.signal }).catch((reason) => reason);
  await begun.promise;
  await roundTrip(client);

  aborting.abort("enough");
  checked.resolve({ value: "x" });
  for (const _ of range(4)) await client.queue("other").send("time enough to commit");

  expect([await aborted, bodies(await takeAll(client.queue("orders")))]).toEqual(["enough", []]);
});

test("any number of calls share one listener on a signal, and leave none", async () => {
  const { client } = await setUp();
  const { signal } = new AbortController();
  const orders = client.queue("orders");

  const calls = range(20).flatMap((n) => [orders.receive({ timeout: "5s", signal }), orders.send(n, { signal })]);
  expect(getEventListeners(signal, "abort")).toHaveLength(1);
  await Promise.all(calls);

  expect(getEventListeners(signal, "abort")).toHaveLength(0);
});

test("closing does not wait for ever for a handler whose send cannot reach the broker", async () => {
  const { broker, client } = await setUp();
  const [begun, lost, ended] = [deferred(), deferred(), deferred()];
  client.on("disconnected", lost.resolve);
  await client.queue("jobs").send("job");
  client.queue("jobs").process(async () => {
    begun.resolve();
    await lost.promise;
    await client.queue("results").send("done").catch(ended.resolve);
  });
  await begun.promise;

  await broker.close();
  await client.close();

  expect(await ended.promise).toMatchObject(refusal("CLOSED"));
});

test("with a worker too, closing gives up on a silent broker after the timeout", async () => {
  const { client, proxy } = await setUp();
  client.queue("jobs").process(() => {});
  await roundTrip(client);
  proxy.frozen = true;

  await client.close();

  expect(client.state).toBe("closed");
});

test.for(["away", "silent"])("aborted sends are not kept while the broker is %s", async (state) => {
  setFlagsFromString("--expose-gc");
  const collectGarbage = runInNewContext("gc");
  const { broker, client, proxy } = await setUp();
  const orders = client.queue("orders");
  proxy.frozen = true;
  if (state === "away") await Promise.all([new Promise((lost) => client.on("disconnected", lost)), broker.close()]);
  orders.send("goes on waiting").catch(() => {});
  const [body, before] = [new Uint8Array(2 ** 20), process.memoryUsage().arrayBuffers];

  for (const _ of range(100)) {
    const aborting = new AbortController();
    const sent = orders.send(body, { signal: aborting.signal });
    aborting.abort("enough");
    await expect(sent).rejects.toBe("enough");
  }

  const keptMiB = () => (collectGarbage() ?? process.memoryUsage().arrayBuffers - before) / 2 ** 20;
  await expect.poll(keptMiB).toBeLessThan(20);
});
