import type { Logger, Principal, Scheduler } from "../core/api/index.ts";
import { BrokerError } from "../message/errors.ts";
import { describeError } from "../system/describe-error.ts";
import { hostOf } from "../transport/peer.ts";
import type { Audit } from "./audit.ts";
import { type Attempt, LoginRefused, type LoginSource, MAX_USER_NAME_BYTES, type Vouched } from "./login-source.ts";
import type { Rules } from "./rules.ts";
import { SlowDown } from "./slow-down.ts";
import type { Users } from "./users.ts";

export type Identity = Principal & Vouched & Pick<LoginSource, "terms">;

export function principalOf(identity: Identity | undefined): Principal | undefined {
  return identity && { name: identity.name, groups: identity.groups, source: identity.source };
}

export interface GivenLogin extends Omit<Attempt, "now"> {
  /** The client asks whether it needs a login. If it offers none, a refusal is only the answer, and no failure. */
  readonly isInquiry?: boolean;
}

export interface LoginParts {
  readonly scheduler: Scheduler;
  readonly logger: Logger;
  readonly audit: Audit;
  readonly users: Users;
}

/** Asks each source in turn who a client is. */
export class Logins {
  readonly #parts: LoginParts;
  readonly #slowDown: SlowDown;

  constructor(parts: LoginParts) {
    this.#parts = parts;
    this.#slowDown = new SlowDown(parts.scheduler);
  }

  /** `undefined` for a client that may stay anonymous. */
  async check({ isInquiry, ...given }: GivenLogin, rules: Rules): Promise<Identity | undefined> {
    const { protocol, user, password, peer } = given;
    const identify = () => this.#identify({ ...given, now: this.#parts.scheduler.now() }, rules);
    if (user === undefined && !password && peer.certificate === undefined) {
      if (rules.settings.allowAnonymous) return undefined;
      if (isInquiry) return identify();
    }
    try {
      return await this.#slowDown.attempt(hostOf(peer), rules.sources.ldap ? spelledPlainly(user) : user, identify);
    } catch (error) {
      if (error instanceof LoginRefused) {
        // A name that nobody has is often a password or a token, typed in the wrong field.
        const known = user !== undefined && this.#parts.users.find(user) ? user : undefined;
        const fields = { user: known, client: peer.address, protocol, reason: error.reason };
        this.#parts.audit.refusal("login-refused", fields);
      }
      throw error;
    }
  }

  async #identify(attempt: Attempt, { order, sources, settings }: Rules): Promise<Identity | undefined> {
    let unreachable: string | undefined;
    for (const source of order) {
      try {
        const vouched = await (source === "users" ? this.#parts.users : sources[source])?.check(attempt);
        if (vouched === undefined) continue;
        if (source === "ldap") this.#checkNotShadowed(vouched.name, order);
        return { ...this.#sound(vouched), source, terms: sources[source]?.terms };
      } catch (error) {
        if (error instanceof BrokerError) throw error;
        this.#parts.logger.error("A source of logins failed", { source, error: describeError(error) });
        unreachable = source;
      }
    }
    if (unreachable !== undefined) {
      throw new BrokerError(
        "NOT_READY",
        `The login could not be checked, because ${unreachable} failed. Try again later.`,
      );
    }
    if (attempt.user !== undefined || attempt.password) throw new LoginRefused("no source knows the user");
    if (settings.allowAnonymous) return undefined;
    throw new LoginRefused("it gave no login", "This broker needs a login, and none was given.");
  }

  /** A directory takes "Root" for "root", which must not be a way around the password of the broker's own root. */
  #checkNotShadowed(name: string, order: Rules["order"]): void {
    const usersComeFirst = order.slice(0, order.indexOf("ldap")).includes("users");
    if (usersComeFirst && this.#parts.users.find(name)?.password !== undefined) {
      throw new LoginRefused("the directory's name for it is that of a user with a password");
    }
  }

  #sound(vouched: Vouched): Vouched {
    const { name, expiresAt = Number.POSITIVE_INFINITY } = vouched;
    if (name === "" || Buffer.byteLength(name) > MAX_USER_NAME_BYTES) {
      throw new LoginRefused(`a user's name must have from 1 to ${MAX_USER_NAME_BYTES} bytes`);
    }
    if (!(expiresAt > this.#parts.scheduler.now())) throw new LoginRefused("it has expired", "The login has expired.");
    return vouched;
  }
}

/** A directory ignores case and spaces, so guesses at one user must not pass for guesses at many. */
function spelledPlainly(user: string | undefined): string | undefined {
  return user?.slice(0, MAX_USER_NAME_BYTES).normalize("NFKC").toLowerCase().replace(/\s/g, "");
}
