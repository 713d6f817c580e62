import { createRequire } from "node:module";
import { BrokerError, quote } from "../message/errors.ts";

const MAX_XPATH_LENGTH = 2048;
// libxml2 gives up at about 500.
const MAX_XPATH_NESTING = 200;

/** The fields that we read of any node in the syntax trees of the `xpath` package. */
interface Syntax {
  readonly functionName?: string;
  readonly arguments?: readonly Syntax[];
  readonly variable?: string;
  readonly prefix?: string | null;
  readonly axis?: number;
  readonly filter?: Syntax;
  readonly filterPredicates?: readonly Syntax[];
  readonly locationPath?: Syntax;
  readonly lhs?: Syntax;
  readonly rhs?: Syntax;
}

interface Parser {
  parse(expression: string): { readonly expression: Syntax };
  readonly BarOperation: abstract new () => unknown;
}

type Arity = readonly [least: number, most: number];

const NAMES_BY_ARITY: readonly (readonly [Arity, string])[] = [
  [[0, 0], "last position true false"],
  [[0, 1], "local-name namespace-uri name string string-length normalize-space number"],
  [[1, 1], "count id boolean not lang sum floor ceiling round"],
  [[2, 2], "starts-with contains substring-before substring-after"],
  [[2, 3], "substring"],
  [[3, 3], "translate"],
  [[2, Number.POSITIVE_INFINITY], "concat"],
];
const FUNCTIONS = new Map(NAMES_BY_ARITY.flatMap(([arity, names]) => names.split(" ").map((name) => [name, arity])));
const TAKES_NODES = new Set(["count", "sum", "local-name", "namespace-uri", "name"]);

let parser: Parser | undefined;

/**
 * Throws `INVALID_SELECTOR` for whatever XPath 1.0 would fail on, whatever the document. libxml2, which evaluates,
 * cannot do this: it does not load synchronously, and finds an unknown function only when it gets there.
 * `prefixes` is for where namespaces can be declared, which in a selector they cannot.
 */
export function checkXPath(expression: string, prefixes?: readonly string[]): void {
  if (expression.length > MAX_XPATH_LENGTH) throw invalid(`an XPath may have at most ${MAX_XPATH_LENGTH} characters`);
  // Both libraries would take it for the end.
  if (expression.includes("\0")) throw invalid("an XPath cannot contain a NUL character");
  checkNesting(expression);
  parser ??= createRequire(import.meta.url)("xpath") as Parser;
  let root: Syntax;
  try {
    root = parser.parse(expression).expression;
  } catch {
    throw invalid(`${quote(expression)} is not an XPath 1.0 expression`);
  }
  checkTree(root, parser, prefixes);
}

function checkNesting(expression: string): void {
  let depth = 0;
  for (const character of expression.replace(/"[^"]*"|'[^']*'/g, "")) {
    if ("([".includes(character)) depth++;
    else if (")]".includes(character)) depth--;
    if (depth > MAX_XPATH_NESTING) throw invalid(`an XPath may nest at most ${MAX_XPATH_NESTING} deep`);
  }
}

function checkTree(syntax: Syntax, parser: Parser, prefixes: readonly string[] | undefined): void {
  const { functionName, variable, prefix, axis } = syntax;
  if (variable !== undefined) throw invalid(`an XPath has no variables, so there is no ${quote(`$${variable}`)}`);
  if (axis !== undefined && axis < 0) throw invalid("the XPath has a name before :: that is no axis");
  if (prefix && prefix !== "xml" && !prefixes?.includes(prefix)) {
    const advice = prefixes ? "declare it under namespaces" : 'write *[local-name()="…"] instead';
    throw invalid(`the XPath prefix ${quote(prefix)} has no namespace; ${advice}`);
  }
  if (functionName !== undefined) checkCall(functionName, syntax.arguments?.length ?? 0);
  if (!operandsThatNeedNodes(syntax, parser).every((operand) => !operand || givesNodes(operand, parser))) {
    throw invalid("the XPath has a string, number or boolean where it needs a path");
  }
  for (const child of Object.values(syntax).flat()) {
    if (typeof child === "object" && child !== null) checkTree(child, parser, prefixes);
  }
}

function checkCall(name: string, count: number): void {
  const arity = FUNCTIONS.get(name);
  if (arity === undefined) throw invalid(`XPath 1.0 has no function ${quote(name)}`);
  if (count < arity[0] || count > arity[1]) throw invalid(`the XPath gives ${name}() the wrong number of arguments`);
}

function operandsThatNeedNodes(syntax: Syntax, parser: Parser): readonly (Syntax | undefined)[] {
  if (TAKES_NODES.has(syntax.functionName ?? "")) return syntax.arguments ?? [];
  if (syntax.locationPath || syntax.filterPredicates?.length) return [syntax.filter];
  return isUnion(syntax, parser) ? [syntax.lhs, syntax.rhs] : [];
}

function givesNodes(syntax: Syntax, parser: Parser): boolean {
  if (syntax.locationPath || syntax.functionName === "id" || isUnion(syntax, parser)) return true;
  return syntax.filter !== undefined && givesNodes(syntax.filter, parser);
}

function isUnion(syntax: Syntax, parser: Parser): boolean {
  return syntax instanceof parser.BarOperation;
}

function invalid(cause: string): BrokerError {
  return new BrokerError("INVALID_SELECTOR", cause);
}
