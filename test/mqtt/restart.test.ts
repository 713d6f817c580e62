import { expect, onTestFinished, test } from "vitest";
import { SimulatedDisk } from "../../src/store/disk/simulated-disk.ts";
import { FakeClock, startTestBroker } from "../support/index.ts";
import { connectRaw, LASTING, payloads, publish } from "./clients.ts";

const SESSION = { clientId: "s", ...LASTING };
const PUBLISHER = { clientId: "p", ...LASTING };

/** A broker that can be restarted, after a clean stop or a power cut. Its disk takes a turn for each step. */
async function machine(seed = 1) {
  const clock = new FakeClock();
  let disk = new SimulatedDisk({ seed, defer: (step) => setImmediate(step) });
  let broker = await startTestBroker({ clock, disk });
  onTestFinished(() => broker.close());
  return {
    clock,
    connect: (fields) => connectRaw(broker, fields),
    async restart(how, downMs = 0) {
      if (how === "a clean stop") await broker.close();
      disk = disk.cutPower();
      // After a power cut it cannot finish closing, since its disk answers no more.
      void broker.close();
      await new Promise(setImmediate);
      this.clock = new FakeClock(this.clock.now() + downMs);
      broker = await startTestBroker({ clock: this.clock, disk });
    },
  };
}

const ENDINGS = ["a clean stop", "a power cut"];

test.for(ENDINGS)("subscriptions, their options and their messages survive %s", async (how) => {
  const host = await machine();
  const before = await host.connect(SESSION);
  await before.subscribe("a/+", 1, { rap: true, properties: { subscriptionIdentifier: 4 } });
  await before.subscribe("$share/g/b", 1, { properties: { subscriptionIdentifier: 5 } });
  await before.subscribe("ended");
  await before.unsubscribe("ended");
  await before.drop();
  const publisher = await host.connect();
  await publisher.publish("a/1", "own", { qos: 2, retain: true, properties: { userProperties: { k: "v" } } });
  await publisher.publish("b", "shared");
  await host.restart(how);
  await (await host.connect()).publish("ended", "unheard");

  const after = await host.connect(SESSION);
  expect((await after.take(2)).sort((one, other) => one.topic.localeCompare(other.topic))).toMatchObject([
    { topic: "a/1", qos: 1, retain: true, properties: { subscriptionIdentifier: 4, userProperties: { k: "v" } } },
    { topic: "b", qos: 1, properties: { subscriptionIdentifier: 5 } },
  ]);
  expect(await after.rest()).toEqual([]);
});

test.for(ENDINGS)("deliveries go on where they were after %s, under the same identifiers", async (how) => {
  const host = await machine();
  const [before, publisher] = [await host.connect(SESSION), await host.connect()];
  await before.subscribe("t", 2);
  for (const qos of [2, 2, 2, 1]) await publisher.publish("t", "x", { qos });
  const ids = (await before.take(4)).map(({ messageId }) => messageId);
  for (const messageId of [ids[1], ids[0]]) await before.ask({ cmd: "pubrec", messageId });
  await host.restart(how);

  expect(await (await host.connect(SESSION)).take(4)).toMatchObject([
    { cmd: "pubrel", messageId: ids[1] },
    { cmd: "pubrel", messageId: ids[0] },
    { cmd: "publish", messageId: ids[2], qos: 2, dup: true },
    { cmd: "publish", messageId: ids[3], qos: 1, dup: true },
  ]);
});

test.for([0, 1, 2, 3, 4, 5, 6, 7])("QoS 2 is exactly once with a power cut %i turns after the send", async (turns) => {
  const host = await machine(turns);
  const subscriber = await host.connect(SESSION);
  await subscriber.subscribe("t");
  await subscriber.drop();
  const before = await host.connect(PUBLISHER);
  before.send(publish("t", "first", { qos: 2, messageId: 7 }));
  for (let turn = 0; turn < turns; turn++) await new Promise(setImmediate);
  await host.restart("a power cut");

  const after = await host.connect(PUBLISHER);
  await after.publish("t", "first", { qos: 2, messageId: 7, dup: true });
  await after.ask({ cmd: "pubrel", messageId: 7 });
  await host.restart("a power cut");
  await (await host.connect(PUBLISHER)).publish("t", "second", { qos: 2, messageId: 7 });

  const reader = await host.connect(SESSION);
  expect(payloads([...(await reader.take(2)), ...(await reader.rest())])).toEqual(["first", "second"]);
});

test("a retained message, and its clearing, are durable by PUBACK", async () => {
  const host = await machine();
  const publisher = await host.connect();
  for (const topic of ["kept", "cleared"]) await publisher.publish(topic, "x", { retain: true });
  await publisher.publish("cleared", "", { retain: true });
  await host.restart("a power cut");

  const client = await host.connect(SESSION);
  await client.subscribe("#");
  await host.restart("a power cut");
  const back = await host.connect(SESSION);
  expect([await back.next(), ...(await back.rest())]).toMatchObject([{ topic: "kept", retain: true }]);
});

test("a clean start is durable by CONNACK", async () => {
  const host = await machine();
  await host.connect(SESSION);
  await host.connect({ clientId: "s", clean: true });
  await host.restart("a power cut");

  expect((await host.connect(SESSION)).connack.sessionPresent).toBe(false);
});

test("time spent down counts toward expiry, but for a session that was connected at a crash", async () => {
  const host = await machine();
  await (await host.connect({ ...SESSION, clientId: "left" })).drop();
  await host.connect(SESSION);
  await host.restart("a power cut", 3_600_000);

  expect((await host.connect({ ...SESSION, clientId: "left" })).connack.sessionPresent).toBe(false);
  expect((await host.connect(SESSION)).connack.sessionPresent).toBe(true);
});

test.for(ENDINGS)("a lasting session's will goes out once, its delay after %s", async (how) => {
  const host = await machine();
  const will = { topic: "status", payload: "gone", qos: 1, properties: { willDelayInterval: 30 } };
  await host.connect({ ...SESSION, will });
  await host.restart(how);
  const watcher = await host.connect(PUBLISHER);
  await watcher.subscribe("status");
  expect(await watcher.rest()).toEqual([]);
  host.clock.advance(30_000);
  await watcher.next();
  await host.restart("a power cut");

  const back = await host.connect(PUBLISHER);
  await back.publish("unheard", "");
  expect(payloads([await back.next(), ...(await back.rest())])).toEqual(["gone"]);
});

test("a clean stop tells clients why, and publishes their wills", async () => {
  const host = await machine();
  const client = await host.connect({ will: { topic: "status", payload: "gone", qos: 1, retain: true } });
  await host.restart("a clean stop");
  const late = await host.connect();
  await late.subscribe("status");

  expect(await client.next()).toMatchObject({ cmd: "disconnect", reasonCode: 0x8b });
  expect(payloads([await late.next()])).toEqual(["gone"]);
});

test("a group whose members all ended with a crash is gone", async () => {
  const host = await machine();
  await (await host.connect()).subscribe("$share/g/t");
  await host.restart("a power cut");
  await (await host.connect()).publish("t", "unheard");
  const client = await host.connect();
  await client.subscribe("$share/g/t");

  expect(await client.rest()).toEqual([]);
});
