import type { X509Certificate } from "node:crypto";
import type { Socket } from "node:net";

/** What the transport knows of a client before it has said anything. */
export interface Peer {
  readonly address: string;
  /** It shares the broker's process, so it cannot go silent or be a stranger. */
  readonly inProcess: boolean;
  /** One that it has shown over TLS, and that a trusted authority has signed. */
  readonly certificate?: X509Certificate;
}

export function peerOf({ remoteAddress = "unknown", remotePort = 0 }: Socket): Peer {
  return { address: formatAddress(remoteAddress, remotePort), inProcess: false };
}

export interface ListenAddress {
  readonly host: string;
  readonly port: number;
  /** Present if clients must use TLS there. */
  readonly secure?: true;
}

export function urlOf({ host, port, secure }: ListenAddress): string {
  return `${secure ? "amqps" : "amqp"}://${formatAddress(host, port)}`;
}

/** Its address without the port. */
export function hostOf({ address }: Peer): string {
  return address.replace(/:\d+$/, "").replace(/^\[(.*)\]$/, "$1");
}

/** As in a URL: `127.0.0.1:5672` or `[::1]:5672`. */
export function formatAddress(host: string, port: number): string {
  return host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`;
}
