import type { BrokerConfig, Plan } from "./config/public-types.ts";
import type { InProcessBroker } from "./message/in-process.ts";
import type { ListenAddress } from "./transport/peer.ts";

/** A running broker. */
export interface Broker extends InProcessBroker, AsyncDisposable {
  readonly name: string;
  /** Where it listens, in the order of `listen`, with the ports that it was given for `port: 0`. */
  readonly addresses: readonly ListenAddress[];
  /** The first listener's port, if there is one. */
  readonly port: number | undefined;
  /** The first listener's address, as in `amqp://127.0.0.1:5672` or with TLS `amqps://…`, if there is one. */
  readonly url: string | undefined;
  /** Settles once the broker has stopped, and rejects if a failure of the store stopped it. It may be ignored. */
  readonly closed: Promise<void>;
  /** Puts a whole new configuration in force, and says what that changed. One with a mistake changes nothing. */
  reconfigure(config: BrokerConfig): Promise<Plan>;
  /** Tells the clients, syncs the store, and frees the ports and the data directory. It may be called again. */
  close(): Promise<void>;
}

export interface StartOptions {
  /** Ends a standby's wait, and the start then rejects with its reason. */
  readonly signal?: AbortSignal;
}
