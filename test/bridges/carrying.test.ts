import { describe, expect, test } from "vitest";
import { get, http } from "../admin/support.ts";
import { scratchDirectory } from "../support/index.ts";
import {
  bodiesOf,
  eventually,
  messagesIn,
  numbers,
  PROTOCOLS,
  proxyTo,
  reaches,
  start,
  statusOf,
  urlOf,
} from "./support.ts";

const COLLECTED = { topics: { "feed.#": { forwardTo: "queue:got" } } };

function sendAll(topic, bodies) {
  return Promise.all(bodies.map((body) => topic.publish(body, { properties: { "x-dedup-id": body } })));
}

describe.each(PROTOCOLS)("over %s", (protocol) => {
  test("a message goes out with all that it has, under a new name, and only if selected", async () => {
    const there = await start();
    const bridge = {
      direction: "out",
      url: urlOf(protocol, there),
      from: "orders.*",
      to: "paris.*.new",
      selector: "big",
    };
    const here = await start({ bridges: { b: protocol === "amqp091" ? { ...bridge, to: "paris.eu.new" } : bridge } });
    const orders = here.client.queue("orders.eu");

    await orders.send("small", { properties: { big: false } });
    await orders.send("große", {
      properties: { big: true, city: "Lyon:\n1" },
      correlationId: "c1",
      group: "g",
      ttl: "1h",
    });

    const message = await there.client.queue("paris.eu.new").receive({ timeout: "10s" });
    expect(message).toMatchObject({ body: "große", correlationId: "c1", group: "g", properties: { city: "Lyon:\n1" } });
    await reaches(here, { state: "connected", forwarded: 1, inFlight: 0, lastError: null });
    expect(await bodiesOf(here, "orders.eu", 1)).toEqual(["small"]);
    const [held] = await messagesIn(there, "paris.eu.new", 0);
    expect(Date.parse(held.expiresAt) - Date.now()).toBeGreaterThan(3_500_000);
  });

  test("a pattern of topics comes in under a prefix, and only what is selected", async () => {
    const there = await start();
    const bridge = { direction: "in", from: "topic:prices.#", to: "queue:lyon.#", selector: "market = 'EU'" };
    const here = await start({ bridges: { b: { ...bridge, url: urlOf(protocol, there) } } });
    await reaches(here, { state: "connected" });

    await there.client.topic("prices.fx.usd").publish("no", { properties: { market: "US" } });
    await there.client.topic("prices.fx.eur").publish("1.1", { properties: { market: "EU" }, correlationId: "c1" });

    const message = await here.client.queue("lyon.fx.eur").receive({ timeout: "10s" });
    expect(message).toMatchObject({ body: "1.1", correlationId: "c1", properties: { market: "EU" } });
    await reaches(here, { forwarded: 1, skipped: 1 });
  });

  test.each(["in", "out"])(
    "going %s, each message arrives once and in order though connections are cut",
    async (direction) => {
      const there = await start(direction === "out" ? COLLECTED : {});
      const proxy = await proxyTo(there);
      const bridge = { direction, url: urlOf(protocol, proxy), from: "topic:feed.#", maxInFlight: 20 };
      const here = await start({ bridges: { b: bridge }, ...(direction === "in" && COLLECTED) });
      const [source, target] = direction === "in" ? [there, here] : [here, there];
      await reaches(here, { state: "connected" });

      proxy.cutAfterBytes = 6001;
      await sendAll(source.client.topic("feed.a"), numbers(100));

      expect(await bodiesOf(target, "got", 100)).toEqual(numbers(100));
      expect(proxy.cuts).toBeGreaterThan(0);
    },
  );

  test.each(["in", "out"])("going %s, what waits survives a restart of either end", async (direction) => {
    using hereData = scratchDirectory();
    using thereData = scratchDirectory();
    const thereConfig = { data: thereData.path, ...(direction === "out" && COLLECTED) };
    let there = await start(thereConfig);
    const proxy = await proxyTo(there);
    const bridge = { direction, url: urlOf(protocol, proxy), from: "topic:feed.#" };
    const hereConfig = { data: hereData.path, bridges: { b: bridge }, ...(direction === "in" && COLLECTED) };
    let here = await start(hereConfig);
    await reaches(here, { state: "connected" });

    const [source, target] = direction === "in" ? [there, here] : [here, there];
    await target.close();
    await sendAll(source.client.topic("feed.a"), numbers(50));
    await source.close();
    here = await start(hereConfig);
    there = await start(thereConfig);
    proxy.target = there;

    expect(await bodiesOf(direction === "in" ? here : there, "got", 50)).toEqual(numbers(50));
    await here.close();
    await there.close();
  });

  test("the source keeps a message until the target confirms it, and no more than maxInFlight are out", async () => {
    const there = await start();
    const proxy = await proxyTo(there);
    const here = await start({
      bridges: { b: { direction: "out", url: urlOf(protocol, proxy), from: "q", maxInFlight: 3 } },
    });
    await here.client.queue("q").send("0");
    await reaches(here, { forwarded: 1 });

    proxy.isMute = true;
    for (const body of numbers(6).slice(1)) await here.client.queue("q").send(body);
    expect(await bodiesOf(there, "q", 4)).toEqual(numbers(4));
    expect(await get(here, "queues/q")).toMatchObject({ ready: 2, unacknowledged: 3 });
    proxy.isMute = false;
    proxy.cut();

    await reaches(here, { forwarded: 6, connections: 2 });
    expect(await bodiesOf(there, "q", 6)).toEqual(numbers(6));
  });

  test("a bridge each way on one topic gives each side every message once", async () => {
    const keeping = { topics: { chat: { forwardTo: "queue:got", forwardOnly: false } } };
    const there = await start(keeping);
    const both = { url: urlOf(protocol, there), from: "topic:chat" };
    const here = await start({
      ...keeping,
      bridges: { b: { ...both, direction: "in" }, o: { ...both, direction: "out" } },
    });
    await reaches(here, { state: "connected" });

    await here.client.topic("chat").publish("from here");
    await there.client.topic("chat").publish("from there");

    for (const name of ["b", "o"]) await reaches(here, { forwarded: 1, skipped: 1, inFlight: 0 }, name);
    for (const side of [here, there])
      expect((await bodiesOf(side, "got", 2)).sort()).toEqual(["from here", "from there"]);
  });

  test("a large body crosses both ways", async () => {
    const there = await start();
    const url = urlOf(protocol, there);
    const here = await start({
      bridges: {
        b: { direction: "in", url, from: "topic:far", to: "back" },
        o: { direction: "out", url, from: "q", to: "topic:far" },
      },
    });
    await reaches(here, { state: "connected" });
    const body = Buffer.alloc(4.5 * 2 ** 20, "0123456789\0");

    await here.client.queue("q").send(body);

    expect(body.equals((await here.client.queue("back").receive({ timeout: "10s" })).body)).toBe(true);
  });
});

test.each(["amqp", "amqp091", "stomp"])(
  "a queue read over %s is emptied, and repeats are known by their ids",
  async (protocol) => {
    const there = await start();
    await Promise.all(numbers(100).map((body) => there.client.queue("q").send(body)));
    const proxy = await proxyTo(there);
    proxy.cutAfterBytes = 6001;
    const bridge = { direction: "in", url: urlOf(protocol, proxy), from: "q", maxInFlight: 20, dedupByMessageId: true };
    const here = await start({ bridges: { b: bridge } });

    await eventually(async () => expect(await get(there, "queues/q")).toMatchObject({ ready: 0, unacknowledged: 0 }));
    expect(await bodiesOf(here, "q", 100)).toEqual(numbers(100));
    expect((await statusOf(here)).forwarded).toBeGreaterThanOrEqual(100);
  },
);

test.each(["amqp", "stomp"])("over %s the other broker's queue keeps what is not selected", async (protocol) => {
  const there = await start();
  for (const n of [1, 2]) await there.client.queue("q").send(String(n), { properties: { n } });
  const here = await start({
    bridges: { b: { direction: "in", url: urlOf(protocol, there), from: "q", selector: "n = 2" } },
  });

  expect(await bodiesOf(here, "q", 1)).toEqual(["2"]);
  await eventually(async () => expect(await bodiesOf(there, "q", 1)).toEqual(["1"]));
});

test("the trace and the metrics show the bridge", async () => {
  const there = await start();
  const url = urlOf("amqp", there);
  const here = await start({ bridges: { b: { direction: "in", url, from: "q" } } });
  await there.client.queue("q").send("x");

  const [{ id }] = await messagesIn(here, "q", 1);
  const { events } = await get(here, `messages/${id}/trace`);
  expect(events[0].client).toMatchObject({ protocol: "bridge", clientId: "bridge:b", address: url });
  await reaches(here, { forwarded: 1 });
  const { body } = await http(here, "GET /metrics");
  expect(body).toContain('posthorn_bridge_forwarded_total{vhost="/",bridge="b",direction="in"} 1\n');
});
