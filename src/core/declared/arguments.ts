import { BrokerError, quote } from "../../message/errors.ts";
import { toHex } from "../../message/ids.ts";
import { isTagged, type Value } from "../../message/value.ts";
import type { Arguments } from "../api/topology.ts";
import type { Json } from "../store.ts";

export const MAX_ARGUMENTS_LENGTH = 64 * 1024;
const MAX_DEPTH = 32;

/** Arguments as they are stored and compared: by value, with the names in order. */
export type PlainArguments = { readonly [name: string]: Json | undefined };

export function plainArguments(written: Arguments): PlainArguments {
  return withinLimit(plainTable(written));
}

/** The same, for arguments that were written as JSON. */
export function sortedArguments(written: Readonly<Record<string, unknown>>): PlainArguments {
  return withinLimit(sortedJson(written, 0) as PlainArguments);
}

function sortedJson(value: unknown, depth: number): Json {
  if (depth > MAX_DEPTH) throw new BrokerError("LIMIT_EXCEEDED", `The arguments nest more than ${MAX_DEPTH} deep.`);
  if (typeof value !== "object" || value === null) return value as Json;
  if (Array.isArray(value)) return value.map((item) => sortedJson(item, depth + 1));
  const sorted = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(sorted.map(([name, item]) => [name, sortedJson(item, depth + 1)]));
}

function withinLimit(plain: PlainArguments): PlainArguments {
  if (JSON.stringify(plain).length <= MAX_ARGUMENTS_LENGTH) return plain;
  throw new BrokerError("LIMIT_EXCEEDED", `The arguments take more than ${MAX_ARGUMENTS_LENGTH} characters.`);
}

/** Equal for values that differ only in their wire types, such as a short 5 and a long 5. */
export function plainValue(value: Value): Json {
  if (value instanceof Uint8Array) return { bytes: toHex(value) };
  if (!isTagged(value)) return value;
  if (value.type === "map") return plainTable(value.value.map(([name, item]) => [String(plainValue(name)), item]));
  if (value.type === "list" || value.type === "array") return value.value.map(plainValue);
  if (value.type === "described") return plainValue(value.value);
  const inner = value.value;
  if (typeof inner === "string") return inner;
  if (typeof inner === "object") return plainValue(inner as Uint8Array);
  const fitsJson = typeof inner === "bigint" ? Number.isSafeInteger(Number(inner)) : Number.isFinite(inner);
  return fitsJson ? Number(inner) : { number: String(inner) };
}

function plainTable(entries: Iterable<readonly [string, Value]>): PlainArguments {
  const sorted = [...entries].sort(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(sorted.map(([name, value]) => [name, plainValue(value)]));
}

/** Reads the arguments of one declaration, and names it in its complaints. */
export class ArgumentReader {
  readonly #arguments: PlainArguments;
  readonly #subject: string;

  constructor(plain: PlainArguments, subject: string) {
    this.#arguments = plain;
    this.#subject = subject;
  }

  whole(name: string, min: number, max: number = Number.MAX_SAFE_INTEGER): number | undefined {
    const range = max === Number.MAX_SAFE_INTEGER ? `of ${min} or more` : `from ${min} to ${max}`;
    const fits = (value: Json): value is number =>
      Number.isInteger(value) && (value as number) >= min && (value as number) <= max;
    return this.#read(name, fits, `a whole number ${range}`);
  }

  text(name: string): string | undefined {
    return this.#read(name, (value) => typeof value === "string", "text");
  }

  flag(name: string): boolean | undefined {
    return this.#read(name, (value) => typeof value === "boolean", "true or false");
  }

  choice<Word extends string>(name: string, words: readonly Word[]): Word | undefined {
    return this.#read(name, (value): value is Word => words.includes(value as Word), `one of ${words.join(", ")}`);
  }

  invalid(name: string, cause: string): BrokerError {
    return new BrokerError("INVALID_ARGUMENT", `The argument ${name} of ${this.#subject} ${cause}.`);
  }

  #read<T extends Json>(name: string, fits: (value: Json) => value is T, expected: string): T | undefined {
    const value = this.#arguments[name] ?? undefined;
    if (value === undefined || fits(value)) return value;
    throw this.invalid(name, `must be ${expected}, not ${shown(value)}`);
  }
}

/** Throws at the first setting in which a new declaration differs from the one in force. */
export function checkSame(subject: string, current: PlainArguments, declared: PlainArguments): void {
  for (const name of Object.keys(current)) {
    if (JSON.stringify(current[name] ?? null) === JSON.stringify(declared[name] ?? null)) continue;
    throw new BrokerError(
      "DEFINITION_CONFLICT",
      `The ${subject} exists with ${name} ${shown(current[name])}, and cannot be declared with ${shown(declared[name])}. ` +
        "Declare it as before, or delete it first.",
    );
  }
}

function shown(value: Json | undefined): string {
  if (value === undefined || value === null) return "none";
  return typeof value === "object" || typeof value === "string"
    ? quote(typeof value === "string" ? value : JSON.stringify(value))
    : String(value);
}
