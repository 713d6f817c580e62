import { once } from "node:events";
import { connect, createServer } from "node:net";
import { PassThrough } from "node:stream";
import { buffer } from "node:stream/consumers";
import { expect, test } from "vitest";
import { writeDirectly } from "./direct-writes.ts";

async function socketPair() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const client = connect(server.address().port, "127.0.0.1");
  const [socket] = await once(server, "connection");
  server.close();
  return { client, socket };
}

test("a socket takes bytes until it is full, and none while its stream has a write under way", async () => {
  const { client, socket } = await socketPair();
  const sent = Buffer.alloc(2 ** 25, "0123456789abcdefg");
  let taken = 0;
  for (let more = 1; more > 0; taken += more) more = writeDirectly(socket, sent.subarray(taken), 50_000);
  expect(taken).toBeGreaterThan(0);

  socket.end(sent.subarray(taken));
  await once(client, "readable");
  expect(writeDirectly(socket, sent, 1)).toBe(0);
  expect((await buffer(client)).equals(sent)).toBe(true);
});

test("a closed socket takes nothing, and nor does another kind of stream", async () => {
  const { client, socket } = await socketPair();
  socket.destroy();
  client.destroy();
  expect(writeDirectly(socket, Buffer.from("x"), 1)).toBe(0);
  expect(writeDirectly(new PassThrough(), Buffer.from("x"), 1)).toBe(0);
});
