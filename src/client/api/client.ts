import type { BrokerError } from "../../message/errors.ts";
import type { InProcessBroker } from "../../message/in-process.ts";
import type { Duration } from "../../message/units.ts";
import type { Admin } from "./admin.ts";
import type { DestinationOptions, Queue, Topic } from "./destinations.ts";
import type { Message } from "./message.ts";
import type { Space, SpaceInTransaction } from "./space.ts";

export type BrokerAddress = string | InProcessBroker;

export interface WaitOptions {
  /** Aborting rejects the call with the signal's reason. */
  readonly signal?: AbortSignal;
}

export interface ConnectOptions {
  /** The virtual host, in place of the address's `?vhost=`. The default is `/`. */
  readonly vhost?: string;
  /** How long the broker may take to answer, when connecting and when closing. The default is 10 s. */
  readonly timeout?: Duration;
  /** How often the broker must show life; two missed beats end the connection. The default is 30 s, and 0 is never. */
  readonly heartbeat?: Duration;
  /** Aborting gives up the attempt to connect. */
  readonly signal?: AbortSignal;
  /** For an `amqps://` or `wss://` address, in Node. */
  readonly tls?: TlsOptions;
  /** Picks a broker at random: among the addresses, their DNS records, and the network of the first that answers. */
  readonly spread?: boolean;
  /** In Node, the DNS servers to ask in place of the machine's, such as `10.0.0.2:53`. */
  readonly dnsServers?: readonly string[];
  /** With `false`, the client ends with its first connection. */
  readonly reconnect?: boolean | ReconnectOptions;
}

export interface ReconnectOptions {
  /** The wait before the first attempt, which doubles with each round of the addresses. The default is 100 ms. */
  readonly delay?: Duration;
  /** The default is 5 s. */
  readonly maxDelay?: Duration;
  /** How long it tries before the client ends. The default is for ever. */
  readonly giveUpAfter?: Duration;
  /** With `spread` or `+srv`: how long it waits for its own broker or group before it takes another. The default is 15 s. */
  readonly moveAfter?: Duration;
  /** How much may wait to be sent while there is no connection, such as `64MiB`, the default. Further sends reject. */
  readonly buffer?: number | string;
}

export type ClientState = "connected" | "reconnecting" | "closed";

/** What each event's listener is given. */
export interface ClientEvents {
  disconnected: BrokerError;
  reconnected: undefined;
  /** With the cause, unless it was `close()`. */
  closed: BrokerError | undefined;
  /** What has no call to reject: a worker has failed, or a message did not meet its schema. With no listener, it is printed. */
  error: Error;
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
  readonly state: ClientState;
  readonly admin: Admin;
  /** Returns the function that stops listening. */
  on<Name extends keyof ClientEvents>(event: Name, listener: (detail: ClientEvents[Name]) => void): () => void;

  queue<Body = unknown, Sent = Body>(name: string, options?: DestinationOptions<Body, Sent>): Queue<Body, Sent>;
  /** The name may be a pattern, for subscribing. */
  topic<Body = unknown, Sent = Body>(name: string, options?: DestinationOptions<Body, Sent>): Topic<Body, Sent>;
  space<Tuple extends object = Record<string, unknown>>(name: string): Space<Tuple>;
  /** Commits when `work` returns, and gives its result. Rolls back if it throws, or if any of its sends fails. */
  transaction<Result>(
    work: (transaction: Transaction) => Result | Promise<Result>,
    options?: WaitOptions,
  ): Promise<Result>;
  /**
   * Waits for running handlers, ends all loops, waits for the sends under way, and hangs up. Messages that were
   * received and not settled go back, marked as redelivered.
   * It rejects only if the broker may have missed an acknowledgement.
   */
  close(): Promise<void>;
}

/** Sends and acknowledgements that take effect together, or not at all. */
export interface Transaction {
  queue<Body = unknown, Sent = Body>(
    name: string,
    options?: DestinationOptions<Body, Sent>,
  ): Pick<Queue<Body, Sent>, "send">;
  topic<Body = unknown, Sent = Body>(
    name: string,
    options?: DestinationOptions<Body, Sent>,
  ): Pick<Topic<Body, Sent>, "publish">;
  space<Tuple extends object = Record<string, unknown>>(name: string): SpaceInTransaction<Tuple>;
  /** After a rollback the message is delivered again, as after `retry()`. */
  ack(message: Message): void;
}
