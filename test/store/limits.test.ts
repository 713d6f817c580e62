import { expect, test, vi } from "vitest";
import { connect } from "../../src/client/index.ts";
import { SimulatedDisk } from "../../src/store/disk/simulated-disk.ts";
import { FakeClock, startTestBroker } from "../support/index.ts";

const MB = 1e6;
const body = (index: number) => `${index} `.padEnd(20_000, "x");
const indexOf = (text: unknown) => Number.parseInt(String(text), 10);
const upTo = (count: number) => Array.from({ length: count }, (_, index) => index);

async function start(disk: SimulatedDisk, limits = {}) {
  const clock = new FakeClock();
  const broker = await startTestBroker({ disk, clock, listen: [], limits: { minFreeDisk: "4MB", ...limits } });
  return { broker, clock, client: await connect(broker) };
}

type Running = Awaited<ReturnType<typeof start>>;

/** Sends one at a time until the broker says that it is holding back, and returns how many were confirmed. */
async function sendUntilHeld({ broker, client }: Running, queue: string, warning: RegExp) {
  const isHeld = () => broker.logged.some(({ message }) => warning.test(message));
  for (let confirmed = 0; confirmed < 5000; confirmed++) {
    let isDone = false;
    const pending = client.queue(queue).send(body(confirmed));
    const settled = pending.finally(() => {
      isDone = true;
    });
    settled.catch(() => {});
    await vi.waitUntil(() => isDone || isHeld(), { interval: 1, timeout: 20_000 });
    if (!isDone) return { confirmed, pending };
  }
  throw new Error("The producer was never held back.");
}

async function take({ client }: Running, queue: string, count: number): Promise<number[]> {
  const indexes = [];
  for await (const message of client.queue(queue).consume({ limit: count })) {
    indexes.push(indexOf(message.body));
    message.ack();
  }
  return indexes;
}

/** Lets the broker's time pass until the promise has settled. */
async function withTimePassing<T>({ clock }: Running, promise: Promise<T>): Promise<T> {
  const ticking = setInterval(() => clock.advance(250), 2);
  return promise.finally(() => clearInterval(ticking));
}

test("a queue that nobody reads stops at its share of the disk, and the others go on", async () => {
  const disk = new SimulatedDisk({ seed: 1, capacityBytes: 24 * MB });
  const running = await start(disk);
  const { confirmed, pending } = await sendUntilHeld(running, "abandoned", /holds more than the disk has left/);
  expect(confirmed * 20_000).toBeGreaterThan(3 * MB);
  expect(confirmed * 20_000).toBeLessThan(11 * MB);

  await running.client.queue("other").send(body(0));
  expect(await take(running, "other", 1)).toEqual([0]);

  expect(await withTimePassing(running, take(running, "abandoned", confirmed + 1))).toEqual(upTo(confirmed + 1));
  await pending;
  await running.broker.close();
});

test("on a disk that something else has filled, the broker starts and drains, and then takes sends again", async () => {
  const disk = new SimulatedDisk({ seed: 2, capacityBytes: 200 * MB });
  const before = await start(disk);
  await Promise.all(upTo(600).map((index) => before.client.queue("q").send(body(index))));
  await before.client.close();
  const full = disk.killProcess();
  full.capacityBytes = full.usedBytes;

  const running = await start(full);
  const { confirmed, pending } = await sendUntilHeld(running, "later", /being held back/);
  expect(confirmed).toBe(0);
  expect(running.broker.logged).toContainEqual(
    expect.objectContaining({ fields: expect.objectContaining({ alarm: "disk" }) }),
  );

  expect(await withTimePassing(running, take(running, "q", 600))).toEqual(upTo(600));
  await withTimePassing(running, pending);
  await running.client.close();

  const after = await start(full.cutPower());
  expect([await after.client.queue("q").receive(), await take(after, "later", 1)]).toEqual([undefined, [0]]);
  await after.broker.close();
});

test("non-persistent messages beyond the memory limit spill to disk, come back in order, and leave no file", async () => {
  const disk = new SimulatedDisk({ seed: 3 });
  const running = await start(disk, { memory: "2MB" });
  await Promise.all(upTo(600).map((index) => running.client.queue("q").send(body(index), { persistent: false })));
  expect(disk.usedBytes).toBeGreaterThan(10 * MB);

  expect(await take(running, "q", 600)).toEqual(upTo(600));
  await vi.waitFor(async () => expect((await disk.list()).filter((name) => !name.startsWith("journal"))).toEqual([]));
  await running.broker.close();
});

test("a restart clears away what had been spilled", async () => {
  const disk = new SimulatedDisk({ seed: 4 });
  const before = await start(disk, { memory: "2MB" });
  await Promise.all(upTo(300).map((index) => before.client.queue("q").send(body(index), { persistent: false })));
  await before.client.close();

  const survivor = disk.killProcess();
  expect(survivor.usedBytes).toBeGreaterThan(5 * MB);
  await using after = (await start(survivor)).broker;
  expect(survivor.usedBytes).toBeLessThan(2 * MB);
  expect(await (await connect(after)).queue("q").receive()).toBeUndefined();
});

test("a backlog of many times the memory limit survives a power cut, and is read back in order", async () => {
  const disk = new SimulatedDisk({ seed: 5 });
  const before = await start(disk, { memory: "2MB" });
  await Promise.all(upTo(1000).map((index) => before.client.queue("q").send(body(index))));

  const after = await start(disk.cutPower(), { memory: "2MB" });
  expect(await take(after, "q", 1000)).toEqual(upTo(1000));
  await after.broker.close();
});

test("with two alarms, clearing one lets nobody go", async () => {
  const disk = new SimulatedDisk({ seed: 6, capacityBytes: 100 * MB });
  const before = await start(disk);
  await Promise.all(upTo(3000).map((index) => before.client.queue("q").send(String(index))));
  const cramped = disk.killProcess();
  cramped.capacityBytes = cramped.usedBytes + 3 * MB;

  const running = await start(cramped, { memory: "100KB" });
  const alarms = (message: string) =>
    running.broker.logged.filter((line) => line.message === message).map((line) => line.fields?.alarm);
  const { pending } = await sendUntilHeld(running, "later", /being held back/);
  expect(alarms("Producers are being held back")).toEqual(["memory", "disk"]);

  cramped.capacityBytes = 100 * MB;
  await withTimePassing(
    running,
    vi.waitUntil(() => alarms("An alarm has cleared").includes("disk"), 20_000),
  );
  expect(await running.client.queue("later").receive()).toBeUndefined();

  await withTimePassing(running, Promise.all([take(running, "q", 3000), pending]));
  await running.broker.close();
});
