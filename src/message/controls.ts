import { BrokerError, quote } from "./errors.ts";
import { toHex } from "./ids.ts";
import { parseIsoTime } from "./iso-time.ts";
import type { Message, Recurrence } from "./message.ts";
import { isTagged, type Value } from "./value.ts";

/** For a group, a duplicate id, a last-value key and a cron expression, in characters. */
export const MAX_KEY_LENGTH = 1024;
/** The end of the year 9999. */
export const MAX_TIME = 253_402_300_799_999;

type Control = (message: Message, name: string, value: Value, now: number) => void;

const delay: Control = (message, name, value, now) => {
  const delayMs = readWhole(name, value, 0, MAX_TIME - now, "a number of milliseconds, 0 or more");
  if (delayMs > 0) holdUntil(message, now + delayMs);
};
const deliverAt: Control = (message, name, value) => holdUntil(message, readTime(name, value));
const period: Control = (message, name, value) =>
  recur(message, { periodMs: readWhole(name, value, 0, MAX_TIME, "a number of milliseconds, 0 or more") });
const repeat: Control = (message, name, value) =>
  recur(message, { repeat: readWhole(name, value, -1, 2 ** 31 - 1, "a number of times, or -1 for no end") });
const cron: Control = (message, name, value) => {
  const expression = readKey(name, value);
  if (expression !== undefined) recur(message, { cron: expression });
};

function key(field: "group" | "dedupId" | "lastValueKey"): Control {
  return (message, name, value) => {
    message[field] = readKey(name, value) ?? message[field];
  };
}

const SCHEDULING = new Map([
  ["x-delay", delay],
  ["AMQ_SCHEDULED_DELAY", delay],
  ["x-deliver-at", deliverAt],
  ["AMQ_SCHEDULED_TIME", deliverAt],
  ["x-period", period],
  ["AMQ_SCHEDULED_PERIOD", period],
  ["x-repeat", repeat],
  ["AMQ_SCHEDULED_REPEAT", repeat],
  ["x-cron", cron],
  ["AMQ_SCHEDULED_CRON", cron],
]);

const CONTROLS = new Map([
  ...SCHEDULING,
  ["JMSXGroupID", key("group")],
  ["_AMQ_GROUP_ID", key("group")],
  ["x-dedup-id", key("dedupId")],
  ["_AMQ_DUPL_ID", key("dedupId")],
  ["x-last-value-key", key("lastValueKey")],
  ["_AMQ_LVQ_NAME", key("lastValueKey")],
]);

/** Every property that `applyControl` acts on. All are ASCII. */
export const CONTROL_NAMES: ReadonlySet<string> = new Set(CONTROLS.keys());

/** The controls that no consumer sees, so that sending a message on does not schedule it again. */
export const REMOVED_ON_DELIVERY: ReadonlySet<string> = new Set(SCHEDULING.keys());

/**
 * Sets the envelope from one property, or throws `INVALID_MESSAGE`. A name that is no control, a null and an empty
 * key change nothing. Of several delivery times the latest holds.
 */
export function applyControl(message: Message, name: string, value: Value, now: number): void {
  if (value !== null) CONTROLS.get(name)?.(message, name, value, now);
}

/** A property's value as a key, where the configuration has named the property. */
export function propertyAsKey(name: string, value: Value): string | undefined {
  return value === null ? undefined : readKey(name, value);
}

function holdUntil(message: Message, time: number): void {
  message.deliverAt = Math.max(message.deliverAt, time);
}

function recur(message: Message, change: Recurrence): void {
  message.recurrence = { ...message.recurrence, ...change };
}

const DECIMAL = /^\s*[+-]?\d+(?:\.\d+)?\s*$/;
const A_TIME = "milliseconds since 1970, or an ISO 8601 time with a zone, such as 2030-01-31T09:00:00Z";

/** Rounds up, since clients that have only floating point compute delays with it. */
export function readWhole(name: string, value: Value, min: number, max: number, expected: string): number {
  const plain = unwrap(value);
  const isNumeric = typeof plain === "string" ? DECIMAL.test(plain) : plain !== undefined;
  const whole = isNumeric ? Math.ceil(Number(plain)) : Number.NaN;
  if (whole >= min && whole <= max) return whole;
  throw invalid(name, value, expected);
}

function readTime(name: string, value: Value): number {
  return parseIsoTime(String(unwrap(value)).trim()) ?? readWhole(name, value, 0, MAX_TIME, A_TIME);
}

function readKey(name: string, value: Value): string | undefined {
  const plain = value instanceof Uint8Array ? toHex(value.subarray(0, MAX_KEY_LENGTH)) : unwrap(value);
  if (plain === undefined) throw invalid(name, value, "text or a number");
  const text = String(plain);
  if (text.length > MAX_KEY_LENGTH) throw invalid(name, value, `at most ${MAX_KEY_LENGTH} characters long`);
  return text === "" ? undefined : text;
}

function unwrap(value: Value): string | number | bigint | undefined {
  if (typeof value === "string") return value;
  if (!isTagged(value) || value.type === "described") return undefined;
  return typeof value.value === "object" ? undefined : value.value;
}

function invalid(name: string, value: Value, expected: string): BrokerError {
  const plain = unwrap(value);
  const found = plain === undefined ? "" : `, not ${quote(String(plain))}`;
  return new BrokerError("INVALID_MESSAGE", `The header ${name} must be ${expected}${found}.`);
}
