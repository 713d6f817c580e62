import type { Socket } from "node:net";
import { BrokerError } from "../../message/errors.ts";
import type { TlsOptions } from "../api/client.ts";
import { explainFailure, HUNG_UP_ON_CERTIFICATE, mismatchIn, type SocketFailure } from "./failures.ts";
import type { Dialler, OpenTransport, Transport, TransportListener } from "./transport.ts";
import { carryByWebSocket, SUBPROTOCOL } from "./websocket.ts";

// Modules are imported on demand, so that nobody pays for a transport that they do not use.

export const dialFromNode: Dialler = ({ host, port, secure, webSocketUrl }, tls = {}) => {
  if (webSocketUrl !== undefined) return webSocketTransport(webSocketUrl, secure ? tls : undefined);
  return secure ? tlsTransport(host, port, tls) : tcpTransport(host, port);
};

async function webSocketTransport(url: string, tls: TlsOptions | undefined): Promise<OpenTransport> {
  const { WebSocket } = await import("ws");
  const secure = tls && { secureContext: await contextFor(tls), ...(tls.servername && { servername: tls.servername }) };
  const explain = (event: object) => explainFailure((event as { error: SocketFailure }).error);
  return (listener) =>
    carryByWebSocket(new WebSocket(url, SUBPROTOCOL, { perMessageDeflate: false, ...secure }), listener, explain);
}

async function tcpTransport(host: string, port: number): Promise<OpenTransport> {
  const { connect } = await import("node:net");
  return (listener) => carry(connect({ host, port, noDelay: true }), listener);
}

async function tlsTransport(host: string, port: number, options: TlsOptions): Promise<OpenTransport> {
  const [{ isIP }, { connect }] = await Promise.all([import("node:net"), import("node:tls")]);
  const secureContext = await contextFor(options);
  const servername = options.servername ?? (isIP(host) ? undefined : host);
  const hangUp = options.cert === undefined ? undefined : new Error(HUNG_UP_ON_CERTIFICATE);
  return (listener) => carry(connect({ host, port, servername, secureContext }).setNoDelay(), listener, hangUp);
}

async function contextFor({ ca, cert, key, passphrase }: TlsOptions) {
  if ((cert === undefined) !== (key === undefined)) {
    throw new BrokerError("INVALID_ARGUMENT", "The options tls.cert and tls.key must be given together.");
  }
  const { createSecureContext } = await import("node:tls");
  const pems = { ca: pemIn("ca", ca), cert: pemIn("cert", cert), key: pemIn("key", key) };
  try {
    return createSecureContext({ ...pems, passphrase });
  } catch (cause) {
    const { reason, message } = cause as SocketFailure;
    const problem = `The options tls.cert, tls.key and tls.passphrase do not go together: ${reason ?? message}.`;
    throw new BrokerError("INVALID_ARGUMENT", problem, { cause });
  }
}

function pemIn(option: string, given: string | Uint8Array | undefined): string | undefined {
  const pem = given instanceof Uint8Array ? new TextDecoder().decode(given) : given;
  if (pem === undefined || (typeof pem === "string" && pem.includes("-----BEGIN "))) return pem;
  throw new BrokerError("INVALID_ARGUMENT", `The option tls.${option} takes a PEM file's contents, not its path.`);
}

/** `earlyHangUp` is the cause to give if the broker hangs up without a word. */
function carry(socket: Socket, listener: TransportListener, earlyHangUp?: Error): Transport {
  let cause: Error | undefined;
  let hasAnswered = false;
  socket.on("data", (chunk) => {
    if (!hasAnswered) cause = mismatchIn(chunk);
    hasAnswered = true;
    if (cause !== undefined) socket.destroy();
    // A plain view, because Buffer's `slice` does not copy and its `subarray` is slow.
    else listener.data(new Uint8Array(chunk.buffer, chunk.byteOffset, chunk.length));
  });
  socket.on("error", (error: SocketFailure) => {
    cause ??= (!hasAnswered && error.code === "ECONNRESET" && earlyHangUp) || explainFailure(error);
    socket.destroy();
  });
  socket.on("close", () => listener.closed(cause ?? (hasAnswered ? undefined : earlyHangUp)));
  return { write: (bytes) => void socket.write(bytes), close: () => void socket.destroy() };
}
