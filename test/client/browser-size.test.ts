import { readFileSync } from "node:fs";
import { brotliCompressSync } from "node:zlib";
import { expect, test } from "vitest";

test("the browser's client is at most 30 KB with Brotli", () => {
  const built = readFileSync(new URL("../../dist/client/browser.js", import.meta.url));
  expect(brotliCompressSync(built).length).toBeLessThanOrEqual(30_000);
});
