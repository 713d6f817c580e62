import { randomUUID } from "node:crypto";
import type { NetworkSettings } from "../config/network-schema.ts";
import type { Scheduler, TunnelEnd } from "../core/api/index.ts";
import type { Core } from "../core/core.ts";
import type { Logger } from "../core/logger.ts";
import { NETWORK_SPACE_PREFIX } from "../core/routing/outboxes.ts";
import type { CoreSession } from "../core/session/session.ts";
import type { VirtualHost } from "../core/virtual-host.ts";
import type { MessageFormat } from "../message/content.ts";
import type { Destination } from "../message/destination.ts";
import { BrokerError, shuttingDown } from "../message/errors.ts";
import type { Group } from "../store/group.ts";
import { Dialler, type PeerSettings } from "./dialler.ts";
import type { FilterSettings } from "./filter.ts";
import { NETWORK_QUEUE } from "./link.ts";
import { Membership } from "./membership.ts";
import { loadPeers, type Peers } from "./peers.ts";
import { type LinkStatus, statusesOf } from "./status.ts";

export interface NetworkParts {
  readonly core: Core;
  readonly group: Pick<Group, "name" | "url" | "others">;
  readonly scheduler: Scheduler;
  readonly realTime: Scheduler;
  readonly logger: Logger;
  readonly formats: readonly MessageFormat[];
  readonly commonFormat: MessageFormat;
  brokerId(): string;
  /** Answers another member's question. */
  answer(host: VirtualHost, question: unknown, maySee: (destination: Destination) => boolean): Promise<unknown>;
}

interface Linked {
  readonly membership: Membership;
  /** By their settings. */
  readonly diallers: Map<string, Dialler>;
}

/** A broker's links to others. A virtual host that has never had one pays nothing for this. */
export class Network {
  readonly #parts: NetworkParts;
  readonly #run = randomUUID();
  readonly #linked = new Map<string, Linked>();
  #peers: Peers | undefined = undefined;
  #discovered: readonly PeerSettings[] = [];
  #stopDiscovery: (() => void) | undefined = undefined;
  #isStarted = false;

  constructor(parts: NetworkParts) {
    this.#parts = parts;
    parts.core.takeTunnel = (session, toPeer) => this.#accept(session, toPeer);
    parts.core.onHostAdded((host) => this.#resume(host));
    // At once, since a message that has fallen due may be for subscribers elsewhere.
    for (const host of parts.core.virtualHosts()) this.#resume(host);
  }

  /** Reads the files that the settings name. The result puts them in force. */
  async prepare(settings: NetworkSettings | undefined): Promise<() => void> {
    const peers = await loadPeers(settings, this.#parts);
    return () => {
      const isSame = this.#peers?.discoveryKey === peers.discoveryKey;
      this.#peers = peers;
      if (this.#isStarted) this.#apply(peers, isSame);
    };
  }

  /** Once the broker knows its own address. */
  start(): void {
    this.#isStarted = true;
    for (const { membership } of this.#linked.values()) this.#announceAddress(membership);
    if (this.#peers !== undefined) this.#apply(this.#peers, false);
  }

  stop(): void {
    this.#isStarted = false;
    this.#stopDiscovery?.();
    for (const { membership, diallers } of this.#linked.values()) {
      membership.stop();
      for (const dialler of diallers.values()) dialler.stop(shuttingDown());
    }
  }

  membershipOf(vhost: string): Membership | undefined {
    return this.#linked.get(vhost)?.membership;
  }

  statuses(vhost: string): LinkStatus[] {
    const linked = this.#linked.get(vhost);
    return linked === undefined ? [] : statusesOf(linked.membership, [...linked.diallers.values()]);
  }

  /** Where clients reach the members that are in reach, this one included. None, if there is no other. */
  addresses(vhost: string): string[] {
    const membership = this.membershipOf(vhost);
    const others = membership?.routing.inReach.flatMap((name) => membership.addresses.get(name) ?? []) ?? [];
    const { url } = this.#parts.group;
    return others.length === 0 || url === undefined ? others : [url, ...others];
  }

  #accept(session: CoreSession, toPeer: TunnelEnd): TunnelEnd {
    const { guard, options } = session;
    if (!this.#isStarted) throw shuttingDown();
    // Unlike the guard, this also keeps out a client on another machine that has no login.
    if (!guard.access.allows("manage", NETWORK_QUEUE)) {
      throw guard.access.refuse(`link to this broker, which takes manage on "${NETWORK_QUEUE.key}"`);
    }
    const { membership } = this.#join(this.#parts.core.virtualHost(options.vhost));
    return membership.neighbours.connect({ toPeer, guard, address: options.remoteAddress ?? "" });
  }

  #resume(host: VirtualHost): void {
    const { store, vhost } = host.context;
    const [remembered] = store.values(NETWORK_SPACE_PREFIX + vhost);
    if (remembered !== undefined || host.outboxes.byNeighbour.size > 0) this.#join(host);
  }

  #join(host: VirtualHost): Linked {
    const { core, group, brokerId, answer } = this.#parts;
    const { vhost } = host.context;
    const known = this.#linked.get(vhost);
    if (known !== undefined) return known;
    const diallers = new Map<string, Dialler>();
    const sessions = [...core.sessions].filter(({ router }) => router === host.router);
    const membership = new Membership(
      {
        ...this.#parts,
        host,
        self: { name: group.name, id: brokerId() },
        run: this.#run,
        answer: (question, maySee) => answer(host, question, maySee),
        filtersFor: (neighbour) => this.#filtersFor(neighbour, diallers.values()),
      },
      sessions.flatMap(({ consumers }) => [...consumers]),
    );
    if (this.#isStarted) this.#announceAddress(membership);
    this.#linked.set(vhost, { membership, diallers });
    return { membership, diallers };
  }

  #announceAddress({ notices }: Membership): void {
    const { url } = this.#parts.group;
    if (url !== undefined) notices.post({ kind: "address", url });
  }

  #filtersFor(neighbour: string, diallers: Iterable<Dialler>): FilterSettings[] {
    const own = [...diallers].filter(({ peerName }) => peerName === neighbour).map(({ settings }) => settings);
    return [this.#peers?.filter ?? {}, ...own]
      .filter(({ include, exclude }) => (include ?? exclude) !== undefined)
      .map(({ include, exclude }) => ({ include, exclude }));
  }

  #apply(peers: Peers, keepsDiscovery: boolean): void {
    if (!keepsDiscovery) {
      this.#stopDiscovery?.();
      this.#discovered = [];
      this.#stopDiscovery = peers.discover?.((found) => {
        this.#discovered = found;
        this.#redial();
      });
    }
    this.#redial();
    for (const { membership } of this.#linked.values()) membership.neighbours.reviewFilters();
  }

  #redial(): void {
    const { core, group } = this.#parts;
    const { listed = [], vhosts = [] } = this.#peers ?? {};
    const wanted = new Map([...listed, ...this.#discovered].map((peer) => [JSON.stringify(peer), peer]));
    for (const vhost of wanted.size > 0 ? vhosts : []) this.#join(core.virtualHost(vhost));
    for (const [vhost, { membership, diallers }] of this.#linked) {
      const isDialling = vhosts.includes(vhost);
      for (const [key, dialler] of diallers) {
        if (isDialling && wanted.has(key)) continue;
        diallers.delete(key);
        dialler.stop(new BrokerError("CLOSED", "It is no longer among the peers."));
      }
      const context = { ...this.#parts, name: group.name, vhost, neighbours: membership.neighbours };
      for (const [key, peer] of isDialling ? wanted : []) {
        if (!diallers.has(key)) diallers.set(key, new Dialler(context, peer));
      }
    }
  }
}
