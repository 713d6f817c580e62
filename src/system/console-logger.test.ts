import { expect, onTestFinished, test, vi } from "vitest";
import { consoleLogger } from "./console-logger.ts";

test("a user's text stays on its line, bounded and with no control characters", () => {
  const printed = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => printed.mockRestore());
  const logger = consoleLogger({ quiet: true });

  logger.info("Not shown");
  logger.warn("Refused", { name: `%s\nforged\x1b[2J\x9b${"x".repeat(100_000)}`, count: 2, absent: undefined });

  expect(printed.mock.calls).toEqual([[expect.stringMatching(/^[ -~]{1,2200}$/)]]);
  expect(printed.mock.calls[0][0]).toMatch(/warn: Refused name='%s\\nforged.* count=2$/);
});

test("in JSON too, and no field takes the place of the level", () => {
  const printed = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => printed.mockRestore());

  consoleLogger({ quiet: true, format: "json" }).warn("Refused", { name: "a\n\x9b\u2028", level: "x", count: 2 });

  const [[line]] = printed.mock.calls;
  expect(line).toMatch(/^[ -~]+$/);
  expect(JSON.parse(line)).toMatchObject({ level: "warn", message: "Refused", name: "a\n\x9b\u2028", count: 2 });
});
