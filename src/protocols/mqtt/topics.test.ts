import fc from "fast-check";
import { expect, test } from "vitest";
import { Destination } from "../../message/destination.ts";
import { parseTopic, printTopic } from "./topics.ts";

const SEEDED = { seed: 3, numRuns: 2000 };
const PIECES = ["%", "25", "2F", "2B", "23", "00", "2f", "a", ".", "*", "\\", "/"];
const textOf = (pieces) => fc.array(fc.constantFrom(...pieces), { minLength: 1 }).map((all) => all.join(""));

test("every topic name comes back as it was written", () => {
  fc.assert(
    fc.property(textOf(PIECES), (name) => printTopic(parseTopic(name)) === name),
    SEEDED,
  );
});

test("every destination has a spelling that MQTT allows, and that leads back to it", () => {
  const levels = fc.array(textOf([...PIECES, "+", "#", "\0"]), { minLength: 1 });
  const property = fc.property(fc.constantFrom("queue", "topic"), levels, (kind, parts) => {
    const destination = new Destination(kind, parts);
    const name = printTopic(destination);
    return !name.includes("\0") && parseTopic(name).key === destination.key;
  });
  fc.assert(property, SEEDED);
});

test.for([
  ["a/b", "topic:a.b"],
  ["spBv1.0/a", "topic:spBv1\\.0.a"],
  ["100%/a%2Fb", "topic:100%.a/b"],
  ["$queue/a/b", "queue:a.b"],
])("%s is %s", ([name, key]) => {
  expect(parseTopic(name).key).toBe(key);
});
