import { createRequire } from "node:module";
import type Jsonata from "jsonata";

const MAX_JSONATA_LENGTH = 65_536;

let parse: typeof Jsonata | undefined;

/** Worded to follow the setting's name. */
export function faultInJsonata(source: string): string | undefined {
  if (source.length > MAX_JSONATA_LENGTH) return `may have at most ${MAX_JSONATA_LENGTH} characters`;
  parse ??= createRequire(import.meta.url)("jsonata") as typeof Jsonata;
  try {
    parse(source);
    return undefined;
  } catch (error) {
    if (error instanceof RangeError) return "is nested too deeply";
    const { message, position } = error as Jsonata.JsonataError;
    return `is not valid JSONata${position === undefined ? "" : ` at character ${position}`}: ${message}`;
  }
}
