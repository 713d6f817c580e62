import { isDeepStrictEqual } from "node:util";
import type { Action } from "../../core/api/access.ts";
import { ANY_LEVELS, Destination, type Level } from "../../message/destination.ts";
import { BrokerError, quote } from "../../message/errors.ts";
import { TOPIC_EXCHANGE } from "../../message/exchange-address.ts";
import { covers, parseScope } from "../../security/permissions.ts";
import { attempt } from "../fields.ts";
import type { Definitions } from "./definitions.ts";
import { type Expression, matchesAll, readExpression } from "./expression.ts";
import type { Omissions } from "./omissions.ts";

/** The name by which RabbitMQ's permissions know the default exchange. */
const DEFAULT_EXCHANGE_NAME = "amq.default";

type Permission = Definitions["permissions"][number];
type TopicPermission = Definitions["topic_permissions"][number];
type Kind = "queue" | "topic" | "exchange";

export interface ImportedRule {
  readonly user: string;
  readonly allow: Action[];
  readonly on: string[];
}

/** What one virtual host has. */
export interface Surroundings {
  readonly queues: readonly string[];
  readonly exchanges: readonly string[];
  readonly topicPermissions: readonly TopicPermission[];
  readonly omissions: Omissions;
}

/** One user's permissions in one virtual host, as rules that allow nothing which those did not. */
export class PermissionImport {
  readonly #permission: Permission;
  readonly #host: Surroundings;
  readonly #expressions: Record<"configure" | "write" | "read", Expression>;
  readonly #topicPermissions: readonly TopicPermission[];

  constructor(permission: Permission, host: Surroundings) {
    const { configure, write, read, user } = permission;
    this.#permission = permission;
    this.#host = host;
    this.#expressions = { configure: permitting(configure), write: permitting(write), read: permitting(read) };
    this.#topicPermissions = host.topicPermissions.filter((other) => other.user === user);
  }

  rules(isAdministrator: boolean): ImportedRule[] {
    const { user } = this.#permission;
    const byKey = this.#topicPermissions.flatMap(({ read, write }) => [permitting(read), permitting(write)]);
    if ([...Object.values(this.#expressions), ...byKey].every(matchesAll)) {
      return [{ user, allow: isAdministrator ? ["manage"] : ["send", "receive", "create"], on: ["#"] }];
    }
    if (isAdministrator) this.#note("An administrator gets manage only where the permissions cover everything");

    const { configure, read } = this.#expressions;
    const { queues, exchanges } = this.#host;
    const scopes: [Action, string[]][] = [
      ["create", [...this.#scopes("queue", configure, queues), ...this.#scopes("exchange", configure, exchanges)]],
      ["send", [...this.#queuesToSendTo(), ...this.#exchangeScopes("write")]],
      ["receive", [...this.#scopes("queue", read, queues), ...this.#exchangeScopes("read")]],
    ];
    return scopes.filter(([, on]) => on.length > 0).map(([action, on]) => ({ user, allow: [action], on }));
  }

  /** In RabbitMQ, `write` on a queue only lets a user bind it. Here the same permission also lets one send to it. */
  #queuesToSendTo(): string[] {
    const { write, read } = this.#expressions;
    const scopes = this.#scopes("queue", write, this.#host.queues);
    if (!write.matches(DEFAULT_EXCHANGE_NAME)) {
      if (this.#hasExchangeToSendThrough()) return scopes;
      if (scopes.length > 0) this.#note("May not bind queues, since that needs send on them, which was not allowed");
      return [];
    }
    const mayBindNothing = read.isExact && read.patterns.length === 0;
    if (mayBindNothing) return ["queue:#"];
    if (!matchesAll(write)) this.#note("May send only to the queues that write names, since send also allows binding");
    return scopes;
  }

  /** With one, the user could reach any queue that the user may bind. */
  #hasExchangeToSendThrough(): boolean {
    const { configure, write, read } = this.#expressions;
    const examples = write.patterns.map((levels) => levels.map((level) => (typeof level === "string" ? level : "x")));
    const makeable = examples.map((levels) => levels.join(".")).filter((name) => !name.startsWith("amq."));
    const candidates = [...this.#host.exchanges, ...makeable.filter(configure.matches)];
    const isNarrowed = (name: string) => this.#topicPermissions.some(({ exchange }) => exchange === name);
    return candidates.some((name) => write.matches(name) && read.matches(name) && !isNarrowed(name));
  }

  #exchangeScopes(right: "write" | "read"): string[] {
    const expression = this.#expressions[right];
    const narrowing = this.#topicPermissions.filter(
      (permission) => expression.matches(permission.exchange) && !matchesAll(permitting(permission[right])),
    );
    const keys = narrowing.find(({ exchange }) => exchange === TOPIC_EXCHANGE)?.[right] ?? ".*";
    const topics = expression.matches(TOPIC_EXCHANGE) ? this.#scopes("topic", this.#permittingKeys(keys), []) : [];

    const barred = narrowing.map(({ exchange }) => exchange).filter((name) => name !== TOPIC_EXCHANGE);
    for (const name of barred) this.#note(`May not use the exchange ${quote(name)}, since no rule can limit its keys`);
    const patterns = expression.patterns.filter((levels) => !barred.some((name) => covers(levels, name.split("."))));
    const isExact = expression.isExact && patterns.length === expression.patterns.length;
    const allowed = this.#host.exchanges.filter((name) => !barred.includes(name));
    return [...this.#scopes("exchange", { ...expression, patterns, isExact }, allowed), ...topics];
  }

  #permittingKeys(written: string): Expression {
    const { user, vhost } = this.#permission;
    const escaped = (name: string): string => name.replace(/[^A-Za-z\d]/gu, "\\$&");
    return permitting(
      written.replaceAll("{username}", () => escaped(user)).replaceAll("{vhost}", () => escaped(vhost)),
    );
  }

  /** Its patterns, and by name whatever else it matches of what exists. */
  #scopes(kind: Kind, { patterns, isExact, matches }: Expression, existing: readonly string[]): string[] {
    const others = (isExact ? [] : existing.filter(matches)).map((name) => name.split("."));
    const all = [...patterns, ...others.filter((levels) => !patterns.some((pattern) => covers(pattern, levels)))];
    const scopes = all.flatMap((levels) => scopeOf(kind, levels) ?? []);
    if (!isExact || scopes.length < all.length) {
      this.#note("No pattern says all of a permission's expression, so of new names it may allow fewer");
    }
    return all.some((levels) => isDeepStrictEqual(levels, [ANY_LEVELS])) ? [`${kind}:#`] : [...new Set(scopes)];
  }

  #note(cause: string): void {
    this.#host.omissions.note(`user ${quote(this.#permission.user)}`, cause);
  }
}

function permitting(written: string): Expression {
  return readExpression(written === "" ? "^$" : written);
}

/** Nothing for a name that a rule would read as something else, such as one with `{user}` in it. */
function scopeOf(kind: Kind, levels: readonly Level[]): string | undefined {
  const written = `${kind}:${new Destination("queue", levels).name}`;
  const scope = attempt(() => parseScope(written));
  const readsBack = !(scope instanceof BrokerError) && isDeepStrictEqual(scope.levels, levels);
  return readsBack && !written.includes("{") ? written : undefined;
}
