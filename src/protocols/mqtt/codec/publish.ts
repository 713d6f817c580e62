import type { FieldReader } from "./fields.ts";
import { DUP_FLAG, QOS_BITS, qosOf, type Version } from "./packet.ts";
import { NO_PROPERTIES, type Properties, type PropertyName, readProperties } from "./properties.ts";
import { malformed } from "./reasons.ts";

export const MESSAGE_PROPERTIES: readonly PropertyName[] = [
  "payloadFormat",
  "messageExpiry",
  "contentType",
  "responseTopic",
  "correlationData",
];
// No subscription identifier [MQTT-3.3.4-6].
const PUBLISH_PROPERTIES: readonly PropertyName[] = [...MESSAGE_PROPERTIES, "topicAlias"];

/** A PUBLISH, as places in the bytes that it came in. The topic is not checked yet. */
export interface Publish {
  readonly first: number;
  readonly bytes: Uint8Array;
  readonly topicStart: number;
  readonly topicEnd: number;
  /** 0 at QoS 0. */
  readonly packetId: number;
  readonly properties: Properties;
  /** Where their length is. Before version 5 they have none, and this is `payloadStart`. */
  readonly propertiesStart: number;
  readonly payloadStart: number;
  readonly end: number;
}

export function readPublish(first: number, reader: FieldReader, version: Version): Publish {
  if ((first & QOS_BITS) === QOS_BITS) throw malformed("A PUBLISH has QoS 3."); // [MQTT-3.3.1-4]
  if ((first & (QOS_BITS | DUP_FLAG)) === DUP_FLAG && version > 3) {
    throw malformed("A PUBLISH at QoS 0 is marked as a duplicate."); // [MQTT-3.3.1-2]
  }
  const topicStart = reader.skip(reader.uint16());
  const topicEnd = reader.at;
  const packetId = qosOf(first) > 0 ? reader.packetId() : 0; // [MQTT-2.2.1-2]
  const propertiesStart = reader.at;
  const properties = version === 5 ? readProperties(reader, PUBLISH_PROPERTIES) : NO_PROPERTIES;
  const { bytes, at: payloadStart, end } = reader;
  return { first, bytes, topicStart, topicEnd, packetId, properties, propertiesStart, payloadStart, end };
}
