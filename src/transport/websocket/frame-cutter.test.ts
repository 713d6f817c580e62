import fc from "fast-check";
import { expect, test } from "vitest";
import { Receiver, Sender } from "ws";
import { FrameCutter, MAX_PIECE_BYTES } from "./frame-cutter.ts";

const [CONTINUATION, TEXT, BINARY, PING] = [0, 1, 2, 9];

const frame = (bytes, opcode, { fin = true, mask = true, rsv1 = false } = {}) =>
  Buffer.concat(Sender.frame(Buffer.from(bytes), { opcode, fin, mask, rsv1, readOnly: true }));

/** What `ws` makes of the chunks once they are cut. */
async function read(chunks: Buffer[]) {
  const receiver = new Receiver({ isServer: true, maxPayload: MAX_PIECE_BYTES });
  const pieces = [];
  const pings = [];
  receiver.on("message", (piece) => pieces.push(piece)).on("ping", (ping) => pings.push(String(ping)));
  const ended = new Promise((resolve) => receiver.on("error", resolve).on("finish", resolve));
  const cutter = new FrameCutter((bytes) => receiver.write(bytes));
  for (const chunk of chunks) cutter.push(chunk);
  receiver.end();
  const error = await ended;
  return { bytes: Buffer.concat(pieces), pings, error: error?.code };
}

test("the bytes and pings are the same however the messages are fragmented and the stream is split", async () => {
  const size = fc.oneof(fc.nat(130), fc.constantFrom(65_535, 65_536, 140_001));
  const fragments = fc.array(fc.record({ size, isLast: fc.boolean(), hasPing: fc.boolean() }), { maxLength: 6 });
  const steps = fc.array(fc.oneof(fc.integer({ min: 1, max: 15 }), fc.integer({ min: 1, max: 99_999 })));
  const property = fc.asyncProperty(fragments, steps, async (parts, splits) => {
    const payloads = parts.map(({ size }, index) => Buffer.alloc(size, `${index}abcdef`));
    const frames = parts.flatMap(({ isLast, hasPing }, index) => [
      frame(payloads[index], parts[index - 1]?.isLast === false ? CONTINUATION : TEXT, { fin: isLast }),
      ...(hasPing ? [frame("ping", PING)] : []),
    ]);
    const stream = Buffer.concat(frames);
    let at = 0;
    const chunks = [...splits, stream.length].map((step) => {
      at += step;
      return stream.subarray(at - step, at);
    });

    const { bytes, pings, error } = await read(chunks);

    expect(error).toBeUndefined();
    expect(bytes.equals(Buffer.concat(payloads))).toBe(true);
    expect(pings).toEqual(parts.filter(({ hasPing }) => hasPing).map(() => "ping"));
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test("the start of a message is handed on before its end has come", async () => {
  const { bytes } = await read([frame(Buffer.alloc(1000, "x"), BINARY).subarray(0, 8 + 3)]);
  expect(String(bytes)).toBe("xxx");
});

test.each([
  ["no mask", [frame("a", BINARY, { mask: false })], "WS_ERR_EXPECTED_MASK"],
  ["a reserved bit", [frame("a", BINARY, { rsv1: true })], "WS_ERR_UNEXPECTED_RSV_1"],
  ["an unknown opcode", [frame("a", 3)], "WS_ERR_INVALID_OPCODE"],
  ["a continuation of nothing", [frame("a", CONTINUATION)], "WS_ERR_INVALID_OPCODE"],
  ["a message within another", [frame("a", TEXT, { fin: false }), frame("b", TEXT)], "WS_ERR_INVALID_OPCODE"],
  ["a long ping", [frame(Buffer.alloc(200), PING)], "WS_ERR_INVALID_CONTROL_PAYLOAD_LENGTH"],
])("a frame with %s is still refused", async (_fault, frames, code) => {
  expect((await read(frames)).error).toBe(code);
});
