import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { vi } from "vitest";
import { connect } from "../../src/client/index.ts";

/** Over a real connection, and not with fetch, which keeps a test from setting Host. */
export async function http(broker: { port: number }, line: string, { body = undefined as unknown, headers = {} } = {}) {
  const [method, target] = line.split(" ");
  const path = target.startsWith("/") ? target : `/api/v1/${target}`;
  const sent = request({ host: "127.0.0.1", port: broker.port, method, path, headers, agent: false });
  sent.on("error", () => {}).end(body);
  const [response] = await once(sent, "response");
  const content = await text(response);
  const isJson = response.headers["content-type"]?.includes("json");
  return { status: response.statusCode, headers: response.headers, body: isJson ? JSON.parse(content) : content };
}

export async function get(broker, target) {
  return (await http(broker, `GET ${target}`)).body;
}

export async function post(broker, target, body = "x") {
  return (await http(broker, `POST ${target}`, { body, headers: { "content-type": "text/plain" } })).body;
}

export async function everyPage(broker, target) {
  const pages = [await get(broker, target)];
  while (pages.at(-1).next) pages.push(await get(broker, `${target}&cursor=${pages.at(-1).next}`));
  return pages.map((page) => page.items);
}

/** Posts an operation's fields as JSON. */
export async function act(broker, target, fields = {}) {
  return (await http(broker, `POST ${target}`, { body: JSON.stringify(fields) })).body;
}

export async function bodiesIn(broker, queue) {
  return (await everyPage(broker, `queues/${queue}/messages?limit=1000`)).flat().map(({ body }) => body);
}

/** Each message has its number as its body, and as the property `n`. */
export async function fill(broker, queue, count) {
  await using client = await connect(broker);
  const sender = client.queue(queue);
  await Promise.all(Array.from({ length: count }, (_, n) => sender.send(String(n), { properties: { n } })));
}

/** For what the broker does by itself, and tells nobody of. */
export function until<T>(condition: () => Promise<T>) {
  return vi.waitUntil(condition, { timeout: 30_000, interval: 10 });
}
