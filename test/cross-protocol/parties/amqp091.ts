import { connect as connectAmqp } from "amqplib";
import { Inbox } from "../../stomp/clients.ts";
import type { Party } from "../party.ts";
import { BYTES, LABELLED_BODIES, MAX_LONG, MAX_ULONG, PLAIN_BODIES, TEXT_BYTES, UUID } from "../samples.ts";

const DIRECT_REPLY_TO = "amq.rabbitmq.reply-to";
const typed = (type: string, value: unknown) => ({ "!": type, value });

/** amqplib drops the wire types as it decodes, and a long's last digits, so those are looked up in what it read. */
function withTypes(headers: object, wire: Buffer) {
  const entries = Object.entries(headers).map(([name, value]) => {
    const field = Buffer.concat([Buffer.of(Buffer.byteLength(name)), Buffer.from(name)]);
    const at = wire.lastIndexOf(field) + field.length;
    const tag = wire.toString("latin1", at, at + 1);
    return [name, [tag, tag === "l" ? String(wire.readBigInt64BE(at + 1)) : value]];
  });
  return Object.fromEntries(entries);
}

async function connect(broker) {
  const model = await connectAmqp(`amqp://127.0.0.1:${broker.port}`, { noDelay: true });
  const chunks = [];
  const { stream } = model.connection;
  const push = stream.push.bind(stream);
  stream.push = (chunk) => {
    if (chunk) chunks.push(Buffer.from(chunk));
    return push(chunk);
  };
  const channel = await model.createConfirmChannel();

  function send(topic, { body, contentType, properties, more }) {
    channel.publish("amq.topic", topic, body, { persistent: true, contentType, headers: properties, ...more });
    return channel.waitForConfirms();
  }

  async function consume(queue) {
    const inbox = new Inbox();
    const put = (native) => {
      const { contentType, headers = {} } = native.properties;
      const properties = Object.keys(headers).length > 0 ? withTypes(headers, Buffer.concat(chunks)) : {};
      inbox.put({
        body: native.content,
        bytes: native.content,
        contentType,
        properties,
        topic: native.fields.routingKey,
        native,
      });
    };
    await channel.consume(queue, put, { noAck: true });
    return inbox;
  }

  async function subscribe(topic, name = "") {
    const { queue } = await channel.assertQueue(name, { exclusive: name === "", durable: name !== "" });
    await channel.bindQueue(queue, "amq.topic", topic);
    return consume(queue);
  }

  return {
    send,
    subscribe,
    subscribeDurably: (topic) => subscribe(topic, "kept"),
    async request(topic, text) {
      const replies = await consume(DIRECT_REPLY_TO);
      await send(topic, { body: Buffer.from(text), more: { replyTo: DIRECT_REPLY_TO, correlationId: "c1" } });
      const { bytes, native } = await replies.next();
      return { text: String(bytes), isCorrelated: native.properties.correlationId === "c1" };
    },
    reply({ native: { properties } }, text) {
      channel.sendToQueue(properties.replyTo, Buffer.from(text), { correlationId: properties.correlationId });
      return channel.waitForConfirms();
    },
    [Symbol.asyncDispose]: () => model.close(),
  };
}

export const amqp091: Party = {
  name: "AMQP 0-9-1",
  format: "amqp091",
  connect,
  hasReplies: true,
  sends: {
    text: (text) => ({ body: Buffer.from(text), contentType: "text/plain" }),
    bytes: (body) => ({ body }),
    bodies: [
      ["unlabelled", { body: TEXT_BYTES }],
      ["bytes", { body: BYTES }],
      ...LABELLED_BODIES.map(([row, body, contentType]) => [row, { body, contentType }]),
    ],
    values: {
      string: "é: a\nb",
      null: null,
      boolean: true,
      byte: typed("int8", -128),
      ubyte: typed("uint8", 255),
      short: typed("int16", -32_768),
      ushort: typed("uint16", 65_535),
      int: typed("int32", -(2 ** 31)),
      uint: typed("uint32", 2 ** 32 - 1),
      long: typed("int64", BigInt(MAX_LONG)),
      float: typed("float", 0.1),
      double: typed("double", 1),
      decimal: typed("decimal", { places: 2, digits: 1234 }),
      seconds: typed("timestamp", 1_700_000_000),
      binary: BYTES,
      list: [1, null, "x"],
      map: { a: { b: true } },
    },
  },
  sees: {
    bodies: PLAIN_BODIES,
    values: {
      string: ["S", "é: a\nb"],
      null: ["V", null],
      boolean: ["t", true],
      byte: ["I", -128],
      ubyte: ["I", 255],
      short: ["I", -32_768],
      ushort: ["I", 65_535],
      int: ["I", -2_147_483_648],
      uint: ["l", "4294967295"],
      long: ["l", MAX_LONG],
      ulong: ["S", MAX_ULONG],
      float: ["f", Math.fround(0.1)],
      double: ["d", 1],
      decimal32: ["x", Buffer.of(1, 2, 3, 4)],
      timestamp: ["T", typed("timestamp", 1_700_000_000)],
      char: ["S", "é"],
      symbol: ["S", "sym"],
      uuid: ["S", UUID],
      binary: ["x", BYTES],
      list: ["A", [1, null, "x"]],
      array: ["A", [1, 2]],
      map: ["F", { a: { b: true } }],
    },
  },
};
