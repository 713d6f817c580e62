import { once } from "node:events";
import { createServer } from "node:net";
import { pipeline } from "node:stream";
import { connect } from "node:tls";
import { onTestFinished } from "vitest";
import { makeAuthority, writePems } from "../support/certificates.ts";
import { startTestBroker } from "../support/index.ts";
import { scratchPath } from "../support/scratch-directory.ts";

export const authority = await makeAuthority();
export const { ca } = authority;
export const brokerPair = await authority.issueForLoopback();

/** A listener's `tls`, with its files written. */
export const tlsFiles = (pems = {}) => writePems(scratchPath(), { ...brokerPair, ca, ...pems });

export async function startWithTls(tls = {}, config = {}) {
  const files = tlsFiles();
  const broker = await startTestBroker({ listen: [{ port: 0, tls: { ...files, ...tls } }], ...config });
  onTestFinished(() => broker.close());
  return { ...broker, files };
}

export async function dialTls({ port }, options = {}, onSession = (_ticket) => {}) {
  const socket = connect({ host: "127.0.0.1", port, ca, ...options }).on("session", onSession);
  onTestFinished(() => void socket.destroy());
  await once(socket, "secureConnect");
  return socket.on("error", () => {});
}

/** A plain port that leads to the broker over TLS, so that any test client can show a certificate. */
export async function tunnelTo({ port }, options = {}) {
  const server = createServer((plain) => {
    pipeline(plain, connect({ host: "127.0.0.1", port, ca, ...options }), plain, () => {});
  });
  onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { port: server.address().port };
}
