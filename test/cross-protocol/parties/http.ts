import { expect } from "vitest";
import type { Party } from "../party.ts";
import { BYTES, LABELLED_BODIES, TEXT_BYTES } from "../samples.ts";

async function connect(broker) {
  return {
    async send(topic, { body, contentType }) {
      const url = `http://127.0.0.1:${broker.port}/api/v1/topics/${encodeURIComponent(topic)}/messages`;
      const response = await fetch(url, {
        method: "POST",
        body,
        headers: contentType && { "content-type": contentType },
      });
      expect(await response.json()).toEqual({ id: expect.any(String) });
    },
    async [Symbol.asyncDispose]() {},
  };
}

export const http: Party = {
  name: "HTTP",
  format: "http",
  connect,
  hasReplies: false,
  sends: {
    text: (body) => ({ body, contentType: "text/plain" }),
    bytes: (body) => ({ body }),
    bodies: [
      ["unlabelled", { body: TEXT_BYTES }],
      ["bytes", { body: BYTES }],
      ...LABELLED_BODIES.map(([row, body, contentType]) => [row, { body, contentType }]),
    ],
    values: {},
  },
};
