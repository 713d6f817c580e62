import { connectOpenWire, topic } from "../../openwire/client.ts";
import { Inbox } from "../../stomp/clients.ts";
import type { Party } from "../party.ts";
import { BYTES, MAX_LONG, MAX_ULONG, TEXT, TEXT_BYTES, TIME_MS, UUID } from "../samples.ts";

const CONTENT_TYPE = "JMS_AMQP_ContentType";
const MAP = { n: ["int", 1], list: ["list", [true, null, "x"]] };
const STREAM = [["double", 1.5], "b"];

/** Within a list or a map, each client chooses the width of a 1 for itself. */
function withInts(value) {
  if (Array.isArray(value) && ["byte", "long"].includes(value[0])) return ["int", Number(value[1])];
  return Array.isArray(value) ? value.map(withInts) : value;
}

async function connect(broker) {
  const client = await connectOpenWire(broker, { clientId: "cross-openwire" });
  const send = (to, { body, contentType, properties, more }) =>
    client.send(to, body, {
      properties: { ...properties, ...(contentType && { [CONTENT_TYPE]: contentType }) },
      ...more,
    });

  async function receive(from, options) {
    const messages = await client.consume(from, options);
    const inbox = new Inbox();
    const put = (native) => {
      const { body, properties, destination } = native;
      if (body.map) body.map.n = withInts(body.map.n);
      if (properties.list) properties.list = withInts(properties.list);
      const bytes = body.bytes ?? Buffer.from(body.text ?? "");
      inbox.put({ body, bytes, contentType: properties[CONTENT_TYPE], properties, topic: destination.name, native });
      messages.next().then(put);
    };
    messages.next().then(put);
    return inbox;
  }

  return {
    send: (name, content) => send(topic(name), content),
    subscribe: (name) => receive(topic(name)),
    subscribeDurably: (name) => receive(topic(name), { subscription: "kept" }),
    async request(name, text) {
      const replyTo = await client.createTemporary();
      const replies = await receive(replyTo);
      await send(topic(name), { body: { text }, more: { replyTo, correlationId: "c1" } });
      const { bytes, native } = await replies.next();
      return { text: String(bytes), isCorrelated: native.correlationId === "c1" };
    },
    reply: ({ native: { replyTo, correlationId } }, text) => send(replyTo, { body: { text }, more: { correlationId } }),
    [Symbol.asyncDispose]: () => client[Symbol.asyncDispose](),
  };
}

const OWN_VALUES = {
  string: "é: a\nb",
  null: null,
  boolean: true,
  byte: ["byte", -128],
  short: ["short", -32_768],
  int: ["int", -(2 ** 31)],
  long: ["long", MAX_LONG],
  float: ["float", Math.fround(0.1)],
  double: ["double", 1],
  char: ["char", "é"],
  binary: BYTES,
  list: ["list", [["int", 1], null, "x"]],
  map: ["map", { a: ["map", { b: true }] }],
};

export const openWire: Party = {
  name: "OpenWire",
  format: "openwire",
  connect,
  hasReplies: true,
  sends: {
    text: (text) => ({ body: { text } }),
    bytes: (bytes) => ({ body: { bytes } }),
    bodies: [
      ["text", { body: { text: TEXT } }],
      ["json", { body: { text: TEXT }, contentType: "application/json" }],
      ["bytes", { body: { bytes: BYTES } }],
      ["image", { body: { bytes: BYTES }, contentType: "image/png" }],
      ["object", { body: { object: BYTES } }],
      ["map", { body: { map: MAP } }],
      ["stream", { body: { stream: STREAM } }],
      ["empty", { body: {} }],
    ],
    values: OWN_VALUES,
  },
  sees: {
    bodies: {
      text: [{ text: TEXT }, undefined],
      json: [{ text: TEXT }, "application/json"],
      unlabelled: [{ bytes: TEXT_BYTES }, undefined],
      bytes: [{ bytes: BYTES }, undefined],
      image: [{ bytes: BYTES }, "image/png"],
      mislabelled: [{ bytes: BYTES }, "text/plain"],
      object: [{ object: BYTES }, undefined],
      map: [{ map: MAP }, undefined],
      stream: [{ stream: STREAM }, undefined],
      number: [{ text: "42" }, undefined],
      empty: [{}, undefined],
    },
    values: {
      ...OWN_VALUES,
      ubyte: ["short", 255],
      ushort: ["int", 65_535],
      uint: ["long", "4294967295"],
      ulong: MAX_ULONG,
      decimal: ["double", 12.34],
      decimal32: Buffer.of(1, 2, 3, 4),
      timestamp: ["long", String(TIME_MS)],
      seconds: ["long", "1700000000000"],
      symbol: "sym",
      uuid: UUID,
      array: [
        "list",
        [
          ["int", 1],
          ["int", 2],
        ],
      ],
    },
  },
};
