import pLimit, { type LimitFunction } from "p-limit";
import { BrokerError } from "../../message/errors.ts";

const MAX_WAITING = 20_000;
/** Within the time that a client has to log in. */
const MAX_WAIT_MS = 20_000;

/** Lets a few checks run at once, and drops those of clients that have gone. */
export class Turns {
  readonly #limit: LimitFunction;

  constructor(atOnce: number) {
    this.#limit = pLimit(atOnce);
  }

  async take<Result>(hasLeft: () => boolean, check: () => Promise<Result>): Promise<Result> {
    if (this.#limit.pendingCount >= MAX_WAITING) throw tooBusy();
    const askedAt = performance.now();
    return this.#limit(() => {
      if (hasLeft()) throw new BrokerError("CLOSED", "The client has gone.");
      if (performance.now() - askedAt > MAX_WAIT_MS) throw tooBusy();
      return check();
    });
  }
}

function tooBusy(): BrokerError {
  return new BrokerError("NOT_READY", "Too many logins are waiting to be checked. Try again later.");
}
