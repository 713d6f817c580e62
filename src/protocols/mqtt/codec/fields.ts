import { isUtf8 } from "node:buffer";
import { ByteReader } from "../../../message/byte-reader.ts";
import type { ByteWriter } from "../../../message/byte-writer.ts";
import { decodeText, encodeText } from "../../../message/text.ts";
import { malformed, protocolError } from "./reasons.ts";

/** Reads the fields of one packet, and throws at whatever is malformed. */
export class FieldReader extends ByteReader {
  protected overrun(): Error {
    return malformed("A packet ends in the middle of a field.");
  }

  varint(): number {
    let value = 0;
    for (let shift = 0; shift <= 21; shift += 7) {
      const byte = this.uint8();
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
    throw malformed("A variable byte integer is longer than four bytes.");
  }

  packetId(): number {
    const id = this.uint16();
    if (id === 0) throw protocolError("A packet identifier is 0."); // [MQTT-2.2.1-3]
    return id;
  }

  /** Not copied. */
  binary(): Uint8Array {
    return this.take(this.uint16());
  }

  string(): string {
    return decodeString(this.binary());
  }

  finish(): void {
    if (this.hasMore) throw malformed("A packet has bytes after its last field.");
  }
}

/** A leading byte order mark stays [MQTT-1.5.4-3]. */
export function decodeString(bytes: Uint8Array): string {
  if (!isUtf8(bytes)) throw malformed("A string is not well-formed UTF-8."); // [MQTT-1.5.4-1]
  if (bytes.includes(0)) throw malformed("A string holds the null character."); // [MQTT-1.5.4-2]
  return decodeText(bytes);
}

export function varintSize(value: number): number {
  if (value < 0x80) return 1;
  if (value < 0x4000) return 2;
  return value < 0x20_0000 ? 3 : 4;
}

/** In as few bytes as it takes [MQTT-1.5.5-1]. */
export function writeVarint(out: ByteWriter, value: number): void {
  let rest = value;
  for (; rest >= 0x80; rest >>>= 7) out.uint8((rest & 0x7f) | 0x80);
  out.uint8(rest);
}

export function writeBinary(out: ByteWriter, bytes: Uint8Array): void {
  out.uint16(bytes.length);
  out.bytes(bytes);
}

export function writeString(out: ByteWriter, text: string): void {
  writeBinary(out, encodeText(text));
}
