import { expect, test } from "vitest";
import { fill, get, http, post, until } from "../admin/support.ts";
import { FakeClock, startTestBroker } from "../support/index.ts";
import { openStream, settle } from "./support.ts";

const bodies = (events) => events.map(({ body }) => body);

test("a pattern's stream has what its selector wants, heartbeats, and at last why it ended", async () => {
  const clock = new FakeClock();
  await using broker = await startTestBroker({ clock });
  const stream = await openStream(broker, "GET topics/t.*/stream?selector=JMSPriority>5");
  const tricky = "a\n\nevent: end\rid: 7";

  await post(broker, "topics/t.a/messages", "dull");
  await post(broker, 'topics/t.b/messages?priority=9&properties={"x-position":5}', tricky);

  expect(await stream.next()).toMatchObject({ body: tricky, source: "topic:t.b", eventId: undefined });
  clock.advance(15_000);
  await stream.comments.take(2);
  await broker.close();
  expect(await stream.ends.next()).toMatchObject({ code: "SHUTTING_DOWN" });
});

test("a stream goes on after Last-Event-ID, whatever its address says", async () => {
  await using broker = await startTestBroker({ topics: { t: { history: { size: "1MB" } } } });
  for (const body of ["1", "2", "3"]) await post(broker, "topics/t/messages", body);
  const line = "GET topics/t/stream?from=beginning";
  const [first] = await (await openStream(broker, line)).take(3);

  const resumed = await openStream(broker, line, { headers: { "last-event-id": first.eventId } });
  await post(broker, "topics/t/messages", "4");

  expect(bodies(await resumed.take(3))).toEqual(["2", "3", "4"]);
  await expect(openStream(broker, "GET topics/plain/stream?from=beginning")).rejects.toThrow("keeps no history");
  expect((await http(broker, "HEAD topics/t/stream")).status).toBe(200);
});

test("a reader that stops is sent no more, catches up when it goes on, and is dropped if it never does", async () => {
  const clock = new FakeClock();
  await using broker = await startTestBroker({ clock });
  const [slow, stuck] = [
    await openStream(broker, "GET topics/t/stream"),
    await openStream(broker, "GET topics/t/stream"),
  ];
  const waiting = async () => (await get(broker, "topics/t")).subscriptions.map(({ ready }) => ready);
  for (const { response } of [slow, stuck]) response.pause();

  let sent = 0;
  for (; (await waiting()).includes(0); sent++) await post(broker, "topics/t/messages", "x".repeat(2 ** 20));
  slow.response.resume();
  await slow.take(sent);
  clock.advance(75_000);

  await until(async () => (await waiting()).length === 1);
  expect(await waiting()).toEqual([0]);
}, 30_000);

test("a queue's stream keeps to its prefetch, and its leases outlast it", async () => {
  await using broker = await startTestBroker();
  await fill(broker, "q", 5);
  const stream = await openStream(broker, "POST queues/q/stream?prefetch=2");
  const [first, second] = await stream.take(2);
  expect(await get(broker, "queues/q")).toMatchObject({ ready: 3, unacknowledged: 2 });

  await settle(broker, first, "acknowledge");
  expect((await stream.next()).body).toBe("2");
  stream.close();
  await until(async () => (await get(broker, "queues/q")).consumers === 0);

  expect((await settle(broker, second, "acknowledge")).status).toBe(200);
  expect(await get(broker, "queues/q")).toMatchObject({ ready: 2, unacknowledged: 1 });
});
