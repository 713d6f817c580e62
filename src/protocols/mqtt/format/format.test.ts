import { expect, test } from "vitest";
import { Message } from "../../../message/message.ts";
import { parseDestination } from "../../../message/parse-destination.ts";
import { mqttFormat } from "./format.ts";
import { readStored, store } from "./stored.ts";

const envelope = new Message(mqttFormat, Uint8Array.of(0, 0), parseDestination("topic:t"));
const bytesOf = (hex) => Uint8Array.from(Buffer.from(hex.replaceAll(" ", ""), "hex"));
const written = (headers) => mqttFormat.write(envelope, { properties: new Map(), ...headers }, { kind: "empty" });

test("the stored layout stays readable", () => {
  const stored = bytesOf("03 14 0101 08000172 2600016b000131 2600016b000132 6869");

  expect(readStored(stored).flags).toBe(3);
  expect(store(readStored(stored))).toEqual(stored);
  expect(mqttFormat.readBody(stored)).toEqual({ kind: "text", text: "hi" });
  expect(mqttFormat.readHeaders(stored)).toEqual({
    replyTo: parseDestination("topic:r"),
    properties: new Map([["k", "1"]]),
  });
});

test.for([
  [[], "68", "bytes"],
  [[["payloadFormat", 1]], "68", "text"],
  [[["payloadFormat", 1]], "ff", "bytes"],
  [[["contentType", "application/json"]], "31", "text"],
  [[["contentType", "image/png"]], "68", "bytes"],
])("with %j the payload %s is %s", ([properties, payload, kind]) => {
  expect(mqttFormat.readBody(store({ flags: 0, properties, payload: bytesOf(payload) })).kind).toBe(kind);
});

test.for([["text"], [Uint8Array.of(0xff, 0)], [Uint8Array.of(0x61)], [{ type: "ulong", value: 2n ** 64n - 1n }]])(
  "the correlation id %o comes back the same from a responder",
  ([correlationId]) => {
    expect(mqttFormat.readHeaders(written({ correlationId })).correlationId).toEqual(correlationId);
  },
);

test("a property that MQTT cannot carry is left out, and the others stay", () => {
  const properties = new Map(Object.entries({ nul: "a\0", long: "é".repeat(40_000), none: null, kept: true }));

  expect(mqttFormat.readHeaders(written({ properties })).properties).toEqual(new Map([["kept", "true"]]));
});

test("amending changes the named properties and nothing else", () => {
  const user = (name, value) => ["user", [name, value]];
  const before = { flags: 5, properties: [user("a", "1"), user("b", "2"), user("a", "3")], payload: bytesOf("68") };
  const amended = mqttFormat.amend(store(before), envelope, new Map(Object.entries({ b: undefined, c: "4" })));

  expect(readStored(amended)).toEqual({ ...before, properties: [user("a", "1"), user("a", "3"), user("c", "4")] });
});
