import { expect, test } from "vitest";
import { MAX_SHARED_SUBSCRIPTIONS, RECEIVE_MAXIMUM } from "../../src/protocols/mqtt/limits.ts";
import { startTestBroker } from "../support/index.ts";
import { connectPacket, connectRaw, dial, payloads, publish } from "./clients.ts";

const hex = (text) => Buffer.from(text.replaceAll(" ", ""), "hex");

test.for([
  ["a reserved packet type", hex("00 00"), 0x81, /starts with 0x0/],
  ["wrong flags", hex("80 07 0001 00 000174 00"), 0x81, /starts with 0x80/],
  ["a length of five bytes", hex("30 ffffffff01"), 0x81, /four bytes/],
  ["QoS 3", hex("36 06 000174 0001 00"), 0x81, /QoS 3/],
  ["DUP at QoS 0", hex("38 04 000174 00"), 0x81, /duplicate/],
  ["a packet identifier of 0", hex("32 06 000174 0000 00"), 0x82, /identifier is 0/],
  ["a topic longer than its packet", hex("30 03 000974"), 0x81, /middle of a field/],
  ["a surrogate in a topic", hex("30 06 0003eda080 00"), 0x81, /UTF-8/],
  ["NUL in a topic", hex("30 04 000100 00"), 0x81, /null character/],
  ["an empty topic", hex("30 03 0000 00"), 0x90, /empty/],
  ["a wildcard in a topic", publish("a/+", "x"), 0x90, /wildcard/],
  ["a wildcard in a response topic", publish("t", "x", { properties: { responseTopic: "#" } }), 0x90, /wildcard/],
  ["a property twice", hex("30 08 000174 04 0100 0100"), 0x82, /twice/],
  ["a subscription identifier in PUBLISH", hex("30 06 000174 02 0b01"), 0x81, /does not belong/],
  ["topic alias 0", hex("30 07 000174 03 230000"), 0x94, /alias 0/],
  ["too high a topic alias", publish("t", "x", { properties: { topicAlias: 1025 } }), 0x94, /alias 1025/],
  ["an unknown topic alias", publish("", "x", { properties: { topicAlias: 1 } }), 0x82, /not been set/],
  ["SUBSCRIBE with no filter", hex("82 03 0001 00"), 0x82, /no topic filter/],
  ["reserved subscription options", hex("82 07 0001 00 000174 40"), 0x81, /reserved/],
  ["No Local on a shared subscription", hex("82 10 0001 00 000a 2473686172652f672f74 04"), 0x82, /No Local/],
  ["PINGREQ with a body", hex("c0 01 00"), 0x81, /after its last field/],
  ["a second CONNECT", connectPacket(), 0x82, /second CONNECT/],
  ["AUTH", hex("f0 00"), 0x82, /AUTH/],
  ["the mere start of a PUBLISH over the limit", hex("30 ffffff7f"), 0x95, /over the limit/],
  ["the mere start of a huge SUBSCRIBE", hex("82 808040"), 0x95, /over the limit/],
])("%s ends that connection alone, with the reason", async ([, packet, reasonCode, reasonString]) => {
  await using broker = await startTestBroker();
  const [client, bystander] = await Promise.all([connectRaw(broker), connectRaw(broker)]);
  await bystander.subscribe("#");

  const answer = await client.ask(packet);
  expect(answer).toMatchObject({ cmd: "disconnect", reasonCode });
  expect(answer.properties.reasonString).toMatch(reasonString);
  await client.closed;
  expect(await bystander.rest()).toEqual([]);
});

test.for([
  ["an unknown level", 4, hex("10 0c 00044d515454 06 02 0000 0000"), [1]],
  ["no client id for a lasting session", 4, hex("10 0c 00044d515454 04 00 0000 0000"), [2]],
  ["the reserved flag", 4, hex("10 0c 00044d515454 04 03 0000 0000"), []],
  ["a password without a name", 4, hex("10 0e 00044d515454 04 42 0000 0000 0000"), []],
  ["the mere start of a huge CONNECT", 4, hex("10 808010"), []],
  ["a will's flags without a will", 5, hex("10 0d 00044d515454 05 22 0000 00 0000"), [0x81]],
  ["a Receive Maximum of 0", 5, hex("10 10 00044d515454 05 02 0000 03210000 0000"), [0x82]],
  ["too long a client id", 5, connectPacket({ clientId: "x".repeat(1025) }), [0x85]],
  ["an authentication method", 5, connectPacket({ properties: { authenticationMethod: "SCRAM-SHA-1" } }), [0x8c]],
  ["a wildcard in the will's topic", 5, connectPacket({ will: { topic: "#", payload: "x" } }), [0x90]],
])("a CONNECT with %s is refused, and what follows it is ignored", async ([, level, packet, codes]) => {
  await using broker = await startTestBroker();
  const [client, bystander] = await Promise.all([dial(broker, level), connectRaw(broker)]);
  await bystander.subscribe("#");
  client.send(packet, publish("t", "x"));
  await client.closed;

  expect(client.packets.items.map((connack) => connack.reasonCode ?? connack.returnCode)).toEqual(codes);
  expect(await bystander.rest()).toEqual([]);
});

test.for([
  [5, 0x8f],
  [4, 0x80],
])("at level %i a filter that cannot be used is refused alone", async ([protocolVersion, refused]) => {
  await using broker = await startTestBroker();
  const client = await connectRaw(broker, { protocolVersion });
  const bad = ["a/#/b", "a+", "$share/g", "$share//t", "$share/+/t", "$queue/q", "$temp/5", "/".repeat(256)];
  const subscriptions = [...bad, "good"].map((topic) => ({ topic, qos: 1 }));

  const { granted } = await client.ask({ cmd: "subscribe", messageId: 1, subscriptions });
  expect(granted).toEqual([...bad.map(() => refused), 1]);
});

const FULL = { queues: { full: { maxMessages: 1, whenFull: "reject" } } };

test("version 5 is told why each message was refused, in order, and goes on", async () => {
  await using broker = await startTestBroker(FULL);
  const client = await connectRaw(broker);
  client.send(
    publish("$queue/full", "fits", { qos: 1, messageId: 1 }),
    publish("$queue/full", "unanswered"),
    publish("$queue/full", "x", { qos: 2, messageId: 2 }),
    publish("$queue", "x", { qos: 1, messageId: 3 }),
    publish("t", "x", { qos: 1, messageId: 4, properties: { userProperties: { "x-delay": "soon" } } }),
  );
  const answers = await client.take(4);

  expect(answers.map(({ messageId }) => messageId)).toEqual([1, 2, 3, 4]);
  expect(answers.map(({ reasonCode }) => reasonCode)).toEqual([0, 0x97, 0x90, 0x83]);
  expect(answers[3].properties.reasonString).toMatch(/x-delay must be/);
  expect(broker.logged.filter(({ message }) => message.includes("QoS 0 was refused"))).toHaveLength(1);
  await client.subscribe("t", 0);
  client.send(publish("t", "new", { qos: 2, messageId: 2 }));
  expect(payloads((await client.rest()).filter(({ cmd }) => cmd === "publish"))).toEqual(["new"]);
});

test("an older client gets no acknowledgement for a refused message, only for those before it", async () => {
  await using broker = await startTestBroker(FULL);
  const client = await connectRaw(broker, { protocolVersion: 4 });
  client.send(...[1, 2, 3].map((messageId) => publish("$queue/full", "x", { qos: 1, messageId })));
  await client.closed;

  expect(client.packets.items).toMatchObject([{ cmd: "puback", messageId: 1 }]);
});

test.for([{ requestProblemInformation: false }, { maximumPacketSize: 30 }])(
  "a client with %j gets the reason code without the words",
  async (properties) => {
    await using broker = await startTestBroker();
    const client = await connectRaw(broker, { clientId: "c", properties });

    const answer = await client.publish("$queue", "x");
    expect([answer.reasonCode, answer.properties]).toEqual([0x90, undefined]);
  },
);

test("more unreleased QoS 2 messages than Receive Maximum end the connection", async () => {
  await using broker = await startTestBroker();
  const client = await connectRaw(broker);
  client.send(...Array.from({ length: RECEIVE_MAXIMUM }, (_, at) => publish("t", "", { qos: 2, messageId: at + 1 })));
  await client.take(RECEIVE_MAXIMUM);

  expect(await client.publish("t", "", { qos: 2, messageId: 65_535 })).toMatchObject({ reasonCode: 0x93 });
});

test("a session's shared subscriptions are limited", async () => {
  await using broker = await startTestBroker();
  const client = await connectRaw(broker);
  const count = MAX_SHARED_SUBSCRIPTIONS + 1;
  const subscriptions = Array.from({ length: count }, (_, at) => ({ topic: `$share/${at}/t`, qos: 0 }));

  const { granted } = await client.ask({ cmd: "subscribe", messageId: 1, subscriptions });
  expect(granted.slice(-2)).toEqual([0, 0x97]);
});

test("an alias for a name that was refused does not fall back on its earlier topic", async () => {
  await using broker = await startTestBroker();
  const client = await connectRaw(broker);
  const reasons = [];
  for (const topic of ["t", "$queue", ""]) {
    reasons.push((await client.publish(topic, "x", { properties: { topicAlias: 1 } })).reasonCode);
  }

  expect(reasons).toEqual([0, 0x90, 0x90]);
});
