import { ByteWriter } from "./byte-writer.ts";
import { decodeText } from "./text.ts";
import type { Value } from "./value.ts";

// Escaping can make text six times longer, and a string has a greatest length.
const SLICE_LENGTH = 1 << 20;

/** A typed value for a protocol whose properties are all text. Text that comes from one stays a string. */
export function valueToText(value: Value): string {
  if (value instanceof Uint8Array) return Buffer.from(value).toString("base64");
  if (typeof value !== "object" || value === null) return String(value);
  switch (value.type) {
    case "list":
    case "array":
    case "map":
      return decodeText(valueToJson(value));
    case "described":
    case "decimal32":
    case "decimal64":
    case "decimal128":
      return valueToText(value.value);
    case "float":
      return String(shortestFloat(value.value));
    default:
      return String(value.value);
  }
}

/** Written here because JSON.stringify cannot keep all the digits of a 64-bit number. */
export function valueToJson(value: Value): Uint8Array {
  const out = new ByteWriter();
  writeJson(out, value);
  return out.written();
}

function writeJson(out: ByteWriter, value: Value): void {
  if (value === null || typeof value === "boolean") {
    out.text(String(value));
  } else if (typeof value === "string" || value instanceof Uint8Array) {
    writeString(out, valueToText(value));
  } else if (value.type === "described") {
    writeJson(out, value.value);
  } else if (value.type === "list" || value.type === "array") {
    writeItems(out, "[", value.value, "]", (item) => writeJson(out, item));
  } else if (value.type === "map") {
    writeItems(out, "{", value.value, "}", ([key, item]) => {
      writeString(out, keyToText(key));
      out.text(":");
      writeJson(out, item);
    });
  } else if (typeof value.value === "bigint" || Number.isFinite(value.value)) {
    out.text(valueToText(value));
  } else {
    writeString(out, valueToText(value));
  }
}

/** A key that is itself a collection is only named: JSON within JSON doubles in length at each level. */
function keyToText(key: Value): string {
  if (typeof key !== "object" || key === null || key instanceof Uint8Array) return valueToText(key);
  if (key.type === "described") return keyToText(key.value);
  return Array.isArray(key.value) ? `(${key.type})` : valueToText(key);
}

function writeItems<T>(out: ByteWriter, open: string, items: readonly T[], close: string, write: (item: T) => void) {
  out.text(open);
  for (const [index, item] of items.entries()) {
    if (index > 0) out.text(",");
    write(item);
  }
  out.text(close);
}

function writeString(out: ByteWriter, text: string): void {
  out.text('"');
  for (let at = 0; at < text.length; at += SLICE_LENGTH) {
    out.text(JSON.stringify(text.slice(at, at + SLICE_LENGTH)).slice(1, -1));
  }
  out.text('"');
}

/** 0.1 as a float is 0.10000000149011612 as a double; this gives back 0.1. */
function shortestFloat(value: number): number {
  for (let precision = 1; precision <= 9; precision++) {
    const shorter = Number(value.toPrecision(precision));
    if (Math.fround(shorter) === value) return shorter;
  }
  return value;
}
