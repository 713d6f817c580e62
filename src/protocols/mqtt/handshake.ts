import { randomUUID } from "node:crypto";
import { quote } from "../../message/errors.ts";
import { decodeText } from "../../message/text.ts";
import type { Login, ProtocolContext } from "../../transport/protocol.ts";
import { type Dialect, plainDialect } from "./codec/answers.ts";
import type { Connect } from "./codec/connect.ts";
import { MAX_REMAINING_LENGTH, type Version } from "./codec/packet.ts";
import { findProperty, type Properties, type Property } from "./codec/properties.ts";
import { MqttError, REASON } from "./codec/reasons.ts";
import { MAX_CLIENT_ID_LENGTH, MAX_IN_FLIGHT, MAX_TOPIC_ALIASES, RECEIVE_MAXIMUM } from "./limits.ts";
import { NEVER } from "./sessions/client-session.ts";
import type { SessionRequest } from "./sessions/registry.ts";
import { toWill } from "./sessions/will.ts";

/** What a connection goes by for as long as it lasts. */
export interface Terms extends Dialect {
  /** How many deliveries may await an answer [MQTT-3.3.4-9]. */
  readonly window: number;
  /** How many topic aliases the broker may use [MQTT-3.1.2-26] [MQTT-3.1.2-27]. */
  readonly topicAliases: number;
}

/** What a CONNECT asks for. */
export interface Handshake extends SessionRequest {
  readonly login: Login;
  readonly isIdAssigned: boolean;
  readonly keepAliveSeconds: number;
}

export function readTerms(version: Version, properties: Properties): Terms {
  const { maxPacketBytes } = plainDialect(version);
  return {
    version,
    maxPacketBytes: Math.min(findProperty(properties, "maximumPacketSize") ?? maxPacketBytes, maxPacketBytes),
    wantsProblems: findProperty(properties, "requestProblemInformation") !== 0,
    window: Math.min(findProperty(properties, "receiveMaximum") ?? MAX_IN_FLIGHT, MAX_IN_FLIGHT),
    topicAliases: Math.min(findProperty(properties, "topicAliasMaximum") ?? 0, MAX_TOPIC_ALIASES),
  };
}

export function readHandshake(connect: Connect, version: Version, context: ProtocolContext): Handshake {
  const { cleanStart, keepAliveSeconds, properties } = connect;
  const method = findProperty(properties, "authenticationMethod");
  if (method !== undefined) {
    const problem = `The authentication method ${quote(method)} is not supported; give a user name and password.`;
    throw new MqttError(REASON.badAuthenticationMethod, problem, "UNAUTHORIZED"); // [MQTT-4.12.0-1]
  }
  checkClientId(connect, version);
  const clientId = connect.clientId || `auto-${randomUUID()}`; // [MQTT-3.1.3-6]
  const { vhost, user } = splitUserName(connect.userName ?? "", context);
  const password = connect.password && decodeText(connect.password);
  const oldExpirySeconds = cleanStart ? 0 : NEVER;
  return {
    login: { protocol: "mqtt", vhost, user, password, clientId },
    clientId,
    user,
    cleanStart,
    keepAliveSeconds,
    isIdAssigned: connect.clientId === "",
    expirySeconds: version === 5 ? (findProperty(properties, "sessionExpiry") ?? 0) : oldExpirySeconds,
    will: connect.will && toWill(connect.will, context.scheduler),
  };
}

/** The most needed first. What is left out, such as Retain Available, has the default of "yes". */
export function acceptanceProperties(asked: Handshake, expirySeconds: number, maxMessageBytes: number): Properties {
  const properties: Property[] = [];
  if (asked.isIdAssigned) properties.push(["assignedClientId", asked.clientId]); // [MQTT-3.2.2-16]
  if (expirySeconds !== asked.expirySeconds) properties.push(["sessionExpiry", expirySeconds]);
  properties.push(["receiveMaximum", RECEIVE_MAXIMUM], ["topicAliasMaximum", MAX_TOPIC_ALIASES]);
  if (maxMessageBytes < MAX_REMAINING_LENGTH) properties.push(["maximumPacketSize", maxMessageBytes]);
  return properties;
}

/** [MQTT-3.1.3-5] [MQTT-3.1.3-8] [3.1.1: MQTT-3.1.3-8] */
function checkClientId({ clientId, cleanStart }: Connect, version: Version): void {
  if (clientId.length > MAX_CLIENT_ID_LENGTH) {
    throw new MqttError(REASON.clientIdNotValid, `A client id may be at most ${MAX_CLIENT_ID_LENGTH} characters long.`);
  }
  if (clientId === "" && (version === 3 || (version === 4 && !cleanStart))) {
    throw new MqttError(REASON.clientIdNotValid, "A client id is needed for a lasting session, and in MQTT 3.1.");
  }
}

/** `vhost:user`, as RabbitMQ has it. Where no such virtual host exists, the colon is part of the name. */
function splitUserName(name: string, context: ProtocolContext): { vhost?: string; user: string | undefined } {
  const colon = name.lastIndexOf(":");
  const vhost = name.slice(0, colon);
  if (colon > 0 && context.hasVirtualHost(vhost)) return { vhost, user: name.slice(colon + 1) || undefined };
  return { user: name || undefined };
}
