import type { Logger, Principal, Scheduler, Session, SessionListener, SessionOptions } from "../core/api/index.ts";
import { type Core, DEFAULT_VHOST } from "../core/core.ts";
import type { CoreSession } from "../core/session/session.ts";
import type { Store } from "../core/store.ts";
import { BrokerError } from "../message/errors.ts";
import { hostOf, type Peer } from "../transport/peer.ts";
import type { Login } from "../transport/protocol.ts";
import type { Visitor } from "../transport/protocol-service.ts";
import { Audit } from "./audit.ts";
import { type Authority, type Client, ClientAccess } from "./client-access.ts";
import { isLoopback } from "./exposure.ts";
import { KeptLogins } from "./kept-logins.ts";
import { type EndedConnection, LiveSessions } from "./live-sessions.ts";
import { LoginRefused } from "./login-source.ts";
import { type GivenLogin, type Identity, Logins, principalOf } from "./logins.ts";
import { Passwords } from "./passwords.ts";
import type { Plugin } from "./plugin.ts";
import type { Rules } from "./rules.ts";
import { Users } from "./users.ts";

export interface SecurityParts {
  readonly core: Core;
  readonly store: Store;
  readonly scheduler: Scheduler;
  /** For what clients can cause again and again. */
  readonly logger: Logger;
  readonly auditLogger: Logger;
}

/** Decides who each client is, gives it its permissions, and takes them away again. */
export class Security implements Authority {
  readonly users: Users;
  readonly passwords = new Passwords();
  readonly audit: Audit;
  readonly logger: Logger;
  readonly keptLogins: KeptLogins;
  rules: Rules;
  checksLogins = true;
  readonly #core: Core;
  readonly #logins: Logins;
  readonly #live: LiveSessions;
  readonly #startedPlugins = new WeakSet<Plugin>();

  static async start(parts: SecurityParts, rules: Rules): Promise<Security> {
    const security = new Security(parts, rules);
    (await security.prepare(rules))();
    return security;
  }

  private constructor({ core, store, scheduler, logger, auditLogger }: SecurityParts, rules: Rules) {
    this.#core = core;
    this.rules = rules;
    this.logger = logger;
    this.users = new Users(store, this.passwords);
    this.audit = new Audit(scheduler, auditLogger);
    this.#logins = new Logins({ scheduler, logger, audit: this.audit, users: this.users });
    this.#live = new LiveSessions(this, core, scheduler);
    this.keptLogins = new KeptLogins(this, scheduler);
  }

  /** Does all that can fail. The function that it gives puts the rules in force, on live connections too. */
  async prepare(rules: Rules): Promise<() => void> {
    const useAuditFile = this.audit.prepare(rules.settings.audit.file);
    for (const plugin of rules.plugins.filter((plugin) => !this.#startedPlugins.has(plugin))) {
      await plugin.setup?.({ recheck: () => this.refresh() });
      this.#startedPlugins.add(plugin);
    }
    return () => {
      useAuditFile();
      this.rules = rules;
      this.users.configure(rules.settings.users ?? {});
      this.refresh();
      if (this.checksLogins && rules.permissions.size === 0 && !rules.plugins.some(({ authorize }) => authorize)) {
        this.logger.warn("There are logins but no permissions, so every client will be refused everything");
      }
    };
  }

  /** The connections that these rules would end. */
  endedBy(rules: Rules): EndedConnection[] {
    const users = this.users.with(rules.settings.users ?? {});
    return this.#live.endedUnder({ rules, users, checksLogins: rules.asksForLogins || !users.isEmpty });
  }

  /** Follows any change to the users. */
  refresh(): void {
    this.checksLogins = this.rules.asksForLogins || !this.users.isEmpty;
    this.#live.refresh();
    this.keptLogins.refresh();
  }

  async logIn(login: Login, peer: Peer, hasLeft: () => boolean): Promise<Visitor> {
    const { protocol, user, password } = login;
    const attempt = { protocol, user, password, peer, hasLeft };
    const identity = await this.identify(attempt);
    const { accessTo, openSession } = this.admit(identity, login, peer);
    return {
      accessTo,
      openSession,
      renew: async (session, secret) => {
        // RabbitMQ too just agrees, where a login has no secret that would expire.
        if (identity?.expiresAt === undefined || !password) return;
        const renewed = await this.#logins.check({ ...attempt, password: secret }, this.rules);
        if (renewed?.name === identity.name && renewed.source === identity.source)
          return this.#live.renew(session, renewed);
        const refusal = new LoginRefused("it was renewed as another user", "The new secret is another user's.");
        this.audit.refusal("login-refused", {
          user: identity.name,
          client: peer.address,
          protocol,
          reason: refusal.reason,
        });
        throw refusal;
      },
    };
  }

  /** Checks a login. `undefined` is a client that needs none. */
  async identify(attempt: GivenLogin): Promise<Identity | undefined> {
    const isChecked = this.checksLogins && !this.#isOwn(attempt.user, attempt.peer);
    return isChecked ? this.#logins.check(attempt, this.rules) : undefined;
  }

  /** Lets in a client that has been identified, now or for an earlier request. */
  admit(identity: Identity | undefined, { protocol, user }: Pick<Login, "protocol" | "user">, peer: Peer) {
    const place = this.#isOwn(user, peer) ? "own" : placeOf(peer);
    const accessTo = (vhost = DEFAULT_VHOST, clientId?: string): ClientAccess => {
      const principal = principalOf(identity);
      return new ClientAccess(this, { principal, vhost, clientId, protocol, remoteAddress: peer.address, place });
    };
    const openSession = ({ password: _password, ...login }: Login, listener: SessionListener): Promise<Session> => {
      const options = { ...login, user: this.checksLogins ? identity?.name : login.user, remoteAddress: peer.address };
      return this.#live.open(options, identity, accessTo(login.vhost, login.clientId), listener);
    };
    return { accessTo, openSession };
  }

  #isOwn(user: string | undefined, peer: Peer): boolean {
    return peer.inProcess && (user === undefined || !this.checksLogins);
  }

  openSessionLike(session: CoreSession, vhost: string | undefined, listener: SessionListener): Promise<Session> {
    return this.#live.openLike(session, vhost, listener);
  }

  /** For work in the name of a client that has gone. It has that client's permissions as they are now. */
  async openSessionFor(
    options: SessionOptions,
    principal: Principal | undefined,
    listener: SessionListener,
  ): Promise<Session> {
    if (principal?.source === "users" && this.users.find(principal.name) === undefined) {
      throw new BrokerError("UNAUTHORIZED", "Its user has been deleted.");
    }
    const { vhost = DEFAULT_VHOST, clientId, protocol, remoteAddress = "gone" } = options;
    const access = new ClientAccess(this, { principal, vhost, clientId, protocol, remoteAddress, place: "remote" });
    return this.#core.openSession({ ...options, access }, listener);
  }
}

function placeOf(peer: Peer): Client["place"] {
  return peer.inProcess || isLoopback(hostOf(peer)) ? "local" : "remote";
}
