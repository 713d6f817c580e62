import fc from "fast-check";
import { expect, test } from "vitest";
import { ByteWriter } from "../../message/byte-writer.ts";
import { encodeValue, Sections } from "../../protocols/amqp10/codec/index.ts";
import {
  CONTENT_TYPE,
  GROUP_ID,
  headerSection,
  propertiesSection,
  REPLY_TO,
} from "../../protocols/amqp10/codec/sections.ts";
import { writeHeader, writeProperties } from "./head-sections.ts";

const optional = (arbitrary) => fc.option(arbitrary, { nil: undefined });
const text = optional(fc.string({ unit: fc.constantFrom("a", "é"), maxLength: 60, size: "max" }));
const time = fc.integer({ min: 0, max: 2 ** 45 });

function bytesOf(write): Uint8Array {
  const writer = new ByteWriter();
  write(writer);
  return writer.written();
}

test("a header is written as the general encoder writes it", () => {
  for (const priority of [undefined, 0, 9]) {
    for (const ttl of [0, 1, 2 ** 32 - 1]) {
      const general = headerSection.to({ kind: "header", durable: true, priority, ttl: ttl || undefined });
      expect(bytesOf((writer) => writeHeader(writer, true, priority, ttl))).toEqual(encodeValue(general));
    }
  }
});

test("so are properties, short and long, and single fields read back from them", () => {
  const texts = { messageId: text, to: text, subject: text, replyTo: text, correlationId: text, contentType: text };
  const properties = fc.record({ ...texts, absoluteExpiryTime: optional(time), creationTime: time, groupId: text });
  const property = fc.property(properties, (given) => {
    const bytes = bytesOf((writer) => writeProperties(writer, given));
    expect(bytes).toEqual(encodeValue(propertiesSection.to({ kind: "properties", ...given })));
    const read = [REPLY_TO, CONTENT_TYPE, GROUP_ID].map((field) => new Sections(bytes).field(field));
    expect(read).toEqual([given.replyTo, given.contentType, given.groupId]);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
