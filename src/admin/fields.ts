import * as z from "zod";
import type { DestinationKind } from "../message/destination.ts";
import { BrokerError, quote } from "../message/errors.ts";
import { parseName } from "../message/parse-destination.ts";
import { parseDuration } from "../message/units.ts";

// What operations' inputs and outputs are made of. Each complaint is worded to follow the field's name.

export const MAX_PAGE_ITEMS = 1000;
const DEFAULT_PAGE_ITEMS = 100;
const MAX_NESTING = 64;

/** A refusal of an operation's input, which says which field is at fault. */
export class FieldError extends BrokerError {
  readonly field: string;

  constructor(field: string, complaint: string) {
    super("INVALID_ARGUMENT", `The field ${quote(field)} ${complaint.replace(/\.?$/, ".")}`);
    this.field = field;
  }
}

/** A refusal by `work` then says which field is at fault. */
export function blaming<Result>(field: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw error instanceof BrokerError ? Object.assign(error, { field }) : error;
  }
}

export function checkInput<Input extends z.ZodObject>(schema: Input, written: unknown): z.output<Input> {
  for (const [field, value] of Object.entries(written ?? {})) {
    if (nestsDeeperThan(MAX_NESTING, value)) throw new FieldError(field, `is nested more than ${MAX_NESTING} deep`);
  }
  const result = schema.safeParse(written);
  if (result.success) return result.data;
  const issue = result.error.issues[0] as z.core.$ZodIssue;
  if (issue.code !== "unrecognized_keys" || issue.path.length > 0)
    throw new FieldError(issue.path.join("."), issue.message);
  throw new FieldError(String(issue.keys[0]), `is not known. The choices are: ${Object.keys(schema.shape).join(", ")}`);
}

function nestsDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((part) => nestsDeeperThan(levels - 1, part));
}

export const text = z.string("must be given once, as text").min(1, "must not be empty");
export const count = z.int().min(0);

export function input<Shape extends z.ZodRawShape>(shape: Shape) {
  return z.strictObject({ ...shape, vhost: text.optional().describe("the virtual host (default: /)") });
}

/** Text that `parse` turns into something, or refuses with a `BrokerError`. */
export function parsed<Result>(parse: (written: string) => Result) {
  return text.transform((written, context) => {
    try {
      return parse(written);
    } catch (error) {
      if (!(error instanceof BrokerError)) throw error;
      context.addIssue(`is not valid: ${error.message}`);
      return z.NEVER;
    }
  });
}

export function wholeNumber(min: number, max: number) {
  const expected = `must be a whole number from ${min} to ${max}`;
  const fromText = (written: unknown) => (typeof written === "string" && /^\d+$/.test(written) ? +written : written);
  return z.preprocess(fromText, z.int(expected).min(min, expected).max(max, expected));
}

/** On the command line, a flag with no value. */
export const flag = z.preprocess(
  (written) => (written === "true" || written === "false" ? written === "true" : written),
  z.boolean("must be true or false"),
);

/** In milliseconds. */
export function durationUpTo(maxMs: number) {
  return parsed(parseDuration).refine((ms) => ms <= maxMs, `must be at most ${maxMs / 1000}s`);
}

/** A list, or its items with commas between them. */
export function listOf<Item extends z.ZodType>(item: Item, maxItems: number) {
  const fromText = (written: unknown) => (typeof written === "string" ? written.split(",").filter(Boolean) : written);
  return z.preprocess(fromText, z.array(item, "must be a list").max(maxItems, `may have at most ${maxItems} items`));
}

export const time = z.iso.datetime();

export function timeOf(milliseconds: number): string {
  return new Date(milliseconds).toISOString();
}

/** Ids are text in answers, since they only name. */
export function idOf(noun: string) {
  return text
    .regex(/^\d{1,15}$/, `must be a ${noun}'s id, in digits`)
    .transform(Number)
    .describe(`the ${noun}'s id`);
}

export const table = z.record(z.string(), z.unknown(), "must be an object of names and values");

/** On the command line a table is written as in YAML, with or without its braces. */
export function gatherTable(field: string) {
  return async (typed: Record<string, unknown>): Promise<Record<string, unknown>> => {
    const written = typed[field];
    if (typeof written !== "string") return typed;
    const { parseDocument } = await import("yaml");
    const document = parseDocument(written.trim().startsWith("{") ? written : `{${written}}`, { stringKeys: true });
    // YAML reads "ttl:1h" and "ttl=1h" as names with no value, and a value of null takes a setting away.
    const isSound = document.errors.length === 0 && !Object.keys(document.toJS()).some((name) => /[:=]/.test(name));
    if (!isSound) throw new FieldError(field, 'must be written as "name: value, name: value"');
    return { ...typed, [field]: document.toJS() };
  };
}

export function nameOf(kind: DestinationKind) {
  return parsed((name) => parseName(kind, name)).describe(`the ${kind}'s name`);
}

/** The inputs of a paged list. A cursor is opaque to callers, and holds a `place`. */
export function paging<Place extends z.ZodType>(place: Place) {
  const cursor = parsed((written): z.output<Place> => {
    try {
      return place.parse(JSON.parse(Buffer.from(written, "base64url").toString()));
    } catch {
      throw new BrokerError("INVALID_ARGUMENT", 'it must be the "next" of an earlier page of this list.');
    }
  });
  return {
    limit: wholeNumber(1, MAX_PAGE_ITEMS).default(DEFAULT_PAGE_ITEMS).describe("the most items that the page may have"),
    cursor: cursor.optional().describe('the "next" of the page before'),
  };
}

export function cursorFor(place: unknown): string | null {
  return place === undefined ? null : Buffer.from(JSON.stringify(place)).toString("base64url");
}

export function page<Item extends z.ZodObject>(item: Item) {
  return z.object({
    items: z.array(item),
    next: z.string().nullable().describe("the cursor for the next page, or null after the last"),
  });
}
