import type { Session, SessionListener } from "../../core/api/index.ts";
import { BrokerError } from "../../message/errors.ts";
import type { Login, ProtocolContext } from "../../transport/protocol.ts";
import type { Open } from "./codec/performatives.ts";
import type { Credentials } from "./sasl.ts";

export const SOLE_CONNECTION = "sole-connection-for-container";

const PROTOCOL = "amqp";
/** RabbitMQ's way of naming a virtual host. Unlike a bare host name, it must exist. */
const VHOST_PREFIX = "vhost:";

/** SASL must be answered before the `open` that gives the client id and virtual host. */
export async function checkCredentials(context: ProtocolContext, credentials: Credentials): Promise<void> {
  await context.checkLogin({ protocol: PROTOCOL, ...credentials });
}

export async function logIn(
  context: ProtocolContext,
  credentials: Credentials,
  open: Open,
  listener: SessionListener,
): Promise<Session> {
  const nameless: Login = { protocol: PROTOCOL, ...credentials, vhost: virtualHost(context, open.hostname) };
  const uniqueClientId = open.desiredCapabilities?.includes(SOLE_CONNECTION) ?? false;
  const login = { ...nameless, clientId: open.containerId, uniqueClientId };
  try {
    return await context.openSession(login, listener);
  } catch (error) {
    if (!(error instanceof BrokerError) || error.code !== "CLIENT_ID_IN_USE") throw error;
    // A connection that has said `close` keeps its id until its acknowledgements are synced.
    await nextSync(context, nameless);
    return context.openSession(login, listener);
  }
}

export function virtualHost(context: ProtocolContext, hostname = ""): string | undefined {
  if (hostname.startsWith(VHOST_PREFIX)) return hostname.slice(VHOST_PREFIX.length);
  return context.hasVirtualHost(hostname) ? hostname : undefined;
}

function nextSync(context: ProtocolContext, login: Login): Promise<void> {
  return new Promise((resolve, reject) => {
    const wait = (session: Session): void =>
      session.afterSync(() => {
        session.close("unseen");
        resolve();
      });
    context.openSession(login, { closed: reject }).then(wait, reject);
  });
}
