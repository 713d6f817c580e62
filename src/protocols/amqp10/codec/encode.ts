import { ByteWriter } from "../../../message/byte-writer.ts";
import { encodeText } from "../../../message/text.ts";
import { isTagged, type TaggedValue, type Value } from "../../../message/value.ts";
import * as Code from "./codes.ts";

const FULL_WIDTH_CODES = {
  described: Code.DESCRIBED,
  ubyte: Code.UBYTE,
  byte: Code.BYTE,
  ushort: Code.USHORT,
  short: Code.SHORT,
  uint: Code.UINT,
  int: Code.INT,
  ulong: Code.ULONG,
  long: Code.LONG,
  timestamp: Code.TIMESTAMP,
  float: Code.FLOAT,
  double: Code.DOUBLE,
  decimal32: Code.DECIMAL32,
  decimal64: Code.DECIMAL64,
  decimal128: Code.DECIMAL128,
  char: Code.CHAR,
  uuid: Code.UUID,
  symbol: Code.SYMBOL32,
  list: Code.LIST32,
  map: Code.MAP32,
  array: Code.ARRAY32,
} as const satisfies Record<TaggedValue["type"], number>;

/** Text up to this long fits a one-byte size, whatever its characters. */
const SHORT_TEXT = 85;

export function encodeValue(value: Value): Uint8Array {
  const writer = new ByteWriter();
  writeValue(writer, value);
  return writer.written();
}

/** Writes a value in its shortest encoding. An array whose items differ in type is written as a list. */
export function writeValue(writer: ByteWriter, value: Value): void {
  if (value === null) writer.uint8(Code.NULL);
  else if (typeof value === "boolean") writer.uint8(value ? Code.TRUE : Code.FALSE);
  else if (typeof value === "string") writeText(writer, Code.STRING8, value);
  else if (value instanceof Uint8Array) writeSized(writer, Code.BINARY8, value);
  else if (!writeShortForm(writer, value)) writeLongForm(writer, value);
}

export function writeDescriptor(writer: ByteWriter, code: number): void {
  writer.uint8(Code.DESCRIBED);
  writer.uint16((Code.SMALL_ULONG << 8) | code);
}

/** Starts a list or map whose items are then written one by one. Returns the place to give to `endCompound`. */
export function beginCompound(writer: ByteWriter, narrowCode: number): number {
  writer.uint8(narrowCode);
  writer.uint16(0);
  return writer.length;
}

/** Nearly all are short, so it is the long ones whose items are moved, to make room for a wide size and count. */
export function endCompound(writer: ByteWriter, itemsAt: number, count: number): void {
  const itemBytes = writer.length - itemsAt;
  if (itemBytes < 0xff) {
    writer.view.setUint16(itemsAt - 2, ((itemBytes + 1) << 8) | count);
    return;
  }
  writer.reserve(6);
  const { buffer, view } = writer;
  buffer.copyWithin(itemsAt + 6, itemsAt, writer.length);
  buffer[itemsAt - 3] = (buffer[itemsAt - 3] as number) | Code.WIDE;
  view.setUint32(itemsAt - 2, itemBytes + 4);
  view.setUint32(itemsAt + 2, count);
  writer.length += 6;
}

export function writeText(writer: ByteWriter, narrowCode: number, text: string): void {
  if (text.length > SHORT_TEXT) {
    writeSized(writer, narrowCode, encodeText(text));
    return;
  }
  writer.uint16(narrowCode << 8);
  const size = writer.text(text);
  writer.buffer[writer.length - size - 1] = size;
}

function writeSized(writer: ByteWriter, narrowCode: number, bytes: Uint8Array): void {
  if (bytes.length <= 0xff) writer.uint16((narrowCode << 8) | bytes.length);
  else {
    writer.uint8(narrowCode | Code.WIDE);
    writer.uint32(bytes.length);
  }
  writer.bytes(bytes);
}

function writeShortForm(writer: ByteWriter, { type, value }: TaggedValue): boolean {
  if (type === "symbol") writeText(writer, Code.SYMBOL8, value);
  else if (type === "list" && value.length === 0) writer.uint8(Code.LIST0);
  else if ((type === "uint" || type === "ulong") && value >= 0 && value <= 0xff) {
    if (value > 0) writer.uint16(((type === "uint" ? Code.SMALL_UINT : Code.SMALL_ULONG) << 8) | Number(value));
    else writer.uint8(type === "uint" ? Code.UINT0 : Code.ULONG0);
  } else if ((type === "int" || type === "long") && value >= -128 && value <= 127) {
    writer.uint16(((type === "int" ? Code.SMALL_INT : Code.SMALL_LONG) << 8) | (Number(value) & 0xff));
  } else return false;
  return true;
}

function writeLongForm(writer: ByteWriter, value: TaggedValue): void {
  const start = writer.length;
  const code = fullWidthCode(value);
  writer.uint8(code);
  if (value.type === "described") {
    writeValue(writer, value.descriptor);
    writeValue(writer, value.value);
    return;
  }
  writeAfterCode(writer, code, value);
  if (code >= Code.LIST32) narrow(writer, start);
}

/** Rewrites the list, map or array just written with a one-byte size and count, if they fit. */
function narrow(writer: ByteWriter, start: number): void {
  const { buffer, length, view } = writer;
  const size = length - start - 8;
  const count = view.getUint32(start + 5);
  if (size > 0xff || count > 0xff) return;
  buffer[start] = (buffer[start] as number) & ~Code.WIDE;
  buffer[start + 1] = size;
  buffer.copyWithin(start + 2, start + 8, length);
  writer.length = length - 6;
}

function fullWidthCode(value: Value): number {
  if (value === null) return Code.NULL;
  if (typeof value === "boolean") return Code.BOOLEAN;
  if (typeof value === "string") return Code.STRING32;
  if (value instanceof Uint8Array) return Code.BINARY32;
  if (value.type === "array" && !isUniform(value.value)) return Code.LIST32;
  return FULL_WIDTH_CODES[value.type];
}

function isUniform(items: readonly Value[]): boolean {
  const [first = null] = items;
  const code = fullWidthCode(first);
  return items.every((item, index) => index === 0 || (fullWidthCode(item) === code && describedAlike(first, item)));
}

function describedAlike(one: Value, other: Value): boolean {
  if (!isDescribed(one) || !isDescribed(other)) return true;
  const sameDescriptor =
    one.descriptor === other.descriptor || encodeValue(one.descriptor).join() === encodeValue(other.descriptor).join();
  return sameDescriptor && isUniform([one.value, other.value]);
}

function isDescribed(value: Value): value is Extract<Value, { type: "described" }> {
  return isTagged(value) && value.type === "described";
}

/** Writes a value at full width and without its constructor, as an array holds it. */
function writeAfterCode(writer: ByteWriter, code: number, item: Value): void {
  if (item === null) return;
  if (typeof item === "boolean") writer.uint8(item ? 1 : 0);
  else if (typeof item === "string") writeAfterCode(writer, code, encodeText(item));
  else if (item instanceof Uint8Array) {
    writer.uint32(item.length);
    writer.bytes(item);
  } else if (item.type === "symbol" || item.type === "described") writeAfterCode(writer, code, item.value);
  else if (item.type === "map") writeCompound(writer, code, flatten(item.value));
  else if (item.type === "list" || item.type === "array") writeCompound(writer, code, item.value);
  else writeFixed(writer, code, item);
}

// `flat` takes several times as long.
function flatten(entries: readonly (readonly [Value, Value])[]): Value[] {
  const items: Value[] = [];
  for (const [key, value] of entries) items.push(key, value);
  return items;
}

function writeCompound(writer: ByteWriter, code: number, items: readonly Value[]): void {
  const start = writer.length;
  writer.uint32(0);
  writer.uint32(items.length);
  if (code === Code.ARRAY32) {
    let first = items[0] ?? null;
    for (; isDescribed(first); first = first.value) {
      writer.uint8(Code.DESCRIBED);
      writeValue(writer, first.descriptor);
    }
    const itemCode = fullWidthCode(first);
    writer.uint8(itemCode);
    for (const item of items) writeAfterCode(writer, itemCode, item);
  } else for (const item of items) writeValue(writer, item);
  writer.view.setUint32(start, writer.length - start - 4);
}

function writeFixed(writer: ByteWriter, code: number, { type, value }: TaggedValue): void {
  // 1.2: the high four bits of a code give the width, from one byte for 0x5_ to sixteen for 0x9_.
  const width = 1 << ((code >> 4) - 5);
  writer.reserve(width);
  const { buffer, view, length: at } = writer;
  writer.length += width;
  if (type === "float") view.setFloat32(at, value);
  else if (type === "double") view.setFloat64(at, value);
  else if (type === "char") view.setUint32(at, value.codePointAt(0) ?? 0);
  else if (type === "uuid") buffer.set(parseUuid(value), at);
  else if (value instanceof Uint8Array) buffer.fill(0, at, at + width).set(value.subarray(0, width), at);
  else if (typeof value === "bigint") view.setBigUint64(at, value);
  else if (width === 4) view.setUint32(at, Number(value));
  else if (width === 2) view.setUint16(at, Number(value));
  else buffer[at] = Number(value);
}

function parseUuid(uuid: string): Uint8Array {
  const hex = uuid.replaceAll("-", "");
  return Uint8Array.from({ length: 16 }, (_, index) => Number.parseInt(hex.slice(index * 2, index * 2 + 2), 16));
}
