import { deflateSync } from "node:zlib";
import { expect, test } from "vitest";
import { toBody } from "./body.ts";
import { BYTES_MESSAGE } from "./stored.ts";

test("a compressed bytes message ends at its stated length, though Java's client compresses more", () => {
  const wholeBuffer = Buffer.alloc(1024);
  wholeBuffer.write("bytes");
  const content = Buffer.concat([Buffer.of(0, 0, 0, 5), deflateSync(wholeBuffer)]);

  expect(toBody(BYTES_MESSAGE, { content, compressed: true })).toEqual({ kind: "bytes", bytes: Buffer.from("bytes") });
});
