import { once } from "node:events";
import { createServer, connect as dial } from "node:net";
import { expect, onTestFinished, vi } from "vitest";
import { connect } from "../../src/client/index.ts";
import { everyPage, get } from "../admin/support.ts";
import { startTestBroker } from "../support/index.ts";

export const PROTOCOLS = ["amqp", "amqp091", "mqtt", "stomp"];
export const QUICK = { delay: "5ms", max: "20ms" };

export const urlOf = (protocol, { port }) => `${protocol}://127.0.0.1:${port}`;
export const numbers = (count) => Array.from({ length: count }, (_, n) => String(n));
export const eventually = (check) => vi.waitFor(check, { interval: 5, timeout: 15_000 });

/** A broker with a client, which both end with the test. Its bridges retry quickly. */
export async function start({ bridges = {}, ...config } = {}) {
  const quick = Object.entries(bridges).map(([name, bridge]) => [name, { retry: QUICK, ...bridge }]);
  const broker = await startTestBroker({ ...config, bridges: Object.fromEntries(quick) });
  const client = config.users ? undefined : await connect(broker);
  const close = async () => {
    await client?.close();
    await broker.close();
  };
  onTestFinished(close);
  return { ...broker, client, close };
}

export async function statusOf(broker, name = "b") {
  return (await get(broker, "bridges")).items.find((bridge) => bridge.name === name);
}

export function reaches(broker, expected, name = "b") {
  return eventually(async () => expect(await statusOf(broker, name)).toMatchObject(expected));
}

export async function messagesIn(broker, queue, count) {
  await eventually(async () => expect((await get(broker, `queues/${queue}`)).ready).toBeGreaterThanOrEqual(count));
  return (await everyPage(broker, `queues/${queue}/messages?limit=1000`)).flat();
}

export async function bodiesOf(broker, queue, count) {
  return (await messagesIn(broker, queue, count)).map(({ body }) => body);
}

/** Stands between a bridge and `target.port`. It can cut after so many bytes, or swallow what the target says. */
export async function proxyTo(target) {
  const sockets = new Set();
  const proxy = { port: 0, target, cutAfterBytes: Number.POSITIVE_INFINITY, isMute: false, cuts: 0, cut };
  function cut() {
    proxy.cuts++;
    for (const socket of sockets) socket.destroy();
  }
  const server = createServer({ noDelay: true }, (near) => {
    const far = dial({ port: proxy.target.port, host: "127.0.0.1", noDelay: true });
    let passed = 0;
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.on("error", () => {});
      from.on("close", () => sockets.delete(from) && to.end());
      from.on("data", (chunk) => {
        if (from === far && proxy.isMute) return;
        const room = proxy.cutAfterBytes - passed;
        passed += chunk.length;
        if (chunk.length < room) to.write(chunk);
        else if (room > 0) to.write(chunk.subarray(0, room), cut);
      });
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  proxy.port = server.address().port;
  onTestFinished(() => {
    server.close();
    cut();
  });
  return proxy;
}
