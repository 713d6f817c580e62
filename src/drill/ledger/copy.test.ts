import { expect, test } from "vitest";
import { Change } from "./change.ts";
import { Copy } from "./copy.ts";

function heldByPrepare() {
  const copy = new Copy("queue:orders", { id: 7, expiresAt: 0 }, Change.known("A send", "it was confirmed"));
  const prepare = new Change("A prepare");
  copy.delivered(0, 0);
  copy.heldBy = prepare;
  return { copy, prepare };
}

test("a message may come again before its prepare is answered, and the answer must then be a refusal", () => {
  const { copy, prepare } = heldByPrepare();
  copy.delivered(1, 0);

  expect(() => prepare.didNotHappen("it was refused")).not.toThrow();
  expect(() => prepare.happened("it was confirmed")).toThrow(/was delivered twice, but it was confirmed/);
  expect(() => copy.delivered(2, 0)).toThrow(/was delivered twice/);
});

test("a message may not come again once its prepare is confirmed", () => {
  const { copy, prepare } = heldByPrepare();
  prepare.happened("it was confirmed");

  expect(() => copy.delivered(1, 0)).toThrow(/it was confirmed, but .* was delivered twice/);
});
