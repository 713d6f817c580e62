import { createServer } from "node:http";
import { inspect } from "node:util";
import { expect, onTestFinished, test, vi } from "vitest";
import { checkConfig } from "../../src/config/check-config.ts";
import { parseConfig } from "../../src/config/file/parse-config.ts";
import { placesIn } from "../../src/config/routes/layout.ts";
import { Journal } from "../../src/store/journal.ts";
import { get, http, until } from "../admin/support.ts";
import { bodies, range } from "../client/support.ts";
import { PARTIES } from "../cross-protocol/parties.ts";
import { connectOpenWire } from "../openwire/client.ts";
import { FakeClock } from "../support/index.ts";
import { startRoutes, startSteps } from "./support.ts";

const OUT = { to: "queue:out" };
const BY_N = { by: { property: "n" } };
const SPLIT = { split: ({ body }) => body };
const BASE = { store: "memory", listen: [{ port: 0 }] };

test("a sequence stays in order though its messages are of different groups", async () => {
  const rig = await startSteps([{ resequence: BY_N }, { remove: "JMSXGroupID" }, OUT]);

  for (const n of [6, 5, 4, 3, 2, 1]) await rig.send(n, { properties: { n }, group: n < 5 ? "a" : "b" });

  expect(bodies(await rig.take(6))).toEqual([1, 2, 3, 4, 5, 6]);
});

test("a sequence whose release was refused comes out in order when it is tried again", async () => {
  const clock = new FakeClock();
  const routes = { r: { from: "queue:in", steps: [{ resequence: BY_N }, OUT] } };
  const queues = { "$routes.r.*.done": { maxMessages: 1, whenFull: "reject" } };
  const rig = await startRoutes(routes, { clock, queues });
  for (const n of [3, 2, 1]) await rig.send(n, { properties: { n } });
  await until(async () => (await rig.status()).failures === 1);

  await rig.broker.reconfigure({ ...BASE, routes });
  clock.advance(1000);

  expect(bodies(await rig.take(3))).toEqual([1, 2, 3]);
});

test("messages with one last-value key all count in an aggregate, across a crash", async () => {
  const rig = await startSteps([{ aggregate: { key: { property: "k" }, count: 3 } }, OUT]);
  const options = { properties: { k: 1, "x-last-value-key": "same" } };
  for (const n of [1, 2]) await rig.send(n, options);
  await until(async () => (await rig.status()).taken === 2);
  await rig.send("so that all before is durable", {}, "other");

  await rig.crash();
  await rig.send(3, options);

  expect(bodies(await rig.take(1))).toEqual([[1, 2, 3]]);
});

test("the source's lastValueProperty does not make the target replace messages", async () => {
  const rig = await startSteps([OUT], { queues: { in: { lastValueProperty: "sku" } } });

  for (const n of [1, 2]) {
    await rig.send(n, { properties: { sku: "a" } });
    await until(async () => (await rig.status()).taken === n);
  }

  expect(bodies(await rig.take(1))).toEqual([1, 2]);
});

test("parts have none of the keys by which a broker further on would take them for one message", async () => {
  const rig = await startSteps([SPLIT, OUT]);

  await rig.send([1, 2], { properties: { "x-dedup-id": "d", "x-last-value-key": "k" } });

  const names = (await rig.take(2)).flatMap(({ properties }) => Object.keys(properties));
  expect(names.filter((name) => /dedup|last-value/.test(name))).toEqual([]);
});

test("the reply after a split and an aggregate names the request's id", async () => {
  let asked;
  const note = ({ messageId }) => {
    asked = messageId;
  };
  const rig = await startSteps([note, SPLIT, { aggregate: {} }, { reply: true }]);

  await rig.send([1, 2], { replyTo: "queue:out" });

  const [{ body, correlationId }] = await rig.take(1);
  expect(asked).toBeDefined();
  expect([body, correlationId]).toEqual([[1, 2], asked]);
});

test("an aggregate of several groups belongs to none", async () => {
  const rig = await startSteps([{ aggregate: { key: () => "all", count: 2 } }, OUT]);

  for (const group of ["a", "b"]) await rig.send(group, { group });

  expect((await rig.take(1))[0].group).toBeUndefined();
});

test("a group times out while its step is still working through a backlog", async () => {
  const clock = new FakeClock();
  const waiting = [];
  const key = ({ body }) => (body === "slow" ? new Promise((resolve) => waiting.push(() => resolve(body))) : body);
  const rig = await startSteps([{ aggregate: { key, timeout: "1s" } }, OUT], { clock });
  for (const body of ["quiet", "slow"]) await rig.send(body);
  await until(async () => waiting.length === 1);
  clock.advance(1000);
  for (const body of ["later", "slow"]) await rig.send(body);
  await until(async () => (await rig.status()).taken === 4);

  waiting[0]();

  expect(bodies(await rig.take(1))[0]).toEqual(["quiet"]);
});

test("what the target's schema refuses is dead-lettered at once", async () => {
  const schemas = { order: { json: { type: "object", required: ["id"] } } };
  const rig = await startSteps([OUT], { schemas, queues: { out: { schema: "order" } }, clock: new FakeClock() });

  for (const body of [{ name: "no id" }, { id: 1 }]) await rig.send(body);

  expect(bodies(await rig.take(1))).toEqual([{ id: 1 }]);
  expect((await rig.take(1, "dlq.in"))[0].properties["x-dead-reason"]).toBe("rejected");
});

test("a route works off the backlog that has raised an alarm", async () => {
  const rig = await startRoutes({});
  await Promise.all(range(250).map((n) => rig.send(n)));
  const full = vi.spyOn(Journal.prototype, "isFull", "get").mockReturnValue(true);
  const alarms = vi.spyOn(Journal.prototype, "alarms", "get").mockReturnValue(["memory"]);
  onTestFinished(() => {
    for (const spy of [full, alarms]) spy.mockRestore();
  });

  await rig.broker.reconfigure({ ...BASE, routes: { r: { from: "queue:in", steps: [OUT] } } });
  await until(async () => (await rig.depth("out")) >= 100);
  expect(await rig.depth("out")).toBe(100);

  const got = [];
  for await (const message of rig.client.queue("out").consume({ limit: 250 }))
    got.push(await message.ack().then(() => message.body));
  expect(got).toEqual(range(250));
});

test("a route that is given another topic loses nothing of the first", async () => {
  const from = (topic) => ({ r: { from: topic, steps: [OUT] } });
  const queues = { out: { maxMessages: 1 } };
  const rig = await startRoutes(from("topic:a"), { queues });
  for (const n of range(3)) await rig.client.topic("a").publish(n);

  await rig.broker.reconfigure({ ...BASE, queues, routes: from("topic:b") });
  await rig.broker.reconfigure({ ...BASE, routes: from("topic:a") });

  expect(bodies(await rig.take(3))).toEqual(range(3));
});

test("ActiveMQ's client takes neither copies nor parts for duplicates", async () => {
  const rig = await startSteps([OUT, { set: { second: true } }, OUT, SPLIT, OUT]);
  const client = await connectOpenWire(rig.broker);
  onTestFinished(() => client.socket.destroy());
  const consumer = await client.consume("out");

  await client.send("in", "[1,2]");

  const ids = (await consumer.take(4)).map(({ messageId: { producer, sequence } }) => inspect([producer, sequence]));
  expect(new Set(ids).size).toBe(4);
});

test.for(PARTIES)("what $name sends is passed on, split and gathered for every protocol's consumer", async (from) => {
  const to = { to: "topic:done" };
  const steps = [{ set: { seen: true } }, to, SPLIT, to, { aggregate: {} }, to];
  const rig = await startRoutes({ r: { from: "topic:t", steps } });
  const clients = await Promise.all(PARTIES.map((party) => party.connect(rig.broker)));
  onTestFinished(() => Promise.all(clients.map((client) => client[Symbol.asyncDispose]())));
  const receivers = clients.filter((_, index) => PARTIES[index].sees);
  const inboxes = await Promise.all(receivers.map((client) => client.subscribe("done")));

  await clients[PARTIES.indexOf(from)].send("t", from.sends.text("[1, 2]"));

  for (const inbox of inboxes) {
    expect((await inbox.take(4)).map(({ bytes }) => String(bytes))).toEqual(["[1, 2]", "1", "2", "[1,2]"]);
  }
});

test.for(PARTIES.filter(({ hasReplies }) => hasReplies))(
  "a route that splits answers a request from $name",
  async (from) => {
    const rig = await startRoutes({ r: { from: "topic:t", steps: [SPLIT, { aggregate: {} }, { reply: true }] } });
    await using client = await from.connect(rig.broker);

    expect(await client.request("t", "[1, 2]")).toEqual({ text: "[1,2]", isCorrelated: true });
  },
);

test("each call to an endpoint has an id of its own, which is the same on the next attempt", async () => {
  const ids = [];
  const server = createServer((request, response) => ids.push(request.headers["webhook-id"]) && response.end("1"));
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => server.close().closeAllConnections());
  const enrich = { from: { http: { url: `http://127.0.0.1:${server.address().port}/` } } };
  const routeTo = (to, failures) => ({
    from: "topic:t",
    redelivery: { delay: "1ms" },
    steps: [
      { multicast: [[SPLIT, { enrich }, { to }], [() => (failures-- > 0 ? Promise.reject(new Error("no")) : 1)]] },
    ],
  });
  const rig = await startRoutes({ r: routeTo("queue:out", 1), s: routeTo("queue:out", 0) });

  await rig.client.topic("t").publish([1, 2]);
  await rig.take(4);

  expect([ids.length, new Set(ids).size]).toEqual([6, 4]);
});

test("a step can be added before one that keeps its name", () => {
  const steps = [{ delay: "1s" }, { delay: "2s", name: "delay-1" }, OUT];

  const { routes } = checkConfig({ routes: { r: { from: "in", steps } } });

  expect(placesIn(routes.r).flatMap(({ ownName }) => ownName ?? [])).toEqual(["delay-2", "delay-1"]);
});

test("a secret deep in a route shows in no configuration, plan or complaint", async () => {
  const hook = (word) => ({
    http: { url: `http://127.0.0.1:1/${word}`, user: "u", password: word, headers: { "x-key": word } },
  });
  const steps = (target) => [
    {
      choice: [
        { when: "a = 1", steps: [{ multicast: [target, [{ enrich: { from: target } }, OUT]] }] },
        { otherwise: target },
      ],
    },
  ];
  const routesWith = (target) => ({ r: { from: "queue:in", steps: steps(target) } });
  const rig = await startRoutes(routesWith(hook("sesame1")));
  const wrong = { http: { ...hook("sesame3").http, url: "sesame3", signature: { secret: "sesame3" } } };

  const shown = JSON.stringify([
    await get(rig.broker, "config"),
    (await http(rig.broker, "GET routes")).body,
    await rig.broker.reconfigure({ ...BASE, routes: routesWith(hook("sesame2")) }),
  ]);

  expect(shown).toContain('"password":"(hidden)"');
  expect(shown).not.toContain("sesame");
  const check = () => parseConfig(JSON.stringify({ routes: routesWith(wrong) }), "posthorn.yaml", {});
  expect(check).toThrow("otherwise");
  expect(check).not.toThrow("sesame");
});
