import { closestMatch } from "leven";
import * as z from "zod";
import { BrokerError, quote } from "../message/errors.ts";
import { parseDuration, parseSize } from "../message/units.ts";

// The kinds of value that a configuration is made of. Each complaint is worded to follow the setting's name.

declare module "zod" {
  interface GlobalMeta {
    /** What may be written, for the reference page. */
    values?: string;
    /** The default in words, where the schema does not fill it in. */
    byDefault?: string;
    /** It is never shown: not by `config show`, nor in a plan. */
    secret?: boolean;
    /** Within a route: a relative one starts from the configuration file's directory. */
    isPath?: boolean;
    /** Its type in TypeScript, where JSON Schema has none. */
    typeText?: string;
  }
}

const NEAR_MISS_EDITS = 2;
const NOT_A_SECTION = "must be a set of named settings";

export const text = z.string("must be text").min(1, "must not be empty").meta({ values: "text" });

export const flag = z.boolean("must be true or false").meta({ values: "`true` or `false`" });

export function list<Item extends z.ZodType>(item: Item) {
  return z.array(item, "must be a list").readonly();
}

export function oneOrMore<Item extends z.ZodType<string>>(item: Item, values: string) {
  return z
    .union([item, list(item).refine((items) => items.length > 0, "must not be an empty list")], `must be ${values}`)
    .transform((written): readonly z.output<Item>[] => (typeof written === "string" ? [written] : written))
    .meta({ values });
}

export function checkedBy(faultIn: (written: string) => string | undefined) {
  return text.superRefine((written, context) => {
    const message = faultIn(written);
    if (message !== undefined) context.addIssue({ code: "custom", message });
  });
}

export function choice<const Names extends readonly string[]>(names: Names) {
  const complain = (input: unknown): string =>
    typeof input === "string"
      ? `cannot be ${quote(input)}. ${suggest(input, names)}`
      : `must be one of: ${names.join(", ")}`;
  return z
    .enum(names, { error: ({ input }) => complain(input) })
    .meta({ values: names.map((name) => `\`${name}\``).join(", ") });
}

/** An unknown key's complaint comes as one line for each key, in their order. */
export function section<Shape extends z.ZodRawShape>(shape: Shape) {
  const complain = (key: string): string => `has no setting ${quote(key)}. ${suggest(key, Object.keys(shape))}`;
  return z.strictObject(shape, {
    error: (issue) => (issue.code === "unrecognized_keys" ? issue.keys.map(complain).join("\n") : NOT_A_SECTION),
  });
}

/** Sections under names of the user's choosing. */
export function named<Entry extends z.ZodType>(entry: Entry) {
  return z.record(z.string(), orEmpty(entry), "must be a set of names, each with its settings");
}

/** In YAML a heading with nothing under it is null. It means the same as `{}`. */
export function orEmpty<Section extends z.ZodType>(schema: Section) {
  return schema.nullable().transform((value): z.output<Section> => value ?? schema.parse({}));
}

interface Range<Bound> {
  readonly min: Bound;
  readonly max: Bound;
}

export function whole({ min, max }: Range<number>) {
  const values = `a whole number from ${min} to ${max}`;
  const inRange = (value: number): boolean => Number.isInteger(value) && value >= min && value <= max;
  return z
    .number(`must be ${values}`)
    .refine(inRange, { error: `must be ${values}`, abort: true })
    .meta({ values, type: "integer", minimum: min, maximum: max });
}

export function factor({ min, max }: Range<number>) {
  const values = `a number from ${min} to ${max}`;
  return z.number(`must be ${values}`).min(min, `must be ${values}`).max(max, `must be ${values}`).meta({ values });
}

export function size(range: Range<string>) {
  return amount("size", parseSize, range);
}

export function duration(range: Range<string>) {
  return amount("duration", parseDuration, range);
}

/** A number of some kind, or one word in its place. */
export function orWord<Field extends z.ZodType<number>, const Word extends string>(field: Field, word: Word) {
  const values = field.meta()?.values;
  const complain = (input: unknown): string => {
    const hint = typeof input === "string" && nearMiss(input, [word]) ? `. Did you mean ${quote(word)}?` : "";
    return `must be ${values}, or ${word}${insteadOf(input)}${hint}`;
  };
  return z
    .union([z.literal(word), field], { error: ({ input }) => complain(input) })
    .meta({ values: `${values}, or \`${word}\`` });
}

function amount(kind: string, parse: (written: number | string) => number, { min, max }: Range<string>) {
  const values = `a ${kind} from ${min} to ${max}`;
  return z
    .union([z.number(), z.string()], `must be ${values}`)
    .transform((written, context) => {
      const parsed = attempt(() => parse(written));
      if (typeof parsed === "number" && parsed >= parse(min) && parsed <= parse(max)) return parsed;
      context.addIssue(`must be ${values}${insteadOf(written)}`);
      return z.NEVER;
    })
    .meta({ values });
}

function insteadOf(input: unknown): string {
  return typeof input === "string" || typeof input === "number" ? `, not ${quote(String(input))}` : "";
}

/** A parser's result, or its refusal. */
export function attempt<Result>(parse: () => Result): Result | BrokerError {
  try {
    return parse();
  } catch (error) {
    if (error instanceof BrokerError) return error;
    throw error;
  }
}

export function nearMiss(written: string, known: readonly string[]): string | undefined {
  const plain = (name: string): string => name.toLowerCase().replace(/[-_ ]/g, "");
  const sameLetters = known.find((name) => plain(name) === plain(written));
  return sameLetters ?? closestMatch(written, known, { maxDistance: NEAR_MISS_EDITS });
}

export function suggest(written: string, known: readonly string[]): string {
  const meant = nearMiss(written, known);
  return meant ? `Did you mean ${quote(meant)}?` : `The choices are: ${known.join(", ")}.`;
}
