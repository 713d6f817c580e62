import type { Duration } from "../../message/units.ts";
import type { Queue, Topic } from "./destinations.ts";
import type { Message } from "./message.ts";

export interface ConnectOptions {
  /** The virtual host, in place of the address's `?vhost=`. The default is `/`. */
  readonly vhost?: string;
  /** How long the broker may take to answer, when connecting and when closing. The default is 10 s. */
  readonly timeout?: Duration;
  /** How often the broker must show life; two missed beats end the connection. The default is 30 s, and 0 is never. */
  readonly heartbeat?: Duration;
  /** Aborting gives up the attempt to connect. */
  readonly signal?: AbortSignal;
  /** For an `amqps://` address. */
  readonly tls?: TlsOptions;
}

/** Certificates and keys are the contents of PEM files. */
export interface TlsOptions {
  /** The authorities that may sign the broker's certificate, in place of those that Node trusts. */
  readonly ca?: string | Uint8Array;
  /** This client's certificate. With no user in the address, it is the login too. */
  readonly cert?: string | Uint8Array;
  readonly key?: string | Uint8Array;
  readonly passphrase?: string;
  /** The name that the broker's certificate must have, if it is not the address's host. */
  readonly servername?: string;
}

export interface Client extends AsyncDisposable {
  queue<Body = unknown>(name: string): Queue<Body>;
  /** The name may be a pattern, for subscribing. */
  topic<Body = unknown>(name: string): Topic<Body>;
  /** Commits when `work` returns, and gives its result. Rolls back if it throws, or if any of its sends fails. */
  transaction<Result>(work: (transaction: Transaction) => Result | Promise<Result>): Promise<Result>;
  /**
   * Ends all loops, waits for the sends under way, and hangs up. Messages that were received and not settled go back,
   * marked as redelivered. It rejects only if the broker may have missed an acknowledgement.
   */
  close(): Promise<void>;
}

/** Sends and acknowledgements that take effect together, or not at all. */
export interface Transaction {
  queue<Body = unknown>(name: string): Pick<Queue<Body>, "send">;
  topic<Body = unknown>(name: string): Pick<Topic<Body>, "publish">;
  /** After a rollback the message is delivered again, as after `retry()`. */
  ack(message: Message): void;
}
