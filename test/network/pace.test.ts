import { expect, onTestFinished, test } from "vitest";
import { MemoryLog } from "../../src/store/log/memory-log.ts";
import { act, get, post, until } from "../admin/support.ts";
import { range, roundTrip, sendAll } from "../client/support.ts";
import { FakeClock } from "../support/index.ts";
import { collect, PAIR, startNetwork, take } from "./support.ts";

/** Its syncs can be held up. */
class SlowLog extends MemoryLog {
  held = undefined;

  override append(batch, startSegment, done) {
    super.append(batch, startSegment, () => (this.held ? this.held.push(done) : done()));
  }

  release() {
    const { held } = this;
    this.held = undefined;
    for (const done of held ?? []) done();
  }
}

/** A consumer on b waits for what is sent on a. */
async function startWaiting() {
  const log = new SlowLog();
  const network = await startNetwork(PAIR, { a: { log } });
  const [a, b] = [await network.client("a"), await network.client("b")];
  const got = collect(b.queue("orders").consume());
  await a.queue("orders").send("first");
  await expect.poll(() => got.pop()).toBe("first");
  await network.quiet();
  return { network, log, a, got };
}

test("a message that another broker is waiting for is stored once, and still counted and traced in its queue", async () => {
  const { network, log, got } = await startWaiting();
  const body = "m".repeat(50_000);
  const before = log.end;

  const { id } = await post(network.brokers.a, "queues/orders/messages", body);

  await expect.poll(() => got).toEqual([body]);
  await network.quiet();
  expect(Math.round((log.end - before) / body.length)).toBe(1);
  expect((await get(network.brokers.a, "queues/orders")).counters).toMatchObject({ enqueued: 2, acknowledged: 2 });
  const { events } = await get(network.brokers.a, `messages/${id}/trace`);
  expect(events.map(({ broker, event }) => `${broker} ${event}`).filter((line) => line !== "a forwarded")).toEqual([
    ...["a sent", "a queued", "a forwarding"],
    ...["b arrived", "b queued", "b delivered", "b acknowledged"],
  ]);
});

test.each([
  ["a plain message", (a) => a.queue("orders").send(1)],
  ["one that expires", (a) => a.queue("orders").send(1, { ttl: "1h" })],
  ...[{}, { ttl: "1h" }].map((options) => [
    `a transaction's non-persistent one, with ${JSON.stringify(options)},`,
    (a) =>
      a.transaction(async (tx) => {
        await tx.queue("orders").send(1, { persistent: false, ...options });
        await tx.queue("ledger").send(2);
      }),
  ]),
])("%s is not confirmed, and does not cross, before the sync", async (_kind, send) => {
  const { network, log, a, got } = await startWaiting();
  await a.queue("ledger").send(0);
  log.held = [];
  onTestFinished(() => log.release());
  let isConfirmed = false;

  const sent = send(a).then(() => (isConfirmed = true));
  await until(async () => (await get(network.brokers.a, "queues/orders")).counters.enqueued === 2);
  await network.inStep();

  expect([isConfirmed, (await network.link("b", "a")).received]).toEqual([false, 1]);
  log.release();
  await sent;
  await expect.poll(() => got).toEqual([1]);
});

test("messages that go straight to the link do not overtake those that wait, nor leave a paused queue", async () => {
  const { network, a, got } = await startWaiting();
  const queue = a.queue("orders");
  expect(await act(network.brokers.a, "queues/orders/pause")).toMatchObject({ paused: true });
  await queue.send(0);
  expect(await network.quiet()).toEqual({ crossings: 1 });

  await act(network.brokers.a, "queues/orders/resume");
  const optionsFor = (n) => ({ persistent: n % 3 > 0, ttl: n % 50 === 0 ? "1h" : undefined });
  await Promise.all(range(599).map((n) => queue.send(n + 1, optionsFor(n))));

  await expect.poll(() => got).toEqual(range(600));
});

test.each([
  ["a fast consumer is fetched a lead, of at most four times its prefetch", 20, 200, [21, 100]],
  ["a slow worker is fetched no more than it has room for", 1, 20, [0, 1]],
])("%s", async (_title, prefetch, perTenth, [least, most]) => {
  const clock = new FakeClock();
  const network = await startNetwork(PAIR, { b: { clock } });
  await sendAll((await network.client("a")).queue("jobs"), range(600));
  const b = await network.client("b");
  const jobs = b.queue("jobs").consume({ prefetch });

  await take(jobs, perTenth);
  clock.advance(100);
  await take(jobs, prefetch);
  await roundTrip(b);

  const unsettled = (await network.quiet()).crossings - perTenth - prefetch;
  expect(unsettled).toBeGreaterThanOrEqual(least);
  expect(unsettled).toBeLessThanOrEqual(most);
});
