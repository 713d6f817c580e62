import { connectStomp, Inbox } from "../../stomp/clients.ts";
import type { Party } from "../party.ts";
import { BYTES, LABELLED_BODIES, PLAIN_BODIES, TEXT, TEXT_VALUES } from "../samples.ts";

async function connect(broker) {
  const stomp = await connectStomp(broker);

  function send(topic, { body, contentType, properties, more }) {
    const headers = { persistent: "true", ...(contentType && { "content-type": contentType }), ...properties, ...more };
    return stomp.send(`/topic/${topic}`, body, headers);
  }

  async function subscribe(topic, headers = {}) {
    const inbox = new Inbox();
    const put = (native) => {
      const { "content-type": contentType, destination } = native.headers;
      const bytes = Buffer.from(native.binaryBody);
      inbox.put({
        body: bytes,
        bytes,
        contentType,
        properties: native.headers,
        topic: destination.replace("/topic/", ""),
        native,
      });
    };
    await stomp.receipted((receipt) => stomp.client.subscribe(`/topic/${topic}`, put, { ...headers, ...receipt }));
    return inbox;
  }

  return {
    send,
    subscribe,
    subscribeDurably: (topic) => subscribe(topic, { "durable-subscription-name": "kept" }),
    async request(topic, text) {
      await send(topic, { body: text, more: { "reply-to": "/temp-queue/replies", "correlation-id": "c1" } });
      const { body, headers } = await stomp.unclaimed.next();
      return { text: body, isCorrelated: headers["correlation-id"] === "c1" };
    },
    reply: ({ native: { headers } }, text) =>
      stomp.send(headers["reply-to"], text, { "correlation-id": headers["correlation-id"] }),
    [Symbol.asyncDispose]: () => stomp.client.deactivate(),
  };
}

export const stomp: Party = {
  name: "STOMP",
  format: "stomp",
  connect,
  hasReplies: true,
  sends: {
    text: (body) => ({ body }),
    bytes: (body) => ({ body }),
    // stompjs always sets content-length.
    bodies: [
      ["text", { body: TEXT }],
      ["unlabelled", { body: TEXT, more: { "amq-msg-type": "bytes" } }],
      ["bytes", { body: BYTES }],
      ...LABELLED_BODIES.map(([row, body, contentType]) => [row, { body, contentType }]),
    ],
    values: { string: TEXT_VALUES.string },
  },
  sees: { bodies: PLAIN_BODIES, values: TEXT_VALUES },
};
