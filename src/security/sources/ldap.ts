import { createHmac, randomBytes } from "node:crypto";
import { createSecureContext, type SecureContext } from "node:tls";
import type { LdapSettings } from "../../config/login-schema.ts";
import { type Attempt, type LoginSource, MAX_USER_NAME_BYTES, type Vouched } from "../login-source.ts";
import { withDirectory } from "./ldap-connection.ts";
import { lookUp } from "./ldap-lookup.ts";
import { Turns } from "./turns.ts";

const MAX_REMEMBERED = 20_000;
const MAX_PASSWORD_LENGTH = 1024;

interface Question {
  /** Each can say whether its client has gone. */
  readonly askers: (() => boolean)[];
  readonly answer: Promise<Vouched | undefined>;
}

/** Checks passwords by binding to a directory, and spares it the same question twice. */
export class LdapLogins implements LoginSource {
  readonly #settings: LdapSettings;
  readonly #trust: SecureContext;
  readonly #turns: Turns;
  /** Logins are known by a digest under this, so that no password stays in memory. */
  readonly #secret = randomBytes(32);
  readonly #underWay = new Map<string, Question>();
  /** Oldest first. */
  readonly #right = new Map<string, { readonly vouched: Vouched; readonly until: number }>();

  constructor(settings: LdapSettings, ca: string | undefined) {
    this.#settings = settings;
    this.#trust = createSecureContext({ ca });
    this.#turns = new Turns(settings.connections);
  }

  async check({ user, password, now, hasLeft }: Attempt): Promise<Vouched | undefined> {
    // A bind with no password is an anonymous one, and succeeds (RFC 4513, 5.1.2). Some directories stop at a NUL.
    if (!user || !password || password.includes("\0")) return undefined;
    if (Buffer.byteLength(user) > MAX_USER_NAME_BYTES || password.length > MAX_PASSWORD_LENGTH) return undefined;
    const key = createHmac("sha256", this.#secret)
      .update(JSON.stringify([user, password]))
      .digest("base64");
    const remembered = this.#right.get(key);
    if (remembered !== undefined && now < remembered.until) return remembered.vouched;
    this.#right.delete(key);

    const asked = this.#underWay.get(key);
    asked?.askers.push(hasLeft);
    if (asked !== undefined) return asked.answer;
    const askers = [hasLeft];
    const answer = this.#turns.take(
      () => askers.every((isGone) => isGone()),
      () => this.#ask(user, password),
    );
    this.#underWay.set(key, { askers, answer });
    const vouched = await answer.finally(() => this.#underWay.delete(key));
    if (vouched !== undefined) this.#right.set(key, { vouched, until: now + this.#settings.cache });
    if (this.#right.size > MAX_REMEMBERED) this.#right.delete(this.#right.keys().next().value as string);
    return vouched;
  }

  #ask(user: string, password: string): Promise<Vouched | undefined> {
    return withDirectory(this.#settings, this.#trust, (client) => lookUp(client, this.#settings, user, password));
  }
}
