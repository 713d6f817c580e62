import { decodeText } from "../../../message/text.ts";
import type { Value } from "../../../message/value.ts";
import { decodeError } from "./amqp-error.ts";
import { checkValue } from "./check.ts";
import * as Code from "./codes.ts";
import { descriptorCode, UNKNOWN_DESCRIPTOR } from "./descriptors.ts";
import { Reader } from "./reader.ts";

const MAX_CODE_POINT = 0x10ffff;
const MAX_KEPT_SYMBOL_BYTES = 64;
/** The latest symbol of each size. */
const keptSymbols = new Array<string>(MAX_KEPT_SYMBOL_BYTES + 1).fill("");
const scratchBytes = new Uint8Array(8);
const scratch = new DataView(scratchBytes.buffer);

/** Decodes bytes that hold exactly one value. Binaries in it are views of those bytes. */
export function decodeValue(bytes: Uint8Array): Value {
  const reader = new Reader(bytes);
  const value = readValue(reader);
  if (reader.position !== reader.end) throw decodeError("There are bytes left after the value.");
  return value;
}

export function readValue(reader: Reader): Value {
  const start = reader.position;
  checkValue(reader);
  reader.position = start;
  return readCheckedValue(reader);
}

/** For bytes that have passed `checkValue`, or that we wrote: no limits apply. */
export function readCheckedValue(reader: Reader): Value {
  return readAfterCode(reader, reader.uint8());
}

/** Reads the start of a described value, and gives its descriptor as a number. */
export function readDescriptor(reader: Reader): number {
  if (reader.uint8() !== Code.DESCRIBED) return UNKNOWN_DESCRIPTOR;
  if (reader.peek() !== Code.SMALL_ULONG) return descriptorCode(readValue(reader));
  reader.position++;
  return reader.uint8();
}

function readAfterCode(reader: Reader, code: number): Value {
  switch (code) {
    case Code.DESCRIBED:
      return { type: "described", descriptor: readCheckedValue(reader), value: readCheckedValue(reader) };
    case Code.NULL:
      return null;
    case Code.TRUE:
      return true;
    case Code.FALSE:
      return false;
    case Code.BOOLEAN:
      return reader.uint8() !== 0;
    case Code.STRING8:
    case Code.STRING32:
      return decodeText(reader.take(reader.size(code)));
    case Code.SYMBOL8:
    case Code.SYMBOL32:
      return { type: "symbol", value: readSymbol(reader, reader.size(code)) };
    case Code.BINARY8:
    case Code.BINARY32:
      return reader.take(reader.size(code));
    case Code.CHAR: {
      const point = reader.uint32();
      return { type: "char", value: point > MAX_CODE_POINT ? "\ufffd" : String.fromCodePoint(point) };
    }
    case Code.UUID:
      return { type: "uuid", value: printUuid(reader.take(16)) };
    case Code.LIST0:
      return { type: "list", value: [] };
    case Code.LIST8:
    case Code.LIST32:
      return { type: "list", value: readItems(reader, readCount(reader, code), readCheckedValue) };
    case Code.MAP8:
    case Code.MAP32:
      return { type: "map", value: readItems(reader, readCount(reader, code) / 2, readEntry) };
    case Code.ARRAY8:
    case Code.ARRAY32:
      return { type: "array", value: readArrayItems(reader, readCount(reader, code)) };
    default:
      return readNumber(reader, code);
  }
}

/** The same few come with every message, and comparing with the last takes a fraction of the time of decoding. */
function readSymbol(reader: Reader, size: number): string {
  const { bytes } = reader;
  const start = reader.skip(size);
  const kept = keptSymbols[size] ?? "";
  let same = 0;
  while (same < kept.length && kept.charCodeAt(same) === bytes[start + same]) same++;
  if (same === size) return kept;
  const symbol = decodeText(bytes.subarray(start, start + size));
  if (size <= MAX_KEPT_SYMBOL_BYTES && symbol.length === size) keptSymbols[size] = symbol;
  return symbol;
}

function readNumber(reader: Reader, code: number): Value {
  switch (code) {
    case Code.UBYTE:
      return { type: "ubyte", value: reader.uint8() };
    case Code.BYTE:
      return { type: "byte", value: load(reader, 1).getInt8(0) };
    case Code.USHORT:
      return { type: "ushort", value: load(reader, 2).getUint16(0) };
    case Code.SHORT:
      return { type: "short", value: load(reader, 2).getInt16(0) };
    case Code.UINT0:
      return { type: "uint", value: 0 };
    case Code.SMALL_UINT:
      return { type: "uint", value: reader.uint8() };
    case Code.UINT:
      return { type: "uint", value: reader.uint32() };
    case Code.SMALL_INT:
      return { type: "int", value: load(reader, 1).getInt8(0) };
    case Code.INT:
      return { type: "int", value: reader.uint32() | 0 };
    case Code.ULONG0:
      return { type: "ulong", value: 0n };
    case Code.SMALL_ULONG:
      return { type: "ulong", value: BigInt(reader.uint8()) };
    case Code.ULONG:
      return { type: "ulong", value: load(reader, 8).getBigUint64(0) };
    case Code.SMALL_LONG:
      return { type: "long", value: BigInt(load(reader, 1).getInt8(0)) };
    case Code.LONG:
      return { type: "long", value: load(reader, 8).getBigInt64(0) };
    case Code.TIMESTAMP:
      return { type: "timestamp", value: load(reader, 8).getBigInt64(0) };
    case Code.FLOAT:
      return { type: "float", value: load(reader, 4).getFloat32(0) };
    case Code.DOUBLE:
      return { type: "double", value: load(reader, 8).getFloat64(0) };
    case Code.DECIMAL32:
      return { type: "decimal32", value: reader.take(4) };
    case Code.DECIMAL64:
      return { type: "decimal64", value: reader.take(8) };
    case Code.DECIMAL128:
      return { type: "decimal128", value: reader.take(16) };
    default:
      throw decodeError(`0x${code.toString(16)} is not the code of an AMQP type.`);
  }
}

function load(reader: Reader, width: number): DataView {
  const start = reader.skip(width);
  for (let index = 0; index < width; index++) scratchBytes[index] = reader.bytes[start + index] as number;
  return scratch;
}

function readCount(reader: Reader, code: number): number {
  reader.size(code);
  return reader.size(code);
}

function readItems<T>(reader: Reader, count: number, readItem: (reader: Reader) => T): T[] {
  const items: T[] = [];
  while (items.length < count) items.push(readItem(reader));
  return items;
}

function readEntry(reader: Reader): [Value, Value] {
  return [readCheckedValue(reader), readCheckedValue(reader)];
}

function readArrayItems(reader: Reader, count: number): Value[] {
  const code = reader.uint8();
  if (code !== Code.DESCRIBED) return readItems(reader, count, () => readAfterCode(reader, code));
  const descriptor = readCheckedValue(reader);
  return readArrayItems(reader, count).map((value) => ({ type: "described", descriptor, value }));
}

function printUuid(bytes: Uint8Array): string {
  const hex = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  return hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}
