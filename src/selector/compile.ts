import { FORMAT_CODES } from "../message/content.ts";
import { readBodyField } from "./body-fields.ts";
import { compileName } from "./identifiers.ts";
import { calculate, compareNumbers, type Numeric, negate, numberFromText } from "./numbers.ts";
import { type Condition, type Evaluate, isNumeric, OPAQUE, type Operand, type Scope } from "./operand.ts";
import type { Conversion } from "./prefixes.ts";
import { type Comparator, type Expression, type Operation, typeOf } from "./tree.ts";

/** Turns an expression into a closure. A value that is no boolean is false, as if compared with TRUE. */
export function compileCondition(expression: Expression, conversion: Conversion): Condition {
  switch (expression.kind) {
    case "AND":
    case "OR": {
      const terms = expression.terms.map((term) => compileCondition(term, conversion));
      return chain(terms, expression.kind === "OR");
    }
    case "not": {
      const operand = compileCondition(expression.operand, conversion);
      return (scope) => {
        const truth = operand(scope);
        return truth === null ? null : !truth;
      };
    }
    case "isNull": {
      const operand = compileOperand(expression.operand, conversion);
      return (scope) => operand(scope) === null;
    }
    case "textTest": {
      const { accepts, isNegated } = expression;
      const operand = compileOperand(expression.operand, conversion);
      return (scope) => {
        const value = operand(scope);
        return value === null ? null : typeof value === "string" && accepts(value) !== isNegated;
      };
    }
    case "xpath":
      return (scope) => {
        const answer = scope.xpathAnswers?.get(expression.xpath);
        if (answer === undefined) scope.wantedXPath ??= expression.xpath;
        return answer ?? null;
      };
    case "compare": {
      const { comparator, left, right } = expression;
      if (comparator === "=" || comparator === "<>") return equality(left, right, comparator === "=", conversion);
      return ordering(left, right, ORDERINGS[comparator], conversion);
    }
    default:
      return equality(expression, { kind: "literal", at: expression.at, value: true }, true, conversion);
  }
}

function compileOperand(expression: Expression, conversion: Conversion): Evaluate {
  switch (expression.kind) {
    case "literal": {
      const { value } = expression;
      return () => value;
    }
    case "name":
      return compileName(expression.name);
    case "bodyField":
      return (scope) => readBodyField(scope.message, expression.path);
    case "sign": {
      const operand = compileNumber(expression.operand, conversion);
      return (scope) => {
        const value = operand(scope);
        if (!isNumeric(value)) return null;
        return expression.isNegative ? negate(value) : value;
      };
    }
    case "arithmetic":
      return arithmetic(expression.first, expression.rest, conversion);
    default:
      return compileCondition(expression, conversion);
  }
}

/** For an operand that only makes sense as a number. */
function compileNumber(expression: Expression, conversion: Conversion): Evaluate {
  const operand = compileOperand(expression, conversion);
  if (typeOf(expression) === "number") return operand;
  const converts = convertsText(expression, conversion);
  return (scope) => {
    const value = operand(scope);
    return typeof value === "string" && converts(scope) ? (numberFromText(value) ?? value) : value;
  };
}

// JSON has types of its own, so the text in a message's body stays text.
function convertsText(expression: Expression, conversion: Conversion): (scope: Scope) => boolean {
  if (conversion === "always") return () => true;
  if (conversion === "never" || expression.kind !== "name") return () => false;
  return ({ message: { format } }) => format.code === FORMAT_CODES.stomp || format.code === FORMAT_CODES.mqtt;
}

/** AND or OR: the first term that is `decisive` settles it, and failing that any unknown one leaves it unknown. */
function chain(terms: readonly Condition[], decisive: boolean): Condition {
  return (scope) => {
    let result: boolean | null = !decisive;
    for (const term of terms) {
      const truth = term(scope);
      if (truth === decisive) return decisive;
      if (truth === null) result = null;
    }
    return result;
  };
}

function arithmetic(first: Expression, rest: readonly Operation[], conversion: Conversion): Evaluate<Numeric | null> {
  const start = compileNumber(first, conversion);
  const steps = rest.map(({ operator, operand }) => ({ operator, operand: compileNumber(operand, conversion) }));
  return (scope) => {
    const initial = start(scope);
    let result = isNumeric(initial) ? initial : null;
    for (const { operator, operand } of steps) {
      const value = operand(scope);
      if (result === null || !isNumeric(value)) return null;
      result = calculate(operator, result, value);
    }
    return result;
  };
}

const ORDERINGS: Record<Exclude<Comparator, "=" | "<>">, (order: number) => boolean> = {
  "<": (order) => order < 0,
  "<=": (order) => order <= 0,
  ">": (order) => order > 0,
  ">=": (order) => order >= 0,
};

function ordering(
  left: Expression,
  right: Expression,
  holds: (order: number) => boolean,
  conversion: Conversion,
): Condition {
  const [readLeft, readRight] = [compileNumber(left, conversion), compileNumber(right, conversion)];
  return (scope) => {
    const a = readLeft(scope);
    const b = readRight(scope);
    if (a === null || b === null) return null;
    return isNumeric(a) && isNumeric(b) && holds(compareNumbers(a, b));
  };
}

function equality(left: Expression, right: Expression, wantsEqual: boolean, conversion: Conversion): Condition {
  const [readLeft, readRight] = [compileOperand(left, conversion), compileOperand(right, conversion)];
  const [convertsLeft, convertsRight] = [convertsText(left, conversion), convertsText(right, conversion)];
  return (scope) => {
    let a = readLeft(scope);
    let b = readRight(scope);
    if (a === null || b === null) return null;
    if (typeof a === "string") {
      if (typeof b === "string") return (a === b) === wantsEqual;
      if (convertsLeft(scope)) a = convertToTypeOf(b, a);
    } else if (typeof b === "string" && convertsRight(scope)) b = convertToTypeOf(a, b);
    if (isNumeric(a) && isNumeric(b)) return (compareNumbers(a, b) === 0) === wantsEqual;
    return typeof a === "boolean" && typeof b === "boolean" && (a === b) === wantsEqual;
  };
}

function convertToTypeOf(other: Operand, text: string): Operand {
  if (typeof other !== "boolean") return numberFromText(text) ?? OPAQUE;
  if (/^true$/i.test(text)) return true;
  return /^false$/i.test(text) ? false : OPAQUE;
}
