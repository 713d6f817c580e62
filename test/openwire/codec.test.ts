import fc from "fast-check";
import { expect, test } from "vitest";
import { ByteWriter } from "../../src/message/byte-writer.ts";
import { FieldReader } from "../../src/protocols/openwire/codec/fields.ts";
import { growthInJava, Recoder } from "../../src/protocols/openwire/codec/java-text.ts";
import { decodeMap, encodeMap } from "../../src/protocols/openwire/codec/primitives.ts";
import { FrameSplitter } from "../../src/protocols/openwire/codec/splitter.ts";
import { StructureReader, writeFrame } from "../../src/protocols/openwire/codec/structures.ts";
import * as wire from "./wire.ts";

const SEEDED = { seed: 6, numRuns: 200 };
const text = fc.string({
  unit: fc.oneof(fc.string({ unit: "binary", minLength: 1, maxLength: 1 }), fc.constantFrom("\0", "😀", "힣")),
});
const bytes = fc.uint8Array().map((array) => Buffer.from(array));
const tagged = (type, value) => fc.tuple(fc.constant(type), value);
const { map } = fc.letrec((tie) => ({
  map: fc.dictionary(text, tie("value"), { maxKeys: 4 }),
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(null, true, false),
    text,
    bytes,
    tagged("byte", fc.integer({ min: -128, max: 127 })),
    tagged("char", fc.constantFrom("a", "€")),
    tagged("short", fc.integer({ min: -32_768, max: 32_767 })),
    tagged("int", fc.integer()),
    tagged("long", fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n)),
    tagged("float", fc.float({ noNaN: true })),
    tagged("double", fc.double({ noNaN: true })),
    tagged("list", fc.array(tie("value"), { maxLength: 3 })),
    tagged("map", tie("map")),
  ),
}));
const destination = fc.record({ type: fc.integer({ min: 100, max: 103 }), name: text });
const producer = fc.record({ type: fc.constant(123), connection: text, session: fc.maxSafeInteger(), value: fc.nat() });
const message = fc.record({
  type: fc.integer({ min: 23, max: 29 }),
  id: fc.integer(),
  producer,
  destination,
  messageId: fc.record({ type: fc.constant(110), text: fc.option(text), producer, sequence: fc.maxSafeNat() }),
  correlationId: fc.option(text),
  replyTo: fc.option(destination),
  content: fc.option(bytes),
  properties: map.map(wire.encodeMap),
  path: fc.option(fc.array(fc.record({ type: fc.constant(124), value: text }))),
  firstOfGroup: fc.boolean(),
});
const cuts = fc.array(fc.nat(2000));

function cut(whole, places) {
  const ends = [...places.map((place) => place % (whole.length + 1)).sort((a, b) => a - b), whole.length];
  return ends.map((end, index) => whole.subarray(ends[index - 1] ?? 0, end));
}

test("what another encoder wrote is read, and written again as the same bytes", () => {
  const property = fc.property(message, fc.constantFrom(9, 10, 11, 12), (sent, version) => {
    const frame = wire.frame(sent, version);
    const out = new ByteWriter();
    const read = new StructureReader(new FieldReader().reset(frame, 4), version).structure();
    writeFrame(out, { ...read, properties: encodeMap(decodeMap(read.properties)) }, version);
    expect(Buffer.from(out.written())).toEqual(frame);
  });
  fc.assert(property, SEEDED);
});

test("frames are the same however the stream is cut", () => {
  const property = fc.property(fc.array(message, { maxLength: 4 }), cuts, (messages, places) => {
    const frames = messages.map((sent) => wire.frame(sent));
    const found = [];
    const splitter = new FrameSplitter({
      frame: (source, start, end) => found.push(Buffer.from(source.subarray(start, end))),
    });
    for (const piece of cut(Buffer.concat(frames), places)) splitter.push(piece);
    expect(found).toEqual(frames.map((frame) => frame.subarray(4)));
  });
  fc.assert(property, SEEDED);
});

test("text is recoded in both directions however it is cut", () => {
  const recode = (recoder, pieces) =>
    Buffer.concat(pieces.map((piece, at) => recoder.next(piece, at === pieces.length - 1)));
  const property = fc.property(text, cuts, (written, places) => {
    const [utf8, java] = [Buffer.from(written), wire.javaText(written)];
    expect(recode(Recoder.toUtf8(), cut(java, places))).toEqual(utf8);
    expect(recode(Recoder.toJava(), cut(utf8, places))).toEqual(java);
    expect(utf8.length + growthInJava(utf8)).toBe(java.length);
  });
  fc.assert(property, SEEDED);
});
