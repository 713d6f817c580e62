import { inspect } from "node:util";
import type { LogFields, Logger } from "../core/logger.ts";

export const LOG_LEVELS = ["info", "warn", "error"] as const;
export const LOG_FORMATS = ["text", "json"] as const;

export interface LogOptions {
  readonly format?: (typeof LOG_FORMATS)[number] | undefined;
  /** The least that is written. */
  readonly level?: (typeof LOG_LEVELS)[number] | undefined;
  /** With no `level`: leaves out what is only information. */
  readonly quiet: boolean;
}

const MAX_FIELD_LENGTH = 2000;
// Control characters come out escaped, so a user's text can neither forge a line nor command a terminal.
const FIELD_STYLE = { maxStringLength: MAX_FIELD_LENGTH, breakLength: Number.POSITIVE_INFINITY };
const LEFT_BY_JSON = /[\u007f-\u009f\u2028\u2029]/g;

/** Writes a line to standard error for each event. */
export function consoleLogger({ quiet, format = "text", level: least = quiet ? "warn" : "info" }: LogOptions): Logger {
  const lineOf = format === "json" ? jsonLine : textLine;
  const writer = (level: (typeof LOG_LEVELS)[number]): Logger["info"] => {
    if (LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(least)) return () => {};
    return (message, fields = {}) => console.error(lineOf(level, message, fields));
  };
  return { info: writer("info"), warn: writer("warn"), error: writer("error") };
}

function textLine(level: string, message: string, fields: LogFields): string {
  const details = Object.entries(fields)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key}=${inspect(value, FIELD_STYLE)}`);
  return [new Date().toISOString(), "posthorn", `${level}:`, message, ...details].join(" ");
}

function jsonLine(level: string, message: string, fields: LogFields): string {
  const head = { time: new Date().toISOString(), level, message };
  const shorten = (_key: string, value: unknown) =>
    typeof value === "string" ? value.slice(0, MAX_FIELD_LENGTH) : value;
  // The head comes first, and no field takes its place.
  const line = JSON.stringify({ ...head, ...fields, ...head }, shorten);
  return line.replace(LEFT_BY_JSON, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
