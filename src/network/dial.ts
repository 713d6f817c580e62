import { Connection } from "../client/amqp/connection.ts";
import { ReceiverLink } from "../client/amqp/receiver-link.ts";
import { SenderLink } from "../client/amqp/sender-link.ts";
import type { TlsOptions } from "../client/api/client.ts";
import { findEndpoint } from "../client/transport/endpoint.ts";
import { dialFromNode } from "../client/transport/tcp.ts";
import { NETWORK_ADDRESS, type TunnelEnd } from "../core/api/index.ts";
import { BrokerError } from "../message/errors.ts";
import { asDataSection, dataIn } from "../protocols/amqp10/codec/tunnel.ts";

const CREDIT = 4096;
/** A refusal ends the connection too, and is reported there. */
const UNHEEDED = { resolve() {}, reject() {} };

export interface DialOptions {
  readonly url: string;
  readonly vhost: string;
  readonly containerId: string;
  /** For a URL that has none. */
  readonly login: { readonly user: string; readonly password: string } | undefined;
  readonly tls: TlsOptions | undefined;
  readonly signal: AbortSignal;
}

/** Opens a tunnel as an AMQP 1.0 client. `connect` is given the end that leads to the other broker, and gives its own. */
export async function dial(options: DialOptions, connect: (toPeer: TunnelEnd) => TunnelEnd): Promise<void> {
  const { url, vhost, containerId, login, tls, signal } = options;
  const found = await findEndpoint(dialFromNode, url, tls);
  signal.throwIfAborted();
  const endpoint = { ...found, login: found.login ?? login };
  // The link has heartbeats of its own, which both ends watch.
  const connection = new Connection(endpoint, { containerId, vhost: found.vhost ?? vhost, heartbeatMs: 0 });
  const abandon = (): void => connection.abandon("it did not answer in time");
  signal.addEventListener("abort", abandon);
  await connection.opened.finally(() => signal.removeEventListener("abort", abandon));

  const session = connection.sessions.main;
  const fail = (cause: BrokerError): void => {
    ours.end(cause.cause instanceof BrokerError ? cause.cause : cause);
    connection.abandon("the link has ended");
  };
  const request = {
    name: session.nameLink("link-"),
    sndSettleMode: "settled",
    source: { kind: "source", address: NETWORK_ADDRESS },
  } as const;
  const receiver: ReceiverLink = new ReceiverLink(session, request, false, {
    delivered: ({ bytes }) => {
      if (2 * receiver.credit < CREDIT) receiver.setCredit(CREDIT);
      ours.take(dataIn(bytes));
    },
    drained() {},
    failed: fail,
  });
  const sender = new SenderLink(session, { kind: "target", address: NETWORK_ADDRESS });
  const ours = connect({
    take: (piece) => sender.send(asDataSection(piece), undefined, UNHEEDED, undefined),
    end: () => connection.abandon("the link has ended"),
  });
  receiver.setCredit(CREDIT);
}
