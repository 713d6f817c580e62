import type { Json } from "../../../core/store.ts";
import { BrokerError } from "../../../message/errors.ts";
import { isTagged, type Value } from "../../../message/value.ts";

const MAX_DEPTH = 100;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
/** The numbers that JSON has no way to write. */
const ODD_NUMBERS = ["NaN", "Infinity", "-Infinity", "-0"];
const BITS = { byte: 8, ubyte: 8, short: 16, ushort: 16, int: 32, uint: 32, long: 64, ulong: 64, timestamp: 64 };
const DECIMAL_BYTES = { decimal32: 4, decimal64: 8, decimal128: 16 };
const TYPES = [
  ...Object.keys({ ...BITS, ...DECIMAL_BYTES }),
  ...["float", "double", "binary", "char", "symbol", "uuid", "list", "array", "map", "described"],
];

export function badField(field: string, complaint: string): BrokerError {
  return new BrokerError("INVALID_MESSAGE", `the field ${JSON.stringify(field.slice(0, 200))} ${complaint}`);
}

export function toBase64(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("base64");
}

export function fromBase64(written: unknown, field: string): Uint8Array {
  const text = typeof written === "string" ? written.replace(/\s/g, "") : "?";
  // Node's decoder would skip what is not base64.
  if (/[^\w+/=-]|=[^=]/.test(text) || text.length % 4 === 1) throw badField(field, "must be base64");
  return Buffer.from(text, "base64");
}

export function isObject(written: unknown): written is Record<string, unknown> {
  return typeof written === "object" && written !== null && !Array.isArray(written);
}

/** What was parsed, once it is known not to be too deep to write again. With `sorts`, names are put in order. */
export function plainJson(written: unknown, field: string, sorts = false, depth = 0): Json {
  if (depth > MAX_DEPTH) throw badField(field, `is nested more than ${MAX_DEPTH} deep`);
  const inner = (item: unknown): Json => plainJson(item, field, sorts, depth + 1);
  if (Array.isArray(written)) return written.map(inner);
  if (!isObject(written)) return written as Json;
  const names = sorts ? Object.keys(written).sort() : Object.keys(written);
  return Object.fromEntries(names.map((name) => [name, inner(written[name])]));
}

export function valueToJson(value: Value): Json {
  if (value instanceof Uint8Array) return { type: "binary", value: toBase64(value) };
  if (!isTagged(value)) return value;
  const { type } = value;
  if (type === "described") return { type, descriptor: valueToJson(value.descriptor), value: valueToJson(value.value) };
  if (type === "map") return { type, value: value.value.map((pair) => pair.map(valueToJson)) };
  const inner = value.value;
  if (inner instanceof Uint8Array) return { type, value: toBase64(inner) };
  if (typeof inner === "object") return { type, value: inner.map(valueToJson) };
  if (Object.is(inner, -0)) return { type, value: "-0" };
  return { type, value: Number.isFinite(inner) ? (inner as number) : String(inner) };
}

export function namedValuesToJson(values: ReadonlyMap<string, Value>): Json {
  return Object.fromEntries([...values].map(([name, value]) => [name, valueToJson(value)]));
}

export function namedValuesFromJson(written: unknown, field: string): Map<string, Value> {
  if (!isObject(written)) throw badField(field, "must be an object");
  return new Map(Object.entries(written).map(([name, value]) => [name, valueFromJson(value, `${field}.${name}`)]));
}

export function listFromJson(written: unknown, field: string, depth = 0): Value[] {
  if (!Array.isArray(written)) throw badField(field, "must be a list");
  return written.map((item, index) => valueFromJson(item, `${field}.${index}`, depth + 1));
}

export function valueFromJson(written: unknown, field: string, depth = 0): Value {
  if (depth > MAX_DEPTH) throw badField(field, `is nested more than ${MAX_DEPTH} deep`);
  if (written === null || typeof written === "boolean" || typeof written === "string") return written;
  if (typeof written === "number") {
    if (!Number.isInteger(written)) return { type: "double", value: written };
    return whole(written === (written | 0) ? "int" : "long", written, field);
  }
  if (Array.isArray(written)) return { type: "list", value: listFromJson(written, field, depth) };
  return tagged(written as Record<string, unknown>, field, depth);
}

function tagged({ type, value, descriptor }: Record<string, unknown>, field: string, depth: number): Value {
  if (typeof type !== "string" || !TYPES.includes(type) || value === undefined) {
    throw badField(
      field,
      `must be a plain value, or have a "value" and one of these as its "type": ${TYPES.join(", ")}`,
    );
  }
  if (type in BITS) return whole(type as keyof typeof BITS, value, field);
  if (type === "binary") return fromBase64(value, field);
  if (type === "list") return { type, value: listFromJson(value, field, depth) };
  if (type === "array") return { type, value: ofOneType(listFromJson(value, field, depth), field) };
  if (type === "map") return { type, value: pairs(value, field, depth) };
  if (type === "described") {
    const [described, inner] = listFromJson([descriptor ?? null, value], field, depth) as [Value, Value];
    return { type, descriptor: described, value: inner };
  }
  if (type === "float" || type === "double") {
    if (typeof value === "number" || ODD_NUMBERS.includes(value as string)) return { type, value: Number(value) };
    throw badField(field, `must have a number as its value, or one of ${ODD_NUMBERS.join(", ")} as text`);
  }
  if (type in DECIMAL_BYTES) {
    const decimal = { type: type as keyof typeof DECIMAL_BYTES, value: fromBase64(value, field) };
    if (decimal.value.length === DECIMAL_BYTES[decimal.type]) return decimal;
    throw badField(field, `must have ${DECIMAL_BYTES[decimal.type]} bytes as its value`);
  }
  if (type === "symbol" && typeof value === "string") return { type, value };
  if (type === "char" && typeof value === "string" && /^.$/su.test(value)) return { type, value };
  if (type === "uuid" && typeof value === "string" && UUID.test(value)) return { type, value: value.toLowerCase() };
  throw badField(field, `must have a ${type}, written as text, as its value`);
}

function whole(type: keyof typeof BITS, written: unknown, field: string): Value {
  if (Number.isInteger(written) && !Number.isSafeInteger(written)) {
    throw badField(field, 'has more digits than a JSON number keeps; write it as {"type":"long","value":"…"}');
  }
  const span = 2n ** BigInt(BITS[type]);
  const min = type.startsWith("u") ? 0n : -span / 2n;
  const value =
    typeof written !== "object" && /^-?\d{1,20}$/.test(String(written)) ? BigInt(String(written)) : undefined;
  if (value === undefined || value < min || value >= min + span) {
    throw badField(field, `must be a whole number from ${min} to ${min + span - 1n}`);
  }
  return type === "long" || type === "ulong" || type === "timestamp" ? { type, value } : { type, value: Number(value) };
}

function pairs(written: unknown, field: string, depth: number): [Value, Value][] {
  if (!Array.isArray(written) || written.some((pair) => !Array.isArray(pair) || pair.length !== 2)) {
    throw badField(field, "must have a list of [key, value] pairs as its value");
  }
  return written.map((pair, index) => listFromJson(pair, `${field}.${index}`, depth) as [Value, Value]);
}

function ofOneType(items: Value[], field: string): Value[] {
  const typeOf = (item: Value) => (isTagged(item) ? item.type : item === null ? "null" : typeof item);
  if (new Set(items.map(typeOf)).size > 1) throw badField(field, "is an array, whose items must all be of one type");
  return items;
}
