import type { ServerResponse } from "node:http";
import type { Caller } from "../admin/perform.ts";
import type { ClientAccess } from "../security/client-access.ts";
import { LoginRefused } from "../security/login-source.ts";
import type { GivenLogin, Identity } from "../security/logins.ts";
import type { Security } from "../security/security.ts";
import type { Peer } from "../transport/peer.ts";
import { setTicket, ticketIn } from "./cookie.ts";

const protocol = "http";

export interface HttpCaller extends Caller {
  accessTo(vhost: string | undefined): ClientAccess;
  /** For one that came with a cookie: aborted when that login ends. */
  readonly ended?: AbortSignal;
}

export interface Credentials {
  readonly user?: string | undefined;
  readonly password?: string | undefined;
}

type Purpose = Pick<GivenLogin, "isInquiry">;

/** Checks the request's login. A cookie comes first, since a browser or a proxy may add an `Authorization` unasked. */
export async function callerOf(
  response: ServerResponse,
  peer: Peer,
  security: Security,
  { isInquiry }: Purpose = {},
): Promise<HttpCaller> {
  const { authorization } = response.req.headers;
  const ticket = security.checksLogins ? ticketIn(response.req) : undefined;
  const kept = ticket === undefined ? undefined : security.keptLogins.find(ticket);
  if (kept !== undefined) return { ...callerAs(kept.identity, peer, security), ended: kept.ended };
  if (ticket !== undefined && authorization === undefined) {
    setTicket(response, undefined);
    throw new LoginRefused("its session has ended", "The session has ended. Log in again.");
  }
  const credentials = credentialsIn(authorization);
  const identity = await identify({ ...credentials, isInquiry }, response, peer, security);
  return callerAs(identity, peer, security, credentials.user);
}

export function identify(
  { user, password, isInquiry }: Credentials & Purpose,
  { req: { socket } }: ServerResponse,
  peer: Peer,
  security: Security,
): Promise<Identity | undefined> {
  return security.identify({ protocol, user, password, isInquiry, peer, hasLeft: () => socket.destroyed });
}

/** `claimedUser` only labels the sessions of a broker that checks no logins. */
export function callerAs(
  identity: Identity | undefined,
  peer: Peer,
  security: Security,
  claimedUser?: string,
): HttpCaller {
  const visitor = security.admit(identity, { protocol, user: identity?.name }, peer);
  return {
    protocol,
    address: peer.address,
    accessTo: (vhost) => visitor.accessTo(vhost),
    openSession: (vhost, listener) => visitor.openSession({ protocol, user: claimedUser, vhost }, listener),
  };
}

function credentialsIn(authorization = ""): Credentials {
  const [, scheme, value = ""] = /^(basic|bearer) +(\S+)$/i.exec(authorization) ?? [];
  if (scheme === undefined) return {};
  if (scheme.toLowerCase() === "bearer") return { password: value };
  const [user, ...password] = Buffer.from(value, "base64").toString().split(":");
  return { user: user || undefined, password: password.join(":") };
}
