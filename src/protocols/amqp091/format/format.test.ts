import { expect, test } from "vitest";
import { Message } from "../../../message/message.ts";
import { parseDestination } from "../../../message/parse-destination.ts";
import { encodeText } from "../../../message/text.ts";
import { amqp091Format as format } from "./format.ts";
import { store } from "./stored.ts";

const EMPTY = { kind: "empty" };
const latin1 = (bytes) => Buffer.from(bytes).toString("latin1");

function envelope(destination = "q", fields = {}) {
  return Object.assign(new Message(format, new Uint8Array(0), parseDestination(destination)), fields);
}

const roundTrip = (headers) =>
  format.readHeaders(format.write(envelope(), { properties: new Map(), ...headers }, EMPTY));

test("the stored layout stays as it was released", () => {
  const headers = { type: "t", properties: new Map([["n", true]]) };

  const stored = format.write(envelope("topic:a.b", { durable: true }), headers, { kind: "text", text: "hi" });

  expect(latin1(stored)).toBe(
    "\x09amq.topic\x03a.b\0\0\0\x26\xb0\x20\x18text/plain;charset=utf-8\0\0\0\x04\x01nt\x01\x02\x01thi",
  );
});

test.each(["queue:a.b", "queue:$temp.7", "topic:$temp.7", "topic:replies.a\\.b"])("a reply can reach %s", (key) => {
  expect(roundTrip({ replyTo: parseDestination(key) }).replyTo.key).toBe(key);
});

test("ids keep their types, and one that is too long becomes a header", () => {
  const correlationId = { type: "ulong", value: 2n ** 64n - 1n };

  const headers = roundTrip({ correlationId, messageId: "m".repeat(300) });

  expect(headers).toMatchObject({ correlationId, properties: new Map([["x-message-id", "m".repeat(300)]]) });
});

test("values that have no tag of their own are widened or become text", () => {
  const properties = new Map([
    ["byte", { type: "byte", value: -1 }],
    ["ulong", { type: "ulong", value: 2n ** 64n - 1n }],
    ["symbol", { type: "symbol", value: "s" }],
    ["n".repeat(256), "a name that does not fit"],
  ]);

  expect(Object.fromEntries(roundTrip({ properties }).properties)).toEqual({
    byte: { type: "int", value: -1 },
    ulong: "18446744073709551615",
    symbol: "s",
  });
});

test.each([
  ["application/json", "utf-8", "é", "text"],
  ["application/json", "gzip", "é", "bytes"],
  ["application/octet-stream", "", "é", "bytes"],
  ["text/plain", "", Uint8Array.of(255), "bytes"],
])("%s with the encoding %j and the body %j is %s", (type, encoding, body, kind) => {
  const properties = { contentType: encodeText(type), contentEncoding: encodeText(encoding) };

  expect(format.readBody(store({ exchange: "", key: "q" }, properties, Buffer.from(body))).kind).toBe(kind);
});

test("amending changes the address, the expiration and the named headers, and no other byte", () => {
  const headers = Buffer.from("\x01aD\x02\0\0\0\x01\x01bt\x01", "latin1");
  const stored = store({ exchange: "e", key: "k" }, { headers, expiration: encodeText("5") }, encodeText("body"));

  const amended = format.amend(
    stored,
    envelope("dead"),
    new Map([
      ["b", undefined],
      ["c", null],
    ]),
  );

  expect(latin1(amended)).toBe("\0\x04dead\0\0\0\x11\x20\0\0\0\0\x0b\x01aD\x02\0\0\0\x01\x01cVbody");
});
