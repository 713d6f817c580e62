import { BrokerError, quote } from "../../message/errors.ts";
import { CONNECT_IN_PROCESS, type InProcessBroker } from "../../message/in-process.ts";
import type { TlsOptions } from "../api/client.ts";
import type { Dialler, OpenTransport, Place } from "./transport.ts";

export const PORTS: Record<string, number> = { "amqp:": 5672, "amqps:": 5671, "ws:": 80, "wss:": 443 };

const SECURE_SCHEMES = ["amqps:", "wss:", "https:"];

/** Where a broker is, and who we are to it. */
export interface Endpoint {
  /** For error messages, so it holds no password. */
  readonly description: string;
  readonly open: OpenTransport;
  readonly inProcess: boolean;
  /** A broker in this process that has stopped never starts again. */
  hasStopped?: boolean;
  readonly login?: { readonly user: string; readonly password: string };
  readonly vhost?: string;
  /** Absent for a broker in this process. */
  readonly place?: Place;
  /** A broker of any other name is hung up on. */
  readonly brokerName?: string;
}

export function isSrv(target: unknown): boolean {
  return typeof target === "string" && /^\s*amqps?\+srv:/i.test(target);
}

export async function findEndpoint(
  dialler: Dialler,
  target: string | InProcessBroker,
  tls?: TlsOptions,
): Promise<Endpoint> {
  if (typeof target === "string") {
    const { description, login, vhost, ...place } = parseAddress(target, tls);
    return { description, login, vhost, place, open: await dialler(place, tls), inProcess: false };
  }
  if (typeof target?.[CONNECT_IN_PROCESS] !== "function") {
    const expected = 'an address, such as "amqp://127.0.0.1:5672", or a broker that startBroker() has resolved to';
    throw new BrokerError("INVALID_ARGUMENT", `connect() needs ${expected}.`);
  }
  const open: OpenTransport = (listener) => {
    try {
      return target[CONNECT_IN_PROCESS](listener);
    } catch (error) {
      endpoint.hasStopped = true;
      throw error;
    }
  };
  const endpoint: Endpoint = { description: "the broker in this process", open, inProcess: true };
  return endpoint;
}

/** `ports` has each scheme that is allowed, with its usual port. */
export function parseAddress(text: string, tls?: TlsOptions, ports = PORTS) {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const usualPort = url && ports[url.protocol];
  if (url === undefined || usualPort === undefined || url.hostname === "") {
    throw invalid(
      text,
      "it is not of the form amqp://host:port or amqp://user:password@host:port, or the same with amqps://, ws:// or wss://",
    );
  }
  const secure = SECURE_SCHEMES.includes(url.protocol);
  const isWebSocket = url.protocol.startsWith("ws");
  if (tls !== undefined && !secure) {
    throw new BrokerError("INVALID_ARGUMENT", "Certificates were given, but the address is not for TLS. Use amqps://.");
  }
  if (`${url.pathname}${url.search}${url.hash}`.includes("@")) {
    throw invalid(text, "a /, ? or # in a user name or password must be written %2F, %3F or %23");
  }
  const unknown = [...url.searchParams.keys()].find((name) => name !== "vhost");
  if (unknown !== undefined) throw invalid(text, `it has the parameter ${quote(unknown)}, and only vhost is known`);

  const decode = (part: string): string => {
    try {
      return decodeURIComponent(part);
    } catch {
      throw invalid(text, "a % that starts no escape must be written %25");
    }
  };
  const port = url.port === "" ? usualPort : Number(url.port);
  return {
    description: `the broker at ${url.hostname}:${port}`,
    host: url.hostname.replace(/^\[(.*)\]$/, "$1"),
    port,
    secure,
    login: url.username === "" ? undefined : { user: decode(url.username), password: decode(url.password) },
    webSocketUrl: isWebSocket ? `${url.origin}${url.pathname}` : undefined,
    // The path is where RabbitMQ's addresses have it; but a WebSocket's path may mean something to a proxy.
    vhost: url.searchParams.get("vhost") ?? ((!isWebSocket && decode(url.pathname.slice(1))) || undefined),
  };
}

function invalid(text: string, cause: string): BrokerError {
  const withoutLogin = text.replace(/^(\w+:\/\/)?.*@/s, "$1…@");
  return new BrokerError("INVALID_ARGUMENT", `${quote(withoutLogin)} is not a broker's address, because ${cause}.`);
}
