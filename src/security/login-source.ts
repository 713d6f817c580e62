import type { Principal } from "../core/api/index.ts";
import { BrokerError } from "../message/errors.ts";
import type { Peer } from "../transport/peer.ts";
import type { Users } from "./users.ts";

/** In bytes of UTF-8. AMQP 0-9-1 can carry no longer one in a message. */
export const MAX_USER_NAME_BYTES = 255;

export interface Attempt {
  readonly protocol: string;
  readonly user: string | undefined;
  /** Or a token. */
  readonly password: string | undefined;
  readonly peer: Peer;
  /** By the broker's clock. */
  readonly now: number;
  hasLeft(): boolean;
}

/** Whom a source vouches for. */
export interface Vouched extends Omit<Principal, "source"> {
  /** When the login ends, and every session with it. */
  readonly expiresAt?: number | undefined;
  /** Asked whenever users or the configuration change, or might. `false` ends the login. */
  isStillGood?(users: Users): boolean;
}

/** Somewhere that logins are checked. */
export interface LoginSource {
  /** Stands for the settings that decide whom it vouches for. When they change, its logins end. */
  readonly terms?: string;
  /** `undefined` leaves it to the next source. It throws `LoginRefused` to say no, and anything else if it cannot tell. */
  check(attempt: Attempt): Promise<Vouched | undefined>;
}

/** The client is told only that it failed, so that it learns nothing of who exists. The audit log gets the `reason`. */
export class LoginRefused extends BrokerError {
  readonly reason: string;

  constructor(reason: string, message = "The user name or password is wrong.") {
    super("UNAUTHORIZED", message);
    this.reason = reason;
  }
}
