import type { Scheduler, Session, SessionListener, SessionOptions, Timer } from "../core/api/index.ts";
import type { Core } from "../core/core.ts";
import type { CoreSession } from "../core/session/session.ts";
import { BrokerError, quote } from "../message/errors.ts";
import type { Authority, ClientAccess } from "./client-access.ts";
import { type Terms, whyAnonymityEnded, whyLoginEnded } from "./login-end.ts";
import type { LoginRefused } from "./login-source.ts";
import { type Identity, principalOf } from "./logins.ts";
import { Quota } from "./quota.ts";

/** Users' quotas are kept while they owe sends, and swept once there are this many more. */
const SWEEP_STEP = 1024;

interface Live {
  identity: Identity | undefined;
  readonly access: ClientAccess;
  readonly quota: Quota | undefined;
  expiry?: Timer;
}

export interface EndedConnection {
  readonly vhost: string;
  readonly user: string | null;
  readonly protocol: string;
  readonly address: string;
  readonly reason: string;
}

/** The sessions that clients have open: it holds their users to their limits, and ends those whose logins have ended. */
export class LiveSessions {
  readonly #authority: Authority;
  readonly #core: Core;
  readonly #scheduler: Scheduler;
  readonly #sessions = new Map<CoreSession, Live>();
  readonly #quotas = new Map<string, Quota>();
  #sweepAtSize = SWEEP_STEP;

  constructor(authority: Authority, core: Core, scheduler: Scheduler) {
    this.#authority = authority;
    this.#core = core;
    this.#scheduler = scheduler;
    core.onSessionClosed((session) => this.#closed(session));
  }

  async open(
    options: SessionOptions,
    identity: Identity | undefined,
    access: ClientAccess,
    listener: SessionListener,
  ): Promise<Session> {
    const session = await this.#core.openSession({ ...options, access }, listener);
    const live: Live = { identity, access, quota: identity && this.#quotaOf(identity.name) };
    this.#sessions.set(session, live);
    if (live.quota !== undefined) live.quota.connections++;
    // The rules may have changed while the password was being checked.
    const refusal = this.#whyEnded(live) ?? this.#whyTooMany(live);
    if (refusal !== undefined) {
      session.close("unseen");
      throw refusal;
    }
    this.#update(live);
    this.#watchExpiry(session, live);
    return session;
  }

  /** Another session with the same login, which does not end with the first. */
  async openLike(session: CoreSession, vhost: string | undefined, listener: SessionListener): Promise<Session> {
    const live = this.#sessions.get(session);
    if (live === undefined) throw new BrokerError("CLOSED", "The client has gone.");
    const options = { ...session.options, vhost, uniqueClientId: false };
    return this.open(options, live.identity, live.access.inHost(vhost), listener);
  }

  /** Puts a later login of the same user in place of the session's own. */
  renew(renewed: Session, identity: Identity): void {
    const session = renewed as CoreSession;
    const live = this.#sessions.get(session);
    if (live === undefined) return;
    live.identity = identity;
    live.access.renew(principalOf(identity));
    this.#watchExpiry(session, live);
    this.#review(session, live);
  }

  refresh(): void {
    for (const [session, live] of this.#sessions) this.#review(session, live);
  }

  endedUnder(terms: Terms): EndedConnection[] {
    return [...this.#sessions.values()].flatMap((live) => {
      const { vhost, protocol, remoteAddress: address } = live.access.client;
      const reason = this.#whyEnded(live, terms)?.reason;
      return reason === undefined ? [] : { vhost, user: live.identity?.name ?? null, protocol, address, reason };
    });
  }

  #watchExpiry(session: CoreSession, live: Live): void {
    const expiresAt = live.identity?.expiresAt;
    live.expiry?.cancel();
    if (expiresAt !== undefined) live.expiry = this.#scheduler.at(expiresAt, () => this.#review(session, live));
  }

  #review(session: CoreSession, live: Live): void {
    const refusal = this.#whyEnded(live);
    this.#update(live);
    if (refusal === undefined) {
      session.recheck();
      return;
    }
    const { protocol, remoteAddress: client } = live.access.client;
    this.#authority.audit.refusal("revoked", { user: live.identity?.name, client, protocol, reason: refusal.reason });
    session.evict(refusal);
  }

  #update({ identity, access, quota }: Live): void {
    access.refresh();
    if (identity === undefined || quota === undefined) return;
    quota.sendRate = this.#limitOf(identity.name, "sendRate");
    access.pace = Number.isFinite(quota.sendRate) ? quota : undefined;
  }

  #whyEnded({ identity, access }: Live, terms: Terms = this.#authority): LoginRefused | undefined {
    if (identity === undefined) return whyAnonymityEnded(access.client.place, terms);
    return whyLoginEnded(identity, terms, this.#scheduler.now());
  }

  #whyTooMany({ identity, access, quota }: Live): BrokerError | undefined {
    if (identity === undefined || quota === undefined) return undefined;
    const limit = this.#limitOf(identity.name, "connections");
    if (quota.connections <= limit) return undefined;
    access.refuse(`have more than ${limit} connections`);
    return new BrokerError("LIMIT_EXCEEDED", `The user ${quote(identity.name)} may have ${limit} connections at once.`);
  }

  #limitOf(user: string, name: "connections" | "sendRate"): number {
    const { users, rules } = this.#authority;
    const limit = users.find(user)?.limits?.[name] ?? rules.settings.limits.perUser?.[name];
    return typeof limit === "number" ? limit : Number.POSITIVE_INFINITY;
  }

  #quotaOf(user: string): Quota {
    if (this.#quotas.size >= this.#sweepAtSize) {
      for (const [name, quota] of this.#quotas) if (quota.isIdle) this.#quotas.delete(name);
      this.#sweepAtSize = 2 * this.#quotas.size + SWEEP_STEP;
    }
    const quota = this.#quotas.get(user) ?? new Quota(this.#scheduler);
    this.#quotas.set(user, quota);
    return quota;
  }

  #closed(session: CoreSession): void {
    const live = this.#sessions.get(session);
    this.#sessions.delete(session);
    live?.expiry?.cancel();
    if (live?.quota !== undefined) live.quota.connections--;
  }
}
