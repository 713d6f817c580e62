import type { Session, SessionListener } from "../../core/api/index.ts";
import { BrokerError, quote } from "../../message/errors.ts";
import type { Login, ProtocolContext } from "../../transport/protocol.ts";
import { required } from "./codec/fields.ts";
import type { Structure } from "./codec/layouts.ts";
import { checkId } from "./limits.ts";
import type { Shared } from "./link.ts";
import type { Terms } from "./negotiation.ts";

/** Who a ConnectionInfo says that the client is. */
export interface Identity {
  readonly connectionId: string;
  readonly login: Login;
  /** It uses `failover:`, and so repeats what was unanswered when it reconnects. */
  readonly isFaultTolerant: boolean;
  readonly hasReconnected: boolean;
}

export function identify(info: Structure<"ConnectionInfo">, { host }: Terms, context: ProtocolContext): Identity {
  const connectionId = required(info.connectionId?.value ?? null, "connection id");
  checkId("A connection id", connectionId);
  checkId("A client id", info.clientId);
  const login: Login = {
    protocol: "openwire",
    vhost: host !== undefined && context.hasVirtualHost(host) ? host : undefined,
    user: info.user || undefined,
    password: info.password ?? undefined,
    clientId: info.clientId || undefined,
    uniqueClientId: true,
  };
  const hasReconnected = info.failoverReconnect;
  return { connectionId, login, isFaultTolerant: info.faultTolerant || hasReconnected, hasReconnected };
}

/** A client that reconnects takes over from its old socket, which may not yet be known to be dead. */
export async function logIn(
  { connectionId, login }: Identity,
  context: ProtocolContext,
  { holders }: Shared,
  listener: SessionListener,
): Promise<Session> {
  if (holders.has(connectionId)) {
    // The old socket has the client id, and must not be disturbed until the login is known to be good.
    const user = (await context.checkLogin(login))?.name ?? login.user;
    const holder = holders.get(connectionId);
    if (holder !== undefined && holder.user !== user) {
      throw new BrokerError("UNAUTHORIZED", `Another user's connection has the id ${quote(connectionId)}.`);
    }
    holder?.giveWay();
  }
  return context.openSession(login, listener);
}

/** This broker is among them, since ActiveMQ's C++ client takes them in place of its own list. */
export function connectedBrokersOf(context: ProtocolContext): string {
  return context
    .groupAddresses()
    .map(({ host, port, secure }) => `${secure ? "ssl" : "tcp"}://${host.includes(":") ? `[${host}]` : host}:${port}`)
    .join(",");
}
