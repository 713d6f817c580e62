import { expect, test } from "vitest";
import { connectStomp } from "../stomp/clients.ts";
import { FakeClock, startTestBroker } from "../support/index.ts";
import { connectMqtt, connectPacket, connectRaw, dial, LASTING, payloads, publish } from "./clients.ts";

test.for([3, 4, 5])("at level %i a message goes out at the lower of its QoS and the subscription's", async (level) => {
  await using broker = await startTestBroker();
  const publisher = await connectMqtt(broker, { protocolVersion: level });
  for (const granted of [0, 1, 2]) {
    const subscriber = await connectMqtt(broker, { protocolVersion: level });
    await subscriber.subscribeAsync(`room/${granted}/+`, { qos: granted });
    for (const qos of [0, 1, 2]) await publisher.publishAsync(`room/${granted}/heat`, `at ${qos}`, { qos });

    const got = await subscriber.messages.take(3);
    expect(got.map(({ topic, qos, payload }) => [topic, qos, String(payload)])).toEqual(
      [0, 1, 2].map((qos) => [`room/${granted}/heat`, Math.min(qos, granted), `at ${qos}`]),
    );
  }
});

test.for([1, 2])("thousands of messages at QoS %i reach a lasting session once each, in order", async (qos) => {
  await using broker = await startTestBroker();
  const subscriber = await connectMqtt(broker, { clientId: "s", ...LASTING });
  await subscriber.subscribeAsync("n", { qos });
  const publisher = await connectMqtt(broker, { clientId: "p", ...LASTING });
  const sent = Array.from({ length: 3000 }, (_, index) => String(index));

  await Promise.all(sent.map((payload) => publisher.publishAsync("n", payload, { qos })));

  expect(payloads(await subscriber.messages.take(sent.length))).toEqual(sent);
});

test("a topic arrives as it was written, live and retained", async () => {
  await using broker = await startTestBroker();
  const topics = ["spBv1.0/a.b", "/a", "a//b", "a/", "/", "*/>", "a/*", "a\\,b", "50%/%2F/%252F", "\ufeffé/ 😀"];
  const [publisher, live, late] = await Promise.all([1, 2, 3].map(() => connectRaw(broker)));
  await live.subscribe("#", 0);
  for (const topic of topics) await publisher.publish(topic, "x", { retain: true });

  expect((await live.rest()).map(({ topic }) => topic)).toEqual(topics);
  await late.subscribe("#", 0);
  expect((await late.rest()).map(({ topic }) => topic).sort()).toEqual(topics.toSorted());
});

const TOPICS = ["a", "a/b", "a/b/c", "a.b", "/b", "a/", "*/b", "$app/b"];

test.for([
  ["a/#", ["a", "a/b", "a/b/c", "a/"]],
  ["+/b", ["a/b", "/b", "*/b"]],
  ["a/+", ["a/b", "a/"]],
  ["+", ["a", "a.b"]],
  ["*/b", ["*/b"]],
  ["#", TOPICS.slice(0, -1)],
  ["$app/#", ["$app/b"]],
])("the filter %s matches what MQTT says: live, shared and retained", async ([filter, expected]) => {
  await using broker = await startTestBroker();
  const [publisher, live, shared, late] = await Promise.all([1, 2, 3, 4].map(() => connectRaw(broker)));
  await live.subscribe(filter, 0);
  await shared.subscribe(`$share/g/${filter}`, 0);
  for (const topic of TOPICS) await publisher.publish(topic, "x", { retain: true });
  await late.subscribe(filter, 0);

  for (const client of [live, shared, late]) {
    expect((await client.rest()).map(({ topic }) => topic).sort()).toEqual(expected.toSorted());
  }
});

test.for([0, 20])("overlapping filters, among %i others, give one copy at the highest QoS", async (others) => {
  await using broker = await startTestBroker();
  const [publisher, client] = await Promise.all([connectRaw(broker), connectRaw(broker)]);
  for (let index = 0; index < others; index++) await client.subscribe(`other/${index}`);
  await client.subscribe("a/#", 0, { properties: { subscriptionIdentifier: 7 } });
  await client.subscribe("a/+", 1, { properties: { subscriptionIdentifier: 300_000 } });
  await publisher.publish("a/b", "both");
  const [both, ...more] = await client.rest();
  await client.unsubscribe("a/+");
  await publisher.publish("a/b", "one");

  expect([both.qos, both.properties.subscriptionIdentifier.toSorted(), more]).toEqual([1, [300_000, 7], []]);
  expect(await client.rest()).toMatchObject([{ qos: 0, properties: { subscriptionIdentifier: 7 } }]);
});

test("properties reach version 5 unaltered, and an older client gets the payload alone", async () => {
  await using broker = await startTestBroker();
  const [publisher, modern] = await Promise.all([connectRaw(broker), connectRaw(broker)]);
  const old = await connectRaw(broker, { protocolVersion: 4 });
  await Promise.all([modern.subscribe("t"), old.subscribe("t")]);
  const properties = {
    payloadFormatIndicator: true,
    contentType: "text/csv",
    responseTopic: "replies/1",
    correlationData: Buffer.of(0, 255),
    userProperties: { b: ["2", "1"], a: "3" },
  };
  await publisher.publish("t", "x,y", { properties });

  const got = await modern.next();
  expect(got.properties).toEqual(properties);
  expect(Object.keys(got.properties.userProperties)).toEqual(["b", "a"]);
  expect(payloads([got, await old.next()])).toEqual(["x,y", "x,y"]);
});

test("a retained message is replaced, sent after SUBACK as the options say, and cleared by an empty one", async () => {
  await using broker = await startTestBroker();
  const [publisher, client] = await Promise.all([connectRaw(broker), connectRaw(broker)]);
  await publisher.publish("t", "old", { retain: true });
  await publisher.publish("t", "new", { retain: true });
  await publisher.publish("t", "passing");
  const subscribed = async (filter, options) => {
    expect((await client.subscribe(filter, 0, options)).cmd).toBe("suback");
    return (await client.rest()).map(({ payload, retain }) => [String(payload), retain]);
  };

  expect(await subscribed("t", { rh: 1 })).toEqual([["new", true]]);
  expect(await subscribed("t", { rh: 1 })).toEqual([]);
  expect(await subscribed("t", { rh: 0 })).toEqual([["new", true]]);
  expect(await subscribed("+", { rh: 2 })).toEqual([]);
  expect(await subscribed("$share/g/other")).toEqual([]);
  await publisher.publish("t", "", { retain: true });
  expect(await client.rest()).toMatchObject([{ payload: Buffer.of(), retain: false }]);
  expect(await subscribed("t")).toEqual([]);
});

test("Retain As Published keeps the flag, and No Local leaves out one's own", async () => {
  await using broker = await startTestBroker();
  const [one, other] = await Promise.all([connectRaw(broker), connectRaw(broker)]);
  await one.subscribe("t", 0, { nl: true });
  await other.subscribe("t", 0, { rap: true });
  await one.publish("t", "x", { retain: true });

  expect(await other.rest()).toMatchObject([{ retain: true }]);
  expect(await one.rest()).toEqual([]);
});

test("topic aliases work in both directions, within the client's maximum", async () => {
  await using broker = await startTestBroker();
  const publisher = await connectRaw(broker);
  const client = await connectRaw(broker, { properties: { topicAliasMaximum: 1 } });
  await client.subscribe("#", 0);
  for (const topic of ["a", "", "b", ""]) await publisher.publish(topic, "x", { properties: { topicAlias: 9 } });

  expect((await client.rest()).map(({ topic, properties }) => [topic, properties?.topicAlias])).toEqual([
    ["a", 1],
    ["", 1],
    ["b", undefined],
    ["b", undefined],
  ]);
});

test("a waiting message expires, and one that has not says how long it has left", async () => {
  const clock = new FakeClock();
  await using broker = await startTestBroker({ clock });
  const before = await connectRaw(broker, { clientId: "s", ...LASTING });
  await before.subscribe("t");
  await before.drop();
  const publisher = await connectRaw(broker);
  await publisher.publish("t", "brief", { properties: { messageExpiryInterval: 5 } });
  await publisher.publish("t", "long", { properties: { messageExpiryInterval: 60 } });
  clock.advance(10_000);

  const after = await connectRaw(broker, { clientId: "s", ...LASTING });
  expect(await after.rest()).toMatchObject([
    { payload: Buffer.from("long"), properties: { messageExpiryInterval: 50 } },
  ]);
});

test("user properties delay a message and drop a repeat", async () => {
  const clock = new FakeClock();
  await using broker = await startTestBroker({ clock });
  const [publisher, client] = await Promise.all([connectRaw(broker), connectRaw(broker)]);
  await client.subscribe("t");
  const properties = { userProperties: { "x-delay": "5000", "x-dedup-id": "1" } };
  for (const payload of ["first", "repeat"]) await publisher.publish("t", payload, { properties });
  expect(await client.rest()).toEqual([]);
  clock.advance(5000);

  const got = [await client.next(), ...(await client.rest())];
  expect(payloads(got)).toEqual(["first"]);
  expect(got[0].properties.userProperties).toEqual({ "x-dedup-id": "1" });
});

test("a device may write CONNECT, PUBLISH and DISCONNECT at once and hang up", async () => {
  await using broker = await startTestBroker();
  const client = await connectRaw(broker);
  await client.subscribe("t");
  const device = await dial(broker);
  const will = { topic: "t", payload: "will" };
  device.send(connectPacket({ clientId: "d", will, ...LASTING }), publish("t", "reading"), { cmd: "disconnect" });
  await device.drop();

  expect(payloads([await client.next(), ...(await client.rest())])).toEqual(["reading"]);
});

test("a user name of vhost:user chooses a virtual host, with topics and client ids of its own", async () => {
  await using broker = await startTestBroker({ vhosts: { lab: {} } });
  const inLab = await connectRaw(broker, { clientId: "same", username: "lab:ann" });
  const outside = await connectRaw(broker, { clientId: "same", username: "urn:ann" });
  await Promise.all([inLab.subscribe("t"), outside.subscribe("t")]);
  await (await connectRaw(broker, { username: "lab:bob" })).publish("t", "x");

  expect([payloads(await inLab.rest()), await outside.rest()]).toEqual([["x"], []]);
});

test("$queue/ reaches a queue, and a level that MQTT cannot carry is spelt so that it can be sent back", async () => {
  await using broker = await startTestBroker();
  const stomp = await connectStomp(broker);
  const client = await connectRaw(broker);
  await client.subscribe("in/+");
  const replies = await stomp.subscribe("/queue/a/b.c+d");
  await stomp.send("/topic/in.x/y", "question", { "reply-to": "/queue/a/b.c+d", persistent: "true" });

  const request = await client.next();
  expect(request).toMatchObject({ topic: "in/x%2Fy", qos: 1, properties: { responseTopic: "$queue/a%2Fb/c%2Bd" } });
  await client.publish(request.properties.responseTopic, "answer");
  expect((await replies.next()).body).toBe("answer");
});

test("what another protocol publishes to a pattern goes only to filters that match it as a name", async () => {
  await using broker = await startTestBroker();
  const [wide, narrow] = await Promise.all([connectRaw(broker), connectRaw(broker)]);
  await Promise.all([wide.subscribe("+/b"), narrow.subscribe("a/b")]);
  await (await connectStomp(broker)).send("/topic/*.b", "x");

  expect([await wide.rest(), await narrow.rest()]).toMatchObject([[{ topic: "*/b" }], []]);
});

test("a topic that keeps its history gives a new subscription its latest message", async () => {
  await using broker = await startTestBroker({ topics: { t: { history: { size: "1MB" } } } });
  const [publisher, client] = await Promise.all([connectRaw(broker), connectRaw(broker)]);
  for (const payload of ["old", "new"]) await publisher.publish("t", payload, { retain: true });
  await client.subscribe("t");

  expect(payloads(await client.rest())).toEqual(["new"]);
});
