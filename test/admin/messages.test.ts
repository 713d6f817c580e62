import { expect, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { SimulatedDisk } from "../../src/store/disk/simulated-disk.ts";
import { httpAs, login, startGuarded } from "../security/support.ts";
import { connectStomp } from "../stomp/clients.ts";
import { binary, dataDirectory } from "../stomp/large-clients.ts";
import { FakeClock, startTestBroker } from "../support/index.ts";
import { blobsIn, hash } from "../support/large-bodies.ts";
import { act, bodiesIn, everyPage, fill, get, http, post, until } from "./support.ts";

const where = (selector) => `selector=${encodeURIComponent(selector)}`;

test("browsing shows messages in every state with their headers, and takes none", async () => {
  await using broker = await startTestBroker();
  await using client = await connect(broker);
  const queue = client.queue("q");
  await queue.send("taken");
  await queue.send("é".repeat(200), { correlationId: "c", priority: 2, properties: { n: 1, big: 2n ** 62n } });
  await queue.send(Uint8Array.of(0, 255), { delay: "1h" });
  await queue.receive();

  const { items } = await get(broker, "queues/q/messages?preview=5");

  expect(items).toMatchObject([
    { state: "unacknowledged", body: "taken", truncated: false, death: null },
    {
      state: "ready",
      priority: 2,
      headers: { correlationId: "c" },
      properties: { n: 1, big: String(2n ** 62n) },
      ...{ body: "éé", encoding: "utf8", truncated: true, bodyBytes: 400 },
    },
    { state: "scheduled", dueAt: expect.any(String), body: "AP8=", encoding: "base64" },
  ]);
  expect((await get(broker, "queues/q/messages?state=unacknowledged")).items).toMatchObject([{ body: "taken" }]);
  expect((await get(broker, `queues/q/messages/${items[1].id}`)).body).toBe("é".repeat(200));
  expect((await get(broker, `queues/q/messages/${items[1].id}?position=0`)).status).toBe(404);
  expect(await get(broker, "queues/q")).toMatchObject({ ready: 1, unacknowledged: 1, scheduled: 1 });
});

test("pages give each match once, and a page that finds none still ends, with a cursor", async () => {
  await using broker = await startTestBroker({ clock: new FakeClock() });
  await fill(broker, "q", 50_003);

  const pages = await everyPage(broker, `queues/q/messages?limit=2&${where("n < 3 OR n = 50002")}`);

  expect(pages.flat().map(({ body }) => body)).toEqual(["0", "1", "2", "50002"]);
  expect(await get(broker, `queues/q/messages?${where("n < 0")}`)).toEqual({ items: [], next: expect.any(String) });
}, 60_000);

test("a selector may look into XML", async () => {
  await using broker = await startTestBroker();
  for (const body of ["<a/>", "<b/>", "<a>2</a>"]) await post(broker, "queues/q/messages", body);

  await act(broker, "queues/q/move", { to: "r", selector: "XPATH '/a'" });

  expect([await bodiesIn(broker, "q"), await bodiesIn(broker, "r")]).toEqual([["<b/>"], ["<a/>", "<a>2</a>"]]);
}, 30_000);

test("a body is downloaded as something that no browser renders", async () => {
  await using broker = await startTestBroker();
  const page = { body: "<script>alert(1)</script>", headers: { "content-type": "text/html" } };
  const { id } = (await http(broker, "POST queues/q/messages", page)).body;

  expect(await http(broker, `GET queues/q/messages/${id}/body`)).toMatchObject({
    body: page.body,
    headers: {
      "content-type": "application/octet-stream",
      "content-disposition": "attachment",
      "x-content-type-options": "nosniff",
    },
  });
});

test("a large body is previewed, and is moved and copied without a second file", async () => {
  const data = dataDirectory();
  const body = binary(6);
  {
    await using broker = await startTestBroker({ data });
    await http(broker, "POST queues/q/messages", { body });
    await act(broker, "queues/q/move", { to: "r", all: true });
    await act(broker, "queues/r/copy", { to: "s", all: true });
    await act(broker, "queues/r/delete-messages", { all: true });
  }
  await using broker = await startTestBroker({ data });

  const [item] = (await get(broker, "queues/s/messages?preview=30")).items;
  const whole = await fetch(`http://127.0.0.1:${broker.port}/api/v1/queues/s/messages/${item.id}/body`);

  expect(Buffer.from(item.body, item.encoding)).toEqual(Buffer.from(body.subarray(0, 30)));
  expect(hash(Buffer.from(await whole.arrayBuffer()))).toBe(hash(body));
  expect(blobsIn(data)).toHaveLength(1);
});

test("a move keeps the id and the schedule, a copy gets a new id, and what is held stays", async () => {
  await using broker = await startTestBroker();
  await using client = await connect(broker);
  const held = await post(broker, "queues/q/messages", "held");
  await client.queue("q").receive();
  const ready = await post(broker, "queues/q/messages?dedupId=d", "ready");
  const later = await post(broker, "queues/q/messages?delay=1h", "later");
  await post(broker, "queues/r/messages?dedupId=d", "first");

  const moved = await act(broker, "queues/q/move", { to: "r", ids: [held.id, ready.id, later.id] });
  await act(broker, "queues/r/copy", { to: "s", ids: [ready.id] });

  expect(moved).toEqual({ count: 2, dryRun: false, missing: [held.id], skipped: [] });
  expect((await get(broker, "queues/r/messages")).items).toMatchObject([
    { body: "first" },
    { id: ready.id, destination: "queue:r", state: "ready" },
    { id: later.id, state: "scheduled" },
  ]);
  const [copy] = (await get(broker, "queues/s/messages")).items;
  expect([copy.body, copy.id === ready.id]).toEqual(["ready", false]);
});

test("a dry run counts, and changes nothing", async () => {
  await using broker = await startTestBroker();
  await fill(broker, "q", 5);

  expect(await act(broker, "queues/q/move", { to: "r", selector: "n > 1", dryRun: true })).toMatchObject({ count: 3 });
  expect(await act(broker, "queues/q/delete-messages", { all: true, dryRun: true })).toMatchObject({ count: 5 });
  expect((await get(broker, "queues")).items).toMatchObject([{ name: "q", ready: 5 }]);
});

test.each([
  [{}, "all"],
  [{ all: false }, "all"],
  [{ all: true, selector: "n = 1" }, "all"],
  [{ ids: [] }, "ids"],
  [{ ids: "" }, "ids"],
  [{ selector: " " }, "selector"],
  [{ selector: "n =", background: true }, "selector"],
  [{ all: true, to: "q" }, "to"],
  [{ all: true, to: "r.*" }, "to"],
])("a move of %j is refused", async (fields, field) => {
  await using broker = await startTestBroker();
  await fill(broker, "q", 2);

  expect(await act(broker, "queues/q/move", { to: "r", ...fields })).toMatchObject({ status: 400, field });
  expect(await bodiesIn(broker, "q")).toHaveLength(2);
});

test("a target that refuses ends the move, and a topic that nobody hears gets nothing", async () => {
  await using broker = await startTestBroker({ queues: { r: { maxMessages: 2, whenFull: "reject" } } });
  await fill(broker, "q", 3);

  expect(await act(broker, "queues/q/move", { to: "r", all: true })).toMatchObject({
    code: "QUEUE_FULL",
    detail: expect.stringContaining("2 messages were dealt with"),
  });
  expect(await act(broker, "queues/q/move", { to: "topic:t", all: true })).toMatchObject({ skipped: [{ count: 1 }] });
  expect([await bodiesIn(broker, "q"), await bodiesIn(broker, "r")]).toEqual([["2"], ["0", "1"]]);
});

test.each([1, 2, 3])(
  "a power cut during a move leaves each message in exactly one queue (seed %i)",
  async (seed) => {
    const disk = new SimulatedDisk({ seed });
    const logger = { debug() {}, info() {}, warn() {}, error() {} };
    const before = await startTestBroker({ disk, logger });
    await fill(before, "q", 6000);
    await act(before, "queues/q/move", { to: "r", all: true, background: true, rate: 20_000 * seed });
    await get(before, "queues/r");

    await using after = await startTestBroker({ disk: disk.cutPower(), queues: { r: {} } });
    // It cannot finish closing, since its disk answers no more.
    void before.close();

    const bodies = [...(await bodiesIn(after, "r")), ...(await bodiesIn(after, "q"))];
    expect(bodies).toEqual(Array.from({ length: 6000 }, (_, n) => String(n)));
  },
  30_000,
);

test("moving needs manage on the source, copying browse, and both send on the target", async () => {
  const broker = await startGuarded([
    { user: "alice", allow: "browse", on: ["queue:q", "queue:Consumer.#"] },
    { user: "alice", allow: "send", on: "queue:r" },
  ]);
  await httpAs(broker, login("root"), "POST queues/q/messages");
  const status = async (line) => (await httpAs(broker, login("alice"), line)).status;

  expect(await status("POST queues/q/copy?all=true&to=r")).toBe(200);
  expect(await status("POST queues/q/copy?all=true&to=s")).toBe(403);
  expect(await status("POST queues/q/move?all=true&to=r")).toBe(403);
  expect(await status("POST queues/q/delete-messages?all=true")).toBe(403);
  expect(await status("GET queues/r/messages")).toBe(403);
  expect(await status("GET queues/Consumer.a.VirtualTopic.t/messages")).toBe(403);
});

test("a scheduled message is delivered now, and its old time does not cut a later wait short", async () => {
  const clock = new FakeClock();
  await using broker = await startTestBroker({ clock, queues: { q: { redelivery: { delay: "2h" } } } });
  await using client = await connect(broker);
  const subscription = await client.topic("t").subscribe();
  const forQueue = await post(broker, "queues/q/messages?delay=1h", "a");
  const forTopic = await post(broker, "topics/t/messages?delay=1h", "b");

  for (const { id } of [forQueue, forTopic])
    expect(await act(broker, `scheduled/${id}/deliver`)).toEqual({ id, delivered: 1 });

  expect((await subscription[Symbol.asyncIterator]().next()).value.body).toBe("b");
  await (await client.queue("q").receive()).retry();
  clock.advance(3_600_000);
  expect(await get(broker, "queues/q")).toMatchObject({ ready: 0, scheduled: 1 });
  expect((await act(broker, `scheduled/${forTopic.id}/deliver`)).status).toBe(404);
});

test("what does not meet the target's schema stays, and so does a dead letter that is edited badly", async () => {
  const schemas = { number: { json: { type: "number" } } };
  await using broker = await startTestBroker({ schemas, queues: { r: { schema: "number" } } });
  for (const body of ["1", "{}", "2"]) await post(broker, "queues/q/messages", body);
  const skipped = [{ count: 1, cause: expect.stringContaining('requires the schema "number"') }];

  expect(await act(broker, "queues/q/move", { to: "r", all: true })).toMatchObject({ count: 2, skipped });
  await using client = await connect(broker);
  await (await client.queue("r").receive()).reject();
  const { id } = await until(async () => (await get(broker, "queues/dlq.r/messages")).items?.[0]);
  expect(await act(broker, "dead-letters/retry", { ids: [id], body: "[]" })).toMatchObject({ count: 0, skipped });
  expect([await bodiesIn(broker, "q"), await bodiesIn(broker, "r")]).toEqual([["{}"], ["2"]]);
}, 30_000);

test("messages are moved by a request to $admin too", async () => {
  await using broker = await startTestBroker();
  await using client = await connectStomp(broker);
  await fill(broker, "q", 2);
  const request = JSON.stringify({ operation: "messages.move", name: "q", to: "r", all: true });

  await client.send("$admin", request, { "reply-to": "/temp-queue/replies" });

  expect(JSON.parse((await client.unclaimed.next()).body)).toMatchObject({ count: 2 });
});
