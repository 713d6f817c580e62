// What a client sends.
import { ByteWriter } from "../../../message/byte-writer.ts";
import { ANY_LEVELS, Destination, ONE_LEVEL } from "../../../message/destination.ts";
import type { Message } from "../../../message/message.ts";
import type { DialRequest } from "../../../transport/dialler.ts";
import { writeString, writeVarint } from "../codec/fields.ts";
import { CONNECT, PUBLISH, RETAIN_FLAG, SUBSCRIBE, type Version } from "../codec/packet.ts";
import { type Property, writeProperties } from "../codec/properties.ts";
import { mqttFormat } from "../format/format.ts";
import { readStored } from "../format/stored.ts";
import { printTopic } from "../topics.ts";

const CLEAN_START = 0x02;
const USER_AND_PASSWORD = 0xc0;
const NEVER_EXPIRES = 0xffffffff;
const QOS_1 = 1;
/** Retain As Published, and retained messages only for a subscription that is new. */
const VERSION_5_OPTIONS = 0x08 | 0x10;

export function connectPacket({ login, clientId, direction, heartbeatMs, maxInFlight }: DialRequest, version: Version) {
  const isIn = direction === "in";
  const lasting: Property[] = [
    ["sessionExpiry", NEVER_EXPIRES],
    ["receiveMaximum", maxInFlight],
  ];
  const head = new ByteWriter();
  writeString(head, "MQTT");
  head.uint8(version);
  head.uint8((isIn ? 0 : CLEAN_START) | (login ? USER_AND_PASSWORD : 0));
  head.uint16(Math.ceil(heartbeatMs / 1000));
  if (version === 5) writeProperties(head, isIn ? lasting : []);
  for (const text of login ? [clientId, login.user, login.password] : [clientId]) writeString(head, text);
  return packet(CONNECT, head);
}

export function subscribePacket({ levels }: Destination, version: Version): Uint8Array {
  const parts = levels.map((level) => {
    if (level === ONE_LEVEL) return "+";
    return level === ANY_LEVELS ? "#" : printTopic(new Destination("topic", [level]));
  });
  const head = new ByteWriter();
  head.uint16(1);
  if (version === 5) writeProperties(head, []);
  writeString(head, parts.join("/"));
  head.uint8(version === 5 ? QOS_1 | VERSION_5_OPTIONS : QOS_1);
  return packet(SUBSCRIBE, head);
}

/** Always at QoS 1, since nothing else is confirmed. */
export function publishPacket(message: Message, packetId: number, version: Version, mayRetain: boolean): Uint8Array {
  const { flags, properties, payload } = readStored(message.bytesAs(mqttFormat));
  const secondsLeft = Math.min(Math.max(1, Math.ceil((message.expiresAt - message.receivedAt) / 1000)), NEVER_EXPIRES);
  const head = new ByteWriter();
  writeString(head, printTopic(message.destination));
  head.uint16(packetId);
  if (version === 5)
    writeProperties(head, message.expiresAt > 0 ? [["messageExpiry", secondsLeft], ...properties] : properties);
  return packet(PUBLISH | (QOS_1 << 1) | (mayRetain ? flags & RETAIN_FLAG : 0), head, payload);
}

function packet(first: number, head: ByteWriter, payload: Uint8Array = new Uint8Array(0)): Uint8Array {
  const out = new ByteWriter();
  out.reserve(5 + head.length + payload.length);
  out.uint8(first);
  writeVarint(out, head.length + payload.length);
  out.bytes(head.written());
  out.bytes(payload);
  return out.written();
}
