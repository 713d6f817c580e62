import type { Duplex } from "node:stream";

// Answers for a client that uses TLS where the listener does not, or the reverse. A bare hang-up would tell it nothing.

const HANDSHAKE_RECORD = 0x16;
/** A fatal `unexpected_message`, which AMQP clients know for the sign of a TLS port. */
const TLS_ALERT = Uint8Array.of(0x15, 0x03, 0x03, 0x00, 0x02, 0x02, 0x0a);
const HTTP_REQUEST = /^[A-Z]{3,7} \//;
const HTTP_OPENING_BYTES = 9;

const PROBLEM = JSON.stringify({
  title: "Bad Request",
  status: 400,
  code: "CONNECTION_FAILED",
  detail: "This port of the broker expects TLS. Use amqps://, https:// or wss://.",
});
const HTTP_REFUSAL = [
  "HTTP/1.1 400 Bad Request",
  "Content-Type: application/problem+json",
  `Content-Length: ${PROBLEM.length}`,
  "Connection: close",
  "",
  PROBLEM,
].join("\r\n");

export function startsTls(firstBytes: Uint8Array): boolean {
  return firstBytes[0] === HANDSHAKE_RECORD;
}

export function refusePlainClient(stream: Duplex, firstBytes: Buffer): void {
  const isHttp = HTTP_REQUEST.test(firstBytes.toString("latin1", 0, HTTP_OPENING_BYTES));
  stream.end(isHttp ? HTTP_REFUSAL : TLS_ALERT, () => stream.destroy());
}

export function refuseTlsClient(stream: Duplex): void {
  stream.end("This port of the broker does not use TLS.\r\n", () => stream.destroy());
}
