import { inspect } from "node:util";
import fc from "fast-check";
import rhea from "rhea";
import { expect, test } from "vitest";
import { mutation, SCALARS, SEEDED, value } from "../../../../test/amqp10/support/arbitraries.ts";
import { AmqpError } from "./amqp-error.ts";
import { decodeValue } from "./decode.ts";
import { encodeValue } from "./encode.ts";

const hex = (text: string) => new Uint8Array(Buffer.from(text.replaceAll(" ", ""), "hex"));
const { types } = rhea;

function rheaEncode(typed): Uint8Array {
  const writer = new types.Writer();
  writer.write(typed);
  return new Uint8Array(writer.toBuffer());
}

const rheaDecode = (bytes: Uint8Array) => new types.Reader(Buffer.from(bytes)).read();

test("a symbol is not taken for the one before it, whatever their bytes", () => {
  const symbols = ["a3 02 6162", "a3 02 6163", "a3 02 c3a9", "a3 02 e961", "a3 01 e9", "a3 02 6163", "a3 00"];
  const read = symbols.map((bytes) => decodeValue(hex(bytes)).value);
  expect(read).toEqual(["ab", "ac", "é", "\ufffda", "\ufffd", "ac", ""]);
});

test("every value comes back with its type and all its bits", () => {
  fc.assert(
    fc.property(value, (original) => {
      expect(decodeValue(encodeValue(original))).toEqual(original);
    }),
    { ...SEEDED, numRuns: 1000 },
  );
});

// What a value of each type is to rhea.
const PLAIN = {
  null: () => null,
  boolean: (flag) => flag,
  string: (text) => text,
  binary: (bytes) => Buffer.from(bytes),
  uuid: (uuid) => rhea.string_to_uuid(uuid.value),
  char: (char) => char.value.codePointAt(0),
  ...Object.fromEntries(
    ["symbol", "ubyte", "byte", "ushort", "short", "uint", "int", "float", "double"].map((type) => [
      type,
      (tagged) => tagged.value,
    ]),
  ),
};

test.each(Object.keys(PLAIN))("rhea and we read each other's %s", (type) => {
  fc.assert(
    fc.property(SCALARS[type], (original) => {
      const plain = PLAIN[type](original);
      expect(types.unwrap(rheaDecode(encodeValue(original)))).toEqual(plain);
      expect(decodeValue(rheaEncode(plain === null ? types.wrap(null) : types[`wrap_${type}`](plain)))).toEqual(
        original,
      );
    }),
    { ...SEEDED, numRuns: 100 },
  );
});

test.each([
  ["int", 0x71],
  ["symbol", 0xb3],
  ["double", 0x82],
])("rhea and we read each other's arrays of %s", (type, code) => {
  fc.assert(
    fc.property(fc.array(SCALARS[type]), (items) => {
      const array = { type: "array", value: items };
      expect(types.unwrap(rheaDecode(encodeValue(array)))).toEqual(items.map(PLAIN[type]));
      expect(decodeValue(rheaEncode(types.wrap_array(items.map(PLAIN[type]), code)))).toEqual(array);
    }),
    { ...SEEDED, numRuns: 100 },
  );
});

// rhea cannot write decimals or the arrays that it has read, and keeps only one of a value's descriptors.
const BEYOND_RHEA = /decimal|array|described.*described/s;

test("any value survives being decoded and encoded again by rhea", () => {
  fc.assert(
    fc.property(value, (original) => {
      fc.pre(!BEYOND_RHEA.test(inspect(original, { depth: null })));
      expect(decodeValue(rheaEncode(rheaDecode(encodeValue(original))))).toEqual(original);
    }),
    SEEDED,
  );
});

test("damaged bytes give a value or a decode error, and nothing else", () => {
  let refused = 0;
  fc.assert(
    fc.property(value, mutation, (original, mutate) => {
      let decoded;
      try {
        decoded = decodeValue(mutate(encodeValue(original)));
      } catch (error) {
        expect(error).toBeInstanceOf(AmqpError);
        refused++;
        return;
      }
      expect(decodeValue(encodeValue(decoded))).toEqual(decoded);
    }),
    { ...SEEDED, numRuns: 2000 },
  );
  expect(refused).toBeGreaterThan(200);
});

test("an array of items that take no bytes is read, up to a limit for the whole value", () => {
  expect(decodeValue(hex("e0 02 03 41"))).toEqual({ type: "array", value: [true, true, true] });
  expect(() => decodeValue(hex("f0 00000005 000fffff 40"))).toThrow("at most 65536 array items");
  const half = "f0 00000005 00008001 40";
  expect(() => decodeValue(hex(`c0 15 02 ${half} ${half}`))).toThrow("at most 65536 array items");
  expect(() => decodeValue(hex("f0 00000005 ffffffff 40"))).toThrow("at most 2000000 values");
});

test("nesting is refused past its limit, whatever is nested", () => {
  const nested = (depth, wrap) => (depth === 0 ? null : wrap(nested(depth - 1, wrap)));
  for (const wrap of [
    (inner) => ({ type: "list", value: [inner] }),
    (inner) => ({ type: "array", value: [inner] }),
    (inner) => ({ type: "map", value: [["key", inner]] }),
    (inner) => ({ type: "described", descriptor: inner, value: null }),
  ]) {
    expect(decodeValue(encodeValue(nested(100, wrap)))).toEqual(nested(100, wrap));
    expect(() => decodeValue(encodeValue(nested(101, wrap)))).toThrow("at most 100 deep");
  }
  expect(() => decodeValue(new Uint8Array(1_000_000))).toThrow("at most 100 deep");
});

test("an array whose items differ is written as a list", () => {
  const items = ["text", { type: "int", value: 1 }];
  expect(decodeValue(encodeValue({ type: "array", value: items }))).toEqual({ type: "list", value: items });
});

test.each([
  ["a1 05 6162", "runs past the end"],
  ["c0 03 01 4040", "longer than the items"],
  ["c1 02 01 40", "key without a value"],
  ["57 00", "0x57 is not the code"],
])("the malformed value %s is refused", (bytes, cause) => {
  expect(() => decodeValue(hex(bytes))).toThrow(cause);
});
