import type { IncomingMessage } from "node:http";
import { BrokerError, quote } from "../message/errors.ts";
import { isLoopback } from "../security/exposure.ts";

/** Keeps the web pages that a developer visits away from the broker on their machine. Throws if it is one's request. */
export function checkOrigin(request: IncomingMessage): void {
  checkHost(request);
  const { headers, method } = request;
  const { host, origin } = headers;
  // Browsers send no Origin for an image or a script. Following a link to the broker is harmless.
  const isLink = method === "GET" && headers["sec-fetch-dest"] === "document";
  const isForeign =
    origin === undefined
      ? !isLink && ["cross-site", "same-site"].includes(String(headers["sec-fetch-site"]))
      : !isOwnOrigin(origin, host);
  if (isForeign) throw new BrokerError("UNAUTHORIZED", "Requests from a web page of another origin are refused.");
}

/** Browsers always send an Origin here. Other clients send none, or make one from the address that they dial. */
export function checkWebSocketOrigin(request: IncomingMessage, allowedOrigins: readonly string[]): void {
  checkHost(request);
  const { host, origin } = request.headers;
  if (origin === undefined || isOwnOrigin(origin, host)) return;
  if (allowedOrigins.includes("*") || allowedOrigins.includes(origin.toLowerCase())) return;
  throw new BrokerError("UNAUTHORIZED", `The page's origin, ${quote(origin)}, is not in the setting allowedOrigins.`);
}

function isOwnOrigin(origin: string, host: string | undefined): boolean {
  return origin.replace(/^(?:http|ws)s?:\/\//, "").toLowerCase() === host?.toLowerCase();
}

// A page can make its own name resolve to 127.0.0.1, and is then of the same origin in the browser's eyes.
function checkHost({ headers: { host }, socket }: IncomingMessage): void {
  // Over TLS it cannot, since the broker has no certificate for that name.
  if ("encrypted" in socket) return;
  if (host === undefined || !isLoopback(socket.localAddress) || namesThisMachine(host)) return;
  throw new BrokerError("UNAUTHORIZED", `The Host header must be localhost or a loopback address, not ${quote(host)}.`);
}

function namesThisMachine(host: string): boolean {
  const name = host
    .toLowerCase()
    .replace(/:\d*$/, "")
    .replace(/^\[(.*)\]$/, "$1");
  // The last two are in the ready line of a broker that listens on every address.
  return isLoopback(name) || /(?:^|\.)localhost\.?$/.test(name) || name === "0.0.0.0" || name === "::";
}
