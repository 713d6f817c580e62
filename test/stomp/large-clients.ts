import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { connect } from "node:net";
import { expect, onTestFinished, vi } from "vitest";
import { scratchDirectory } from "../support/index.ts";
import { blobsIn } from "../support/large-bodies.ts";
import { Inbox } from "./clients.ts";

export const MIB = 2 ** 20;
export const binary = (mebibytes: number) => randomBytes(mebibytes * MIB);
/** Characters of every length, so that pieces end within them. */
export const text = (mebibytes: number) => Buffer.from("aé€😀\n".repeat(Math.ceil((mebibytes * MIB) / 11)));

export function dataDirectory(): string {
  const directory = scratchDirectory();
  onTestFinished(directory[Symbol.dispose]);
  return directory.path;
}

export const untilBodyFiles = (data: string, count: number) =>
  vi.waitFor(() => expect(blobsIn(data)).toHaveLength(count), 10_000);

/** Reads frames a chunk at a time and keeps each body's hash, since stompjs takes most of a second for each 4 MiB. */
export async function connectBulk(broker: { port: number }, connectHeaders = "") {
  const socket = connect({ port: broker.port, host: "127.0.0.1", noDelay: true }).on("error", () => {});
  const closed = new Promise((resolve) => socket.once("close", resolve));
  const frames = new Inbox();
  const heads = new Inbox();
  let unread = Buffer.alloc(0);
  let frame;

  function readOne(): boolean {
    if (frame === undefined) {
      const end = unread.indexOf(
        "\n\n",
        Math.max(
          unread.findIndex((byte) => byte !== 0x0a),
          0,
        ),
      );
      if (end < 0 || unread.every((byte) => byte === 0x0a)) return false;
      const [command, ...lines] = unread.toString("utf8", 0, end).trimStart().split("\n");
      frame = { command, headers: Object.fromEntries(lines.map((line) => line.split(":"))), size: 0 };
      frame.digest = createHash("sha256");
      unread = unread.subarray(end + 2);
      if (command === "MESSAGE") heads.put(frame);
    }
    const length = frame.headers["content-length"];
    const end = length === undefined ? unread.indexOf(0) : Number(length) - frame.size;
    const piece = end < 0 ? unread : unread.subarray(0, end);
    frame.digest.update(piece);
    frame.size += piece.length;
    unread = unread.subarray(piece.length);
    if (unread.length === 0) return false;
    frames.put({ ...frame, hash: unread[0] === 0 ? frame.digest.digest("hex") : "no NUL after the body" });
    frame = undefined;
    unread = unread.subarray(1);
    return true;
  }

  socket.on("data", (chunk) => {
    unread = Buffer.concat([unread, chunk]);
    while (readOne());
  });
  await once(socket, "connect");
  const ask = (...parts: (string | Uint8Array)[]) => {
    for (const part of parts) socket.write(part);
    return frames.next();
  };
  await ask(`CONNECT\naccept-version:1.2\n${connectHeaders}\n\0`);
  return {
    socket,
    closed,
    frames,
    /** Each MESSAGE, as soon as its headers have come. */
    heads,
    ask,
    send: (destination: string, body: Uint8Array, headers = `content-length:${body.length}\n`) =>
      ask(`SEND\ndestination:${destination}\npersistent:true\nreceipt:sent\n${headers}\n`, body, "\0"),
    subscribe: (destination: string, headers = "") =>
      ask(`SUBSCRIBE\nid:${destination}\ndestination:${destination}\nreceipt:subscribed\n${headers}\n\0`),
    [Symbol.dispose]: () => void socket.destroy(),
  };
}
