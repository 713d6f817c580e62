import fc from "fast-check";
import { expect, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { get, http, until } from "../admin/support.ts";
import { range, roundTrip, sendAll } from "../client/support.ts";
import { scratch, store } from "../store/support.ts";
import { runProgram } from "../support/index.ts";
import { CHAIN, collect, PAIR, RING, startNetwork, take } from "./support.ts";

const subscribe = async (network, name) => (await network.client(name)).topic("news").subscribe({ durable: name });
const collected = async (network, name) => (await get(network.brokers[name], "subscriptions")).items[0].ready;

test.each(["a", "b"])("what was stored but never reported is not stored twice after %s crashes", async (crashed) => {
  const network = await startNetwork(PAIR);
  await (await subscribe(network, "b")).close();
  await network.inStep();
  network.wires["a>b"].losesAnswers = true;
  const topic = (await network.client("a")).topic("news");
  for (const n of range(5)) await topic.publish(n);
  await until(async () => (await collected(network, "b")) === 5);
  await (await network.client("b")).queue("sync").send("so that all before is durable");
  expect((await network.link("a", "b")).waiting).toBe(5);

  await network.crash(crashed);
  await network.start(crashed);
  await network.mend("a>b");
  await (await network.client("a")).topic("news").publish(5);
  await network.quiet();

  expect(await collected(network, "b")).toBe(6);
});

test("a crash does not make new messages pass for repeats of non-persistent ones", async () => {
  const network = await startNetwork(PAIR);
  const got = collect(await subscribe(network, "b"));
  await network.inStep();
  for (const n of range(3)) await (await network.client("a")).topic("news").publish(n, { persistent: false });
  await network.quiet();

  await network.crash("a");
  await network.start("a");
  await (await network.client("a")).topic("news").publish(3);

  await expect.poll(() => got).toEqual(range(4));
});

test("a restored backup repeats nothing that its neighbour has, and what it sends next is not taken for a repeat", async () => {
  const path = scratch();
  const settings = { a: { data: path("original"), log: undefined } };
  const network = await startNetwork(PAIR, settings);
  const publish = async (...numbers) => {
    await using client = await connect(network.brokers.a);
    for (const n of numbers) await client.topic("news").publish(n);
  };
  await (await subscribe(network, "b")).close();
  await network.inStep();
  network.wires["a>b"].losesAnswers = true;
  await publish(0, 1);
  await until(async () => (await collected(network, "b")) === 2);
  expect((await runProgram(["store", "backup", path("backup"), "--url", network.brokers.a.url])).status).toBe(0);
  await publish(2, 3);
  await until(async () => (await collected(network, "b")) === 4);
  await network.cut("a>b");
  await network.brokers.a.close();

  expect((await store(path("restored"), "restore", path("backup"))).status).toBe(0);
  settings.a.data = path("restored");
  await network.start("a");
  expect((await network.link("a", "b")).waiting).toBe(2);
  await network.mend("a>b");
  await publish(4);
  await network.quiet();

  expect(await collected(network, "b")).toBe(5);
  expect(await take(await subscribe(network, "b"), 5)).toEqual(range(5));
});

test("in a ring, messages go round the other way when a link is down", async () => {
  const network = await startNetwork(RING);
  const got = collect((await network.client("b")).queue("orders").consume());
  await network.cut("a>b");

  await sendAll((await network.client("a")).queue("orders"), range(10));

  await expect.poll(() => got).toEqual(range(10));
  expect(await network.link("a", "c")).toMatchObject({ reaches: ["b", "c"] });
});

test("deleting the link to a broker that is gone gives back what was pinned to it", async () => {
  const network = await startNetwork(PAIR);
  const [a, b] = [await network.client("a"), await network.client("b")];
  collect(b.queue("orders").consume());
  await roundTrip(b);
  await network.inStep();
  expect((await http(network.brokers.a, "DELETE links/b")).status).toBe(409);
  network.wires["a>b"].losesRequests = true;
  await sendAll(a.queue("orders"), range(3));
  await until(async () => (await network.link("a", "b")).waiting === 3);
  await network.crash("b");
  await until(async () => (await network.link("a", "b")).state === "down");

  expect((await http(network.brokers.a, "DELETE links/b")).body).toEqual({ name: "b", messages: 3 });

  expect(await take(a.queue("orders").consume(), 3)).toEqual(range(3));
});

const SEEDS = range(Number(process.env.NETWORK_SEEDS ?? 2));

test.each(
  SEEDS.flatMap((seed) => [
    ["chain", seed, CHAIN],
    ["ring", seed, RING],
  ]),
)("a %s keeps each message once through crashes and cuts (seed %i)", async (shape, seed, links) => {
  const network = await startNetwork(links);
  for (const name of "bc") await (await subscribe(network, name)).close();
  await network.inStep();
  const faults = fc.sample(fc.tuple(fc.constantFrom("b", "c", "a", ...links), fc.nat(30)), { seed, numRuns: 8 });
  let sent = 0;
  // It holds what it gets, so all that has crossed is still there to be counted.
  const hoard = async () =>
    void (await network.client("c"))
      .queue("orders")
      .consume({ prefetch: 5000 })
      .next()
      .catch(() => {});
  await hoard();

  for (const [victim, turns] of faults) {
    const a = await network.client("a");
    const numbers = range(40).map(() => sent++);
    await Promise.all(numbers.flatMap((n) => [a.queue("orders").send(n), a.topic("news").publish(n)]));
    for (const _ of range(turns)) await new Promise(setImmediate);
    if (links.includes(victim)) network.wires[victim].cut();
    else await network.crash(victim).then(() => network.start(victim));
    if (victim === "c") await hoard();
  }
  await network.allUp();
  await until(async () => (await network.depth("a", "orders")) === 0);
  await network.quiet();
  await network.crash("c");
  await network.start("c");

  const inOrder = (all) => (shape === "chain" ? all : all.toSorted((one, other) => one - other));
  expect([await network.depth("c", "orders"), await collected(network, "b"), await collected(network, "c")]).toEqual([
    sent,
    sent,
    sent,
  ]);
  expect(inOrder(await take((await network.client("c")).queue("orders").consume(), sent))).toEqual(range(sent));
  expect(inOrder(await take(await subscribe(network, "c"), sent))).toEqual(range(sent));
});
