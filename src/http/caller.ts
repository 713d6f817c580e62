import type { IncomingMessage } from "node:http";
import type { Caller } from "../admin/perform.ts";
import type { Peer } from "../transport/peer.ts";
import type { BrokerContext } from "../transport/protocol-service.ts";

/** Checks the request's login. */
export async function callerOf(
  { socket, headers }: IncomingMessage,
  peer: Peer,
  broker: BrokerContext,
): Promise<Caller> {
  const login = { protocol: "http", ...credentialsIn(headers.authorization) };
  const visitor = await broker.logIn(login, peer, () => socket.destroyed);
  return {
    protocol: login.protocol,
    address: peer.address,
    accessTo: (vhost) => visitor.accessTo(vhost),
    openSession: (vhost, listener) => visitor.openSession({ ...login, vhost }, listener),
  };
}

function credentialsIn(authorization = ""): { user?: string; password?: string } {
  const [, scheme, value = ""] = /^(basic|bearer) +(\S+)$/i.exec(authorization) ?? [];
  if (scheme === undefined) return {};
  if (scheme.toLowerCase() === "bearer") return { password: value };
  const [user, ...password] = Buffer.from(value, "base64").toString().split(":");
  return { user: user || undefined, password: password.join(":") };
}
