import { expect, test } from "vitest";
import { startTestBroker } from "../support/index.ts";
import { connectPacket, connectRaw, dial, LASTING, payloads, publish } from "./clients.ts";

const TOPICS = Array.from({ length: 20_000 }, (_, index) => `t/${index}`);
const subscribeTo = (topics) => ({
  cmd: "subscribe",
  messageId: 1,
  subscriptions: topics.map((topic) => ({ topic, qos: 1 })),
});

test("others are served during a long SUBSCRIBE, and the client's own later packets wait for it", async () => {
  await using broker = await startTestBroker();
  const [client, other] = await Promise.all([connectRaw(broker, { clientId: "c", ...LASTING }), connectRaw(broker)]);
  const [first, last] = [TOPICS[0], TOPICS.at(-1)];

  client.send(subscribeTo(TOPICS), publish(last, "own"));
  while (client.packets.items.length === 0) {
    other.send(publish(last, "other"));
    await other.publish(first, "other");
  }

  const [suback, ...delivered] = await client.rest();
  const fromOther = (topic) => delivered.filter((each) => each.topic === topic && String(each.payload) === "other");
  expect(suback.granted).toHaveLength(TOPICS.length);
  expect(fromOther(first).length).toBeGreaterThan(fromOther(last).length + 2);
  expect(payloads(delivered)).toContain("own");
});

test("a long UNSUBSCRIBE is answered for each filter, and ends them all", async () => {
  await using broker = await startTestBroker();
  const client = await connectRaw(broker);
  const topics = TOPICS.slice(0, 2000);

  client.send(subscribeTo(topics), { cmd: "unsubscribe", messageId: 2, unsubscriptions: [...topics, "never"] });
  client.send(publish(topics.at(-1), "late"));

  const [, unsuback] = await client.take(2);
  expect(unsuback.granted).toEqual([...topics.map(() => 0), 0x11]);
  expect(await client.rest()).toEqual([]);
});

test("each of many filters brings its retained messages", async () => {
  await using broker = await startTestBroker();
  const [client, publisher] = await Promise.all([connectRaw(broker), connectRaw(broker)]);
  publisher.send(...TOPICS.slice(0, 2999).map((topic) => publish(topic, "kept", { retain: true })));
  await publisher.publish("t/last", "kept", { retain: true });

  client.send(subscribeTo(["#", "t/#", "t/+"]));

  expect(await client.next()).toMatchObject({ granted: [1, 1, 1] });
  expect(payloads(await client.take(9000))).toEqual(Array(9000).fill("kept"));
});

test("what a device wrote behind a long SUBSCRIBE counts, though it has hung up", async () => {
  await using broker = await startTestBroker();
  const [watcher, device] = await Promise.all([connectRaw(broker), dial(broker)]);
  await watcher.subscribe("news");

  device.send(connectPacket(), subscribeTo(TOPICS.slice(0, 2000)), publish("news", "last words"));
  await device.drop();

  expect(payloads([await watcher.next()])).toEqual(["last words"]);
});

test.for([0, 20])("beside %i other filters, No Local has no say in how one's own message comes", async (others) => {
  await using broker = await startTestBroker();
  const [client, other] = await Promise.all([connectRaw(broker, { clientId: "c", ...LASTING }), connectRaw(broker)]);
  for (const topic of TOPICS.slice(0, others)) await client.subscribe(topic);
  await client.subscribe("a/+", 1, { nl: true, properties: { subscriptionIdentifier: 1 } });
  await client.subscribe("a/b", 0, { properties: { subscriptionIdentifier: 2 } });

  await other.publish("a/b", "theirs");
  client.send(publish("a/b", "own", { qos: 1, messageId: 1 }));

  const [theirs, own] = (await client.take(3)).filter(({ cmd }) => cmd === "publish");
  expect([theirs.qos, theirs.properties.subscriptionIdentifier.sort()]).toEqual([1, [1, 2]]);
  expect([own.qos, own.properties.subscriptionIdentifier]).toEqual([0, 2]);
});
