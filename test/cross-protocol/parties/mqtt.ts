import { connectAsync } from "mqtt";
import { Inbox } from "../../stomp/clients.ts";
import type { Party } from "../party.ts";
import { BYTES, LABELLED_BODIES, PLAIN_BODIES, TEXT, TEXT_VALUES } from "../samples.ts";

const CORRELATION = Buffer.of(1, 2, 255);

let clientCount = 0;

const connectWith = (protocolVersion: 4 | 5) => async (broker) => {
  const clients = [];
  /** A connection for each inbox, since a kept session's messages come before anything is asked for. */
  async function open(options = {}) {
    const inbox = new Inbox();
    const mqtt = await connectAsync({
      host: "127.0.0.1",
      port: broker.port,
      protocolVersion,
      reconnectPeriod: 0,
      clientId: `cross-${++clientCount}`,
      ...options,
    });
    mqtt.on("message", (topic, bytes, native) => {
      const { contentType, userProperties } = native.properties ?? {};
      inbox.put({ body: bytes, bytes, contentType, properties: { ...userProperties }, topic, native });
    });
    clients.push(mqtt);
    return { mqtt, inbox };
  }

  async function subscribe(topic, options = {}) {
    const { mqtt, inbox } = await open(options);
    await mqtt.subscribeAsync(topic, { qos: 1 });
    return inbox;
  }

  const { mqtt } = await open();
  function send(topic, { body, contentType, properties, more }) {
    const userProperties = Object.keys(properties ?? {}).length > 0 && { userProperties: properties };
    return mqtt.publishAsync(topic, body, {
      qos: 1,
      properties: { ...(contentType && { contentType }), ...userProperties, ...more },
    });
  }

  return {
    send,
    subscribe,
    subscribeDurably: (topic) =>
      subscribe(topic, {
        clientId: `kept-${protocolVersion}`,
        clean: false,
        properties: { sessionExpiryInterval: 3600 },
      }),
    async request(topic, text) {
      const responseTopic = `replies/v1.0/${clientCount}`;
      const replies = await subscribe(responseTopic);
      await send(topic, { body: text, more: { responseTopic, correlationData: CORRELATION } });
      const { bytes, native } = await replies.next();
      return { text: String(bytes), isCorrelated: CORRELATION.equals(native.properties.correlationData) };
    },
    reply: ({ native: { properties } }, body) =>
      send(properties.responseTopic, { body, more: { correlationData: properties.correlationData } }),
    [Symbol.asyncDispose]: () => Promise.all(clients.map((client) => client.endAsync())),
  };
};

const UNLABELLED_BODIES = [
  ["unlabelled", { body: TEXT }],
  ["bytes", { body: BYTES }],
];

export const mqtt311: Party = {
  name: "MQTT 3.1.1",
  format: "mqtt",
  connect: connectWith(4),
  hasReplies: false,
  sends: { text: (body) => ({ body }), bytes: (body) => ({ body }), bodies: UNLABELLED_BODIES, values: {} },
  sees: {
    bodies: Object.fromEntries(Object.entries(PLAIN_BODIES).map(([row, [bytes]]) => [row, [bytes, undefined]])),
    values: {},
  },
};

export const mqtt5: Party = {
  name: "MQTT 5",
  format: "mqtt",
  connect: connectWith(5),
  hasReplies: true,
  sends: {
    text: (body) => ({ body, more: { payloadFormatIndicator: true } }),
    bytes: (body) => ({ body }),
    bodies: [
      ["text", { body: TEXT, more: { payloadFormatIndicator: true } }],
      ...UNLABELLED_BODIES,
      ...LABELLED_BODIES.map(([row, body, contentType]) => [row, { body, contentType }]),
    ],
    values: { string: TEXT_VALUES.string },
  },
  sees: { bodies: PLAIN_BODIES, values: TEXT_VALUES },
};
