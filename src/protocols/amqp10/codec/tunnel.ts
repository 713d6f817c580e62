// Between two brokers every message is one data section, with a length of four bytes.
import { uint32At } from "../../../message/byte-reader.ts";
import { decodeError } from "./amqp-error.ts";

const START = [0x00, 0x53, 0x75, 0xb0];
const HEADER_BYTES = START.length + 4;

export function asDataSection(piece: Uint8Array): Uint8Array {
  const section = new Uint8Array(HEADER_BYTES + piece.length);
  section.set(START);
  new DataView(section.buffer).setUint32(START.length, piece.length);
  section.set(piece, HEADER_BYTES);
  return section;
}

export function dataIn(section: Uint8Array): Uint8Array {
  const isData = START.every((byte, index) => section[index] === byte);
  if (!isData || uint32At(section, START.length) !== section.length - HEADER_BYTES) {
    throw decodeError("A message between brokers must be one data section.");
  }
  return section.subarray(HEADER_BYTES);
}
