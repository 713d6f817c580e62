import fc from "fast-check";
import { expect, test } from "vitest";
import { viewOf } from "../../../message/byte-reader.ts";
import { findSpecial } from "./words.ts";

test("scanning by words finds the same byte as scanning by bytes", () => {
  const nearMisses = fc.constantFrom(0, 13, 14, 57, 58, 59, 91, 92, 93, 128, 141, 186, 220, 255);
  const property = fc.property(fc.array(fc.oneof(nearMisses, fc.nat(255)), { maxLength: 12 }), (bytes) => {
    const index = bytes.findIndex((byte) => byte <= 13 || byte === 58 || byte === 92);
    expect(findSpecial(viewOf(Uint8Array.from(bytes)), 0, bytes.length)).toBe(index < 0 ? bytes.length : index);
  });
  fc.assert(property, { seed: 5, numRuns: 3000 });
});
