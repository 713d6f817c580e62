import { once } from "node:events";
import { setImmediate as turn } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { CLOSE_DEADLINE_MS } from "../../src/transport/stream-wire.ts";
import { startEchoTransport } from "../support/echo-transport.ts";

const MIB = 2 ** 20;
// More than the system's socket buffers take.
const FLOOD = 48 * MIB;

function keepAlive(wire, { sendWithinMs = 0, silenceLimitMs = 0 }) {
  const onSilence = vi.fn();
  wire.keepAlive({ sendWithinMs, beat: Buffer.from("."), silenceLimitMs, onSilence });
  return onSilence;
}

/** Reads what is coming without keeping it. */
function swallow(client, bytes) {
  return new Promise<void>((resolve) => {
    client.socket.removeAllListeners("data").on("data", (chunk) => {
      bytes -= chunk.length;
      if (bytes === 0) resolve();
    });
    client.socket.resume();
  });
}

test("a wire is congested by this turn's output and by its backlog, until the client has read it", async () => {
  await using server = await startEchoTransport();
  const { client, handler, wire } = await server.connect();
  client.socket.pause();

  wire.output().bytes(new Uint8Array(MIB - 1));
  expect(wire.congested).toBe(false);
  wire.output().bytes(new Uint8Array(FLOOD + 1));
  expect(wire.congested).toBe(true);
  await turn();
  await turn();
  expect([wire.congested, handler.events]).toEqual([true, []]);

  await swallow(client, MIB + FLOOD);
  expect([wire.congested, handler.events]).toEqual([false, ["drained"]]);
});

test("a client that asks and never reads is read no further, and gets every answer when it does read", async () => {
  await using server = await startEchoTransport();
  const { client, handler, wire } = await server.connect();
  let mostWaiting = 0;
  let readBytes = 0;
  handler.data = (chunk) => {
    readBytes += chunk.length;
    wire.output().bytes(chunk);
    mostWaiting = Math.max(mostWaiting, wire.output().length);
  };

  client.socket.pause().write(new Uint8Array(FLOOD));
  await vi.waitUntil(() => wire.congested, 10_000);
  for (let count = 0; count < 200; count++) await turn();

  expect(readBytes).toBeLessThan(FLOOD);
  await swallow(client, FLOOD);
  expect(mostWaiting).toBeLessThan(6 * MIB);
});

test("a congested client is still heard, so one that writes before it reads is not deadlocked", async () => {
  await using server = await startEchoTransport();
  const { client, handler, wire } = await server.connect();
  let heard = 0;
  handler.data = (chunk) => {
    heard += chunk.length;
  };
  client.socket.pause();
  wire.output().bytes(new Uint8Array(FLOOD));

  client.socket.write(new Uint8Array(FLOOD));

  await vi.waitFor(() => expect(heard).toBe(FLOOD), 10_000);
  client.socket.destroy();
});

test("the last frame reaches a client that is still sending, and nothing follows it", async () => {
  await using server = await startEchoTransport();
  const { client, handler, wire } = await server.connect();
  handler.data = vi.fn(() => {
    wire.output().text("ERROR");
    wire.close();
    wire.output().text("afterthought");
  });

  client.socket.pause();
  const writeError = await new Promise((resolve) => client.socket.write(new Uint8Array(FLOOD), resolve));
  client.socket.resume();

  expect(writeError).toBeFalsy();
  expect(await client.closed).toBe("ERROR");
  expect(handler.data).toHaveBeenCalledOnce();
  expect(handler.events).toEqual(["closed"]);
});

test("closing does not wait for ever on a client that will not read", async () => {
  await using server = await startEchoTransport();
  const { client, handler, wire } = await server.connect();
  client.socket.pause();
  wire.output().bytes(new Uint8Array(FLOOD));

  wire.close();
  expect(handler.events).toEqual([]);
  await turn();
  expect(handler.events).toEqual(["closed"]);
  server.clock.advance(CLOSE_DEADLINE_MS);
  await turn();
  client.socket.resume();

  expect((await client.closed).length).toBeLessThan(FLOOD);
});

test("a client that sends and closes its half still gets its answer", async () => {
  await using server = await startEchoTransport();
  const { client } = await server.connect({ allowHalfOpen: true });

  client.socket.end("last words");

  expect(await client.closed).toBe("last words");
});

test("a client hears something within each interval, even while it is not being read", async () => {
  await using server = await startEchoTransport();
  const { client, wire } = await server.connect();
  keepAlive(wire, { sendWithinMs: 900 });
  wire.pauseReading();

  for (let count = 0; count < 10; count++) {
    server.clock.advance(600);
    expect(await client.take(".")).toBe(".");
  }
});

test("a client that speaks just within the limit stays, and one that falls silent is reported", async () => {
  await using server = await startEchoTransport();
  const { client, wire } = await server.connect();
  const onSilence = keepAlive(wire, { silenceLimitMs: 2000 });

  for (let count = 0; count < 10; count++) {
    server.clock.advance(1999 - count * 50);
    await turn();
    await client.ask("x", "x");
  }
  expect(onSilence).not.toHaveBeenCalled();

  server.clock.advance(2500);
  await turn();
  expect(onSilence).toHaveBeenCalledOnce();
});

test("neither a pause of the broker nor paused reading is blamed on the client", async () => {
  await using server = await startEchoTransport();
  const { wire } = await server.connect();
  const onSilence = keepAlive(wire, { silenceLimitMs: 2000 });

  server.clock.jump(3_600_000);
  await turn();
  wire.pauseReading();
  server.clock.advance(60_000);
  await turn();
  wire.resumeReading();
  server.clock.advance(1999);
  await turn();
  expect(onSilence).not.toHaveBeenCalled();

  server.clock.advance(501);
  await turn();
  expect(onSilence).toHaveBeenCalledOnce();
});

test.each([
  ["hangs up", (socket) => socket.destroy()],
  ["is reset with much unread", (socket) => socket.write(new Uint8Array(MIB), () => socket.resetAndDestroy())],
])("a client that %s while it is not being read is noticed, with no heartbeats", async (_, die) => {
  await using server = await startEchoTransport();
  const { client, handler, wire } = await server.connect();
  wire.pauseReading();

  die(client.socket);
  await once(client.socket, "close");

  await vi.waitFor(() => {
    server.clock.advance(1000);
    expect(handler.events).toEqual(["closed"]);
  });
});
