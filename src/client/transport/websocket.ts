import type { Transport, TransportListener } from "./transport.ts";

export const SUBPROTOCOL = "amqp";
const OPEN = 1;

/** What a browser's WebSocket and that of the package `ws` have in common. */
export interface WebSocketLike {
  binaryType: string;
  readonly readyState: number;
  addEventListener(type: "open" | "close" | "message" | "error", listener: (event: object) => void): void;
  send(bytes: Uint8Array): void;
  close(): void;
  terminate?(): void;
}

export function carryByWebSocket(
  socket: WebSocketLike,
  listener: TransportListener,
  explain: (event: object) => Error,
): Transport {
  const unsent: Uint8Array[] = [];
  let cause: Error | undefined;
  socket.binaryType = "arraybuffer";
  socket.addEventListener("open", () => {
    for (const bytes of unsent.splice(0)) socket.send(bytes);
  });
  socket.addEventListener("message", (event) => listener.data(new Uint8Array((event as { data: ArrayBuffer }).data)));
  socket.addEventListener("error", (event) => {
    cause ??= explain(event);
  });
  socket.addEventListener("close", () => listener.closed(cause));
  return {
    write: (bytes) => void (socket.readyState < OPEN ? unsent.push(bytes) : socket.send(bytes)),
    close: () => (socket.terminate ? socket.terminate() : socket.close()),
  };
}
