// JavaScript callers have no types to stop them, and a wrong value on the wire would cost the whole connection.
import { BrokerError, quote } from "../message/errors.ts";

export function checkText(what: string, value: string): string {
  if (typeof value === "string") return value;
  throw wrongArgument(what, "a string", value);
}

export function optionalText(option: string, value: string | undefined): string | undefined {
  return value === undefined ? undefined : checkText(`The option ${option}`, value);
}

export function optionalWhole(option: string, value: number | undefined, min: number, max: number): number | undefined {
  if (value === undefined || (Number.isInteger(value) && value >= min && value <= max)) return value;
  throw wrongArgument(`The option ${option}`, `a whole number from ${min} to ${max}`, value);
}

/** Other clients take a callback or a timeout in this place, which would be ignored without a word. */
export function checkOptions<Options extends object>(options: Options): Options {
  if (typeof options === "object") return options;
  throw wrongArgument("The options", "an object", options);
}

export function wrongArgument(what: string, expected: string, value: unknown): BrokerError {
  const isPlain = value === null || !["object", "function"].includes(typeof value);
  const found = typeof value === "string" ? quote(value) : isPlain ? String(value) : `of type ${typeof value}`;
  return new BrokerError("INVALID_ARGUMENT", `${what} must be ${expected}, and is ${found}.`);
}
