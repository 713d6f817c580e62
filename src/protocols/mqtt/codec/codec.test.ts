import fc from "fast-check";
import { generate } from "mqtt-packet";
import { expect, test } from "vitest";
import { BrokerError } from "../../../message/errors.ts";
import { LARGE_BODY_BYTES } from "../../../message/large-body.ts";
import { readConnect, readVersion } from "./connect.ts";
import { decodeString, FieldReader } from "./fields.ts";
import { CONNECT, DISCONNECT, PUBLISH, qosOf, SUBSCRIBE, TYPE_BITS, UNSUBSCRIBE } from "./packet.ts";
import { encodeProperties, findProperty, readPropertyList } from "./properties.ts";
import { MESSAGE_PROPERTIES, readPublish } from "./publish.ts";
import { readAckReason, readDisconnect, readSubscribe, readUnsubscribe } from "./requests.ts";
import { PacketSplitter } from "./splitter.ts";

const SEEDED = { seed: 5, numRuns: 300 };

/** In mqtt-packet's shape, as far as the generated packets go. */
function read(first, reader, version) {
  if ((first & TYPE_BITS) === PUBLISH) {
    const { bytes, topicStart, topicEnd, packetId, payloadStart, end, properties } = readPublish(
      first,
      reader,
      version,
    );
    return {
      topic: decodeString(bytes.subarray(topicStart, topicEnd)),
      qos: qosOf(first),
      messageId: packetId,
      payload: Buffer.from(bytes.subarray(payloadStart, end)),
      properties: { contentType: findProperty(properties, "contentType") },
    };
  }
  if (first === CONNECT) {
    const { clientId, keepAliveSeconds, userName, will } = readConnect(reader, readVersion(reader));
    const wish = will && { topic: will.topic, qos: will.qos, payload: Buffer.from(will.payload) };
    return { clientId, keepalive: keepAliveSeconds, username: userName, will: wish };
  }
  if (first === SUBSCRIBE) {
    const { packetId, requests } = readSubscribe(reader, version);
    return { messageId: packetId, subscriptions: requests.map(({ filter, qos }) => ({ topic: filter, qos })) };
  }
  if (first === UNSUBSCRIBE) return { unsubscriptions: readUnsubscribe(reader, version).filters };
  if (first === DISCONNECT) return { reasonCode: readDisconnect(reader, version).reason };
  return { messageId: reader.packetId(), reasonCode: readAckReason(reader, version) };
}

function decode(version, chunks) {
  const packets = [];
  const pieces = [];
  const splitter = new PacketSplitter({
    version,
    wantsPackets: true,
    checkPacket() {},
    packet: (first, reader) => packets.push(read(first, reader, version)),
    payloadPiece: (piece) => pieces.push(Buffer.from(piece)),
  });
  try {
    for (const chunk of chunks) {
      const borrowed = Buffer.from(chunk);
      splitter.push(borrowed);
      borrowed.fill(0xff);
    }
    return { packets, streamed: Buffer.concat(pieces) };
  } catch (error) {
    if (!(error instanceof BrokerError)) throw error;
    return { packets, problem: error.message };
  }
}

function cut(bytes, places) {
  const ends = [...places.map((place) => place % (bytes.length + 1)), bytes.length].sort((one, other) => one - other);
  return ends.map((end, index) => bytes.subarray(ends[index - 1] ?? 0, end));
}

const text = fc.string({ unit: "grapheme", minLength: 1 }).filter((value) => !value.includes("\0"));
const payload = fc.uint8Array({ maxLength: 300, size: "max" }).map((bytes) => Buffer.from(bytes));
const qos = fc.constantFrom(0, 1, 2);
const messageId = fc.integer({ min: 1, max: 65_535 });
const places = fc.array(fc.nat(), { maxLength: 30 });

function packetsOf(version) {
  const kind = (cmd, fields) => fc.record({ cmd: fc.constant(cmd), ...fields });
  const some = (item) => fc.array(item, { minLength: 1, maxLength: 4 });
  const reasonCode = version === 5 ? fc.constantFrom(0, 0x80) : fc.constant(0);
  const properties = fc.record({ contentType: version === 5 ? text : fc.constant(undefined) });
  const will = fc.option(fc.record({ topic: text, qos, payload }), { nil: undefined });
  return some(
    fc.oneof(
      kind("publish", { topic: text, qos: fc.constant(0), messageId: fc.constant(0), payload, properties }),
      kind("publish", { topic: text, qos: fc.constantFrom(1, 2), messageId, payload, properties }),
      kind("connect", { clientId: text, keepalive: messageId, username: text, will }),
      kind("subscribe", { messageId, subscriptions: some(fc.record({ topic: text, qos })) }),
      kind("unsubscribe", { unsubscriptions: some(text) }),
      kind("puback", { messageId, reasonCode }),
      kind("disconnect", { reasonCode }),
    ),
  );
}

const streams = fc.constantFrom(4, 5).chain((version) =>
  packetsOf(version).map((packets) => {
    const options = { protocolVersion: version };
    const bytes = Buffer.concat(packets.map((packet) => generate({ messageId: 1, ...packet, ...options }, options)));
    return { version, packets, bytes };
  }),
);

test("what another encoder writes is read back the same, however the stream is cut", () => {
  const property = fc.property(streams, places, ({ version, packets, bytes }, cuts) => {
    expect(decode(version, cut(bytes, cuts)).packets).toEqual(packets.map(({ cmd: _cmd, ...fields }) => fields));
  });
  fc.assert(property, SEEDED);
});

test("a damaged stream is read or refused, in the same way however it is cut", () => {
  const changes = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 4 });
  let refusals = 0;
  const property = fc.property(streams, changes, places, ({ version, bytes }, damage, cuts) => {
    for (const [place, byte] of damage) bytes[place % bytes.length] = byte;
    const whole = decode(version, [bytes]);
    if (whole.problem !== undefined) refusals++;
    expect(decode(version, cut(bytes, cuts))).toEqual(whole);
  });
  fc.assert(property, SEEDED);
  expect(refusals).toBeGreaterThan(50);
});

test("properties are written and read back the same, in order", () => {
  const users = fc.array(fc.tuple(fc.constant("user"), fc.tuple(text, text)));
  const property = fc.property(users, fc.nat(2 ** 32 - 1), fc.uint8Array(), users, (first, expiry, data, last) => {
    const properties = [...first, ["messageExpiry", expiry], ["correlationData", data], ...last];
    expect(readPropertyList(new FieldReader(encodeProperties(properties)), MESSAGE_PROPERTIES)).toEqual(properties);
  });
  fc.assert(property, { ...SEEDED, numRuns: 100 });
});

test.for([0, 1])("a payload %i over the threshold is streamed only if it is over, however it is cut", (excess) => {
  const sent = Buffer.alloc(LARGE_BODY_BYTES + excess, "0123456");
  const publish = { cmd: "publish", topic: "t", qos: 1, messageId: 1, properties: { contentType: "c" } };
  const bytes = Buffer.concat(
    [sent, "next"].map((payload) => generate({ ...publish, payload }, { protocolVersion: 5 })),
  );
  for (const cuts of fc.sample(places, { seed: 5, numRuns: 4 })) {
    const { packets, streamed } = decode(5, cut(bytes, cuts));
    expect((excess > 0 ? streamed : packets[0].payload).equals(sent)).toBe(true);
    expect([streamed.length + packets[0].payload.length, String(packets[1].payload)]).toEqual([sent.length, "next"]);
  }
});
