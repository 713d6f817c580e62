import type { Scheduler } from "../core/api/index.ts";
import { LoginRefused } from "./login-source.ts";

const FIRST_DELAY_MS = 250;
const MAX_DELAY_MS = 5000;
/** Within the time that a client has to log in. */
const MAX_WAIT_MS = 20_000;
const MEMORY_MS = 10 * 60_000;
const MAX_RECORDS = 50_000;
const FREE_FOR_ONE_USER = 3;
const FREE_FOR_ONE_ADDRESS = 20;
/** Of a user's name, in a record's key. */
const KEY_LENGTH = 256;

interface Failures {
  count: number;
  lastAt: number;
  /** When the latest attempt that waits has its turn. */
  turnAt: number;
}

/**
 * Slows guessing. Attempts at one user from one address take turns, so guessing in parallel gains nothing, and the
 * user is not locked out elsewhere. An address that tries many names waits for each refusal.
 */
export class SlowDown {
  readonly #scheduler: Scheduler;
  /** Those that failed longest ago come first. */
  readonly #failures = new Map<string, Failures>();

  constructor(scheduler: Scheduler) {
    this.#scheduler = scheduler;
  }

  async attempt<Result>(address: string, user: string | undefined, check: () => Promise<Result>): Promise<Result> {
    const key = `${address} ${user?.slice(0, KEY_LENGTH) ?? ""}`;
    // Tokens come with no name, and one client's stale token must not hold up all others behind its proxy.
    if (user !== undefined) await this.#takeTurn(this.#recent(key));
    try {
      const result = await check();
      this.#failures.delete(key);
      return result;
    } catch (error) {
      if (!(error instanceof LoginRefused)) throw error;
      this.#countFailure(key);
      await this.#wait(delayAfter(this.#countFailure(address) - 1, FREE_FOR_ONE_ADDRESS));
      throw error;
    }
  }

  async #takeTurn(failures: Failures | undefined): Promise<void> {
    const delayMs = delayAfter(failures?.count ?? 0, FREE_FOR_ONE_USER);
    if (failures === undefined || delayMs === 0) return;
    const now = this.#scheduler.now();
    const turnAt = Math.max(now, Math.max(failures.turnAt, failures.lastAt) + delayMs);
    if (turnAt - now > MAX_WAIT_MS) {
      throw new LoginRefused("too many attempts are waiting", "Too many logins have failed. Try again later.");
    }
    failures.turnAt = turnAt;
    await this.#wait(turnAt - now);
  }

  #recent(key: string): Failures | undefined {
    const failures = this.#failures.get(key);
    return failures !== undefined && this.#scheduler.now() - failures.lastAt < MEMORY_MS ? failures : undefined;
  }

  #countFailure(key: string): number {
    const failures = this.#recent(key) ?? { count: 0, lastAt: 0, turnAt: 0 };
    failures.lastAt = this.#scheduler.now();
    this.#failures.delete(key);
    this.#failures.set(key, failures);
    if (this.#failures.size > MAX_RECORDS) this.#failures.delete(this.#failures.keys().next().value as string);
    return ++failures.count;
  }

  async #wait(delayMs: number): Promise<void> {
    if (delayMs > 0) await new Promise<void>((resolve) => this.#scheduler.after(delayMs, resolve));
  }
}

function delayAfter(failureCount: number, free: number): number {
  return failureCount < free ? 0 : Math.min(MAX_DELAY_MS, FIRST_DELAY_MS * 2 ** (failureCount - free));
}
