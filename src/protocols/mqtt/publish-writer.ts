import type { ByteWriter } from "../../message/byte-writer.ts";
import type { Body } from "../../message/content.ts";
import type { Destination } from "../../message/destination.ts";
import type { Message } from "../../message/message.ts";
import { packetSize } from "./codec/answers.ts";
import { FieldReader, varintSize, writeVarint } from "./codec/fields.ts";
import { MAX_FIELD_BYTES, PUBLISH } from "./codec/packet.ts";
import { PROPERTIES } from "./codec/properties.ts";
import { mqttFormat } from "./format/format.ts";
import type { Link } from "./link.ts";

const NO_BYTES: Uint8Array = new Uint8Array(0);
const MAX_EXPIRY_SECONDS = 0xffff_ffff;
const EXPIRY_BYTES = 5;
const ALIAS_BYTES = 3;

/** One PUBLISH to be written. */
export interface Outgoing {
  readonly message: Message;
  /** From `storedBytes`. */
  readonly stored: Uint8Array;
  /** DUP, QoS and RETAIN. */
  readonly flags: number;
  /** 0 at QoS 0. */
  readonly packetId: number;
  readonly identifiers: readonly number[];
}

export function storedBytes(message: Message): Uint8Array {
  if (message.large === undefined || message.format === mqttFormat) return message.bytesAs(mqttFormat);
  // Only the large body knows whether it is text.
  const body: Body = message.large.kind === "text" ? { kind: "text", text: "" } : { kind: "bytes", bytes: NO_BYTES };
  return mqttFormat.write(message, message.headers, body);
}

/** Writes one connection's PUBLISH packets: the broker's own fields, and one copy of what is stored. */
export class PublishWriter {
  readonly #link: Link;
  /** The first topics get one each, and keep it. */
  #aliases: Map<string, number> | undefined = undefined;
  #topic: Destination | undefined = undefined;
  #topicBytes = NO_BYTES;

  constructor(link: Link) {
    this.#link = link;
    if (link.terms.topicAliases > 0) this.#aliases = new Map();
  }

  /** Writes all but a large payload. If the client cannot take the packet, it writes nothing and returns why. */
  write(outgoing: Outgoing): string | undefined {
    const { message, stored, packetId } = outgoing;
    const topic = message.destination;
    const { version, maxPacketBytes } = this.#link.terms;
    const knownAlias = this.#aliases?.get(topic.key);
    const alias = knownAlias ?? this.#nextAlias();
    const topicBytes = knownAlias === undefined ? this.#bytesOf(topic) : NO_BYTES;
    if (knownAlias === undefined && (topicBytes.length === 0 || topicBytes.length > MAX_FIELD_BYTES)) {
      return "MQTT cannot carry the name of its topic.";
    }

    const storedPropertyBytes = stored[1] === 0 ? 0 : new FieldReader(stored, 1).varint();
    const propertiesStart = endOfVarint(stored, 1);
    const copyFrom = version === 5 ? propertiesStart : propertiesStart + storedPropertyBytes;
    let length = 2 + topicBytes.length + (packetId > 0 ? 2 : 0) + stored.length - copyFrom;
    const ownPropertyBytes = version === 5 ? sizeOfOwnProperties(outgoing, alias) : 0;
    if (version === 5) length += varintSize(ownPropertyBytes + storedPropertyBytes) + ownPropertyBytes;
    const remainingLength = length + (message.large?.sizeBytes ?? 0);
    if (packetSize(remainingLength) > maxPacketBytes) {
      return `It is larger than the ${maxPacketBytes} bytes that the MQTT client takes.`; // [MQTT-3.1.2-25]
    }

    const out = this.#link.wire.output();
    out.reserve(5 + length);
    const end = out.length + 1 + varintSize(remainingLength) + length;
    // Copying all that is stored, and then writing the head over its start, saves making a view of the rest.
    const isCopiedWhole = end - stored.length >= out.length;
    if (isCopiedWhole) out.buffer.set(stored, end - stored.length);
    out.uint8(PUBLISH | outgoing.flags);
    writeVarint(out, remainingLength);
    out.uint16(topicBytes.length);
    out.bytes(topicBytes);
    if (packetId > 0) out.uint16(packetId);
    if (version === 5) writeVarint(out, ownPropertyBytes + storedPropertyBytes);
    if (ownPropertyBytes > 0) this.#writeOwnProperties(out, outgoing, alias);
    if (isCopiedWhole) out.length = end;
    else out.bytes(stored.subarray(copyFrom));
    if (alias !== knownAlias && alias > 0) this.#aliases?.set(topic.key, alias);
    return undefined;
  }

  /** 0 if there is none left. */
  #nextAlias(): number {
    const used = this.#aliases?.size ?? 0;
    return used < this.#link.terms.topicAliases ? used + 1 : 0;
  }

  #bytesOf(topic: Destination): Uint8Array {
    if (topic !== this.#topic) {
      this.#topic = topic;
      this.#topicBytes = this.#link.topics.bytesOf(topic);
    }
    return this.#topicBytes;
  }

  #writeOwnProperties(out: ByteWriter, { message, identifiers }: Outgoing, alias: number): void {
    if (message.expiresAt > 0) {
      const secondsLeft = Math.ceil((message.expiresAt - this.#link.context.scheduler.now()) / 1000);
      out.uint8(PROPERTIES.messageExpiry.id);
      out.uint32(Math.min(Math.max(secondsLeft, 1), MAX_EXPIRY_SECONDS)); // [MQTT-3.3.2-6]
    }
    if (alias > 0) {
      out.uint8(PROPERTIES.topicAlias.id);
      out.uint16(alias);
    }
    for (const identifier of identifiers) {
      out.uint8(PROPERTIES.subscriptionIdentifier.id); // [MQTT-3.3.4-3]
      writeVarint(out, identifier);
    }
  }
}

function endOfVarint(bytes: Uint8Array, start: number): number {
  let at = start;
  while ((bytes[at] as number) >= 0x80) at++;
  return at + 1;
}

function sizeOfOwnProperties({ message, identifiers }: Outgoing, alias: number): number {
  let size = (message.expiresAt > 0 ? EXPIRY_BYTES : 0) + (alias > 0 ? ALIAS_BYTES : 0);
  for (const identifier of identifiers) size += 1 + varintSize(identifier);
  return size;
}
