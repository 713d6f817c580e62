import type { Condition, Expression, ValueSetting } from "../config/routes/expression-schema.ts";
import { quote } from "../message/errors.ts";
import { fromWireValue, type PropertyValue } from "../message/js-values.ts";
import type { Selector } from "../selector/index.ts";
import type { RouteFunction } from "./api.ts";
import { viewOf } from "./content.ts";
import type { Evaluator } from "./expressions/api.ts";
import { unfit } from "./failure.ts";
import type { Computation } from "./flow.ts";

/** For a function that gives a promise. One that never returns cannot be stopped, as it runs in the broker's thread. */
const FUNCTION_MS = 60_000;

/** Compiles the conditions and expressions of one route. */
export class Computations {
  readonly evaluator: Evaluator;
  readonly #compileSelector: (text: string) => Selector | undefined;

  constructor(evaluator: Evaluator, compileSelector: (text: string) => Selector | undefined) {
    this.evaluator = evaluator;
    this.#compileSelector = compileSelector;
  }

  condition(setting: Condition): Computation<unknown> {
    if (typeof setting === "function") return calling(setting);
    if (typeof setting !== "string") return { isSync: false, of: (message) => this.evaluator.holds(setting, message) };
    const selector = this.#compileSelector(setting);
    return { isSync: !selector?.mayDefer, of: (message) => selector?.test(message, 0) ?? true };
  }

  expression(setting: Expression): Computation<unknown> {
    if (typeof setting === "function") return calling(setting);
    const { property, ...query } = typeof setting === "string" ? { jsonata: setting, property: undefined } : setting;
    if (property === undefined) return { isSync: false, of: (message) => this.evaluator.value(query, message) };
    return {
      isSync: true,
      of({ headers }) {
        const value = headers.properties.get(property);
        return value === undefined ? undefined : fromWireValue(value);
      },
    };
  }

  value(setting: ValueSetting): Computation<unknown> {
    const isComputed = typeof setting === "object" || typeof setting === "function";
    return isComputed ? this.expression(setting) : { isSync: true, of: () => setting };
  }
}

export function calling(given: RouteFunction): Computation<unknown> {
  return {
    isSync: false,
    of: (message, { services }) =>
      services.within(FUNCTION_MS, "The function", async () => given(await viewOf(message))),
  };
}

/** A list or an object becomes JSON. */
export function asProperty(value: unknown): PropertyValue | undefined {
  const isCompound =
    typeof value === "object" && value !== null && !(value instanceof Date || value instanceof Uint8Array);
  return isCompound ? JSON.stringify(value) : (value as PropertyValue | undefined);
}

export function asKey(value: unknown, setting: string): string {
  if (value === undefined || value === null || value === "") throw unfit(`The message has nothing for ${setting}.`);
  return String(value instanceof Date ? value.toISOString() : asProperty(value));
}

export function asWhole(value: unknown, setting: string, min: number): number {
  const written = asKey(value, setting);
  const whole = /^\s*\d+\s*$/.test(written) ? Number(written) : Number.NaN;
  if (Number.isSafeInteger(whole) && whole >= min) return whole;
  throw unfit(`The message has ${quote(written)} for ${setting}, which must be a whole number, ${min} or more.`);
}
