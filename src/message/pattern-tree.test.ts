import fc from "fast-check";
import { expect, test } from "vitest";
import { ANY_LEVELS, type Level, ONE_LEVEL } from "./destination.ts";
import { matcherFor, PatternTree } from "./pattern-tree.ts";

function naivelyMatches([head, ...rest]: Level[], name: string[]): boolean {
  if (head === undefined) return name.length === 0;
  if (head === ANY_LEVELS) return [...name, ""].some((_, skipped) => naivelyMatches(rest, name.slice(skipped)));
  return name.length > 0 && (head === ONE_LEVEL || head === name[0]) && naivelyMatches(rest, name.slice(1));
}

const pattern = fc.array(fc.constantFrom<Level>("a", "b", ONE_LEVEL, ANY_LEVELS), { minLength: 1, maxLength: 5 });
const name = fc.array(fc.constantFrom("a", "b", "c"), { minLength: 1, maxLength: 5 });

test("the tree finds exactly the patterns that match, and is empty again when all are deleted", () => {
  const property = fc.property(fc.array(pattern), name, (patterns, levels) => {
    const tree = new PatternTree<Level[]>();
    for (const each of patterns) tree.add(each, each);
    expect(tree.match(levels)).toEqual(new Set(patterns.filter((each) => naivelyMatches(each, levels))));
    for (const each of patterns) tree.delete(each, each);
    expect(tree.isEmpty).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("a pattern of many wildcards does not take exponential time", () => {
  const matches = matcherFor([...Array(200).fill(ANY_LEVELS), "end"]);
  expect(matches(Array(200).fill("a"))).toBe(false);
});
