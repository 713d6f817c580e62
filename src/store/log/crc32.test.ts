import { crc32 as reference } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { crc32 } from "./crc32.ts";

test("the checksum is zlib's, for any stretch of a buffer and any seed", () => {
  const seeds = fc.integer({ min: 0, max: 2 ** 32 - 1 });
  const buffers = fc.uint8Array({ minLength: 20, maxLength: 2000, size: "max" });
  const agrees = fc.property(buffers, fc.nat(19), seeds, (buffer, start, seed) => {
    const bytes = buffer.subarray(start);
    expect(crc32(bytes, seed)).toBe(reference(bytes, seed));
  });
  fc.assert(agrees, { seed: 1 });
});

test("text counts as its UTF-8, and no bytes leave the seed as it is", () => {
  expect(crc32("größe")).toBe(reference("größe"));
  expect(crc32(new Uint8Array(0), 4_000_000_000)).toBe(4_000_000_000);
});
