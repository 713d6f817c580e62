import type { IncomingMessage, ServerResponse } from "node:http";
import { parse, serialize } from "cookie";

const COOKIE_PREFIX = "posthorn-session";

export function ticketIn(request: IncomingMessage): string | undefined {
  return parse(request.headers.cookie ?? "")[cookieName(request)] || undefined;
}

/**
 * With no ticket, the browser is told to drop its cookie. It names no path, and so gets the API's, under any proxy's
 * prefix. That keeps it out of ordinary requests to the host's other ports.
 */
export function setTicket(response: ServerResponse, ticket: string | undefined): void {
  const { req: request } = response;
  const cookie = serialize(cookieName(request), ticket ?? "", {
    httpOnly: true,
    sameSite: "strict",
    // The origin tells of a proxy that takes TLS off.
    secure: "encrypted" in request.socket || request.headers.origin?.startsWith("https:") === true,
    ...(ticket === undefined && { maxAge: 0 }),
  });
  response.setHeader("set-cookie", cookie);
}

/** Cookies ignore ports, so the name has the one that the browser dialled, which a tunnel or container may not keep. */
export function cookieName({ headers: { host = "" } }: IncomingMessage): string {
  const port = /:(\d{1,5})$/.exec(host)?.[1];
  return port === undefined ? COOKIE_PREFIX : `${COOKIE_PREFIX}-${port}`;
}
