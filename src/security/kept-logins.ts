import { createHash, randomBytes } from "node:crypto";
import { setMaxListeners } from "node:events";
import type { Scheduler, Timer } from "../core/api/index.ts";
import type { Peer } from "../transport/peer.ts";
import type { Authority } from "./client-access.ts";
import { whyLoginEnded } from "./login-end.ts";
import { LoginRefused } from "./login-source.ts";
import type { Identity } from "./logins.ts";

export const KEPT_LOGIN_LIFE_MS = 12 * 3_600_000;
export const MAX_KEPT_LOGINS_PER_USER = 20;
const MAX_KEPT_LOGINS = 10_000;
const TICKET_BYTES = 32;

export interface KeptLogin {
  readonly identity: Identity;
  /** Aborted, with the `LoginRefused` that says why, when the login ends. */
  readonly ended: AbortSignal;
}

interface Entry {
  readonly identity: Identity;
  readonly address: string;
  readonly ending: AbortController;
  readonly expiry: Timer;
}

/** Logins that outlast their request, so that a browser can show a ticket in place of a password. */
export class KeptLogins {
  readonly #authority: Authority;
  readonly #scheduler: Scheduler;
  /** By the hash of the ticket, oldest first. */
  readonly #entries = new Map<string, Entry>();

  constructor(authority: Authority, scheduler: Scheduler) {
    this.#authority = authority;
    this.#scheduler = scheduler;
  }

  /** Gives the ticket. */
  keep(checked: Identity, { address }: Peer): string {
    const now = this.#scheduler.now();
    // The rules may have changed while the password was being checked.
    const refusal = whyLoginEnded(checked, this.#authority, now);
    if (refusal !== undefined) throw refusal;
    this.#makeRoomFor(checked.name);

    const ticket = randomBytes(TICKET_BYTES).toString("base64url");
    const key = keyOf(ticket);
    const expiresAt = Math.min(checked.expiresAt ?? Number.POSITIVE_INFINITY, now + KEPT_LOGIN_LIFE_MS);
    const expiry = this.#scheduler.at(expiresAt, () => this.#review(key));
    const ending = new AbortController();
    setMaxListeners(0, ending.signal);
    this.#entries.set(key, { identity: { ...checked, expiresAt }, address, ending, expiry });
    return ticket;
  }

  find(ticket: string): KeptLogin | undefined {
    const entry = this.#entries.get(keyOf(ticket));
    return entry && { identity: entry.identity, ended: entry.ending.signal };
  }

  forget(ticket: string): void {
    this.#end(keyOf(ticket), new LoginRefused("it logged out", "The user has logged out."));
  }

  /** For when the rules or the users have changed. */
  refresh(): void {
    for (const key of this.#entries.keys()) this.#review(key);
  }

  #makeRoomFor(user: string): void {
    const own = [...this.#entries].filter(([, { identity }]) => identity.name === user).map(([key]) => key);
    const hasTooMany = own.length >= MAX_KEPT_LOGINS_PER_USER;
    if (!hasTooMany && this.#entries.size < MAX_KEPT_LOGINS) return;
    const [oldest] = hasTooMany ? own : this.#entries.keys();
    this.#revoke(oldest as string, new LoginRefused("newer logins took its place", "The login is no longer valid."));
  }

  #review(key: string): void {
    const { identity } = this.#entries.get(key) as Entry;
    const refusal = whyLoginEnded(identity, this.#authority, this.#scheduler.now());
    if (refusal !== undefined) this.#revoke(key, refusal);
  }

  #revoke(key: string, refusal: LoginRefused): void {
    const { identity, address } = this.#entries.get(key) as Entry;
    const fields = { user: identity.name, client: address, protocol: "http", reason: refusal.reason };
    this.#authority.audit.refusal("revoked", fields);
    this.#end(key, refusal);
  }

  #end(key: string, cause: LoginRefused): void {
    const entry = this.#entries.get(key);
    this.#entries.delete(key);
    entry?.expiry.cancel();
    entry?.ending.abort(cause);
  }
}

// So that neither the broker's memory nor the time that a look-up takes gives a ticket away.
function keyOf(ticket: string): string {
  return createHash("sha256").update(ticket).digest("base64");
}
