import { setTimeout as pause } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { connect } from "../../src/client/index.ts";
import { get } from "../admin/support.ts";
import { FakeClock } from "../support/index.ts";
import { bodies, range, refusal, roundTrip, sendAll, setUp, startProxy, takeAll, WAYS } from "./support.ts";

function gate() {
  let open;
  return Object.assign(new Promise((resolve) => (open = resolve)), { open });
}

describe.for(WAYS)("%s", (way) => {
  test("handlers run side by side up to the limit, and closing waits for them and leaves the rest", async () => {
    const { client, other } = await setUp(way);
    await sendAll(other.queue("jobs"), range(10));
    const [started, finish] = [[], gate()];
    client.queue("jobs").process(
      async ({ body }) => {
        started.push(body);
        await finish;
        await client.queue("done").send(body);
      },
      { concurrency: 3 },
    );
    await expect.poll(() => started).toEqual([0, 1, 2]);

    const closing = client.close();
    finish.open();
    await closing;

    expect(bodies(await takeAll(other.queue("done")))).toEqual([0, 1, 2]);
    expect(await takeAll(other.queue("jobs"))).toMatchObject(
      range(7).map((n) => ({ body: n + 3, redelivered: false })),
    );
  });

  test("a handler that throws is retried with back-off, and its error reaches the dead letter and the trace", async () => {
    const clock = new FakeClock();
    const queues = { jobs: { maxDeliveries: 3 }, own: { redelivery: { delay: "1h" } } };
    const { broker, client } = await setUp(way, { clock, queues });
    const startedAt = clock.now();
    const tries = [];
    for (const name of ["jobs", "own"]) {
      await client.queue(name).send(name);
      client.queue(name).process(({ body }) => {
        tries.push([body, clock.now() - startedAt]);
        throw new RangeError("no stock");
      });
    }
    const waits = (name) => expect.poll(async () => (await get(broker, `queues/${name}`)).scheduled).toBe(1);

    await waits("own");
    for (const delayMs of [1000, 2000]) {
      await waits("jobs");
      clock.advance(delayMs);
    }
    const letter = await client.queue("dlq.jobs").receive({ timeout: "5s" });

    expect(tries).toEqual([
      ["jobs", 0],
      ["own", 0],
      ["jobs", 1000],
      ["jobs", 3000],
    ]);
    expect(letter.properties).toMatchObject({
      "x-dead-reason": "max-deliveries",
      "x-dead-description": "RangeError: no stock",
    });
    const { events } = await get(broker, `messages/${encodeURIComponent(letter.messageId)}/trace`);
    expect(events.filter(({ reason }) => reason === "RangeError: no stock")).toHaveLength(3);
  });

  test("groups keep their order under concurrency and retries, and do not wait for each other", async () => {
    const { client } = await setUp(way);
    const jobs = client.queue("jobs");
    await Promise.all(range(120).map((n) => jobs.send(n, { group: `g${n % 3}` })));
    const finished = { g0: [], g1: [], g2: [] };
    const othersDone = gate();

    const handler = async ({ body, group, deliveryCount }) => {
      if (body === 0) await othersDone;
      if (body % 7 === 1 && deliveryCount === 1) throw new Error("once");
      finished[group].push(body);
      if (finished.g1.length + finished.g2.length === 80) othersDone.open();
    };
    jobs.process(handler, { concurrency: 8, backoff: { delay: 0 } });

    await expect.poll(() => finished.g0.length, { timeout: 20_000 }).toBe(40);
    expect(Object.values(finished)).toEqual(range(3).map((first) => range(40).map((n) => first + 3 * n)));
  });

  test("a request gets its own reply, or its handler's error, or a timeout", async () => {
    const { client, other } = await setUp(way);
    const seen = [];
    const quote = ({ body: { sku } }) => {
      seen.push(sku);
      if (sku < 0) throw Object.assign(new RangeError("No such article."), { code: "NO_SKU" });
      return { price: sku * 2 };
    };
    other.queue("quotes").process(quote, { concurrency: 4 });
    const ask = (sku) => client.queue("quotes").request({ sku });

    expect(bodies(await Promise.all(range(50).map(ask)))).toEqual(range(50).map((sku) => ({ price: sku * 2 })));
    await expect(ask(-1)).rejects.toMatchObject({
      ...refusal("REQUEST_FAILED", "No such article."),
      cause: { name: "RangeError", code: "NO_SKU" },
    });
    await expect(client.queue("nobody").request(1, { timeout: 20 })).rejects.toMatchObject(
      refusal("TIMEOUT", "queue:nobody"),
    );
    expect(seen).toHaveLength(51);
  });

  test("a worker that loses its queue says so", async () => {
    const { client, other } = await setUp(way);
    const heard = new Promise((resolve) => client.on("error", resolve));
    const worker = client.queue("jobs").process(() => {});
    await roundTrip(client);

    await other.admin.queues.delete({ name: "jobs" });

    await expect(worker.closed).rejects.toMatchObject(refusal("DESTINATION_DELETED"));
    expect(await heard).toMatchObject(refusal("DESTINATION_DELETED"));
    await expect(other.admin.queues.inspect({ name: "jobs" })).rejects.toMatchObject(refusal("NOT_FOUND", '"jobs"'));
  });

  test("a schema refuses a wrong body before it is sent, and dead-letters one that comes from elsewhere", async () => {
    const { client } = await setUp(way);
    const slowForSome = async ({ id }) => id !== 1 || roundTrip(client).then(() => true);
    const schema = z.object({ id: z.int(), due: z.coerce.date() }).refine(slowForSome);
    const orders = client.queue("orders", { schema });
    const errors = [];
    client.on("error", (error) => errors.push(error));

    await expect(orders.send({ id: "x", due: 0 })).rejects.toMatchObject(refusal("INVALID_MESSAGE", "at id"));
    await client.queue("orders").send("nonsense");
    await sendAll(
      orders,
      range(3).map((id) => ({ id, due: new Date(id) })),
    );

    expect(bodies(await takeAll(orders))).toEqual(range(3).map((id) => ({ id, due: new Date(id) })));
    expect((await client.queue("dlq.orders").receive({ timeout: "5s" })).properties["x-dead-description"]).toContain(
      "schema",
    );
    expect(errors).toMatchObject([refusal("INVALID_MESSAGE")]);
  });

  test("browsing takes nothing, a shared subscription shares, and a schedule repeats", async () => {
    const clock = new FakeClock(Date.UTC(2030, 0, 1, 0, 0, 30));
    const { client, other } = await setUp(way, { clock });
    const browse = async (name, options?) => {
      const found = [];
      for await (const { body } of client.queue(name).browse(options)) found.push(body);
      return found;
    };
    await sendAll(
      client.queue("orders"),
      range(300).map((id) => ({ id })),
    );
    await client.queue("ticks").send("cron", { cron: "* * * * *" });
    await client.queue("ticks").send("every", { every: "50s", repeat: 1, delay: "1s" });
    const members = await Promise.all([client, other].map((each) => each.topic("news").subscribe({ shared: "desk" })));
    await Promise.all(["a", "b"].map((text) => client.topic("news").publish(text)));

    expect(await browse("orders", { selector: "body.id > 297" })).toEqual([{ id: 298 }, { id: 299 }]);
    expect(await browse("orders")).toHaveLength(300);
    expect(bodies([await members[0].receive(), await members[1].receive()])).toEqual(["a", "b"]);
    for (const _ of range(4)) {
      clock.advance(30_000);
      await client.queue("sync").send("x");
    }
    expect((await browse("ticks")).sort()).toEqual(["cron", "cron", "every", "every"]);
  });
});

test("a handler whose transaction is rolled back is retried with back-off too, and its error is recorded", async () => {
  const clock = new FakeClock();
  const { client } = await setUp("in process", { clock, queues: { jobs: { maxDeliveries: 2 } } });
  await client.queue("jobs").send("job");
  client.queue("jobs").process((message) =>
    client.transaction((tx) => {
      tx.ack(message);
      throw { status: 503 };
    }),
  );

  await expect.poll(async () => (await client.admin.queues.inspect({ name: "jobs" })).scheduled).toBe(1);
  clock.advance(1000);

  const letter = await client.queue("dlq.jobs").receive({ timeout: "3s" });
  expect(letter.properties["x-dead-description"]).toBe('{"status":503}');
});

const parsing = z.string().transform((text) => JSON.parse(text));

test.for([
  ["its schema throws", { schema: parsing }],
  ["its handler throws what has no text", {}],
])("a worker goes on when %s", async ([, options]) => {
  const { client } = await setUp("in process", { clock: new FakeClock() });
  const handled = gate();
  client.on("error", () => {});
  await sendAll(client.queue("jobs"), ["{", "1"]);

  client.queue("jobs", options).process(({ body }) => {
    if (body === "{") throw Object.create(null);
    handled.open(Number(body));
  });

  expect(await handled).toBe(1);
  expect((await client.admin.queues.inspect({ name: "jobs" })).scheduled).toBe(1);
});

test("a loop that ends because its schema throws gives back what it had fetched", async () => {
  const { client, other } = await setUp("in process");
  await sendAll(client.queue("jobs"), ["{", "1"]);

  await expect(client.queue("jobs", { schema: parsing }).consume().next()).rejects.toThrow("JSON");

  expect(bodies(await takeAll(other.queue("jobs")))).toEqual(["{", "1"]);
});

test("a worker keeps the order when it fetches less ahead while messages are on their way", async () => {
  const { broker, other } = await setUp();
  const proxy = await startProxy(broker);
  await using client = await connect(proxy.url);
  const [jobs, seen, slow] = [other.queue("jobs"), [], gate()];
  client.queue("jobs").process(({ body }) => (body === "slow" ? slow : body !== "quick" && seen.push(body)));
  await sendAll(jobs, [...range(200).map(() => "quick"), "slow"]);
  await expect.poll(() => get(broker, "queues/jobs")).toMatchObject({ ready: 0, unacknowledged: 1 });
  await roundTrip(client);

  proxy.frozen = true;
  await sendAll(jobs, range(10));
  // A job has to take real time to count as slow.
  await pause(400);
  slow.open();
  const onItsWay = Buffer.concat(proxy.withheld);
  proxy.toClient.write(onItsWay.subarray(0, onItsWay.length / 2));
  await expect.poll(() => seen).toContain(0);
  proxy.toClient.write(onItsWay.subarray(onItsWay.length / 2));
  proxy.frozen = false;
  await expect.poll(() => seen).toContain(9);

  expect(seen).toEqual(range(10));
});
