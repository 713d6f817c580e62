import { expect, test } from "vitest";
import { FakeClock, startTestBroker } from "../support/index.ts";
import { connectRaw, payloads } from "./clients.ts";

const device = (willDelayInterval, sessionExpiryInterval) => ({
  clientId: "device",
  clean: false,
  properties: { sessionExpiryInterval },
  will: { topic: "status", payload: "gone", qos: 1, properties: { willDelayInterval } },
});

async function watching(broker) {
  const watcher = await connectRaw(broker);
  await watcher.subscribe("status", 0);
  return async () => payloads(await watcher.rest());
}

test.for([
  ["the socket closing", ["gone"], (client) => client.socket.end()],
  ["a malformed packet", ["gone"], (client) => client.send(Buffer.of(0, 0))],
  ["DISCONNECT with will", ["gone"], (client) => client.send({ cmd: "disconnect", reasonCode: 4 })],
  ["a takeover", ["gone"], (_client, broker) => connectRaw(broker, device(0, 60))],
  ["a normal DISCONNECT", [], (client) => client.send({ cmd: "disconnect" })],
])("after %s the wills published are %j", async ([, expected, leave]) => {
  await using broker = await startTestBroker();
  const heard = await watching(broker);
  const client = await connectRaw(broker, device(0, 60));
  await leave(client, broker);
  await client.closed;

  expect(await heard()).toEqual(expected);
});

test("a will keeps its QoS, retain flag and properties", async () => {
  await using broker = await startTestBroker();
  const properties = { contentType: "text/plain", userProperties: { why: "power" } };
  const will = { topic: "status", payload: "gone", qos: 2, retain: true, properties };
  await (await connectRaw(broker, { will })).drop();
  const late = await connectRaw(broker);
  await late.subscribe("status", 2);

  expect(await late.next()).toMatchObject({ ...will, payload: Buffer.from("gone") });
});

test.for([
  ["its delay", device(30, 60), 30_000],
  ["the session's end, if that is sooner", device(90, 60), 60_000],
])("a will waits for %s, and goes out once", async ([, fields, dueMs]) => {
  const clock = new FakeClock();
  await using broker = await startTestBroker({ clock });
  const heard = await watching(broker);
  await (await connectRaw(broker, fields)).drop();

  clock.advance(dueMs - 1);
  expect(await heard()).toEqual([]);
  clock.advance(1);
  expect(await heard()).toEqual(["gone"]);
  clock.advance(100_000);
  expect(await heard()).toEqual([]);
});

test.for([
  [false, []],
  [true, ["gone"]],
])("coming back within the delay, with Clean Start %s, publishes %j", async ([clean, expected]) => {
  const clock = new FakeClock();
  await using broker = await startTestBroker({ clock });
  const heard = await watching(broker);
  await (await connectRaw(broker, device(30, 60))).drop();
  await connectRaw(broker, { clientId: "device", clean });
  clock.advance(100_000);

  expect(await heard()).toEqual(expected);
});
