// Between typed values and JavaScript's own.
import type { Body } from "./content.ts";
import { BrokerError, quote } from "./errors.ts";
import { isTagged, type Value } from "./value.ts";

/** A whole number goes as an int, or as a long if it needs to; a bigint always as a long. */
export type PropertyValue = string | number | bigint | boolean | Date | Uint8Array | null;

export function toWireValue(name: string, value: PropertyValue): Value {
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "number") {
    if (value === (value | 0)) return { type: "int", value };
    return Number.isSafeInteger(value) ? { type: "long", value: BigInt(value) } : { type: "double", value };
  }
  if (typeof value === "bigint") {
    if (value === BigInt.asIntN(64, value)) return { type: "long", value };
    if (value === BigInt.asUintN(64, value)) return { type: "ulong", value };
    throw unfit(name, "it needs more than 64 bits");
  }
  if (value instanceof Uint8Array) return value;
  if (!(value instanceof Date)) throw unfit(name, "it is not a string, number, bigint, boolean, Date, bytes or null");
  if (Number.isNaN(value.getTime())) throw unfit(name, "it is an invalid Date");
  return { type: "timestamp", value: BigInt(value.getTime()) };
}

function unfit(name: string, cause: string): BrokerError {
  return new BrokerError("INVALID_MESSAGE", `The property ${quote(name)} cannot be sent, because ${cause}.`);
}

/** What another client's typed value is in JavaScript. */
export function fromWireValue(value: Value): unknown {
  if (!isTagged(value)) return value;
  switch (value.type) {
    case "long":
    case "ulong":
      return Number.isSafeInteger(Number(value.value)) ? Number(value.value) : value.value;
    case "timestamp":
      return new Date(Number(value.value));
    case "list":
    case "array":
      return value.value.map(fromWireValue);
    case "map":
      if (value.value.every(([key]) => typeof fromKey(key) === "string")) return fromWireEntries(value.value);
      return new Map(value.value.map(([key, item]) => [fromWireValue(key), fromWireValue(item)]));
    case "described":
      return fromWireValue(value.value);
    default:
      return value.value;
  }
}

export function fromWireEntries(entries: Iterable<readonly [Value, Value]>): Record<string, unknown> {
  return Object.fromEntries(Array.from(entries, ([key, item]) => [fromKey(key), fromWireValue(item)]));
}

function fromKey(key: Value): unknown {
  return isTagged(key) ? key.value : key;
}

export function plainBody(body: Body): unknown {
  switch (body.kind) {
    case "empty":
      return undefined;
    case "text":
      return body.text;
    case "bytes":
    case "object":
      // A copy, so that its `buffer` holds the body and nothing else.
      return body.bytes.slice();
    case "map":
      return fromWireEntries(body.entries);
    case "stream":
      return body.items.map(fromWireValue);
    case "value":
      return fromWireValue(body.value);
  }
}

const JSON_TYPE = /^\s*application\/(?:[^;]*\+)?json\s*(?:;|$)/i;

/** Parses text that says it is JSON. Mislabelled text stays readable, so that the application can log it and reject it. */
export function parseBody(body: unknown, contentType: string | undefined): unknown {
  if (typeof body !== "string" || !JSON_TYPE.test(contentType ?? "")) return body;
  try {
    return JSON.parse(body.replace(/^\uFEFF/, ""));
  } catch {
    return body;
  }
}
