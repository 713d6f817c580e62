import { expect, test } from "vitest";
import { act, get } from "../admin/support.ts";
import { bodiesOf, eventually, messagesIn, PROTOCOLS, reaches, start, statusOf, urlOf } from "./support.ts";

const FULL = { queues: { q: { maxMessages: 1, whenFull: "reject" } } };
const LONG = "x".repeat(5000);

test.each(PROTOCOLS)(
  "over %s a message that is too large for the target is set aside, and the rest go on",
  async (protocol) => {
    const there = await start({ limits: { messageSize: "2KB" } });
    const here = await start();
    for (const body of ["before", LONG, "after"]) await here.client.queue("q").send(body);

    const bridge = {
      direction: "out",
      url: urlOf(protocol, there),
      from: "q",
      maxAttempts: 2,
      retry: { delay: "5ms" },
    };
    await here.reconfigure({ store: "memory", bridges: { b: bridge } });

    await reaches(here, { deadLettered: 1, inFlight: 0, state: "connected" });
    expect(await bodiesOf(there, "q", 2)).toEqual(["before", "after"]);
    const letter = await here.client.queue("dlq.bridge.b").receive({ timeout: "10s" });
    expect(letter).toMatchObject({ body: LONG, properties: { "x-dead-reason": "rejected", "x-dead-queue": "q" } });
  },
);

test.each(PROTOCOLS)("over %s a refused message is sent again until there is room", async (protocol) => {
  const there = await start(FULL);
  const here = await start({
    bridges: { b: { direction: "out", url: urlOf(protocol, there), from: "q", maxAttempts: "unlimited" } },
  });
  for (const body of ["1", "2"]) await here.client.queue("q").send(body);
  await eventually(async () => expect((await statusOf(here)).refused).toBeGreaterThan(1));

  await (await there.client.queue("q").receive({ timeout: "10s" })).ack();

  await reaches(here, { forwarded: 2, deadLettered: 0 });
  expect(await bodiesOf(there, "q", 1)).toEqual(["2"]);
});

test("what this broker refuses becomes a dead letter here, which a retry takes to the target", async () => {
  const there = await start();
  const here = await start({
    ...FULL,
    bridges: { b: { direction: "in", url: urlOf("amqp", there), from: "q", maxAttempts: 3 } },
  });
  for (const body of ["1", "2"]) await there.client.queue("q").send(body);
  await reaches(here, { forwarded: 1, refused: 3, deadLettered: 1, lastError: expect.stringContaining("limit") });

  await act(here, "queues/q/purge");
  await here.client.admin.deadLetters.retry({ queue: "dlq.bridge.b", all: true });

  expect(await bodiesOf(here, "q", 1)).toEqual(["2"]);
});

test("a message that cannot even be a dead letter stays at its source, and holds up no other", async () => {
  const there = await start();
  const bridge = { direction: "in", url: urlOf("amqp", there), from: "q", maxInFlight: 1 };
  const here = await start({ limits: { messageSize: "2KB" }, bridges: { b: bridge } });
  for (const body of [LONG, "after"]) await there.client.queue("q").send(body);

  expect(await bodiesOf(here, "q", 1)).toEqual(["after"]);
  await here.close();
  await eventually(async () => expect(await get(there, "queues/q")).toMatchObject({ ready: 1, unacknowledged: 0 }));
});

test("a large body that is refused is whole as a dead letter", async () => {
  const there = await start({ limits: { messageSize: "2KB" } });
  const here = await start({ bridges: { b: { direction: "out", url: urlOf("amqp", there), from: "#" } } });
  const body = Buffer.alloc(4.5 * 2 ** 20, "abc");

  await here.client.queue("q").send(body);

  await reaches(here, { deadLettered: 1, inFlight: 0 });
  expect(body.equals((await here.client.queue("dlq.bridge.b").receive({ timeout: "10s" })).body)).toBe(true);
  expect(await statusOf(here)).toMatchObject({ deadLettered: 1 });
});

test("a message that goes round in a loop of queues ends as a dead letter", async () => {
  const there = await start({ queues: { far: { forwardTo: "queue:back" } } });
  const url = urlOf("amqp", there);
  const here = await start({
    bridges: { b: { direction: "out", url, from: "q", to: "far" }, i: { direction: "in", url, from: "back", to: "q" } },
  });

  await here.client.queue("q").send("round");

  const [letter] = await messagesIn(here, "dlq.bridge.b", 1);
  expect(letter.properties["x-dead-description"]).toContain("has crossed 16 bridges");
});

test("the other broker cannot steer a message to a reserved name", async () => {
  const there = await start();
  const here = await start({
    bridges: { b: { direction: "in", url: urlOf("stomp", there), from: "topic:a.#", to: "queue:#" } },
  });
  await reaches(here, { state: "connected" });

  await there.client.topic("a.$admin").publish("{}");

  await reaches(here, { forwarded: 0, deadLettered: 1, lastError: expect.stringContaining("reserved name") });
});
