import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, vi } from "vitest";
import { connect } from "../../../src/client/index.ts";
import { Inbox } from "../../stomp/clients.ts";
import { startTestBroker } from "../../support/index.ts";

export const SECRET = `whsec_${Buffer.alloc(32, 1).toString("base64")}`;
export const OTHER_SECRET = `whsec_${Buffer.alloc(32, 2).toString("base64")}`;
export const QUICK = { delay: "5ms", max: "20ms" };
export const eventually = (check) => vi.waitFor(check, { interval: 5, timeout: 10_000 });
export const basic = (user, password = "pw") => ({ authorization: `Basic ${btoa(`${user}:${password}`)}` });

/** A broker with one route, "r", and a client. Both end with the test. */
export async function start(route, config = {}) {
  const broker = await startTestBroker({ ...config, routes: { r: { redelivery: QUICK, ...route }, ...config.routes } });
  const client = await connect(broker);
  const close = async () => {
    await client.close();
    await broker.close();
  };
  onTestFinished(close);
  const origin = `http://127.0.0.1:${broker.port}`;
  const post = (path, body, headers = {}) => fetch(origin + path, { method: "POST", body, headers, duplex: "half" });
  const take = async (queue, options = {}) => {
    const message = await client.queue(queue).receive({ timeout: 10_000, ...options });
    expect(message, `a message in ${queue}`).toBeDefined();
    return message;
  };
  const isEmpty = async (queue) => (await client.queue(queue).receive({ timeout: 0 })) === undefined;
  const deadLetter = async (queue = "dlq.route.r") => JSON.stringify((await take(queue)).properties);
  return { ...broker, client, close, origin, post, take, isEmpty, deadLetter };
}

/** Starts it on loopback, until the test ends. Gives its port. */
export async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return server.address().port;
}

/** `answer` gives a status, or `{ status, headers, body }`, or nothing to leave the request hanging. */
export async function serve(answer = (_call, _index) => 200, tls = undefined) {
  const calls = [];
  const inbox = new Inbox();
  const handle = async (request, response) => {
    const bytes = await buffer(request);
    const { method, url, headers } = request;
    const call = { method, url, headers, bytes, body: bytes.toString(), response };
    const outcome = await answer(call, calls.push(call) - 1);
    inbox.put(call);
    if (outcome === undefined) return;
    const given = typeof outcome === "number" ? { status: outcome } : outcome;
    response.writeHead(given.status ?? 200, given.headers).end(given.body);
  };
  const port = await listen(tls ? createTlsServer(tls, handle) : createServer(handle));
  return { url: `${tls ? "https" : "http"}://127.0.0.1:${port}`, calls, next: () => inbox.next() };
}
