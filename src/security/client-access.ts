import type { Access, Action, Interceptor, Logger, Pace, Principal, Resource } from "../core/api/index.ts";
import { DEFAULT_VHOST } from "../core/core.ts";
import { resourceName } from "../core/session/guard.ts";
import { BrokerError, quote } from "../message/errors.ts";
import type { Audit } from "./audit.ts";
import { findGrant, type Grant } from "./permissions.ts";
import type { PluginClient } from "./plugin.ts";
import { askPlugins, interceptorOf } from "./plugins.ts";
import type { Rules } from "./rules.ts";
import type { Users } from "./users.ts";

const ANONYMOUS_GROUP = "anonymous";
/** Of answers about sending and receiving, which are asked for each message. */
const MAX_REMEMBERED = 1024;

/** What is in force now. */
export interface Authority {
  readonly rules: Rules;
  readonly checksLogins: boolean;
  readonly users: Users;
  readonly audit: Audit;
  readonly logger: Logger;
}

export interface Client extends Omit<PluginClient, "user" | "groups"> {
  readonly principal: Principal | undefined;
  /** `own` is the program that embeds the broker, when it gives no login. */
  readonly place: "own" | "local" | "remote";
}

/** One client's permissions in one virtual host. */
export class ClientAccess implements Access {
  client: Client;
  principal: Principal | undefined;
  namesSender = false;
  isRestricted = false;
  pace: Pace | undefined = undefined;
  interceptor: Interceptor | undefined = undefined;
  readonly #authority: Authority;
  #subject: PluginClient | undefined = undefined;
  #grants: readonly Grant[] | undefined = undefined;
  #remembered: Partial<Record<Action, Map<string, boolean>>> | undefined = undefined;

  constructor(authority: Authority, client: Client) {
    this.#authority = authority;
    this.client = client;
    this.principal = client.principal;
    this.refresh();
  }

  get subject(): PluginClient {
    const { principal, place: _place, ...client } = this.client;
    const more = principal === undefined ? [ANONYMOUS_GROUP] : this.#authority.users.find(principal.name)?.groups;
    const groups = [...new Set([...(principal?.groups ?? []), ...(more ?? [])])];
    return { ...client, user: principal?.name, groups };
  }

  /** The same client's, in another virtual host. */
  inHost(vhost = DEFAULT_VHOST): ClientAccess {
    return new ClientAccess(this.#authority, { ...this.client, vhost });
  }

  /** For a login that has been renewed, perhaps with other groups. `refresh` makes it count. */
  renew(principal: Principal | undefined): void {
    this.client = { ...this.client, principal };
    this.principal = principal;
  }

  /** For when the rules or the users have changed. */
  refresh(): void {
    const { rules, checksLogins } = this.#authority;
    const isOwn = this.client.place === "own";
    this.namesSender = checksLogins && !isOwn;
    this.isRestricted = !isOwn && (this.#hasRules || rules.plugins.some(({ authorize }) => authorize));
    this.#subject = rules.plugins.length === 0 ? undefined : this.subject;
    this.interceptor = this.#subject && interceptorOf(rules.plugins, this.#subject);
    this.#grants = undefined;
    this.#remembered = undefined;
  }

  allows(action: Action, resource: Resource): boolean {
    const { rules, checksLogins, logger } = this.#authority;
    if (this.client.place === "own") return true;
    const isAnonymousAdmin = action === "manage" && this.principal === undefined;
    if (isAnonymousAdmin && (checksLogins || this.client.place === "remote")) return false;
    const request = this.#subject && { ...this.#subject, action, destination: resourceName(resource) };
    const answer = request && askPlugins(rules.plugins, request, logger);
    return answer ?? (isAnonymousAdmin || !this.#hasRules || this.#isGranted(action, resource));
  }

  /** The rule that allows it, plug-ins aside. */
  grantFor(action: Action, resource: Resource): Grant | undefined {
    return findGrant(this.#ownGrants, action, resource);
  }

  /** Whether anything might be allowed. A plug-in cannot be asked that, so with one the answer is yes. */
  get mayHavePermissions(): boolean {
    if (!this.#hasRules || this.#ownGrants.length > 0 || this.allows("manage", "everything")) return true;
    return this.#authority.rules.plugins.some(({ authorize }) => authorize);
  }

  refuse(attempt: string): BrokerError {
    const { vhost, protocol, remoteAddress: client } = this.client;
    const user = this.principal?.name;
    this.#authority.audit.refusal("refused", { user, client, protocol, vhost, attempt });
    const who = user === undefined ? "An anonymous client" : `The user ${quote(user)}`;
    const remedy = this.#hasRules
      ? "See permissions in the broker's configuration."
      : "With no users, the broker can be managed only from its own machine.";
    return new BrokerError("UNAUTHORIZED", `${who} may not ${attempt}. ${remedy}`);
  }

  get #ownGrants(): readonly Grant[] {
    this.#grants ??= this.#authority.rules.permissions.get(this.client.vhost)?.grantsOf(this.subject) ?? [];
    return this.#grants;
  }

  get #hasRules(): boolean {
    return this.#authority.checksLogins || this.#authority.rules.permissions.size > 0;
  }

  #isGranted(action: Action, resource: Resource): boolean {
    if (resource === "everything") return this.grantFor(action, resource) !== undefined;
    this.#remembered ??= {};
    this.#remembered[action] ??= new Map();
    const answers = this.#remembered[action];
    let isGranted = answers.get(resource.key);
    if (isGranted === undefined) {
      isGranted = this.grantFor(action, resource) !== undefined;
      if (answers.size === MAX_REMEMBERED) answers.clear();
      answers.set(resource.key, isGranted);
    }
    return isGranted;
  }
}
