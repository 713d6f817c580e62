import { createHmac } from "node:crypto";
import { expect, test } from "vitest";
import { FakeClock } from "../../support/index.ts";
import { scratchPath } from "../../support/scratch-directory.ts";
import { basic, eventually, serve, start } from "./support.ts";

/** It agrees to whatever the hub asks, unless its URL says otherwise. `answer` is for content. */
async function subscriber(answer = (_call) => 200) {
  const server = await serve((call) => {
    if (call.method === "POST") return answer(call);
    const query = new URLSearchParams(call.url.replace(/^[^?]*/, ""));
    call.query = Object.fromEntries(query);
    return { status: Number(query.get("status") ?? 200), body: query.get("echo") ?? query.get("hub.challenge") };
  });
  const posts = (path = "/") => server.calls.filter(({ method, url }) => method === "POST" && url.startsWith(path));
  const gets = async (path, bodies) => {
    while (posts(path).length < bodies.length) await server.next();
    expect(posts(path).map(({ body }) => body)).toEqual(bodies);
  };
  return { ...server, posts, gets };
}

async function startHub(websub, { route = {}, ...config } = {}) {
  const steps = [{ to: { websub: { path: "/hub", ...websub } } }];
  const broker = await start({ from: "topic:prices.#", steps, ...route }, config);
  const hub = `${broker.origin}/hub`;
  const ask = (fields, headers = {}) => {
    const entries = Object.entries({ mode: "subscribe", topic: hub, ...fields });
    return broker.post("/hub", new URLSearchParams(entries.map(([name, value]) => [`hub.${name}`, value])), headers);
  };
  const outcomes = () =>
    broker.logged.filter(({ message }) => message.includes("WebSub")).map(({ message }) => message);
  /** Waits until the hub has acted on it. */
  const request = async (fields, headers = {}) => {
    const before = outcomes().length;
    expect((await ask(fields, headers)).status).toBe(202);
    await eventually(() => expect(outcomes().length).toBeGreaterThan(before));
  };
  const publish = (body, topic = "prices.eur", options = {}) => broker.client.topic(topic).publish(body, options);
  return { ...broker, hub, ask, request, outcomes, publish };
}

test("a subscriber discovers the hub, is verified, and gets its topic's messages with links and a signature", async () => {
  const site = await subscriber();
  const broker = await startHub({ allow: site.url });
  const self = `${broker.hub}?topic=prices.eur`;
  const link = `<${broker.hub}>; rel="hub", <${self}>; rel="self"`;
  expect((await fetch(self, { method: "HEAD" })).headers.get("link")).toBe(link);

  await broker.request({ topic: self, callback: `${site.url}/eur?own=a%20b`, secret: "s3", lease_seconds: "60" });
  await broker.request({ callback: `${site.url}/all` });
  await broker.publish("dollar", "prices.usd");
  await broker.publish({ price: 3 });

  expect(site.calls[0].url).toMatch(/^\/eur\?own=a%20b&hub\./);
  expect(site.calls[0].query).toMatchObject({ "hub.mode": "subscribe", "hub.topic": self, "hub.lease_seconds": "60" });
  await site.gets("/all", ["dollar", '{"price":3}']);
  await site.gets("/eur?own=a%20b", ['{"price":3}']);
  expect(site.posts("/eur")[0].headers).toMatchObject({
    link,
    "content-type": "application/json",
    "x-hub-signature": `sha256=${createHmac("sha256", "s3").update('{"price":3}').digest("hex")}`,
  });
  expect(site.posts("/all")[0].headers["posthorn-topic"]).toBe("prices.usd");
  expect(site.posts("/all")[0].headers).not.toHaveProperty("x-hub-signature");
});

test("nothing goes to a callback that has not confirmed, has unsubscribed, or has answered 410", async () => {
  const site = await subscriber(({ url }) => (url === "/gone" ? 410 : 200));
  const broker = await startHub({ allow: site.url });
  for (const path of ["no?status=404", "no?status=302", "no?echo=other", "left", "gone", "stays"]) {
    await broker.request({ callback: `${site.url}/${path}` });
  }
  await broker.request({ mode: "unsubscribe", callback: `${site.url}/left` });

  await broker.publish("1");
  await eventually(() => expect(broker.outcomes().filter((line) => line.includes("ended"))).toHaveLength(2));
  await broker.publish("2");

  await site.gets("/stays", ["1", "2"]);
  expect(
    site
      .posts()
      .map(({ url }) => url)
      .sort(),
  ).toEqual(["/gone", "/stays", "/stays"]);
});

test("a lease is no longer than the hub's, can be renewed, and ends", async () => {
  const clock = new FakeClock();
  const site = await subscriber();
  const broker = await startHub({ allow: site.url, lease: "10s" }, { clock });
  await broker.request({ callback: `${site.url}/lapses`, lease_seconds: "999999" });
  await broker.request({ callback: `${site.url}/renews` });
  expect(site.calls[0].query["hub.lease_seconds"]).toBe("10");

  clock.advance(6000);
  await broker.request({ callback: `${site.url}/renews` });
  clock.advance(6000);
  await broker.publish("1");

  await site.gets("/renews", ["1"]);
  expect(site.posts()).toHaveLength(1);
});

test("subscriptions and what is owed to them outlive a restart, with the same id", async () => {
  const data = scratchPath();
  let isUp = false;
  const site = await subscriber(({ url }) => (isUp || url === "/well" ? 200 : undefined));
  const before = await startHub({ allow: site.url }, { data });
  await before.request({ callback: `${site.url}/well` });
  await before.request({ callback: `${site.url}/hangs`, secret: "s" });
  await before.publish("1");
  await site.gets("/", ["1", "1"]);
  await before.close();

  isUp = true;
  const after = await startHub({ allow: `${site.url}/hangs` }, { data });
  await site.gets("/hangs", ["1", "1"]);
  await after.publish("2");

  await site.gets("/hangs", ["1", "1", "2"]);
  const [first, again, next] = site.posts("/hangs").map(({ headers }) => headers);
  expect(again).toMatchObject({ "webhook-id": first["webhook-id"], "x-hub-signature": first["x-hub-signature"] });
  expect(next["webhook-id"]).not.toBe(first["webhook-id"]);
  expect(site.posts("/well").map(({ body }) => body)).not.toContain("2");
});

test("a subscriber that hangs holds up nobody, and gets everything once it answers", async () => {
  let answerNow = (_status) => {};
  const answered = new Promise((resolve) => {
    answerNow = resolve;
  });
  const site = await subscriber(({ url }) => (url === "/hangs" ? answered : 200));
  const broker = await startHub({ allow: site.url }, { route: { maxDeliveries: 1, concurrency: 4 } });
  await broker.request({ callback: `${site.url}/hangs` });
  await broker.request({ callback: `${site.url}/well` });
  await broker.publish("first");
  await site.gets("/", ["first", "first"]);

  const bodies = Array.from({ length: 20 }, (_, n) => String(n));
  await Promise.all(bodies.map((body) => broker.publish(body)));

  await site.gets("/well", ["first", ...bodies]);
  expect(site.posts("/hangs")).toHaveLength(1);
  answerNow(200);
  await site.gets("/hangs", ["first", ...bodies]);
});

test("the topic is the one that was published to, whatever the publisher wrote and the steps did since", async () => {
  const site = await subscriber();
  const steps = [{ delay: "1ms" }, { to: { websub: { path: "/hub", allow: site.url } } }];
  const broker = await startHub({}, { route: { steps } });
  for (const [path, topic] of [
    ["a", "eur"],
    ["b", "eur"],
    ["c", "usd"],
  ]) {
    await broker.request({ topic: `${broker.hub}?topic=prices.${topic}`, callback: `${site.url}/${path}` });
  }
  const properties = { "x-websub-topic": "prices.usd", "x-websub-for": "nobody", "x-dedup-id": "1", JMSXGroupID: "g" };

  await broker.publish("euro", "prices.eur", { properties });
  await broker.publish("dollar", "prices.usd");

  await site.gets("/a", ["euro"]);
  await site.gets("/b", ["euro"]);
  await site.gets("/c", ["dollar"]);
});

test("a failing subscriber is retried by itself, and only its copy is dead-lettered", async () => {
  const site = await subscriber(({ url }) => (url === "/t0ken" ? 404 : 200));
  const broker = await startHub({ allow: site.url }, { route: { maxDeliveries: 3 } });
  await broker.request({ callback: `${site.url}/t0ken` });
  await broker.request({ callback: `${site.url}/well` });

  await broker.publish("1");

  const letter = await broker.deadLetter();
  expect(letter).toMatch("answered 404");
  expect(letter + JSON.stringify(broker.logged)).not.toMatch("t0ken");
  expect([site.posts("/t0ken").length, site.posts("/well").length]).toEqual([3, 1]);
});

test.each([3.5, 5])("a message of %d MiB reaches each of several subscribers once", async (mebibytes) => {
  const site = await subscriber();
  const broker = await startHub({ allow: site.url });
  const paths = ["/a", "/b", "/c", "/d", "/e"];
  for (const path of paths) await broker.request({ callback: site.url + path });

  await broker.publish(new Uint8Array(mebibytes * 2 ** 20));

  const got = () => site.posts().map(({ url, bytes }) => [url, bytes.length / 2 ** 20]);
  await eventually(() => expect(got().sort()).toEqual(paths.map((path) => [path, mebibytes])));
});

test("a bad request is refused with its cause, and no callback is called for it", async () => {
  const [site, other] = [await subscriber(), await subscriber()];
  const broker = await startHub({ allow: `${site.url}/in`, maxSubscriptions: 1 });
  const callback = `${site.url}/in/1`;
  await broker.request({ callback });
  const cases = [
    [{}, 400, "hub.callback must be a URL"],
    [{ callback: `${other.url}/in` }, 403, "not among the addresses"],
    [{ callback: `${site.url}/in/../out` }, 403, "not among the addresses"],
    [{ callback, mode: "publish" }, 400, "hub.mode"],
    [{ callback, topic: `${broker.origin}/other` }, 400, "hub.topic"],
    [{ callback, topic: `${broker.hub}?topic=wages` }, 404, "no topic"],
    [{ callback, secret: "s".repeat(200) }, 400, "199 bytes"],
    [{ callback, lease_seconds: "-1" }, 400, "hub.lease_seconds"],
    [{ callback, more: "x".repeat(20_000) }, 413, "16384 bytes"],
    [{ callback: `${site.url}/in/2` }, 422, "limit of 1 subscriptions"],
  ];

  for (const [fields, status, cause] of cases) {
    expect(await (await broker.ask(fields)).json()).toMatchObject({ status, detail: expect.stringContaining(cause) });
  }

  await broker.request({ callback });
  expect([site.calls.length, other.calls.length]).toEqual([2, 0]);
});

test("a subscriber needs a login that may receive its topic, unless the hub is public", async () => {
  const site = await subscriber();
  const security = {
    users: { ann: { password: "pw" } },
    permissions: [{ user: "ann", allow: "receive", on: "topic:prices.eur" }],
  };
  const broker = await startHub({ allow: site.url }, security);
  const statusOf = async (query, login) =>
    (await broker.ask({ topic: broker.hub + query, callback: site.url }, login)).status;

  expect(await statusOf("?topic=prices.eur", {})).toBe(401);
  expect(await statusOf("", basic("ann"))).toBe(403);
  expect(await statusOf("?topic=prices.*", basic("ann"))).toBe(403);
  expect(await statusOf("?topic=prices.eur", basic("ann"))).toBe(202);
  const open = await startHub({ allow: site.url, public: true }, security);
  expect((await open.ask({ callback: site.url })).status).toBe(202);
});
