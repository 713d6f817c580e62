import { BrokerError, quote } from "../message/errors.ts";
import type { Message } from "../message/message.ts";
import type { Inboxes } from "./api/inbox.ts";
import type { SessionListener, SessionOptions } from "./api/session.ts";
import type { CoreContext } from "./context.ts";
import type { Definition } from "./routing/definitions.ts";
import { Leftovers } from "./session/leftovers.ts";
import { CoreSession } from "./session/session.ts";
import { TransactionMemory } from "./session/transaction.ts";
import { VirtualHost } from "./virtual-host.ts";
import { lockPreparedReceives } from "./xa/locks.ts";

export const DEFAULT_VHOST = "/";

/** The broker without its sockets and files: virtual hosts over a store, and the sessions that use them. */
export class Core {
  readonly sessions = new Set<CoreSession>();
  /** Takes each message that is sent to `$admin`, or throws. */
  takeAdminRequest: ((session: CoreSession, request: Message) => void) | undefined = undefined;
  readonly #context: CoreContext;
  readonly #hosts = new Map<string, VirtualHost>();
  readonly #transactionMemory: TransactionMemory;
  readonly #leftovers: Leftovers;
  readonly #closeListeners: ((session: CoreSession) => void)[] = [];
  #isStopped = false;

  constructor(context: CoreContext) {
    this.#context = context;
    this.#transactionMemory = new TransactionMemory(context.settings.memoryLimitBytes / 2);
    this.#leftovers = new Leftovers(context.logger, context.settings.memoryLimitBytes / 8);
    for (const [name, settings] of Object.entries({ [DEFAULT_VHOST]: {}, ...context.settings.vhosts })) {
      this.#hosts.set(name, new VirtualHost(context, name, settings));
    }
    lockPreparedReceives(context.store);
    const undeclared = new Set<string>();
    for (const { table, definition } of context.store.durableTables()) {
      const owner = definition as Definition;
      const host = this.#hosts.get(owner.vhost);
      if (host === undefined) undeclared.add(owner.vhost);
      else host.recover(owner, table);
    }
    for (const host of this.#hosts.values()) host.start();
    for (const vhost of undeclared) {
      context.logger.warn("A virtual host is no longer in the configuration; its messages are kept", { vhost });
    }
  }

  hasVirtualHost(name: string): boolean {
    return this.#hosts.has(name);
  }

  /** By virtual host. */
  get inboxes(): ReadonlyMap<string, Inboxes> {
    return new Map([...this.#hosts].map(([name, host]) => [name, host.inboxes]));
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
    const session = new CoreSession(this.#context, {
      id: this.#context.store.nextId(),
      host,
      options,
      listener,
      transactionMemory: this.#transactionMemory,
      leftovers: this.#leftovers,
      askAdmin: (request) => this.takeAdminRequest?.(session, request),
      onClose: () => {
        this.sessions.delete(session);
        if (uniqueId !== undefined) host.clientIds.release(uniqueId);
        for (const heard of this.#closeListeners) heard(session);
      },
    });
    this.sessions.add(session);
    return session;
  }

  onSessionClosed(listener: (session: CoreSession) => void): void {
    this.#closeListeners.push(listener);
  }

  /** Closes every session. The store is closed afterwards, by whoever opened it. */
  stop(): void {
    this.#isStopped = true;
    this.#leftovers.stop();
    for (const host of this.#hosts.values()) host.declared.stop();
    for (const session of this.sessions) session.evict(shuttingDown());
    for (const host of this.#hosts.values()) {
      for (const queue of host.everyQueue()) {
        queue.stop();
        queue.dispatcher.mark?.retract();
      }
    }
  }
}

function shuttingDown(): BrokerError {
  return new BrokerError("SHUTTING_DOWN", "The broker is shutting down.");
}
