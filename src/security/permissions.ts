import type { PermissionSettings } from "../config/security-schema.ts";
import type { Action, Resource } from "../core/api/index.ts";
import { ANY_LEVELS, type Destination, type Level, ONE_LEVEL } from "../message/destination.ts";
import { BrokerError, quote } from "../message/errors.ts";
import { namesAnExchange } from "../message/exchange-address.ts";
import { parseDestinations } from "../message/parse-destination.ts";

const EXCHANGE_PREFIX = "exchange:";
const PLACEHOLDER = /\{[^{}]*\}/g;
const PLACEHOLDERS = ["{user}", "{clientId}"];

const IMPLIED: Record<Action, readonly Action[]> = {
  send: ["send"],
  receive: ["receive", "browse"],
  browse: ["browse"],
  create: ["create"],
  manage: ["send", "receive", "browse", "create", "manage"],
};

/** The names that a rule is about. An exchange's name is split at its dots, like any other. */
interface Scope {
  readonly kind: "queue" | "topic" | "exchange" | "everything";
  readonly levels: readonly Level[];
}

/** Whom a question is about. */
export interface Subject {
  /** Absent for an anonymous client. */
  readonly user: string | undefined;
  readonly groups: readonly string[];
  readonly clientId: string | undefined;
}

/** One pattern of one rule, as it reads for one client. */
export interface Grant extends Scope {
  readonly actions: readonly Action[];
  /** The rule's place in its list. */
  readonly index: number;
}

export function parseScope(written: string): Scope {
  if (written === "#" || written === ">") return { kind: "everything", levels: [] };
  const unknown = written.match(PLACEHOLDER)?.find((found) => !PLACEHOLDERS.includes(found));
  if (unknown !== undefined) {
    throw new BrokerError("INVALID_CONFIG", `${quote(unknown)} is neither ${PLACEHOLDERS.join(" nor ")}.`);
  }
  const isExchange = written.startsWith(EXCHANGE_PREFIX);
  const [{ kind, levels }, other] = parseDestinations(isExchange ? written.slice(EXCHANGE_PREFIX.length) : written);
  if (other !== undefined) throw new BrokerError("INVALID_CONFIG", "It has a comma. Write several patterns as a list.");
  return { kind: isExchange ? "exchange" : kind, levels };
}

/** One virtual host's rules. */
export class Permissions {
  readonly #rules: readonly (PermissionSettings & { readonly grants: readonly Grant[] })[];

  constructor(rules: readonly PermissionSettings[]) {
    this.#rules = rules.map((rule, index) => {
      const actions = rule.allow.flatMap((action) => IMPLIED[action]);
      return { ...rule, grants: rule.on.map((written) => ({ ...parseScope(written), actions, index })) };
    });
  }

  grantsOf(subject: Subject): Grant[] {
    const rules = this.#rules.filter((rule) => isFor(rule, subject));
    return rules.flatMap(({ grants }) => grants.flatMap((grant) => filledIn(grant, subject) ?? []));
  }
}

/** The grant that allows it. A pattern needs one grant that covers all that it could match. */
export function findGrant(grants: readonly Grant[], action: Action, resource: Resource): Grant | undefined {
  const asked = resource === "everything" ? undefined : scopeOf(resource);
  return grants.find(({ kind, levels, actions }) => {
    if (!actions.includes(action)) return false;
    return kind === "everything" || (kind === asked?.kind && covers(levels, asked.levels));
  });
}

function isFor({ user: users, group: groups }: PermissionSettings, { user, groups: memberOf }: Subject): boolean {
  if (users === undefined && groups === undefined) return user !== undefined;
  return (user !== undefined && users?.includes(user)) || groups?.some((group) => memberOf.includes(group)) === true;
}

// A name goes into its level as it is, so that no dot, wildcard or leading `$` in it can widen the pattern.
function filledIn(grant: Grant, { user, clientId }: Subject): Grant | undefined {
  let isWhole = true;
  const fill = (placeholder: string): string => {
    const name = placeholder === "{user}" ? user : clientId;
    if (!name) isWhole = false;
    return name ?? "";
  };
  const levels = grant.levels.map((level) => (typeof level === "string" ? level.replace(PLACEHOLDER, fill) : level));
  if (!isWhole || isReserved(levels[0]) !== isReserved(grant.levels[0])) return undefined;
  return { ...grant, levels };
}

function scopeOf(destination: Destination): Scope {
  if (!namesAnExchange(destination)) return destination;
  const name = destination.levels[1];
  return { kind: "exchange", levels: typeof name === "string" ? name.split(".") : [ANY_LEVELS] };
}

function isReserved(level: Level | undefined): boolean {
  return typeof level === "string" && level.startsWith("$");
}

/** Whether every name that `asked` could match is one that `allowed` matches. It goes back only to the latest `#`. */
export function covers(allowed: readonly Level[], asked: readonly Level[]): boolean {
  if (typeof allowed[0] !== "string" && isReserved(asked[0])) return false;
  let at = 0;
  let latestAny: { at: number; taken: number } | undefined;
  for (let taken = 0; taken < asked.length; ) {
    const level = allowed[at];
    if (level === ANY_LEVELS) {
      latestAny = { at: ++at, taken };
    } else if (level === asked[taken] || (level === ONE_LEVEL && asked[taken] !== ANY_LEVELS)) {
      at++;
      taken++;
    } else if (latestAny !== undefined) {
      at = latestAny.at;
      taken = ++latestAny.taken;
    } else {
      return false;
    }
  }
  return allowed.slice(at).every((level) => level === ANY_LEVELS);
}
