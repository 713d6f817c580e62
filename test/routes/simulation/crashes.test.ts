import { expect, onTestFinished, test, vi } from "vitest";
import { RouteState } from "../../../src/routes/state.ts";
import { BatchWriter } from "../../../src/store/batch-writer.ts";
import { CRASHES_PER_SEED, simulateRoutes } from "./simulate.ts";

/** For a longer run. */
const SEEDS = Number(process.env.ROUTE_SEEDS ?? 6);

test("each input to split, aggregate and resequence counts once", { timeout: SEEDS * 10_000 }, async () => {
  const { failure, tally } = await simulateRoutes(1, SEEDS);

  if (process.env.ROUTE_SEEDS) console.log(tally);
  expect(failure).toBeUndefined();
  expect(tally.crashes).toBe(SEEDS * CRASHES_PER_SEED);
  expect(tally.counted).toBeGreaterThan(tally.crashes);
  for (const count of [tally.reloads, tally.duringRecovery, tally.diskFailures]) expect(count).toBeGreaterThan(0);
});

test.for([
  ["a stage's change is not atomic", BatchWriter, "atomically", (change) => change(), /counts twice|no end to waiting/],
  ["a sequence's place is not stored", RouteState, "apply", () => {}, /no end to waiting for .*resequence/],
])("the simulation fails when %s", { timeout: 60_000 }, async ([_fault, type, method, replacement, problem]) => {
  const spy = vi.spyOn(type.prototype, method).mockImplementation(replacement);
  onTestFinished(() => spy.mockRestore());

  expect((await simulateRoutes(1, 25)).failure).toMatch(problem);
});
