import { BrokerError, type ErrorCode } from "../../../message/errors.ts";

/** MQTT 5's reason codes, as far as the broker uses them. From `unspecified` on they are failures. */
export const REASON = {
  success: 0x00,
  noSubscriptionExisted: 0x11,
  unspecified: 0x80,
  malformedPacket: 0x81,
  protocolError: 0x82,
  implementationSpecific: 0x83,
  unsupportedVersion: 0x84,
  clientIdNotValid: 0x85,
  badLogin: 0x86,
  notAuthorized: 0x87,
  serverUnavailable: 0x88,
  shuttingDown: 0x8b,
  badAuthenticationMethod: 0x8c,
  keepAliveTimeout: 0x8d,
  sessionTakenOver: 0x8e,
  topicFilterInvalid: 0x8f,
  topicNameInvalid: 0x90,
  packetIdNotFound: 0x92,
  receiveMaximumExceeded: 0x93,
  topicAliasInvalid: 0x94,
  packetTooLarge: 0x95,
  quotaExceeded: 0x97,
  administrativeAction: 0x98,
} as const;

/** A fault that ends the connection, and has a reason code of its own. */
export class MqttError extends BrokerError {
  readonly reason: number;

  constructor(reason: number, message: string, code: ErrorCode = "PROTOCOL_ERROR") {
    super(code, message);
    this.reason = reason;
  }
}

export function malformed(message: string): MqttError {
  return new MqttError(REASON.malformedPacket, message);
}

export function protocolError(message: string): MqttError {
  return new MqttError(REASON.protocolError, message);
}

type Reasons = Partial<Record<ErrorCode, number>>;

// Each packet allows only some codes [MQTT-3.2.2-8] [MQTT-3.4.2-1] [MQTT-3.9.3-2] [MQTT-3.14.2-1].
const ANYWHERE: Reasons = {
  UNAUTHORIZED: REASON.notAuthorized,
  LIMIT_EXCEEDED: REASON.quotaExceeded,
  QUEUE_FULL: REASON.quotaExceeded,
  MESSAGE_TOO_LARGE: REASON.quotaExceeded,
};
const BY_PACKET = {
  connack: {
    UNAUTHORIZED: REASON.badLogin,
    CLIENT_ID_IN_USE: REASON.clientIdNotValid,
    INVALID_DESTINATION: REASON.topicNameInvalid,
    NOT_READY: REASON.serverUnavailable,
    SHUTTING_DOWN: REASON.serverUnavailable,
  },
  puback: { INVALID_DESTINATION: REASON.topicNameInvalid, NOT_FOUND: REASON.topicNameInvalid },
  suback: { INVALID_DESTINATION: REASON.topicFilterInvalid, NOT_FOUND: REASON.topicFilterInvalid },
  disconnect: {
    SHUTTING_DOWN: REASON.shuttingDown,
    DESTINATION_DELETED: REASON.administrativeAction,
    CLOSED_BY_OPERATOR: REASON.administrativeAction,
    CLIENT_ID_IN_USE: REASON.sessionTakenOver,
  },
} satisfies Record<string, Reasons>;

export function reasonFor(error: BrokerError, packet: keyof typeof BY_PACKET): number {
  if (error instanceof MqttError) return error.reason;
  const particular: Reasons = BY_PACKET[packet];
  return particular[error.code] ?? ANYWHERE[error.code] ?? REASON.implementationSpecific;
}

/** What CONNACK says before version 5. For any other failure there is no CONNACK [3.1.1: MQTT-3.2.2-6]. */
export const OLD_RETURN_CODES: ReadonlyMap<number, number> = new Map([
  [REASON.unsupportedVersion, 1],
  [REASON.clientIdNotValid, 2],
  [REASON.serverUnavailable, 3],
  [REASON.quotaExceeded, 3],
  [REASON.badLogin, 4],
  [REASON.notAuthorized, 5],
]);
