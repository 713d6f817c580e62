import * as z from "zod";
import { BrokerError, quote } from "../../message/errors.ts";
import type { RouteMessage } from "../../routes/api.ts";
import { compileSelector } from "../../selector/index.ts";
import { checkXPath } from "../../system/xpath-check.ts";
import { attempt, checkedBy, section, text } from "../fields.ts";
import { faultInJsonata } from "./jsonata-check.ts";

// "RouteFunction" is a type that public-types.ts imports.
export const routeFunction = z
  .custom<(message: RouteMessage) => unknown>((value) => typeof value === "function", "must be a function")
  .meta({ typeText: "RouteFunction" });

/** For a section in which some settings are alternatives. */
export function exactlyOneOf(names: readonly string[]) {
  return z.superRefine<object>((written, context) => {
    const given = names.filter((name) => (written as Record<string, unknown>)[name] !== undefined);
    if (given.length === 1) return;
    const both = `has both ${given.slice(0, 2).map(quote).join(" and ")}, and may have only one of them`;
    context.addIssue({ code: "custom", message: given.length === 0 ? `must have one of: ${names.join(", ")}` : both });
  });
}

const selector = checkedBy((written) => {
  const refusal = attempt(() => compileSelector(written, { check: checkXPath, matches: async () => false }));
  return refusal instanceof BrokerError ? `is not usable. ${refusal.message}` : undefined;
});

export const jsonata = checkedBy(faultInJsonata);

/** With its namespaces beside it. */
export const xpathSettings = {
  xpath: text.optional().describe("An XPath 1.0 expression, on a body of XML."),
  namespaces: z.record(z.string(), text).optional().describe("The prefixes that it uses, each with its URI."),
};

/** For a section that has `xpathSettings`. */
export const usableXPath = z.superRefine<{ xpath?: string; namespaces?: object }>(({ xpath, namespaces }, context) => {
  if (xpath === undefined && namespaces !== undefined) {
    context.addIssue({ code: "custom", path: ["namespaces"], message: "has no use without xpath" });
  }
  const refusal = xpath && attempt(() => checkXPath(xpath, Object.keys(namespaces ?? {})));
  if (refusal instanceof BrokerError) {
    context.addIssue({ code: "custom", path: ["xpath"], message: `is not usable: ${refusal.message}` });
  }
});

const languages = {
  jsonata: jsonata.optional().describe("A JSONata expression, on a body of JSON."),
  ...xpathSettings,
};

export const computed = section({ ...languages, property: text.optional().describe("The name of a property.") })
  .check(exactlyOneOf(["jsonata", "xpath", "property"]))
  .check(usableXPath)
  .meta({ id: "RouteComputed" });

/** Plain text is a selector. */
export const condition = z
  .union(
    [
      selector,
      section(languages)
        .check(exactlyOneOf(["jsonata", "xpath"]))
        .check(usableXPath),
      routeFunction,
    ],
    "must be a selector, or have jsonata or xpath under it",
  )
  .meta({ id: "RouteCondition" });

/** Plain text is JSONata. */
export const expression = z
  .union([jsonata, computed, routeFunction], "must be JSONata, or have jsonata, xpath or property under it")
  .meta({ id: "RouteExpression" });

/** Plain text is itself. */
export const value = z
  .union(
    [z.string(), z.number(), z.boolean(), computed, routeFunction],
    "must be text, a number, true or false, or have jsonata, xpath or property under it",
  )
  .meta({ id: "RouteValue" });

export type Condition = z.output<typeof condition>;
export type Expression = z.output<typeof expression>;
export type ValueSetting = z.output<typeof value>;
