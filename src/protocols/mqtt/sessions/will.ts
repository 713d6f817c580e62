import type { Scheduler, Session } from "../../../core/api/index.ts";
import { ByteWriter } from "../../../message/byte-writer.ts";
import type { BrokerError } from "../../../message/errors.ts";
import type { Message } from "../../../message/message.ts";
import type { WillRequest } from "../codec/connect.ts";
import { FieldReader } from "../codec/fields.ts";
import { PUBLISH, RETAIN_FLAG } from "../codec/packet.ts";
import { findProperty, writeProperties } from "../codec/properties.ts";
import { readPublish } from "../codec/publish.ts";
import { toMessage } from "../to-message.ts";
import { parseTopic } from "../topics.ts";

/** As a session's notes keep it. */
export type Will = {
  readonly topic: string;
  readonly delaySeconds: number;
  /** A version 5 PUBLISH with an empty topic and without its length, in base64. */
  readonly packet: string;
};

/** Throws now whatever publishing it would, while the client can still be told. */
export function toWill(request: WillRequest, time: Scheduler): Will {
  const { qos, retain, properties, topic, payload } = request;
  const out = new ByteWriter();
  out.uint8(PUBLISH | (qos << 1) | (retain ? RETAIN_FLAG : 0)); // [MQTT-3.1.2-14] [MQTT-3.1.2-15]
  out.uint16(0);
  if (qos > 0) out.uint16(1);
  const published = properties.filter(([name]) => name !== "willDelay");
  writeProperties(out, published);
  out.bytes(payload);
  const delaySeconds = findProperty(properties, "willDelay") ?? 0;
  const will = { topic, delaySeconds, packet: Buffer.from(out.written()).toString("base64") };
  willMessage(will, time);
  return will;
}

/** The session may be closed right afterwards. */
export function sendWill(will: Will, session: Session, time: Scheduler, onRefused: (error: BrokerError) => void): void {
  const producer = session.createProducer({
    confirmed() {},
    unblocked() {},
    refused: (_sendNumber, error) => onRefused(error),
  });
  producer.send(willMessage(will, time));
  producer.close("keep");
}

/** Its expiry counts from now. */
function willMessage(will: Will, time: Scheduler): Message {
  const reader = new FieldReader(Buffer.from(will.packet, "base64"));
  return toMessage(readPublish(reader.uint8(), reader, 5), parseTopic(will.topic), false, time);
}
