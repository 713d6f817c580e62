// The ways of finding brokers that a browser lacks: DNS, and the lists that brokers give.
import { BrokerError } from "../../message/errors.ts";
import { isTagged, type Value } from "../../message/value.ts";
import type { Connection } from "../amqp/connection.ts";
import type { BrokerAddress, ConnectOptions } from "../api/client.ts";
import { type Lookup, shuffled } from "../directory.ts";
import { ignore } from "../promises.ts";
import { Dns, isDnsServer } from "./dns.ts";
import { type Endpoint, findEndpoint, isSrv } from "./endpoint.ts";
import { dialFromNode } from "./tcp.ts";
import type { Place } from "./transport.ts";

const MAX_LISTED = 256;
/** RFC 2782 leaves a record of weight 0 a very small chance. */
const LEAST_WEIGHT = 0.001;

export async function lookupOf(target: BrokerAddress, options: ConnectOptions): Promise<Lookup> {
  const { tls, spread, dnsServers = [] } = options;
  const srv = isSrv(target);
  const named = await findEndpoint(dialFromNode, srv ? withoutSrv(target as string) : target, tls);
  const { place } = named;
  const needsDns = srv || spread || dnsServers.length > 0;
  if (!needsDns || place === undefined || place.webSocketUrl !== undefined) return async () => [named];

  const { isIP } = await import("node:net");
  if (!Array.isArray(dnsServers) || !dnsServers.every((server) => isDnsServer(server, isIP))) {
    throw new BrokerError(
      "INVALID_ARGUMENT",
      "The option dnsServers must be a list of IP addresses, with or without ports.",
    );
  }
  if (!srv && isIP(place.host)) return async () => [named];
  const dns = new Dns(dnsServers);
  const byAddress = async (host: string, port: number): Promise<Endpoint[]> => {
    const secured = place.secure ? { ...options, tls: { servername: host, ...tls } } : options;
    return Promise.all((await dns.addresses(host)).map((address) => endpointAt(named, address, port, secured)));
  };
  const byRecord = async (): Promise<Endpoint[]> => {
    const records = shuffled(await dns.services(place.host, place.secure), ({ weight }) => weight || LEAST_WEIGHT);
    const targets = records
      .sort((one, other) => one.priority - other.priority)
      .map(async ({ name, port }) =>
        dns.hasOwnServers ? byAddress(name, port) : endpointAt(named, name, port, options),
      );
    return (await Promise.all(targets)).flat();
  };
  return keepingLastAnswer(place.host, srv ? byRecord : () => byAddress(place.host, place.port));
}

/** They get this connection's login, so one that is listed without its TLS is left out. */
export function listedBy({ endpoint, remote }: Connection, property: string, options: ConnectOptions) {
  const list = remote?.properties?.get(property);
  const { place } = endpoint;
  if (place === undefined || place.webSocketUrl !== undefined || !isTagged(list) || list.type !== "list") {
    return Promise.resolve([]);
  }
  const ownScheme = place.secure ? "amqps" : "amqp";
  const endpoints = list.value.slice(0, MAX_LISTED).flatMap((entry) => {
    const { "network-host": host, port, scheme = ownScheme } = fieldsOf(entry);
    const isUsable = typeof host === "string" && host !== "" && isPort(Number(port)) && scheme === ownScheme;
    return isUsable ? endpointAt(endpoint, host, Number(port), options) : [];
  });
  return Promise.all(endpoints);
}

const isPort = (port: number): boolean => Number.isInteger(port) && port > 0 && port <= 65_535;

function fieldsOf(entry: Value): Record<string, unknown> {
  const untagged = (value: Value): unknown => (isTagged(value) ? value.value : value);
  return isTagged(entry) && entry.type === "map"
    ? Object.fromEntries(entry.value.map((pair) => pair.map(untagged)))
    : {};
}

function withoutSrv(address: string): string {
  const plain = address.replace(/\+srv:/i, ":");
  if (!URL.canParse(plain) || new URL(plain).port === "") return plain;
  throw new BrokerError("INVALID_ARGUMENT", "An address with +srv must have no port, since the SRV records give it.");
}

/** With the login and virtual host of `like`. */
async function endpointAt(like: Endpoint, host: string, port: number, { tls }: ConnectOptions): Promise<Endpoint> {
  const place = { ...(like.place as Place), host, port };
  const description = `the broker at ${host.includes(":") ? `[${host}]` : host}:${port}`;
  return { ...like, description, place, brokerName: undefined, open: await dialFromNode(place, tls) };
}

function keepingLastAnswer(name: string, lookUp: () => Promise<Endpoint[]>): Lookup {
  let last: Endpoint[] = [];
  return async () => {
    let cause = new Error("DNS has no records for it");
    try {
      last = await lookUp();
    } catch (error) {
      cause = new Error(`its lookup failed (${(error as Error).message})`, { cause: error });
    }
    return last.length > 0 ? last : [unreachable(name, cause)];
  };
}

/** It fails like any other address, so the rest of a list is still tried. */
function unreachable(name: string, cause: Error): Endpoint {
  return {
    description: `a broker of ${name}`,
    inProcess: false,
    open(listener) {
      queueMicrotask(() => listener.closed(cause));
      return { write: ignore, close: ignore };
    },
  };
}
