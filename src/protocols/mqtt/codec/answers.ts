// What the broker sends besides PUBLISH.
import { ByteWriter } from "../../../message/byte-writer.ts";
import { varintSize, writeVarint } from "./fields.ts";
import { CONNACK, DISCONNECT, MAX_REMAINING_LENGTH, SUBACK, UNSUBACK, type Version } from "./packet.ts";
import { NO_PROPERTIES, type Properties, writeProperties } from "./properties.ts";
import { OLD_RETURN_CODES, REASON } from "./reasons.ts";

const MAX_PROBLEM_LENGTH = 1024;
const OLD_SUBSCRIBE_FAILURE = 0x80;

/** What a client's CONNECT says of the packets that it takes. */
export interface Dialect {
  readonly version: Version;
  readonly maxPacketBytes: number;
  readonly wantsProblems: boolean;
}

export function plainDialect(version: Version): Dialect {
  return { version, maxPacketBytes: packetSize(MAX_REMAINING_LENGTH), wantsProblems: true };
}

export function packetSize(remainingLength: number): number {
  return 1 + varintSize(remainingLength) + remainingLength;
}

export function writeAcceptance(out: ByteWriter, dialect: Dialect, isResumed: boolean, properties: Properties): void {
  // MQTT 3.1 has no Session Present flag.
  const head = [isResumed && dialect.version > 3 ? 1 : 0, REASON.success];
  writePacket(out, dialect, CONNACK, head, properties);
}

/** Session Present is 0 [MQTT-3.2.2-6]. */
export function writeRefusal(out: ByteWriter, dialect: Dialect, reason: number, problem: string): void {
  const code = dialect.version === 5 ? reason : OLD_RETURN_CODES.get(reason);
  if (code !== undefined) writePacket(out, dialect, CONNACK, [0, code], explain(problem));
}

/** Before version 5 a broker just hangs up. */
export function writeDisconnect(out: ByteWriter, dialect: Dialect, reason: number, problem: string): void {
  if (dialect.version === 5) writePacket(out, dialect, DISCONNECT, [reason], explain(problem));
}

/** PUBACK, PUBREC, PUBREL or PUBCOMP, for a success. */
export function writeAck(out: ByteWriter, first: number, packetId: number): void {
  out.uint32(((first << 24) | (2 << 16) | packetId) >>> 0);
}

/** The same for a failure, which a client before version 5 cannot be told of. */
export function writeNack(out: ByteWriter, dialect: Dialect, first: number, packetId: number, why: Refusal): void {
  if (dialect.version < 5) writeAck(out, first, packetId);
  else writePacket(out, dialect, first, [...idBytes(packetId), why.reason], explainIfAsked(dialect, why.problem));
}

export interface Refusal {
  readonly reason: number;
  readonly problem?: string;
}

/** A reason for each filter, in order [MQTT-3.9.3-1], and the first problem. */
export interface Outcomes {
  readonly reasons: number[];
  problem?: string;
}

export function writeSuback(out: ByteWriter, dialect: Dialect, packetId: number, outcomes: Outcomes): void {
  const { reasons, problem } = outcomes;
  const codes = dialect.version === 5 ? reasons : reasons.map((reason) => Math.min(reason, OLD_SUBSCRIBE_FAILURE));
  writePacket(out, dialect, SUBACK, idBytes(packetId), explainIfAsked(dialect, problem), codes);
}

export function writeUnsuback(out: ByteWriter, dialect: Dialect, packetId: number, outcomes: Outcomes): void {
  const codes = dialect.version === 5 ? outcomes.reasons : [];
  writePacket(out, dialect, UNSUBACK, idBytes(packetId), explainIfAsked(dialect, outcomes.problem), codes);
}

function idBytes(packetId: number): number[] {
  return [packetId >> 8, packetId & 0xff];
}

/** [MQTT-3.1.2-29] */
function explainIfAsked(dialect: Dialect, problem: string | undefined): Properties {
  return dialect.wantsProblems && problem !== undefined ? explain(problem) : NO_PROPERTIES;
}

function explain(problem: string): Properties {
  return [["reasonString", problem.slice(0, MAX_PROBLEM_LENGTH).replaceAll("\0", "")]];
}

/** Properties that would make the packet too large for the client are left out, last first [MQTT-3.1.2-24]. */
function writePacket(
  out: ByteWriter,
  dialect: Dialect,
  first: number,
  head: readonly number[],
  properties: Properties,
  tail: readonly number[] = [],
): void {
  const body = new ByteWriter();
  body.bytes(Uint8Array.from(head));
  if (dialect.version === 5) writeProperties(body, properties);
  body.bytes(Uint8Array.from(tail));
  if (packetSize(body.length) <= dialect.maxPacketBytes) {
    out.uint8(first);
    writeVarint(out, body.length);
    out.bytes(body.written());
  } else if (properties.length > 0) {
    writePacket(out, dialect, first, head, properties.slice(0, -1), tail);
  }
}
