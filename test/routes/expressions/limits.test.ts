import { expect, onTestFinished, test } from "vitest";
import { createEvaluator } from "../../../src/routes/expressions/evaluator.ts";
import { expectUnfit, messageOf, sharedEvaluator } from "./support.ts";

const { split, transform } = sharedEvaluator({ parts: 3, resultCharacters: 100 });

function evaluatorWith(limits) {
  const evaluator = createEvaluator(limits);
  onTestFinished(() => evaluator.close());
  return evaluator;
}

test("a step that never ends is stopped, and the next message is served", async () => {
  const evaluator = evaluatorWith({ timeMs: 1500 });
  const endless = evaluator.value({ jsonata: "($f := function() { $f() }; $f())" }, messageOf({}));
  const next = evaluator.value({ jsonata: "n" }, messageOf({ n: 1 }));

  await expectUnfit(endless, /^The step was stopped: it took more than 1500 ms\.$/);
  expect(await next).toBe(1);
});

test("a step that needs too much memory is stopped", async () => {
  const evaluator = evaluatorWith({ memoryBytes: 32 * 2 ** 20 });

  await expectUnfit(
    evaluator.value({ xpath: "1" }, messageOf(`<a>${"<b/>".repeat(1e6)}</a>`)),
    /more than 33554432 bytes of memory/,
  );
});

test("parts and results have their limits", async () => {
  expect(await split("$", [1, 2, 3])).toHaveLength(3);
  await expectUnfit(split("$", [1, 2, 3, 4]), /more than 3 parts/);
  await expectUnfit(split({ csv: true }, "a\n1\n2\n3\n4"), /more than 3 parts/);
  await expectUnfit(split({ lines: true }, `${"a".repeat(60)}\n`.repeat(2)), /more than 100 characters/);
  await expectUnfit(transform("$pad('', 101)", {}), /more than 100 characters/);
});

test("work that is cut off by a close may be tried again", async () => {
  const evaluator = createEvaluator();
  await evaluator.close();

  await expect(evaluator.holds({ jsonata: "n" }, messageOf({}))).rejects.toMatchObject({ code: "CLOSED" });
});
