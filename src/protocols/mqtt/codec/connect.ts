import { quote } from "../../../message/errors.ts";
import type { FieldReader } from "./fields.ts";
import type { Qos, Version } from "./packet.ts";
import { findProperty, NO_PROPERTIES, type Properties, type PropertyName, readProperties } from "./properties.ts";
import { MESSAGE_PROPERTIES } from "./publish.ts";
import { MqttError, malformed, protocolError, REASON } from "./reasons.ts";

const RESERVED = 0x01;
const CLEAN_START = 0x02;
const WILL = 0x04;
const WILL_QOS = 0x18;
const WILL_RETAIN = 0x20;
const PASSWORD = 0x40;
const USER_NAME = 0x80;

const CONNECT_PROPERTIES: readonly PropertyName[] = [
  "sessionExpiry",
  "receiveMaximum",
  "maximumPacketSize",
  "topicAliasMaximum",
  "requestResponseInformation",
  "requestProblemInformation",
  "authenticationMethod",
  "authenticationData",
];
const WILL_PROPERTIES: readonly PropertyName[] = [...MESSAGE_PROPERTIES, "willDelay"];

export interface WillRequest {
  readonly qos: Qos;
  readonly retain: boolean;
  readonly properties: Properties;
  readonly topic: string;
  readonly payload: Uint8Array;
}

/** Its binary fields are borrowed from the packet. */
export interface Connect {
  readonly cleanStart: boolean;
  readonly keepAliveSeconds: number;
  readonly properties: Properties;
  readonly clientId: string;
  readonly will: WillRequest | undefined;
  readonly userName: string | undefined;
  readonly password: Uint8Array | undefined;
}

/** The start of a CONNECT, which says how to read the rest and how to refuse it [MQTT-3.1.2-1] [MQTT-3.1.2-2]. */
export function readVersion(reader: FieldReader): Version {
  const name = reader.string();
  const level = reader.uint8();
  if (name === "MQIsdp" ? level === 3 : name === "MQTT" && (level === 4 || level === 5)) return level as Version;
  const problem = `The client speaks ${quote(name)} at level ${level}; this broker speaks MQTT 3.1, 3.1.1 and 5.`;
  throw new MqttError(REASON.unsupportedVersion, problem);
}

/** The fields come in this order [MQTT-3.1.3-1], and are there just if their flags say so [MQTT-3.1.2-16 to 19]. */
export function readConnect(reader: FieldReader, version: Version): Connect {
  const flags = reader.uint8();
  checkFlags(flags, version);
  const keepAliveSeconds = reader.uint16();
  const properties = version === 5 ? readProperties(reader, CONNECT_PROPERTIES) : NO_PROPERTIES;
  const has = (name: PropertyName): boolean => findProperty(properties, name) !== undefined;
  if (has("authenticationData") && !has("authenticationMethod")) {
    throw protocolError("CONNECT has authentication data but no authentication method.");
  }
  const clientId = reader.string();
  const will = flags & WILL ? readWill(reader, flags, version) : undefined;
  // MQTT 3.1 lets the packet end before a name or password that its flags announce.
  const follows = (flag: number): boolean => (flags & flag) !== 0 && (version > 3 || reader.hasMore);
  const userName = follows(USER_NAME) ? reader.string() : undefined;
  const password = follows(PASSWORD) ? reader.binary() : undefined;
  reader.finish();
  return { cleanStart: (flags & CLEAN_START) !== 0, keepAliveSeconds, properties, clientId, will, userName, password };
}

function checkFlags(flags: number, version: Version): void {
  if (flags & RESERVED) throw malformed("CONNECT has its reserved flag set."); // [MQTT-3.1.2-3]
  if ((flags & WILL_QOS) === WILL_QOS) throw malformed("The will's QoS is 3."); // [MQTT-3.1.2-12]
  if (version > 3 && !(flags & WILL) && flags & (WILL_QOS | WILL_RETAIN)) {
    throw malformed("CONNECT has a will's QoS or retain flag, but no will."); // [MQTT-3.1.2-11] [MQTT-3.1.2-13]
  }
  if (version === 4 && flags & PASSWORD && !(flags & USER_NAME)) {
    throw malformed("CONNECT has a password but no user name."); // [3.1.1: MQTT-3.1.2-22]
  }
}

function readWill(reader: FieldReader, flags: number, version: Version): WillRequest {
  return {
    qos: ((flags & WILL_QOS) >> 3) as Qos,
    retain: (flags & WILL_RETAIN) !== 0,
    properties: version === 5 ? readProperties(reader, WILL_PROPERTIES) : NO_PROPERTIES,
    topic: reader.string(),
    payload: reader.binary(),
  };
}
