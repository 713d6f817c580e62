import fc from "fast-check";
import { expect, test } from "vitest";
import { FORMATS } from "../../src/broker.ts";
import { FORMAT_CODES } from "../../src/message/content.ts";
import { Destination } from "../../src/message/destination.ts";
import * as usual from "../amqp10/support/arbitraries.ts";

// All that one protocol allows and another has no room for: long, empty and special names, NULs, and extreme numbers.
const text = fc.oneof(
  usual.text,
  fc.constantFrom(
    "",
    "\0",
    "a\nb:c\\",
    "é".repeat(128),
    "x".repeat(256),
    "é".repeat(32_768),
    "+",
    "#",
    "a/b",
    "$queue",
  ),
);
const knownName = fc.constantFrom(
  ...[
    "content-type",
    "content-length",
    "reply-to",
    "correlation-id",
    "type",
    "timestamp",
    "JMSXGroupSeq",
    "JMSXGroupID",
  ],
  ...["x-death", "x-delay", "x-delivery-count", "CC", "BCC", "__proto__"],
);
const name = fc.oneof(text, knownName);
const timestamp = fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n).map((value) => ({ type: "timestamp", value }));
const nested = fc
  .constantFrom(20, 60)
  .map((depth) => Array.from({ length: depth }).reduce((inner) => ({ type: "list", value: [inner] }), null));
const keyed = fc.array(fc.tuple(fc.oneof(text, usual.value), usual.scalar)).map((value) => ({ type: "map", value }));
const value = fc.oneof(usual.value, text, timestamp, nested, keyed);
const named = (item) => fc.array(fc.tuple(name, item), { maxLength: 5 }).map((entries) => new Map(entries));
const time = fc.oneof(fc.constantFrom(0, 1, 8.64e15), fc.maxSafeNat());

const destination = fc
  .tuple(
    fc.constantFrom("queue", "topic"),
    fc.array(fc.oneof(text, fc.constantFrom("$temp", "$exchange")), { minLength: 1, maxLength: 3 }),
  )
  .map(([kind, levels]) => new Destination(kind, levels));

const envelope = fc.record({
  id: fc.maxSafeNat(),
  destination,
  durable: fc.boolean(),
  priority: fc.nat(9),
  receivedAt: time,
  expiresAt: time,
  deliverAt: time,
  group: fc.option(text, { nil: undefined }),
  lastValueKey: fc.option(text, { nil: undefined }),
});

const headers = fc.record(
  {
    messageId: fc.oneof(text, usual.scalar),
    correlationId: fc.oneof(text, usual.scalar, fc.constant(new Uint8Array(70_000))),
    replyTo: destination,
    type: text,
    timestamp: fc.maxSafeInteger(),
    contentType: fc.oneof(text, fc.constantFrom("text/plain", "application/json", "text/plain;charset=utf-16")),
    contentEncoding: text,
    userId: text,
    groupSequence: fc.integer(),
    rank: fc.nat(255),
    properties: named(value),
  },
  { requiredKeys: ["properties"] },
);

const body = fc.oneof(
  usual.body,
  usual.bytes.map((bytes) => ({ kind: "object", bytes })),
  value.map((content) => ({ kind: "value", value: content })),
);

const formats = Object.entries(FORMAT_CODES).map(([name, code]) => [
  name,
  FORMATS.find((format) => format.code === code),
]);

test.each(formats)(
  "%s writes, amends and reads any message, and every format can take what it read",
  (_name, format) => {
    const changes = named(fc.option(value, { nil: undefined }));
    const property = fc.property(envelope, headers, body, envelope, changes, (sent, given, content, moved, changed) => {
      const written = format.write(sent, given, content);
      const amended = format.amend(written, moved, changed);

      const read = [format.readHeaders(amended), format.readBody(amended)];
      if (content.kind === "bytes") expect(bytesOf(read[1])).toEqual(Buffer.from(content.bytes));
      for (const other of FORMATS) {
        const converted = other.write(moved, ...read);
        other.readHeaders(converted);
        other.readBody(converted);
      }
    });
    fc.assert(property, { seed: 25, numRuns: 100 });
  },
);

function bytesOf(body) {
  return Buffer.from(body.text ?? body.bytes ?? "");
}
