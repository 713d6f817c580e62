import type { Logger, Principal, Scheduler } from "../core/api/index.ts";
import { BrokerError } from "../message/errors.ts";
import { describeError } from "../system/describe-error.ts";
import { hostOf } from "../transport/peer.ts";
import type { Audit } from "./audit.ts";
import { type Attempt, LoginRefused, MAX_USER_NAME_BYTES, type Vouched } from "./login-source.ts";
import type { Rules } from "./rules.ts";
import { SlowDown } from "./slow-down.ts";
import type { Users } from "./users.ts";

export type Identity = Principal & Vouched;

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
  async check(attempt: Attempt, rules: Rules): Promise<Identity | undefined> {
    const { protocol, user, password, peer } = attempt;
    if (user === undefined && !password && peer.certificate === undefined && rules.settings.allowAnonymous) {
      return undefined;
    }
    try {
      return await this.#slowDown.attempt(hostOf(peer), user, () => this.#identify(attempt, rules));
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
        if (vouched !== undefined) return { ...this.#sound(vouched), source };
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

  #sound(vouched: Vouched): Vouched {
    const { name, expiresAt = Number.POSITIVE_INFINITY } = vouched;
    if (name === "" || Buffer.byteLength(name) > MAX_USER_NAME_BYTES) {
      throw new LoginRefused(`a user's name must have from 1 to ${MAX_USER_NAME_BYTES} bytes`);
    }
    if (!(expiresAt > this.#parts.scheduler.now())) throw new LoginRefused("it has expired", "The login has expired.");
    return vouched;
  }
}
