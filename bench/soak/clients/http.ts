import { Agent, type IncomingMessage, request } from "node:http";
import { text } from "node:stream/consumers";
import { z } from "zod";
import { type Client, HOST, type Place } from "./client.ts";

const Received = z.object({
  messages: z.array(z.object({ body: z.string(), encoding: z.enum(["utf8", "base64"]), lease: z.string() })),
});
const SETTLEMENTS = { accept: "acknowledge", retry: "release?failed=true", leave: "release" };

/** With an agent of its own, whose sockets can be dropped. */
function open({ port, kind, name, onSocket }: Place) {
  const agent = new Agent({ keepAlive: true, maxFreeSockets: 2 });
  let isEnded = false;
  function end(): void {
    isEnded = true;
    agent.destroy();
  }
  onSocket(end);
  return {
    destination: `${kind}s/${name}`,
    async post(path: string, body?: Buffer): Promise<unknown> {
      if (isEnded) throw new Error("The client has left");
      const headers = body ? { "content-type": "application/octet-stream" } : {};
      const options = { agent, host: HOST, port, method: "POST", path: `/api/v1/${path}`, headers };
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        request(options, resolve).on("error", reject).end(body);
      });
      const answer = await text(response);
      if ((response.statusCode ?? 0) >= 300) throw new Error(answer);
      return JSON.parse(answer);
    },
    end,
  };
}

export const http: Client = {
  async produce(place) {
    const { destination, post, end } = open(place);
    return {
      send: async (body) => void (await post(`${destination}/messages?persistent=${place.persistent}`, body)),
      close: async () => end(),
    };
  },

  async consume(source, take) {
    const { destination, post, end } = open(source);
    const subscription = source.kind === "topic" ? `&subscription=${source.subscription}` : "";
    let isOpen = true;

    async function poll(wait: string): Promise<void> {
      const answer = await post(`${destination}/receive?count=10&lease=20s&wait=${wait}${subscription}`);
      const settlements = Received.parse(answer).messages.map(({ body, encoding, lease }) => {
        const verdict = take(Buffer.from(body, encoding));
        // A client that closes gives its leases back, and one that is about to drop lets them run out.
        return verdict === "leave" && isOpen ? undefined : post(`leases/${lease}/${SETTLEMENTS[verdict]}`);
      });
      await Promise.all(settlements);
    }
    async function keepPolling(): Promise<void> {
      while (isOpen) await poll("1s");
    }

    await poll("0s");
    const polling = keepPolling().catch(source.onBreak);
    return {
      async close() {
        isOpen = false;
        await polling;
        end();
      },
    };
  },
};
