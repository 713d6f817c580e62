import { BrokerError, quote, shuttingDown } from "../message/errors.ts";
import type { Message } from "../message/message.ts";
import type { Inboxes } from "./api/inbox.ts";
import type { SessionListener, SessionOptions } from "./api/session.ts";
import type { TunnelEnd } from "./api/tunnel.ts";
import type { CoreContext } from "./context.ts";
import type { Definition } from "./routing/definitions.ts";
import { Leftovers } from "./session/leftovers.ts";
import { CoreSession } from "./session/session.ts";
import { TransactionMemory } from "./session/transaction.ts";
import type { HostSettings } from "./settings.ts";
import type { Alarm } from "./store.ts";
import { VirtualHost } from "./virtual-host.ts";
import { lockPreparedReceives } from "./xa/locks.ts";

export const DEFAULT_VHOST = "/";

/** The broker without its sockets and files: virtual hosts over a store, and the sessions that use them. */
export class Core {
  readonly sessions = new Set<CoreSession>();
  /** Takes each message that is sent to `$admin`, or throws. */
  takeAdminRequest: ((session: CoreSession, request: Message) => void) | undefined = undefined;
  /** Takes each link that another broker opens, or throws. */
  takeTunnel: (session: CoreSession, toPeer: TunnelEnd) => TunnelEnd = refuseTunnel;
  readonly #context: CoreContext;
  readonly #hosts = new Map<string, VirtualHost>();
  readonly #transactionMemory: TransactionMemory;
  readonly #leftovers: Leftovers;
  readonly #closeListeners: ((session: CoreSession) => void)[] = [];
  readonly #hostListeners: ((host: VirtualHost) => void)[] = [];
  #isStopped = false;

  constructor(context: CoreContext) {
    this.#context = context;
    this.#transactionMemory = new TransactionMemory(context.settings.memoryLimitBytes / 2);
    this.#leftovers = new Leftovers(context.logger, context.settings.memoryLimitBytes / 8);
    lockPreparedReceives(context.store);
    const undeclared = this.#addHosts(Object.entries({ [DEFAULT_VHOST]: {}, ...context.settings.vhosts }));
    for (const vhost of undeclared) {
      context.logger.warn("A virtual host is no longer in the configuration; its messages are kept", { vhost });
    }
  }

  /** Changes the settings of the virtual hosts that exist, and adds the others, with whatever the store has of theirs. */
  reconfigure(vhosts: Readonly<Record<string, HostSettings>>): void {
    const added = Object.entries(vhosts).filter(([name]) => !this.#hosts.has(name));
    for (const [name, settings] of Object.entries(vhosts)) this.#hosts.get(name)?.reconfigure(settings);
    if (added.length > 0) this.#addHosts(added);
    for (const [name] of added) for (const heard of this.#hostListeners) heard(this.virtualHost(name));
  }

  /** Resolves once new settings have done their work on waiting messages, and that is durable. */
  async settled(): Promise<void> {
    for (const host of this.#hosts.values()) await host.transition.finished;
    await new Promise<void>((synced) => this.#context.store.afterSync(synced));
  }

  /** For those that come after the start. */
  onHostAdded(listener: (host: VirtualHost) => void): void {
    this.#hostListeners.push(listener);
  }

  /** Returns the names of those that the store has tables of, and that are still missing. */
  #addHosts(hosts: readonly [string, HostSettings][]): Set<string> {
    const added = new Map(hosts.map(([name, settings]) => [name, new VirtualHost(this.#context, name, settings)]));
    for (const [name, host] of added) this.#hosts.set(name, host);
    const missing = new Set<string>();
    for (const { table, definition } of this.#context.store.durableTables()) {
      const owner = definition as Definition;
      if (this.#hosts.has(owner.vhost)) added.get(owner.vhost)?.recover(owner, table);
      else missing.add(owner.vhost);
    }
    for (const host of added.values()) host.start();
    return missing;
  }

  hasVirtualHost(name: string): boolean {
    return this.#hosts.has(name);
  }

  /** By virtual host. */
  get inboxes(): ReadonlyMap<string, Inboxes> {
    return new Map([...this.#hosts].map(([name, host]) => [name, host.inboxes]));
  }

  virtualHosts(): Iterable<VirtualHost> {
    return this.#hosts.values();
  }

  alarmChanged(alarm: Alarm, change: "raised" | "cleared"): void {
    for (const { context } of this.#hosts.values()) context.advisories.publish(`alarm.${change}`, () => ({ alarm }));
  }

  virtualHost(name: string = DEFAULT_VHOST): VirtualHost {
    const host = this.#hosts.get(name);
    if (host === undefined) throw new BrokerError("NOT_FOUND", `There is no virtual host named ${quote(name)}.`);
    return host;
  }

  async openSession(options: SessionOptions, listener: SessionListener): Promise<CoreSession> {
    const host = this.virtualHost(options.vhost);
    const uniqueId = options.uniqueClientId ? options.clientId : undefined;
    if (uniqueId !== undefined && !this.#isStopped) await host.clientIds.claim(uniqueId);
    if (this.#isStopped) throw shuttingDown();
    const session: CoreSession = new CoreSession(this.#context, {
      id: this.#context.store.nextId(),
      host,
      options,
      listener,
      transactionMemory: this.#transactionMemory,
      leftovers: this.#leftovers,
      askAdmin: (request) => this.takeAdminRequest?.(session, request),
      openTunnel: (toPeer) => this.takeTunnel(session, toPeer),
      onClose: () => {
        this.sessions.delete(session);
        host.context.activity.countConnection(-1);
        host.context.advisories.aboutClient("connection.closed", session.client);
        if (uniqueId !== undefined) host.clientIds.release(uniqueId);
        for (const heard of this.#closeListeners) heard(session);
      },
    });
    this.sessions.add(session);
    host.context.activity.countConnection(1);
    host.context.advisories.aboutClient("connection.opened", session.client);
    return session;
  }

  onSessionClosed(listener: (session: CoreSession) => void): void {
    this.#closeListeners.push(listener);
  }

  /** Closes every session. The store is closed afterwards, by whoever opened it. */
  stop(): void {
    this.#isStopped = true;
    this.#leftovers.stop();
    for (const host of this.#hosts.values()) {
      host.context.advisories.stop();
      host.declared.stop();
    }
    for (const session of this.sessions) session.evict(shuttingDown());
    for (const host of this.#hosts.values()) {
      host.transition.stop(shuttingDown());
      for (const queue of host.everyQueue()) {
        queue.stop();
        queue.dispatcher.mark?.retract();
      }
    }
  }
}

function refuseTunnel(): never {
  throw new BrokerError("NOT_FOUND", "This broker takes no links.");
}
