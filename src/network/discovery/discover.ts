import { setMaxListeners } from "node:events";
import { setTimeout as pause } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { Dns } from "../../client/transport/dns.ts";
import type { DiscoverySettings } from "../../config/discovery-schema.ts";
import type { Logger } from "../../core/logger.ts";
import type { Group } from "../../store/group.ts";
import { DnsSource } from "./dns-source.ts";
import { MdnsSource } from "./mdns-source.ts";
import type { Found, Source } from "./source.ts";

export type { DiscoverySettings, Found };

const MAX_FOUND_BY_ONE_SOURCE = 256;

export interface DiscoveryContext {
  /** It must have joined, so that it knows this broker's URL. */
  readonly group: Pick<Group, "name" | "url" | "others">;
  readonly logger: Logger;
  /** `network.tls` is set, so an address without TLS is left out. */
  readonly requiresTls: boolean;
}

/** Gives `found` the whole set on each change, which may include this broker and doubles. The result stops it. */
export function discover(
  settings: DiscoverySettings,
  context: DiscoveryContext,
  found: (peers: readonly Found[]) => void,
): () => void {
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  const sources = sourcesOf(settings, context, signal);
  const answers = new Map<Source, readonly Found[]>(sources.map((source) => [source, []]));

  const watch = async (source: Source): Promise<void> => {
    const look = steadyLook(source, context, signal);
    do {
      const answer = await look();
      if (signal.aborted || answer === undefined || isDeepStrictEqual(answer, answers.get(source))) continue;
      answers.set(source, answer);
      found([...answers.values()].flat());
    } while (await pause(settings.interval, true, { signal }).catch(() => false));
  };
  for (const source of sources) void watch(source);
  return () => stopping.abort();
}

function sourcesOf(settings: DiscoverySettings, { group, logger }: DiscoveryContext, signal: AbortSignal): Source[] {
  const dns = new Dns(settings.dnsServers, signal);
  const sources: Source[] = (settings.dns ?? []).map((url) => new DnsSource(url, dns));
  if (settings.postgres) sources.push({ description: "postgres", look: () => group.others() });
  if (settings.mdns) sources.push(new MdnsSource(settings.mdns, group, logger, signal));
  return sources;
}

/** Its answers are in a fixed order, and `undefined` for a failure. A complaint is logged once for as long as it holds. */
function steadyLook(source: Source, { logger, requiresTls }: DiscoveryContext, signal: AbortSignal) {
  let lastComplaint: string | undefined;
  const complain = (reason: string | undefined): void => {
    const isNews = reason !== undefined && reason !== lastComplaint && !signal.aborted;
    if (isNews) logger.warn("Brokers may be going undiscovered", { by: source.description, reason });
    lastComplaint = reason;
  };
  const isAllowed = (url: string): boolean => !requiresTls || url.startsWith("amqps://");

  return async (): Promise<Found[] | undefined> => {
    try {
      const all = await source.look();
      const plain = all.flatMap(({ urls }) => urls).find((url) => !isAllowed(url));
      complain(plain && `${plain} has no TLS, and network.tls is set`);
      return all
        .map((peer) => ({ ...peer, urls: peer.urls.filter(isAllowed) }))
        .filter(({ urls }) => urls.length > 0)
        .sort((one, other) => one.urls.join().localeCompare(other.urls.join()))
        .slice(0, MAX_FOUND_BY_ONE_SOURCE);
    } catch (error) {
      complain((error as Error).message);
      return undefined;
    }
  };
}
