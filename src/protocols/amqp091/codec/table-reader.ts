// Field tables, with RabbitMQ's type tags, which differ from the specification's.

import { viewOf } from "../../../message/byte-reader.ts";
import { quote } from "../../../message/errors.ts";
import { decodeIfUtf8 } from "../../../message/text.ts";
import type { Value } from "../../../message/value.ts";
import { FieldReader } from "./fields.ts";
import { ReplyError } from "./reply.ts";

export type Table = ReadonlyMap<string, Value>;

export const MAX_NESTING = 64;
const MAX_LONG = 2n ** 63n - 1n;

type Scalar = readonly [sizeBytes: number, read: (view: DataView) => Value];

const SCALARS: Readonly<Record<string, Scalar>> = {
  V: [0, () => null],
  t: [1, (view) => view.getUint8(0) !== 0],
  b: [1, (view) => ({ type: "byte", value: view.getInt8(0) })],
  B: [1, (view) => ({ type: "ubyte", value: view.getUint8(0) })],
  s: [2, (view) => ({ type: "short", value: view.getInt16(0) })],
  u: [2, (view) => ({ type: "ushort", value: view.getUint16(0) })],
  I: [4, (view) => ({ type: "int", value: view.getInt32(0) })],
  i: [4, (view) => ({ type: "uint", value: view.getUint32(0) })],
  l: [8, (view) => ({ type: "long", value: view.getBigInt64(0) })],
  f: [4, (view) => ({ type: "float", value: view.getFloat32(0) })],
  d: [8, (view) => ({ type: "double", value: view.getFloat64(0) })],
  D: [5, (view) => ({ type: "double", value: Number(`${view.getInt32(1)}e-${view.getUint8(0)}`) })],
  T: [8, (view) => ({ type: "timestamp", value: toMilliseconds(view.getBigUint64(0)) })],
};
const SCALAR_BY_CODE = Array.from({ length: 256 }, (_, code) => SCALARS[String.fromCharCode(code)]);

/** py-amqp writes the specification's tags for these two, which amqplib and the Java client cannot read. */
function usualTag(code: number): number {
  if (code === 0x4c) return 0x6c; // L is l
  return code === 0x55 ? 0x73 : code; // U is s
}

function toMilliseconds(seconds: bigint): bigint {
  return seconds > MAX_LONG / 1000n ? MAX_LONG : seconds * 1000n;
}

/** Reads the entries that are left. Of two with one name the first holds. Binary values are not copied. */
export function readTable(reader: FieldReader, depth = 0): Map<string, Value> {
  const table = new Map<string, Value>();
  while (reader.hasMore) {
    const name = reader.shortText();
    const value = readValue(reader, depth);
    if (!table.has(name)) table.set(name, value);
  }
  return table;
}

export function readValue(reader: FieldReader, depth = 0): Value {
  const code = usualTag(reader.uint8());
  const scalar = SCALAR_BY_CODE[code];
  if (scalar !== undefined) return scalar[1](viewOf(reader.take(scalar[0])));
  const tag = String.fromCharCode(code);
  if (tag === "S") return textOrBytes(reader.take(reader.uint32()));
  if (tag === "x") return reader.take(reader.uint32());
  const inside = enter(reader, tag, depth);
  if (tag === "F") return { type: "map", value: [...readTable(inside, depth + 1)] };
  const items: Value[] = [];
  while (inside.hasMore) items.push(readValue(inside, depth + 1));
  return { type: "list", value: items };
}

function textOrBytes(bytes: Uint8Array): string | Uint8Array {
  return decodeIfUtf8(bytes) ?? bytes;
}

/** Passes over a value, refusing what `readValue` would. An unusual tag is changed in place for the usual one. */
export function checkValue(reader: FieldReader, depth = 0): void {
  const written = reader.uint8();
  const code = usualTag(written);
  if (code !== written) reader.bytes[reader.at - 1] = code;
  const scalar = SCALAR_BY_CODE[code];
  const tag = String.fromCharCode(code);
  if (scalar !== undefined || tag === "S" || tag === "x") {
    reader.skip(scalar === undefined ? reader.uint32() : scalar[0]);
    return;
  }
  const inside = enter(reader, tag, depth);
  while (inside.hasMore) {
    if (tag === "F") inside.skip(inside.uint8());
    checkValue(inside, depth + 1);
  }
}

/** Each entry's name, and all of its bytes. */
export function splitTable(table: Uint8Array): [name: string, entry: Uint8Array][] {
  const entries: [string, Uint8Array][] = [];
  for (const reader = new FieldReader(table); reader.hasMore; ) {
    const start = reader.at;
    const name = reader.shortText();
    checkValue(reader);
    entries.push([name, table.subarray(start, reader.at)]);
  }
  return entries;
}

function enter(reader: FieldReader, tag: string, depth: number): FieldReader {
  if (tag !== "F" && tag !== "A") {
    throw new ReplyError("SYNTAX_ERROR", `A table has a field of the unknown type ${quote(tag)}.`);
  }
  if (depth === MAX_NESTING) {
    throw new ReplyError("SYNTAX_ERROR", `Tables and arrays may be nested at most ${MAX_NESTING} deep.`);
  }
  return reader.nested();
}
