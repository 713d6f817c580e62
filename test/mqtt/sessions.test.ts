import { expect, test } from "vitest";
import { FakeClock, startTestBroker } from "../support/index.ts";
import { connectRaw, LASTING, payloads, publish } from "./clients.ts";

const SESSION = { clientId: "s", ...LASTING };
const expiring = (sessionExpiryInterval) => ({ ...SESSION, properties: { sessionExpiryInterval } });

async function isPresent(broker, fields = SESSION) {
  const client = await connectRaw(broker, fields);
  await client.drop();
  return client.connack.sessionPresent;
}

test.for([4, 5])("at level %i a lasting session gathers QoS 1 and 2, until a clean start", async (protocolVersion) => {
  await using broker = await startTestBroker();
  const fields = { ...SESSION, protocolVersion };
  const first = await connectRaw(broker, fields);
  await first.subscribe("t", 2);
  await first.drop();
  const publisher = await connectRaw(broker);
  publisher.send(publish("t", "zero"));
  await publisher.publish("t", "one");
  await publisher.publish("t", "two", { qos: 2 });

  const second = await connectRaw(broker, fields);
  expect([first.connack.sessionPresent, second.connack.sessionPresent]).toEqual([false, true]);
  expect(payloads(await second.rest())).toEqual(["one", "two"]);
  const third = await connectRaw(broker, { ...fields, clean: true });
  await publisher.publish("t", "unheard");
  expect([third.connack.sessionPresent, await third.rest()]).toEqual([false, []]);
});

test("a session expires on time, counted from when its connection closed", async () => {
  const clock = new FakeClock();
  await using broker = await startTestBroker({ clock });
  const client = await connectRaw(broker, expiring(60));
  clock.advance(100_000);
  await client.drop();

  clock.advance(59_999);
  expect(await isPresent(broker, expiring(60))).toBe(true);
  clock.advance(60_000);
  expect(await isPresent(broker)).toBe(false);
});

test("DISCONNECT may change the expiry, but not from 0", async () => {
  await using broker = await startTestBroker();
  const lasting = await connectRaw(broker, SESSION);
  lasting.send({ cmd: "disconnect", reasonCode: 0, properties: { sessionExpiryInterval: 0 } });
  await lasting.closed;
  const passing = await connectRaw(broker, expiring(0));
  const answer = await passing.ask({ cmd: "disconnect", reasonCode: 0, properties: { sessionExpiryInterval: 9 } });

  expect([passing.connack.sessionPresent, answer.reasonCode, await isPresent(broker)]).toEqual([false, 0x82, false]);
});

test("subscriptionExpiry caps a session's life, and CONNACK says so", async () => {
  const clock = new FakeClock();
  await using broker = await startTestBroker({ clock, topics: { "$sessions.#": { subscriptionExpiry: "1m" } } });
  const client = await connectRaw(broker, SESSION);
  await client.drop();
  clock.advance(60_000);

  expect([client.connack.properties.sessionExpiryInterval, await isPresent(broker)]).toEqual([60, false]);
});

test("a new connection takes over, and gets what was in flight again under the same identifiers", async () => {
  await using broker = await startTestBroker();
  const [old, publisher] = await Promise.all([connectRaw(broker, SESSION), connectRaw(broker)]);
  await old.subscribe("t", 2);
  for (const qos of [1, 1, 2, 2]) await publisher.publish("t", "x", { qos });
  const [acked, unacked, received, unreceived] = await old.take(4);
  old.send({ cmd: "puback", messageId: acked.messageId });
  await old.ask({ cmd: "pubrec", messageId: received.messageId });

  const next = await connectRaw(broker, SESSION);
  expect(await old.next()).toMatchObject({ cmd: "disconnect", reasonCode: 0x8e });
  await old.closed;
  expect(await next.rest()).toMatchObject([
    { cmd: "pubrel", messageId: received.messageId },
    { cmd: "publish", messageId: unacked.messageId, qos: 1, dup: true },
    { cmd: "publish", messageId: unreceived.messageId, qos: 2, dup: true },
  ]);
  expect([acked.dup, unreceived.dup]).toEqual([false, false]);
});

test("what was begun is finished at its QoS, though the subscription has ended or changed", async () => {
  await using broker = await startTestBroker();
  const limited = { ...SESSION, properties: { sessionExpiryInterval: 60, receiveMaximum: 2 } };
  const [before, publisher] = await Promise.all([connectRaw(broker, limited), connectRaw(broker)]);
  await before.subscribe("ended", 1);
  await before.subscribe("changed", 2);
  for (const topic of ["ended", "changed", "ended"]) await publisher.publish(topic, "x", { qos: 2 });
  await before.take(2);
  await before.unsubscribe("ended");
  await before.subscribe("changed", 0);

  const after = await connectRaw(broker, SESSION);
  expect((await after.rest()).map(({ topic, qos }) => [topic, qos])).toEqual([
    ["ended", 1],
    ["changed", 2],
  ]);
});

test("a QoS 2 message that is repeated before its PUBREL is delivered once", async () => {
  await using broker = await startTestBroker();
  const [client, publisher] = await Promise.all([connectRaw(broker), connectRaw(broker)]);
  await client.subscribe("t", 0);
  await publisher.publish("t", "first", { qos: 2, messageId: 5 });
  const again = await publisher.publish("t", "first", { qos: 2, messageId: 5, dup: true });
  const completions = [await publisher.ask({ cmd: "pubrel", messageId: 5 })];
  completions.push(await publisher.ask({ cmd: "pubrel", messageId: 5 }));
  await publisher.publish("t", "second", { qos: 2, messageId: 5 });

  expect(again).toMatchObject({ cmd: "pubrec", messageId: 5, reasonCode: 0 });
  expect(completions.map(({ reasonCode }) => reasonCode)).toEqual([0, 0x92]);
  expect(payloads(await client.rest())).toEqual(["first", "second"]);
});

test("a client with no id is given one of its own", async () => {
  await using broker = await startTestBroker();
  const clients = await Promise.all([connectRaw(broker), connectRaw(broker)]);
  const ids = clients.map(({ connack }) => connack.properties.assignedClientIdentifier);

  expect(ids).toEqual([expect.stringMatching(/./), expect.not.stringContaining(ids[0])]);
});

test("a client is dropped after one and a half times its keep-alive, and not before", async () => {
  const clock = new FakeClock();
  await using broker = await startTestBroker({ clock });
  const client = await connectRaw(broker, { keepalive: 10 });
  clock.advance(14_900);
  expect((await client.ask({ cmd: "pingreq" })).cmd).toBe("pingresp");
  clock.advance(20_000);

  expect(await client.next()).toMatchObject({ cmd: "disconnect", reasonCode: 0x8d });
});
