import fc from "fast-check";
import { expect, test } from "vitest";
import { isHiddenFrom } from "../core/routing/reserved.ts";
import { ANY_LEVELS, Destination, ONE_LEVEL } from "../message/destination.ts";
import { parseDestination } from "../message/parse-destination.ts";
import { matcherFor } from "../message/pattern-tree.ts";
import { covers, findGrant, Permissions } from "./permissions.ts";

const WORDS = ["a", "b", "$c"];
const pattern = fc.array(fc.constantFrom(...WORDS, ONE_LEVEL, ANY_LEVELS), { minLength: 1, maxLength: 4 });
const namesOf = (length: number) =>
  length === 0 ? [[]] : namesOf(length - 1).flatMap((name) => WORDS.map((word) => [...name, word]));
const NAMES = [1, 2, 3, 4, 5].flatMap(namesOf);

function reachedBy(levels) {
  const matches = matcherFor(levels);
  const topic = (some) => new Destination("topic", some);
  return NAMES.filter((name) => matches(name) && !isHiddenFrom(topic(levels), topic(name)));
}

test("a rule covers exactly the names that it matches, and no pattern that reaches further", () => {
  let covered = 0;
  const holds = (allowed, asked) => {
    const reached = reachedBy(allowed);
    expect(NAMES.filter((name) => covers(allowed, name))).toEqual(reached);
    expect(covers(allowed, allowed)).toBe(true);
    if (!covers(allowed, asked)) return;
    covered++;
    expect(reachedBy(asked).filter((name) => !reached.includes(name))).toEqual([]);
  };

  fc.assert(fc.property(pattern, pattern, holds), { seed: 7, numRuns: 300 });

  expect(covered).toBeGreaterThan(15);
});

test.each([
  ["topic:home.{user}.#", { user: "ann" }, "topic:home.ann.mail", true],
  ["topic:home.{user}.#", { user: "#" }, "topic:home.ann.mail", false],
  ["topic:home.{user}.#", { user: "*" }, "topic:home.*", false],
  ["topic:home.{user}.#", { user: "ann.mail" }, "topic:home.ann.mail", false],
  ["topic:home.{user}.#", { user: "ann.mail" }, "topic:home.ann\\.mail", true],
  ["topic:home.{user}", { user: "{clientId}", clientId: "ann" }, "topic:home.ann", false],
  ["topic:{clientId}.#", { user: "ann", clientId: "$events" }, "topic:$events.queue", false],
  ["topic:lamp-{clientId}", { user: "ann" }, "topic:lamp-", false],
  ["topic:#", { user: "ann" }, "topic:$events.#", false],
  ["topic:#", { user: "ann" }, "topic:$exchange.logs.error", false],
  ["exchange:app.*", { user: "ann" }, "topic:$exchange.app\\.logs.error", true],
  ["#", { user: "ann" }, "topic:$events.#", true],
  ["#", {}, "orders", false],
  ["orders", { user: "ann" }, "topic:orders", false],
])("%s for %j allows %s: %s", (on, subject, asked, isAllowed) => {
  const grants = new Permissions([{ allow: ["send"], on: [on] }]).grantsOf({ groups: [], ...subject });

  expect(findGrant(grants, "send", parseDestination(asked)) !== undefined).toBe(isAllowed);
});
