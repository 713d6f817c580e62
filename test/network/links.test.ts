import amqplib from "amqplib";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { examineConfig } from "../../src/config/check-config.ts";
import { get, http, post, until } from "../admin/support.ts";
import { range, refusal, roundTrip, sendAll } from "../client/support.ts";
import { httpAs, login, startGuarded, urlFor } from "../security/support.ts";
import { makeAuthority, writePems } from "../support/certificates.ts";
import { FakeClock, runProgram, startTestBroker } from "../support/index.ts";
import { scratchPath } from "../support/scratch-directory.ts";
import { CHAIN, collect, PAIR, RING, startNetwork, take } from "./support.ts";

const MAY_LINK = { user: "alice", allow: "manage", on: "queue:$network" };

async function start(config) {
  const broker = await startTestBroker(config);
  onTestFinished(() => broker.close());
  return broker;
}

async function clientOf(address) {
  const client = await connect(address);
  onTestFinished(() => client.close());
  return client;
}

const linkOf = async (broker) => (await get(broker, "links")).items[0];
const errorOf = (broker) => until(async () => (await linkOf(broker))?.lastError);
const isUp = (broker) => until(async () => (await linkOf(broker))?.reaches.length > 0);

test("a branch dials out with TLS and a login, and messages come back over that connection", async () => {
  const authority = await makeAuthority();
  const files = writePems(scratchPath(), { ca: authority.ca, ...(await authority.issueForLoopback()) });
  const permissions = [MAY_LINK, { user: "alice", allow: ["send", "receive"], on: "queue:orders" }];
  const hub = await startGuarded(permissions, {
    name: "hub",
    listen: [{ port: 0, tls: { cert: files.cert, key: files.key } }],
  });
  const branch = await start({
    name: "branch",
    network: { peers: [hub.url], ...login("alice"), tls: { ca: files.ca } },
  });

  await (await clientOf(hub)).queue("orders").send("to the branch");

  expect(await take((await clientOf(branch)).queue("orders").consume(), 1)).toEqual(["to the branch"]);
});

test.each([
  ["a wrong password", { user: "alice", password: "guess" }, "password is wrong"],
  ["no login", {}, "needs a login"],
  ["a user who may not link", login("bob"), 'may not link to this broker, which takes manage on "queue:$network"'],
])("%s is reported, and makes no link", async (_case, credentials, cause) => {
  const hub = await startGuarded([MAY_LINK], { name: "hub" });
  const branch = await start({ name: "branch", network: { peers: [hub.url], ...credentials } });

  expect(await errorOf(branch)).toContain(cause);
  expect((await httpAs(hub, login("root"), "GET links")).body.items).toEqual([]);
  expect(JSON.stringify([branch.logged, await get(branch, "config")])).not.toMatch(/guess|-secret/);
});

test("a link reaches no further than its login may", async () => {
  const permissions = [MAY_LINK, { user: "alice", allow: ["send", "receive"], on: "queue:open" }];
  const hub = await startGuarded(permissions, { name: "hub" });
  const branch = await start({ name: "branch", network: { peers: [urlFor(hub, login("alice"))] } });
  const clients = [await clientOf(hub), await clientOf(branch)];
  const got = [];

  for (const [from, to, queue] of [
    [...clients, "payroll"],
    [...clients.toReversed(), "orders"],
  ]) {
    got.push(collect(to.queue(queue).consume()), collect(await to.topic(queue).subscribe()));
    await from.queue("open").send("step");
    await (await to.queue("open").receive({ timeout: "20s" })).ack();
    await Promise.all([from.queue(queue).send("private"), from.topic(queue).publish("private")]);
    await from.queue("open").send("step");
    await (await to.queue("open").receive({ timeout: "20s" })).ack();
    expect((await from.queue(queue).receive()).body).toBe("private");
  }

  expect(got.flat()).toEqual([]);
});

async function startLimitedBranch(permissions) {
  const hub = await startGuarded([MAY_LINK, ...permissions.map((rule) => ({ user: "alice", ...rule }))], {
    name: "hub",
  });
  const branch = await start({ name: "branch", network: { peers: [urlFor(hub, login("alice"))] } });
  await isUp(branch);
  return { hub, branch, atHub: await clientOf(hub), atBranch: await clientOf(branch) };
}

test("what a link may not bring does not use up a pattern's credit, and the rest of it stays", async () => {
  const { hub, branch, atHub, atBranch } = await startLimitedBranch([{ allow: "send", on: "queue:orders.eu" }]);
  await sendAll(atBranch.queue("orders.us"), range(50));
  const got = collect(atHub.queue("orders.#").consume({ prefetch: 4 }));
  const refused = async () => (await httpAs(hub, login("root"), "GET queues/dlq.$network")).body.ready;
  await until(refused);

  await sendAll(atBranch.queue("orders.eu"), range(20));

  await expect.poll(() => got).toEqual(range(20));
  expect((await get(branch, "queues/orders.us")).ready).toBe(46);
  expect(await refused()).toBe(4);
});

test("a branch that may only receive can end a subscription whose home is the hub", async () => {
  const { hub, branch, atHub, atBranch } = await startLimitedBranch([{ allow: "receive", on: "topic:prices" }]);
  const root = await clientOf(urlFor(hub, login("root")));
  await (await atBranch.topic("prices").subscribe({ durable: "own" })).close();
  const subscribe = (client) => client.topic("prices").subscribe({ durable: "audit" });
  await (await subscribe(atHub)).close();
  await root.topic("prices").publish("after the notice");
  await until(async () => (await linkOf(branch)).received > 0);

  await (await subscribe(atBranch)).unsubscribe();

  await expect.poll(async () => (await httpAs(hub, login("root"), "GET subscriptions")).body.items).toEqual([]);
});

test("a reply to a queue that a branch has named needs no permission", async () => {
  const { branch, atHub } = await startLimitedBranch([{ allow: "send", on: "queue:rpc" }]);
  atHub.queue("rpc").process(() => "pong");
  const connection = await amqplib.connect(branch.url);
  onTestFinished(() => connection.close());
  const channel = await connection.createChannel();
  await channel.assertQueue("rpc");
  const { queue: replyTo } = await channel.assertQueue("", { exclusive: true });
  const replies = [];
  await channel.consume(replyTo, ({ content }) => replies.push(String(content)), { noAck: true });

  channel.sendToQueue("rpc", Buffer.from("ping"), { replyTo });

  await expect.poll(() => replies).toEqual(["pong"]);
});

test("no client can send to the address that brokers link to", async () => {
  const broker = await start({});

  await expect((await clientOf(broker)).queue("$network").send("x")).rejects.toMatchObject(
    refusal("PROTOCOL_ERROR", "linked broker"),
  );
  expect((await post(broker, "queues/$network/messages")).detail).toContain("holds no messages");
});

test("two brokers with one name are not linked, and say so", async () => {
  const first = await start({ name: "paris" });
  const second = await start({ name: "paris", network: { peers: [first.url] } });

  expect(await errorOf(second)).toContain('Two brokers are named "paris"');
  expect(second.logged).toContainEqual(expect.objectContaining({ message: "A link cannot be opened" }));
  expect(first.logged.find(({ message }) => message === "A link was refused").fields.reason).toContain('named "paris"');
  expect((await get(first, "links")).items).toEqual([]);
});

test("nor is one whose name is taken further off in the network", async () => {
  const network = await startNetwork(CHAIN);
  const twin = await start({ name: "a", network: { peers: [network.brokers.c.url] } });

  expect(await errorOf(twin)).toContain('Two brokers are named "a"');
  expect(await network.linksOf("c")).toMatchObject([{ name: "b", reaches: ["a", "b"] }]);
});

test("a new broker can take the place of one that is gone, under its name", async () => {
  const network = await startNetwork(["a>b"]);
  await (await network.client("a")).topic("old").subscribe({ durable: "old" });
  await network.inStep();
  await network.crash("a");
  await until(async () => (await network.link("b", "a")).state === "down");
  await sendAll((await network.client("b")).queue("orders"), range(3));

  const heir = await start({ name: "a", network: { peers: [network.brokers.b.url] } });

  expect(await take((await clientOf(heir)).queue("orders").consume(), 3)).toEqual(range(3));
});

test("one list of peers serves every broker, its own address included", async () => {
  const brokers = [await start({ name: "a" }), await start({ name: "b" })];
  const network = { peers: brokers.map(({ url }) => url) };

  for (const broker of brokers)
    await broker.reconfigure({ name: broker.name, store: "memory", listen: [{ port: 0 }], network });

  for (const broker of brokers)
    await expect.poll(async () => (await get(broker, "links")).items).toMatchObject([{ state: "up" }]);
  await brokers[0].reconfigure({ name: "a", store: "memory", listen: [{ port: 0 }] });
  await expect.poll(() => linkOf(brokers[0])).toMatchObject({ state: "up", direction: "in" });
});

test("include and exclude keep destinations from a link, in both directions", async () => {
  const network = await startNetwork(PAIR, {
    "a>b": { include: ["queue:orders.#", "topic:#"], exclude: "queue:orders.secret" },
  });
  const [a, b] = [await network.client("a"), await network.client("b")];
  const got = collect(a.queue("#").consume());
  const news = collect(await b.topic("news").subscribe());
  await roundTrip(a);
  await network.inStep();

  for (const name of ["invoices", "orders.secret", "orders.eu"]) await b.queue(name).send(name);
  await a.topic("news").publish("news");

  await expect.poll(() => [got, news]).toEqual([["orders.eu"], ["news"]]);
  expect(await network.quiet()).toEqual({ crossings: 2 });
});

test("what one link of a ring excludes takes the other way", async () => {
  const network = await startNetwork(RING, { "a>b": { exclude: "queue:bulk" } });
  await (await network.client("a")).queue("bulk").send("far");

  expect(await take((await network.client("b")).queue("bulk").consume(), 1)).toEqual(["far"]);
  await network.quiet();
  expect(await network.linksOf("a")).toMatchObject([
    { name: "b", sent: 0 },
    { name: "c", sent: 1 },
  ]);
});

test("a link is open only at its hours", async () => {
  const clock = new FakeClock(Date.parse("2030-01-15T21:59:59+01:00"));
  const hub = await start({ name: "hub" });
  const peers = [{ url: hub.url, hours: "22:00-22:01", timeZone: "Europe/Paris" }];
  const branch = await start({ name: "branch", clock, network: { peers } });
  await post(branch, "queues/orders/messages", "overnight");
  const got = collect((await clientOf(hub)).queue("orders").consume());
  expect(await linkOf(branch)).toMatchObject({ state: "outside-hours", sent: 0 });

  clock.advance(1000);
  await expect.poll(() => got).toEqual(["overnight"]);

  clock.jump(60_000);
  expect(await linkOf(branch)).toMatchObject({ name: "hub", state: "outside-hours" });
});

test("a link over which nothing comes is given up", async () => {
  const clock = new FakeClock();
  const network = await startNetwork(PAIR, { b: { clock } });
  network.wires["a>b"].losesRequests = true;

  clock.advance(15_000);

  expect(await network.link("b", "a")).toMatchObject({
    state: "down",
    lastError: expect.stringContaining("said nothing"),
  });
});

test("each virtual host that is named has a link of its own", async () => {
  const vhosts = { shop: {} };
  const hub = await start({ name: "hub", vhosts });
  const branch = await start({ name: "branch", vhosts, network: { peers: [hub.url], vhosts: ["shop"] } });
  await post(branch, "queues/orders/messages", "default");
  await post(branch, "queues/orders/messages?vhost=shop", "shop");

  expect(await take((await clientOf(`${hub.url}/shop`)).queue("orders").consume(), 1)).toEqual(["shop"]);
  expect((await get(hub, "links")).items).toEqual([]);
});

test("a trace follows a message across links, from either end", async () => {
  const network = await startNetwork(CHAIN);
  const { id } = await post(network.brokers.a, "queues/orders/messages");
  await take((await network.client("c")).queue("orders").consume(), 1);
  await network.quiet();
  const story = ({ events }) => events.map(({ broker, event, link }) => [broker, event, link].join(" ").trim());

  const trace = await get(network.brokers.a, `messages/${id}/trace`);

  expect(story(trace).filter((line) => !line.includes("forwarded"))).toEqual([
    ...["a sent", "a queued", "a forwarding b", "b arrived a", "b forwarding c"],
    ...["c arrived b", "c queued", "c delivered", "c acknowledged"],
  ]);
  expect(trace).toMatchObject({ complete: true, now: [] });
  const idThere = trace.events.find(({ broker }) => broker === "c").id;
  expect(story(await get(network.brokers.c, `messages/${idThere}/trace`)).toSorted()).toEqual(story(trace).toSorted());
});

test("links show on the command line and in the metrics", async () => {
  const hub = await start({ name: "hub" });
  const branch = await start({ name: "branch", network: { peers: [hub.url] } });
  await isUp(branch);

  expect((await runProgram(["links", "list", "--url", branch.url])).stdout).toMatch(/hub\s+up\s+out/);
  expect((await http(hub, "GET /metrics")).body).toContain('posthorn_link_up{vhost="/",link="branch"} 1');
});

test.each([
  [{ peers: ["lyon:5672"] }, "network.peers[0] is not usable"],
  [{ peers: [{ url: "amqp://lyon", hour: "1:00-2:00" }] }, 'Did you mean "hours"?'],
  [{ peers: [{ url: "amqp://lyon", hours: "night" }] }, 'as in "22:00-06:00"'],
  [{ peers: [{ url: "amqp://lyon", timeZone: "Mars" }] }, "must be a time zone"],
  [{ peers: ["amqp://lyon"], tls: {} }, "needs amqps://"],
  [{ vhosts: ["shop"] }, "one of the names under vhosts"],
])("the settings %j are refused", (network, cause) => {
  expect(examineConfig({ network }).mistakes.map(({ message }) => message)).toEqual([expect.stringContaining(cause)]);
});
