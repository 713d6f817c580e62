import type { Destination } from "../../message/destination.ts";
import type { BrokerError } from "../../message/errors.ts";
import type { Message } from "../../message/message.ts";

export const ACTIONS = ["send", "receive", "browse", "create", "manage"] as const;
export type Action = (typeof ACTIONS)[number];

/** A destination, an exchange's address, all that a pattern stands for, or the whole virtual host. */
export type Resource = Destination | "everything";

/** A user whose login was checked. It can be stored, for work that is done in the user's name later. */
export type Principal = {
  readonly name: string;
  /** Those that came with the login. The configuration may add more. */
  readonly groups: readonly string[];
  /** What vouched for it, such as `users` or `ldap`. */
  readonly source: string;
};

/** What one client may do in its virtual host. The answers change when the configuration does. */
export interface Access {
  /** Absent for an anonymous client, and wherever logins are not checked. */
  readonly principal: Principal | undefined;
  /** Whether the broker vouches for the user in each message, in place of what its sender wrote. */
  readonly namesSender: boolean;
  /** Without this, every send and receive is allowed, and need not be asked about. */
  readonly isRestricted: boolean;
  readonly pace: Pace | undefined;
  readonly interceptor: Interceptor | undefined;

  allows(action: Action, resource: Resource): boolean;
  /** Records a refusal, and gives its error. `attempt` follows "may not". */
  refuse(attempt: string): BrokerError;
}

/** Holds a user's sends to a rate, over all of that user's connections. */
export interface Pace {
  count(): void;
  /** Whether the next send has to wait; if so, `retry` is called when it need not. */
  holdsBack(retry: () => void): boolean;
}

/** Each returns the message, or an amended copy. */
export interface Interceptor {
  /** Throws a `BrokerError` to refuse it. */
  sending(message: Message): Message;
  delivering(message: Message, source: Destination): Message;
}
