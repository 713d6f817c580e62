import { setImmediate as turn } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { LOGIN_DEADLINE_MS } from "../../src/transport/protocol-service.ts";
import { GREETING_DEADLINE_MS } from "../../src/transport/transport.ts";
import { startEchoTransport } from "../support/echo-transport.ts";
import { RawClient } from "../support/raw-client.ts";

test.each([["ECCE homo"], ["E", "C", "C", "E", " homo"], ["EC", "CE homo"]])(
  "the protocol is recognised, and no byte lost, however the first bytes are split (%#)",
  async (...pieces) => {
    await using server = await startEchoTransport();
    using client = await RawClient.connect(server.port);

    for (const piece of pieces) {
      client.socket.write(piece);
      await turn();
      await turn();
    }

    expect(await client.take("homo")).toBe("ECCE homo");
    expect(server.handlers.map(({ protocol }) => protocol)).toEqual(["ECCE"]);
  },
);

test("a listener serves only the protocols that it was given", async () => {
  await using server = await startEchoTransport(["ECHO"]);
  using client = await RawClient.connect(server.port);

  client.socket.write("ECCE");

  expect(await client.closed).toBe("");
  expect(server.logger.lines).toMatchObject([{ level: "warn", fields: { firstBytes: "ECCE", protocols: "ECHO" } }]);
});

test("clients that speak no known protocol are dropped, and cannot flood the log", async () => {
  await using server = await startEchoTransport();

  for (let count = 0; count < 25; count++) {
    const client = await RawClient.connect(server.port);
    client.socket.write("what is this?");
    await client.closed;
  }

  expect(server.logger.lines).toHaveLength(10);
  server.clock.advance(60_000);
  expect(server.logger.lines.slice(10)).toMatchObject([{ fields: { moreTimes: 15 } }]);
});

test("a health check that connects and hangs up is not logged", async () => {
  await using server = await startEchoTransport();
  const client = await RawClient.connect(server.port);

  client.socket.end();
  await client.closed;
  await server.connect();
  server.clock.advance(GREETING_DEADLINE_MS);
  await turn();

  expect(server.logger.lines).toEqual([]);
});

test.each(["", "EC"])("a client that says only %j is dropped", async (greeting) => {
  await using server = await startEchoTransport();
  using silent = await RawClient.connect(server.port);
  silent.socket.write(greeting);
  const { client } = await server.connect();

  server.clock.advance(GREETING_DEADLINE_MS);

  expect(await silent.closed).toBe("");
  expect(await client.ask("still here", "here")).toBe("still here");
});

test("a client that talks but never logs in is dropped, and one that has logged in may idle", async () => {
  await using server = await startEchoTransport();
  const stranger = await server.connect({ logIn: false });
  const member = await server.connect();

  server.clock.advance(LOGIN_DEADLINE_MS - 1);
  await stranger.client.ask("chatter", "chatter");
  server.clock.advance(1);
  await stranger.client.closed;
  server.clock.advance(600_000);

  expect(stranger.handler.events).toEqual(["closed"]);
  expect(await member.client.ask("still here", "here")).toBe("still here");
});

test("a handler that throws costs only its own connection", async () => {
  await using server = await startEchoTransport();
  const faulty = await server.connect();
  const other = await server.connect();
  faulty.handler.data = () => {
    throw new Error("a bug");
  };

  faulty.client.socket.write("anything");
  await faulty.client.closed;

  expect(faulty.handler.events).toEqual(["closed"]);
  expect(server.logger.lines).toMatchObject([{ level: "error", fields: { error: expect.stringContaining("a bug") } }]);
  expect(await other.client.ask("still here", "here")).toBe("still here");
});

test("stopping ends every connection, even one whose client never hangs up", async () => {
  const server = await startEchoTransport();
  using silent = await RawClient.connect(server.port);
  const stubborn = await server.connect({ allowHalfOpen: true });
  using client = stubborn.client;

  stubborn.wire.output().text("goodbye");
  await server.transport.close();

  await silent.closed;
  expect(await client.take("goodbye")).toBe("goodbye");
  expect(stubborn.handler.events).toEqual(["closed"]);
});

test("a connection in the same process needs no login or heartbeat, and shares no buffer", async () => {
  await using server = await startEchoTransport();
  const chunks: Uint8Array[] = [];
  const closed = vi.fn();
  const stream = server.transport.connectInProcess({ data: (bytes) => chunks.push(bytes), closed });
  const reused = Buffer.from("ECHO");

  stream.write(reused);
  reused.fill("x");
  await vi.waitUntil(() => chunks.length > 0);
  const [{ wire }] = server.handlers;
  wire.keepAlive({ sendWithinMs: 1000, beat: Buffer.from("."), silenceLimitMs: 1000, onSilence: () => wire.close() });
  server.clock.advance(600_000);
  await turn();
  stream.write(reused);
  stream.close();

  await vi.waitFor(() => expect(closed).toHaveBeenCalledOnce());
  expect(Buffer.concat(chunks).toString()).toBe("ECHOxxxx");
  expect(server.handlers[0].events).toEqual(["closed"]);
});
