// The typed values of properties, map and stream bodies, and a connection's options.
import { ByteWriter } from "../../../message/byte-writer.ts";
import { valueToText } from "../../../message/plain-value.ts";
import type { TaggedValue, Value } from "../../../message/value.ts";
import { MAX_DEPTH, MAX_VALUES } from "../limits.ts";
import { FieldReader, MAX_STRING_BYTES, malformed } from "./fields.ts";
import { decodeJavaText, encodeJavaText } from "./java-text.ts";

const NULL = 0;
const BOOLEAN = 1;
const BYTE = 2;
const CHAR = 3;
const SHORT = 4;
const INT = 5;
const LONG = 6;
const DOUBLE = 7;
const FLOAT = 8;
const STRING = 9;
const BYTES = 10;
const MAP = 11;
const LIST = 12;
const LONG_STRING = 13;

/** By tag. */
const FIXED_SIZES = [0, 1, 1, 2, 2, 4, 8, 8, 4];
/** Java reads a short string's length as signed in places, and itself changes over here. */
const SHORT_STRING_BYTES = 8191;

export class PrimitiveReader extends FieldReader {
  #values = 0;

  override reset(source: Uint8Array, start?: number, end?: number): this {
    this.#values = 0;
    return super.reset(source, start, end);
  }

  map(depth = 0): Map<string, Value> {
    const entries = new Map<string, Value>();
    for (let left = this.int(); left > 0; left--)
      entries.set(decodeJavaText(this.take(this.uint16())), this.value(depth));
    return entries;
  }

  value(depth = 0): Value {
    const tag = this.#tag(depth);
    switch (tag) {
      case NULL:
        return null;
      case BOOLEAN:
        return this.bool();
      case BYTE:
        return { type: "byte", value: (this.byte() << 24) >> 24 };
      case CHAR:
        return { type: "char", value: String.fromCharCode(this.uint16()) };
      case SHORT:
        return { type: "short", value: (this.uint16() << 16) >> 16 };
      case INT:
        return { type: "int", value: this.int() };
      case LONG:
        return { type: "long", value: this.#view(8).getBigInt64(0) };
      case DOUBLE:
        return { type: "double", value: this.#view(8).getFloat64(0) };
      case FLOAT:
        return { type: "float", value: this.#view(4).getFloat32(0) };
      case BYTES:
        return this.take(this.int());
      case MAP:
        return { type: "map", value: [...this.map(depth + 1)] };
      case LIST:
        return { type: "list", value: this.#list(depth + 1) };
      default:
        return decodeJavaText(this.take(tag === STRING ? this.uint16() : this.int()));
    }
  }

  /** Checks it, and makes nothing. */
  skipValue(depth = 0): void {
    const tag = this.#tag(depth);
    if (tag === MAP || tag === LIST) {
      for (let left = this.int(); left > 0; left--) {
        if (tag === MAP) this.skipText();
        this.skipValue(depth + 1);
      }
    } else if (tag === STRING || tag === LONG_STRING) {
      this.skipText(tag === STRING ? this.uint16() : this.int());
    } else {
      this.skip(FIXED_SIZES[tag] ?? this.int());
    }
  }

  #list(depth: number): Value[] {
    const items: Value[] = [];
    for (let left = this.int(); left > 0; left--) items.push(this.value(depth));
    return items;
  }

  #tag(depth: number): number {
    if (depth > MAX_DEPTH) throw malformed(`its values nest more than ${MAX_DEPTH} deep`);
    if (++this.#values > MAX_VALUES) throw malformed(`it has more than ${MAX_VALUES} values`);
    const tag = this.byte();
    if (tag > LONG_STRING) throw malformed(`a value has the unknown type ${tag}`);
    return tag;
  }

  #view(size: number): DataView {
    return new DataView(this.source.buffer, this.source.byteOffset + this.skip(size), size);
  }
}

export function decodeMap(bytes: Uint8Array | null): Map<string, Value> {
  return bytes === null || bytes.length === 0 ? new Map() : new PrimitiveReader().reset(bytes).map();
}

export function decodeValues(bytes: Uint8Array): Value[] {
  const reader = new PrimitiveReader().reset(bytes);
  const items: Value[] = [];
  while (reader.at < reader.end) items.push(reader.value());
  return items;
}

export function encodeMap(entries: Iterable<readonly [Value, Value]>): Uint8Array {
  const out = new ByteWriter();
  writeMap(out, entries, 0);
  return out.written();
}

export function encodeValues(items: readonly Value[]): Uint8Array {
  const out = new ByteWriter();
  for (const item of items) writeValue(out, item, 0);
  return out.written();
}

/** An entry whose key is too long is left out. */
function writeMap(out: ByteWriter, entries: Iterable<readonly [Value, Value]>, depth: number): void {
  const start = out.length;
  let count = 0;
  out.uint32(0);
  for (const [key, value] of entries) {
    const name = encodeJavaText(valueToText(key));
    if (name.length > MAX_STRING_BYTES) continue;
    out.uint16(name.length);
    out.bytes(name);
    writeValue(out, value, depth);
    count++;
  }
  out.view.setUint32(start, count);
}

function writeValue(out: ByteWriter, value: Value, depth: number): void {
  if (value === null) {
    out.uint8(NULL);
  } else if (typeof value === "boolean") {
    out.uint8(BOOLEAN);
    out.uint8(Number(value));
  } else if (typeof value === "string") {
    writeText(out, value);
  } else if (value instanceof Uint8Array) {
    out.uint8(BYTES);
    out.uint32(value.length);
    out.bytes(value);
  } else if (depth === MAX_DEPTH && Array.isArray(value.value)) {
    writeText(out, valueToText(value));
  } else {
    writeTagged(out, value, depth);
  }
}

/** Java has no unsigned types, so each becomes the next wider. */
function writeTagged(out: ByteWriter, tagged: TaggedValue, depth: number): void {
  switch (tagged.type) {
    case "byte":
      writeFixed(out, BYTE, (at) => out.view.setInt8(at, tagged.value));
      break;
    case "ubyte":
    case "short":
      writeFixed(out, SHORT, (at) => out.view.setInt16(at, tagged.value));
      break;
    case "ushort":
    case "int":
      writeFixed(out, INT, (at) => out.view.setInt32(at, tagged.value));
      break;
    case "uint":
    case "long":
    case "ulong":
    case "timestamp":
      if (tagged.value >= 2n ** 63n) writeText(out, String(tagged.value));
      else writeFixed(out, LONG, (at) => out.view.setBigInt64(at, BigInt(tagged.value)));
      break;
    case "float":
      writeFixed(out, FLOAT, (at) => out.view.setFloat32(at, tagged.value));
      break;
    case "double":
      writeFixed(out, DOUBLE, (at) => out.view.setFloat64(at, tagged.value));
      break;
    case "char":
      if (tagged.value.length !== 1) writeText(out, tagged.value);
      else writeFixed(out, CHAR, (at) => out.view.setUint16(at, tagged.value.charCodeAt(0)));
      break;
    case "map":
      out.uint8(MAP);
      writeMap(out, tagged.value, depth + 1);
      break;
    case "list":
    case "array":
      out.uint8(LIST);
      out.uint32(tagged.value.length);
      for (const item of tagged.value) writeValue(out, item, depth + 1);
      break;
    default:
      writeValue(out, tagged.value, depth);
  }
}

function writeFixed(out: ByteWriter, tag: number, set: (at: number) => void): void {
  const size = FIXED_SIZES[tag] as number;
  out.uint8(tag);
  out.reserve(size);
  set(out.length);
  out.length += size;
}

function writeText(out: ByteWriter, text: string): void {
  const bytes = encodeJavaText(text);
  const isShort = bytes.length <= SHORT_STRING_BYTES;
  out.uint8(isShort ? STRING : LONG_STRING);
  if (isShort) out.uint16(bytes.length);
  else out.uint32(bytes.length);
  out.bytes(bytes);
}
