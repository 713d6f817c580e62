// RabbitMQ's regular expressions, as patterns of levels that match no name which the expression does not.
import { ANY_LEVELS, type Level, ONE_LEVEL } from "../../message/destination.ts";

const MAX_ALTERNATIVES = 256;
const MAX_LENGTH = 4096;
const TOKEN = /\.\*|\\.|\[(?:\\.|[^\]])*\]|\(\?(?:<?[=!]|<\w+>|:)|\{[\d,]*\}|./gsu;
const ESCAPED_SIGN = /\\([^A-Za-z\d])/gu;

/** In a branch: text that stands for itself, or one of these. */
const START = Symbol("^");
const END = Symbol("$");
const ANYTHING = Symbol(".*");
const OTHER = Symbol("what no pattern can say");
type Branch = readonly (string | symbol)[];

const SIGNS: Record<string, symbol> = { "^": START, $: END, ".*": ANYTHING };

export interface Expression {
  readonly patterns: readonly (readonly Level[])[];
  /** Whether the patterns match all that the expression does. */
  readonly isExact: boolean;
  matches(name: string): boolean;
}

/** It may match anywhere in a name, unless it is anchored. One in a syntax that only PCRE has matches nothing. */
export function readExpression(written: string): Expression {
  const compiled = compile(written);
  if (compiled === undefined) return { patterns: [], isExact: false, matches: () => false };
  const tokens = (/^\^?\.\+\$?$/.test(written) ? ".*" : written).match(TOKEN) ?? [];
  const found = readChoice(tokens.toReversed()).map(patternOf);
  return {
    patterns: found.flatMap(({ levels }) => (levels === undefined ? [] : [levels])),
    isExact: found.every(({ isExact }) => isExact),
    matches: (name) => compiled.test(name),
  };
}

export function matchesAll({ patterns }: Expression): boolean {
  return patterns.some((levels) => levels.length === 1 && levels[0] === ANY_LEVELS);
}

// With the u flag, JavaScript refuses the escapes that it would otherwise read differently from PCRE.
function compile(written: string): RegExp | undefined {
  if (written.length > MAX_LENGTH) return undefined;
  const source = written.replace(ESCAPED_SIGN, (_, sign: string) => `\\u{${sign.codePointAt(0)?.toString(16)}}`);
  try {
    return new RegExp(source, "u");
  } catch {
    return undefined;
  }
}

/** Takes tokens from the end of the list, up to the bracket that closes the group. */
function readChoice(tokens: string[]): Branch[] {
  const finished: Branch[] = [];
  let open: Branch[] = [[]];
  for (let token = tokens.pop(); token !== undefined && token !== ")"; token = tokens.pop()) {
    if (token === "|") {
      finished.push(...open);
      open = [[]];
      continue;
    }
    const endings = repeated(readAtom(token, tokens), tokens);
    const fitting = open.length * endings.length > MAX_ALTERNATIVES ? [[OTHER]] : endings;
    open = open.flatMap((start) => fitting.map((ending) => [...start, ...ending]));
  }
  return [...finished, ...open];
}

function readAtom(token: string, tokens: string[]): Branch[] {
  if (token.startsWith("(")) {
    const branches = readChoice(tokens);
    return token === "(" || token === "(?:" ? branches : [[OTHER]];
  }
  const literal = /^(?:\\([^A-Za-z\d])|\[([.\w-])\]|([^\\.[^$]))$/su.exec(token)?.slice(1).join("");
  return [[literal ?? SIGNS[token] ?? OTHER]];
}

function repeated(branches: Branch[], tokens: string[]): Branch[] {
  const quantifiers: string[] = [];
  while (/^[?*+{]/.test(tokens.at(-1) ?? "")) quantifiers.push(tokens.pop() as string);
  if (quantifiers.length === 0) return branches;
  return quantifiers[0] === "?" ? [[], ...branches] : [[OTHER]];
}

function patternOf(branch: Branch): { levels?: Level[]; isExact: boolean } {
  const parts = [...branch];
  let [isOpenAtStart, isOpenAtEnd] = [parts[0] !== START, parts.at(-1) !== END];
  if (!isOpenAtStart) parts.shift();
  if (!isOpenAtEnd) parts.pop();
  for (; parts[0] === ANYTHING; parts.shift()) isOpenAtStart = true;
  for (; parts.at(-1) === ANYTHING; parts.pop()) isOpenAtEnd = true;
  if (!parts.every((part) => typeof part === "string")) return { isExact: false };
  if (parts.length === 0) return { levels: isOpenAtStart || isOpenAtEnd ? [ANY_LEVELS] : undefined, isExact: true };

  // An open end is a wildcard only beside a dot: "^orders" also matches "orders-eu", which is no further level.
  const levels: Level[] = parts.join("").split(".");
  const [startsWithDot, endsWithDot] = [levels[0] === "", levels.at(-1) === ""];
  if (isOpenAtStart && startsWithDot) levels[0] = ONE_LEVEL;
  if (isOpenAtEnd && endsWithDot) levels[levels.length - 1] = ONE_LEVEL;
  if (isOpenAtStart) levels.unshift(ANY_LEVELS);
  if (isOpenAtEnd) levels.push(ANY_LEVELS);
  return { levels, isExact: (!isOpenAtStart || startsWithDot) && (!isOpenAtEnd || endsWithDot) };
}
