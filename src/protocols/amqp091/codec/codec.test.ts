import fc from "fast-check";
import { expect, test } from "vitest";
import { ByteWriter } from "../../../message/byte-writer.ts";
import { FieldReader } from "./fields.ts";
import { FrameSplitter } from "./frames.ts";
import { readMethod, writeMethod } from "./method-codec.ts";
import { METHODS } from "./methods.ts";
import { readProperties, writeProperties } from "./properties.ts";
import { ReplyError } from "./reply.ts";
import { readTable, splitTable } from "./table-reader.ts";
import { writeEntries } from "./table-writer.ts";

const SEEDED = { seed: 91, numRuns: 300 };

const text = fc.string({ unit: "grapheme", maxLength: 8 });
const tagged = (type, values) => values.map((value) => ({ type, value }));
const entriesOf = (values) => fc.uniqueArray(fc.tuple(text, values), { selector: ([name]) => name, maxLength: 4 });
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(fc.constant(null), fc.boolean(), text, fc.uint8Array()),
    tagged("int", fc.integer()),
    tagged("long", fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n)),
    tagged(
      "timestamp",
      fc.bigInt(0n, 2n ** 40n).map((seconds) => seconds * 1000n),
    ),
    tagged("float", fc.float()),
    tagged("double", fc.double()),
    tagged("list", fc.array(tie("value"), { maxLength: 4 })),
    tagged("map", entriesOf(tie("value"))),
  ),
}));
const table = entriesOf(value).map((entries) => new Map(entries));
const FIELDS = {
  bit: fc.boolean(),
  octet: fc.nat(255),
  short: fc.nat(65_535),
  long: fc.nat(),
  longlong: fc.maxSafeNat(),
  shortstr: text,
  longstr: fc.uint8Array(),
  table,
};
const method = fc.oneof(
  ...Object.entries(METHODS).map(([name, { fields }]) => {
    const values = Object.entries(fields).map(([field, type]) => [field, FIELDS[type]]);
    return fc.record({ name: fc.constant(name), channel: fc.nat(65_535), ...Object.fromEntries(values) });
  }),
);
const methods = fc.array(method, { minLength: 1, maxLength: 5 });
const damage = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 4 });

function written(write) {
  const out = new ByteWriter();
  write(out);
  return out.written();
}

function encode(all) {
  return written((out) => {
    for (const each of all) writeMethod(out, each.channel, each.name, each);
  });
}

function decode(bytes, sizes = [bytes.length]) {
  const found = [];
  const splitter = new FrameSplitter(2 ** 16, (frame) => found.push({ channel: frame.channel, ...readMethod(frame) }));
  for (let at = 0, turn = 0; at < bytes.length; turn++) {
    const chunk = bytes.slice(at, at + sizes[turn % sizes.length]);
    at += chunk.length;
    splitter.push(chunk);
    // A read buffer is used again.
    chunk.fill(0);
  }
  return found;
}

function damaged(bytes, changes) {
  for (const [at, byte] of changes) bytes[at % bytes.length] = byte;
  return bytes;
}

function isAccepted(read) {
  try {
    read();
    return true;
  } catch (error) {
    expect(error).toBeInstanceOf(ReplyError);
    return false;
  }
}

test("methods come back as they were written, however the stream is split", () => {
  const sizes = fc.array(fc.oneof(fc.integer({ min: 1, max: 8 }), fc.integer({ min: 1, max: 500 })), { minLength: 1 });
  fc.assert(
    fc.property(methods, sizes, (all, chunkSizes) => void expect(decode(encode(all), chunkSizes)).toEqual(all)),
    SEEDED,
  );
});

test("a damaged stream is read or refused with a reply code", () => {
  const streams = fc.sample(fc.tuple(methods, damage), SEEDED).map(([all, changes]) => damaged(encode(all), changes));

  expect(new Set(streams.map((bytes) => isAccepted(() => decode(bytes))))).toEqual(new Set([true, false]));
});

test("the check that decodes nothing accepts exactly the tables that can be decoded", () => {
  const agrees = (entries, changes) => {
    const bytes = damaged(
      written((out) => writeEntries(out, entries)),
      changes,
    );
    return isAccepted(() => readTable(new FieldReader(bytes))) === isAccepted(() => splitTable(bytes));
  };
  fc.assert(fc.property(table, damage, agrees), SEEDED);
});

test("any choice of properties comes back as it was written", () => {
  const sized = (length) => fc.uint8Array({ minLength: length, maxLength: length });
  const fields = {
    contentType: fc.uint8Array(),
    headers: fc.uint8Array(),
    priority: sized(1),
    timestamp: sized(8),
    clusterId: fc.uint8Array(),
  };
  fc.assert(
    fc.property(fc.record(fields, { requiredKeys: [] }), (properties) => {
      expect(readProperties(written((out) => writeProperties(out, properties)))).toEqual(properties);
    }),
    SEEDED,
  );
});

test.each([
  ["b\xff", { type: "byte", value: -1 }],
  ["B\xff", { type: "ubyte", value: 255 }],
  ["s\xff\xfe", { type: "short", value: -2 }],
  ["U\xff\xfe", { type: "short", value: -2 }],
  ["u\xff\xfe", { type: "ushort", value: 65_534 }],
  ["i\xff\xff\xff\xff", { type: "uint", value: 2 ** 32 - 1 }],
  ["L\x7f\xff\xff\xff\xff\xff\xff\xff", { type: "long", value: 2n ** 63n - 1n }],
  ["D\x02\xff\xff\xff\x85", { type: "double", value: -1.23 }],
  ["S\0\0\0\x01\xff", Uint8Array.of(255)],
])("the field %j, which the broker never writes, is read", (field, expected) => {
  const bytes = new Uint8Array(Buffer.from(`\x01n${field}`, "latin1"));

  expect(readTable(new FieldReader(bytes)).get("n")).toEqual(expected);
});
