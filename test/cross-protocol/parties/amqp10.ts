import rhea from "rhea";
import { connectRhea } from "../../amqp10/support/rhea-client.ts";
import { Inbox } from "../../stomp/clients.ts";
import type { Party } from "../party.ts";
import {
  BYTES,
  JAVA_OBJECT,
  LABELLED_BODIES,
  MAX_LONG,
  MAX_ULONG,
  TEXT,
  TEXT_BYTES,
  TIME_MS,
  UUID,
} from "../samples.ts";

const { types, message: sections } = rhea;
const APPLICATION_PROPERTIES = 0x74;
const data = (bytes: Buffer) => sections.data_section(bytes);
const hex = (digits: string) => Buffer.from(digits, "hex");
const UUID_BYTES = hex(UUID.replaceAll("-", ""));

// rhea drops the wire types as it decodes, so the properties are read once more with its own reader.
const decode = sections.decode;
sections.decode = (bytes) => {
  const reader = new types.Reader(bytes);
  const typed = {};
  while (reader.remaining()) {
    const { descriptor, value: entries } = reader.read();
    if (descriptor.value !== APPLICATION_PROPERTIES) continue;
    for (let at = 0; at < entries.length; at += 2) typed[entries[at].value] = withType(entries[at + 1]);
  }
  // Not enumerable, since the other test files share this rhea.
  return Object.defineProperty(decode(bytes), "typed", { value: typed });
};

function withType(typed) {
  const type = typed.type.name.toLowerCase().replace(/^small|(?<!decimal\d*)\d+$/g, "");
  const value = types.unwrap(typed);
  if (!type.endsWith("long") || !Buffer.isBuffer(value)) return [type, value];
  return [type, String(type === "long" ? value.readBigInt64BE() : value.readBigUInt64BE())];
}

async function connect(broker) {
  const client = await connectRhea(broker, { container_id: "cross" });
  const sender = await client.sender();
  const send = (topic, { body, contentType, properties, more }) =>
    sender.send({
      to: `topic://${topic}`,
      durable: true,
      body,
      content_type: contentType,
      application_properties: properties,
      ...more,
    });

  async function receive(source, name?: string) {
    const { link, inbox: messages } = await client.receiver(source, { name, credit_window: 100, autoaccept: true });
    const inbox = new Inbox();
    const put = (message) => {
      const { body, content_type: contentType, typed: properties, to } = message;
      const content = body?.content ?? body;
      const bytes = typeof content === "string" ? Buffer.from(content) : content;
      inbox.put({ body, bytes, contentType, properties, topic: to?.replace("topic://", ""), native: message });
    };
    messages.items.forEach(put);
    link.on("message", ({ message }) => put(message));
    return Object.assign(inbox, { address: link.source.address });
  }

  return {
    send,
    subscribe: (topic) => receive(`topic://${topic}`),
    subscribeDurably: (topic) => receive({ address: `topic://${topic}`, durable: 2, expiry_policy: "never" }, "kept"),
    async request(topic, text) {
      const replies = await receive({ dynamic: true });
      const id = Buffer.alloc(8, 0xff);
      await send(topic, { body: text, more: { reply_to: replies.address, correlation_id: types.wrap_ulong(id) } });
      const { bytes, native } = await replies.next();
      return {
        text: String(bytes),
        isCorrelated: Buffer.isBuffer(native.correlation_id) && id.equals(native.correlation_id),
      };
    },
    reply({ native }, body) {
      // rhea would send a buffer back as a uuid.
      const id = Buffer.isBuffer(native.correlation_id)
        ? types.wrap_binary(native.correlation_id)
        : native.correlation_id;
      return sender.send({ to: native.reply_to, correlation_id: id, body });
    },
    [Symbol.asyncDispose]: () => client.close(),
  };
}

export const amqp10: Party = {
  name: "AMQP 1.0",
  format: "amqp10",
  connect,
  hasReplies: true,
  sends: {
    text: (body) => ({ body }),
    bytes: (bytes) => ({ body: data(bytes) }),
    bodies: [
      ["text", { body: TEXT }],
      ["json", { body: TEXT, contentType: "application/json" }],
      ["unlabelled", { body: data(TEXT_BYTES) }],
      ["bytes", { body: BYTES }],
      ["bytes", { body: data(BYTES) }],
      ...LABELLED_BODIES.map(([row, bytes, contentType]) => [row, { body: data(bytes), contentType }]),
      ["map", { body: { n: 1, list: [true, null, "x"] } }],
      ["stream", { body: sections.sequence_section([1.5, "b"]) }],
      ["number", { body: 42 }],
      ["empty", { body: null }],
    ],
    values: {
      string: "é: a\nb",
      null: null,
      boolean: true,
      byte: types.wrap_byte(-128),
      ubyte: types.wrap_ubyte(255),
      short: types.wrap_short(-32_768),
      ushort: types.wrap_ushort(65_535),
      int: types.wrap_int(-(2 ** 31)),
      uint: types.wrap_uint(2 ** 32 - 1),
      long: types.wrap_long(hex("7fffffffffffffff")),
      ulong: types.wrap_ulong(hex("ffffffffffffffff")),
      float: types.wrap_float(0.1),
      double: types.wrap_double(1),
      decimal32: types.Decimal32(hex("01020304")),
      timestamp: new Date(TIME_MS),
      char: types.wrap_char(0xe9),
      symbol: types.wrap_symbol("sym"),
      uuid: types.wrap_uuid(UUID_BYTES),
      binary: BYTES,
      list: [1, null, "x"],
      array: types.wrap_array([1, 2], 0x71),
      map: { a: { b: true } },
    },
  },
  sees: {
    bodies: {
      text: [TEXT, undefined],
      json: [TEXT, "application/json"],
      unlabelled: [data(TEXT_BYTES), undefined],
      bytes: [data(BYTES), undefined],
      image: [data(BYTES), "image/png"],
      mislabelled: [data(BYTES), "text/plain"],
      object: [data(BYTES), JAVA_OBJECT],
      map: [{ n: 1, list: [true, null, "x"] }, undefined],
      stream: [sections.sequence_section([1.5, "b"]), undefined],
      number: [42, undefined],
      empty: [null, undefined],
    },
    values: {
      string: ["str", "é: a\nb"],
      null: ["null", null],
      boolean: ["true", true],
      byte: ["byte", -128],
      ubyte: ["ubyte", 255],
      short: ["short", -32_768],
      ushort: ["ushort", 65_535],
      int: ["int", -2_147_483_648],
      uint: ["uint", 4_294_967_295],
      long: ["long", MAX_LONG],
      ulong: ["ulong", MAX_ULONG],
      float: ["float", Math.fround(0.1)],
      double: ["double", 1],
      decimal: ["double", 12.34],
      decimal32: ["decimal32", hex("01020304")],
      timestamp: ["timestamp", new Date(TIME_MS)],
      seconds: ["timestamp", new Date(1_700_000_000_000)],
      char: ["charutf", 0xe9],
      symbol: ["sym", "sym"],
      uuid: ["uuid", UUID_BYTES],
      binary: ["vbin", BYTES],
      list: ["list", [1, null, "x"]],
      array: ["array", [1, 2]],
      map: ["map", { a: { b: true } }],
    },
  },
};
