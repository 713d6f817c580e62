import { expect } from "vitest";
import { openStream } from "../../http/support.ts";
import { Inbox } from "../../stomp/clients.ts";
import type { Party } from "../party.ts";
import { BYTES, LABELLED_BODIES, PLAIN_BODIES, TEXT_BYTES, TEXT_VALUES, TIME_MS } from "../samples.ts";

async function connect(broker) {
  const root = `http://127.0.0.1:${broker.port}/api/v1`;
  const streams = [];

  async function post(path, { body, contentType, properties, more }) {
    const query = new URLSearchParams({ ...(properties && { properties: JSON.stringify(properties) }), ...more });
    const headers = contentType && { "content-type": contentType };
    const response = await fetch(`${root}/${path}/messages?${query}`, { method: "POST", body, headers });
    expect(await response.json()).toEqual({ id: expect.any(String) });
  }
  const send = (topic, content) => post(`topics/${encodeURIComponent(topic)}`, content);

  async function asReceived(native) {
    const { body, encoding, truncated, lease, headers, properties, source } = native;
    const whole = truncated && (await (await fetch(`${root}/leases/${lease}/body`)).arrayBuffer());
    const bytes = whole ? Buffer.from(whole) : Buffer.from(body, encoding);
    await (await fetch(`${root}/leases/${lease}/acknowledge`, { method: "POST" })).text();
    return { body: bytes, bytes, contentType: headers.contentType, properties, topic: source.slice(6), native };
  }

  // Only with a lease can a large body be fetched, so every subscription is a durable one.
  async function subscribe(topic, name = `http-${topic}`) {
    const inbox = new Inbox();
    const line = `POST topics/${encodeURIComponent(topic)}/stream?subscription=${name}&prefetch=1`;
    streams.push(await openStream(broker, line, { map: (native) => inbox.put(asReceived(native)) }));
    return inbox;
  }

  return {
    send,
    subscribe,
    subscribeDurably: (topic) => subscribe(topic, "kept-by-http"),
    async request(topic, text) {
      const replies = await subscribe("replies");
      const more = { replyTo: "topic:replies", correlationId: "c1" };
      await send(topic, { body: text, contentType: "text/plain", more });
      const { bytes, native } = await replies.next();
      return { text: String(bytes), isCorrelated: native.headers.correlationId === "c1" };
    },
    reply({ native: { headers } }, text) {
      const [, kind, name] = /^(\w+):(.*)$/s.exec(headers.replyTo);
      const more = { correlationId: headers.correlationId };
      return post(`${kind}s/${encodeURIComponent(name)}`, { body: text, contentType: "text/plain", more });
    },
    async [Symbol.asyncDispose]() {
      for (const stream of streams) stream.close();
    },
  };
}

const NUMBERS = ["byte", "ubyte", "short", "ushort", "int", "uint", "float", "double", "seconds"];

export const http: Party = {
  name: "HTTP",
  format: "http",
  connect,
  hasReplies: true,
  sends: {
    text: (body) => ({ body, contentType: "text/plain" }),
    bytes: (body) => ({ body }),
    bodies: [
      ["unlabelled", { body: TEXT_BYTES }],
      ["bytes", { body: BYTES }],
      ...LABELLED_BODIES.map(([row, body, contentType]) => [row, { body, contentType }]),
    ],
    values: { string: TEXT_VALUES.string, boolean: true, int: -2147483648 },
  },
  sees: {
    bodies: PLAIN_BODIES,
    values: {
      ...TEXT_VALUES,
      ...Object.fromEntries(NUMBERS.map((row) => [row, Number(TEXT_VALUES[row])])),
      null: null,
      boolean: true,
      decimal: 12.34,
      timestamp: TIME_MS,
      list: [1, null, "x"],
      array: [1, 2],
      map: { a: { b: true } },
    },
  },
};
