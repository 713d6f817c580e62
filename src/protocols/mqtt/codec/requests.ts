// What a client sends besides CONNECT and PUBLISH.
import type { FieldReader } from "./fields.ts";
import type { Qos, Version } from "./packet.ts";
import { findProperty, NO_PROPERTIES, type Properties, type PropertyName, readProperties } from "./properties.ts";
import { malformed, protocolError, REASON } from "./reasons.ts";

const RETAIN_HANDLING = ["always", "if-new", "never"] as const;
const ACK_PROPERTIES: readonly PropertyName[] = ["reasonString"];

export interface FilterRequest {
  readonly filter: string;
  readonly qos: Qos;
  readonly noLocal: boolean;
  readonly retainAsPublished: boolean;
  readonly sendRetained: (typeof RETAIN_HANDLING)[number];
}

export interface Subscribe {
  readonly packetId: number;
  readonly identifier: number | undefined;
  readonly requests: readonly FilterRequest[];
}

export interface Unsubscribe {
  readonly packetId: number;
  readonly filters: readonly string[];
}

export interface Disconnect {
  readonly reason: number;
  readonly sessionExpirySeconds: number | undefined;
}

export function readSubscribe(reader: FieldReader, version: Version): Subscribe {
  const packetId = reader.packetId();
  const properties = version === 5 ? readProperties(reader, ["subscriptionIdentifier"]) : NO_PROPERTIES;
  if (!reader.hasMore) throw protocolError("SUBSCRIBE has no topic filter."); // [MQTT-3.8.3-2]
  const requests: FilterRequest[] = [];
  while (reader.hasMore) requests.push(readFilterRequest(reader, version));
  return { packetId, identifier: findProperty(properties, "subscriptionIdentifier"), requests };
}

function readFilterRequest(reader: FieldReader, version: Version): FilterRequest {
  const filter = reader.string();
  const options = reader.uint8();
  // [MQTT-3.8.3-5] [3.1.1: MQTT-3.8.3-4]
  if (options & (version === 5 ? 0xc0 : 0xfc)) throw malformed("A subscription's options have reserved bits set.");
  const qos = options & 0x03;
  const sendRetained = RETAIN_HANDLING[options >> 4];
  if (qos === 3) throw protocolError("A subscription asks for QoS 3.");
  if (sendRetained === undefined) throw protocolError("A subscription's retain handling is 3.");
  const noLocal = (options & 0x04) !== 0;
  if (noLocal && filter.startsWith("$share/")) {
    throw protocolError("A shared subscription cannot have the option No Local."); // [MQTT-3.8.3-4]
  }
  return { filter, qos: qos as Qos, noLocal, retainAsPublished: (options & 0x08) !== 0, sendRetained };
}

export function readUnsubscribe(reader: FieldReader, version: Version): Unsubscribe {
  const packetId = reader.packetId();
  if (version === 5) readProperties(reader, []);
  if (!reader.hasMore) throw protocolError("UNSUBSCRIBE has no topic filter."); // [MQTT-3.10.3-2]
  const filters: string[] = [];
  while (reader.hasMore) filters.push(reader.string());
  return { packetId, filters };
}

/** What follows the packet identifier in PUBACK, PUBREC, PUBREL and PUBCOMP. */
export function readAckReason(reader: FieldReader, version: Version): number {
  const reason = readReason(reader, version);
  readLastProperties(reader, version, ACK_PROPERTIES);
  return reason;
}

export function readDisconnect(reader: FieldReader, version: Version): Disconnect {
  const reason = readReason(reader, version);
  const properties = readLastProperties(reader, version, ["sessionExpiry", "reasonString", "serverReference"]);
  return { reason, sessionExpirySeconds: findProperty(properties, "sessionExpiry") };
}

function readReason(reader: FieldReader, version: Version): number {
  return version === 5 && reader.hasMore ? reader.uint8() : REASON.success;
}

function readLastProperties(reader: FieldReader, version: Version, allowed: readonly PropertyName[]): Properties {
  const properties = version === 5 && reader.hasMore ? readProperties(reader, allowed) : NO_PROPERTIES;
  reader.finish();
  return properties;
}
