import { once } from "node:events";
import { connect } from "node:net";
import { connectAsync } from "mqtt";
import { generate, parser } from "mqtt-packet";
import { onTestFinished } from "vitest";
import { Inbox } from "../stomp/clients.ts";

export const payloads = (packets) => packets.map((packet) => String(packet.payload));

export const LASTING = { clean: false, properties: { sessionExpiryInterval: 3600 } };

/** A connected MQTT.js client, of version 5 unless told otherwise. It ends with the test. */
export async function connectMqtt(broker: { port: number }, options = {}) {
  const protocolId = options.protocolVersion === 3 ? "MQIsdp" : "MQTT";
  const settings = { protocolVersion: 5, protocolId, reconnectPeriod: 0, keepalive: 0, ...options };
  const client = await connectAsync(`mqtt://127.0.0.1:${broker.port}`, settings);
  const messages = new Inbox();
  client.on("message", (_topic, _payload, packet) => messages.put(packet));
  client.on("error", () => {});
  onTestFinished(() => client.endAsync(true));
  return Object.assign(client, { messages });
}

/** A socket that writes and reads packets, and answers nothing by itself. It ends with the test. */
export async function dial(broker: { port: number }, protocolVersion = 5) {
  const socket = connect({ host: "127.0.0.1", port: broker.port, noDelay: true });
  const packets = new Inbox();
  const decoder = parser({ protocolVersion }).on("packet", packets.put);
  const closed = new Promise((resolve) => socket.once("close", resolve));
  socket.on("data", (chunk) => decoder.parse(chunk)).on("error", () => {});
  onTestFinished(() => void socket.destroy());
  await once(socket, "connect");

  let lastId = 1000;
  const encode = (packet) => (Buffer.isBuffer(packet) ? packet : generate(packet, { protocolVersion }));
  const send = (...all) => void socket.write(Buffer.concat(all.map(encode)));
  const ask = (packet) => {
    send(packet);
    return packets.next();
  };
  return {
    socket,
    closed,
    packets,
    send,
    ask,
    next: () => packets.next(),
    take: (count) => packets.take(count),
    subscribe: (topic, qos = 1, { properties, ...options } = {}) =>
      ask({ cmd: "subscribe", messageId: ++lastId, subscriptions: [{ topic, qos, ...options }], properties }),
    unsubscribe: (topic) => ask({ cmd: "unsubscribe", messageId: ++lastId, unsubscriptions: [topic] }),
    /** At QoS 1, so that it has been routed when this resolves. */
    publish: (topic, payload, more = {}) => ask(publish(topic, payload, { qos: 1, messageId: ++lastId, ...more })),
    /** All that the broker has for this client now. */
    async rest() {
      const found = [];
      // A delivery goes out at the end of a turn, so it may follow the first answer.
      for (let round = 0; round < 2; round++) {
        send({ cmd: "pingreq" });
        for (let next = await packets.next(); next.cmd !== "pingresp"; next = await packets.next()) found.push(next);
      }
      return found;
    },
    /** Resolves once the broker has seen it go. */
    async drop() {
      socket.end();
      await closed;
    },
  };
}

export function connectPacket(fields = {}) {
  const protocolId = fields.protocolVersion === 3 ? "MQIsdp" : "MQTT";
  return { cmd: "connect", protocolId, protocolVersion: 5, clientId: "", clean: true, keepalive: 0, ...fields };
}

export function publish(topic, payload, more = {}) {
  return { cmd: "publish", topic, payload, qos: 0, dup: false, retain: false, ...more };
}

/** The same, after CONNECT and its answer. */
export async function connectRaw(broker: { port: number }, fields = {}) {
  const raw = await dial(broker, fields.protocolVersion);
  return { ...raw, connack: await raw.ask(connectPacket(fields)) };
}
