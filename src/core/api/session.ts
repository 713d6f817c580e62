import type { Destination, DestinationKind } from "../../message/destination.ts";
import type { BrokerError } from "../../message/errors.ts";
import type { Sequence } from "../../message/message.ts";
import type { Access, Action } from "./access.ts";
import type { Branches } from "./branches.ts";
import type { Consumer, ConsumerListener, ConsumerOptions, Departure } from "./consumer.ts";
import type { LargeBodyWriter } from "./large-body-writer.ts";
import type { Producer, ProducerListener } from "./producer.ts";
import type { Topology } from "./topology.ts";
import type { Transaction } from "./transaction.ts";
import type { TunnelEnd } from "./tunnel.ts";

export interface SessionOptions {
  readonly protocol: string;
  /** The default is `/`. */
  readonly vhost?: string;
  readonly user?: string;
  readonly remoteAddress?: string;
  /** Scopes subscriptions' names, and is who "local" means in no-local. */
  readonly clientId?: string;
  /** Whether the client id is refused while another session has it, and refused to others meanwhile. */
  readonly uniqueClientId?: boolean;
  /** The default is that of the broker itself, which may do anything. */
  readonly access?: Access;
}

/** Names a subscription that is shared, or outlives its consumer, or both. */
export interface SubscriptionName {
  readonly name: string;
  /** The name belongs to the whole virtual host, not to the session's client id. */
  readonly global: boolean;
}

export interface SubscriptionInfo {
  readonly topics: readonly Destination[];
  readonly selector: string | undefined;
  readonly noLocal: boolean;
  readonly shared: boolean;
}

/**
 * One client connection's dealings with the core. A refusal is a thrown `BrokerError`, and leaves nothing behind.
 * What a call stores is durable only once `afterSync` says so.
 */
export interface Session {
  readonly id: number;
  readonly topology: Topology;
  readonly branches: Branches;
  readonly access: Access;

  /** Throws `UNAUTHORIZED`. Every method here checks for itself; this is for what a protocol does by other ways. */
  check(action: Action, destination: Destination): void;
  /** The same, for something that the protocol keeps for the user named `owner`. */
  checkOwner(owner: string | undefined, what: string): void;

  /** With `targets`, they are checked (and created, if that is allowed) now; each send still names its own. */
  createProducer(listener: ProducerListener, targets?: readonly Destination[]): Producer;
  createConsumer(options: ConsumerOptions, listener: ConsumerListener): Consumer;
  /** `whenFailed` is what becomes of its deliveries if the commit fails. The default is `requeue`. */
  begin(whenFailed?: "requeue" | "keep"): Transaction;
  /**
   * Says whether the commit with this mark has happened; if not, it never will. The answer is safe to give after the
   * next sync. The marks of one `producer` must be used one at a time, in rising order.
   */
  settleCommit(mark: Sequence): boolean;
  /** For the producer of a `Message.sequence` that has said goodbye, and will repeat nothing. */
  forgetSequence(producer: string): void;
  beginLargeBody(drained: () => void): LargeBodyWriter;

  /** For another broker that has dialled this one. It is given the end that leads to that broker, and gives its own. */
  openTunnel(toPeer: TunnelEnd): TunnelEnd;

  /** Makes a destination that ends with this session. Anyone may send to it; only this session may consume. */
  createTemporary(kind: DestinationKind): Destination;
  /** The same, for a client that chooses the name. Throws `IN_USE` if another session has it. */
  claimTemporary(destination: Destination): void;
  /**
   * Reports the virtual host's temporary destinations, those there now and each that comes or goes, within the call
   * that causes it; until the returned function is called, or the session closes.
   */
  watchTemporaries(listener: (destination: Destination, change: "created" | "deleted") => void): () => void;
  /** Ends its consumers too. Does nothing if it is gone already. */
  deleteTemporary(destination: Destination): void;

  findDurableSubscription(name: SubscriptionName): SubscriptionInfo | undefined;
  /** Deletes a durable subscription with its messages. Throws `NOT_FOUND`, or `IN_USE` while it has a consumer. */
  unsubscribe(name: SubscriptionName): void;

  /**
   * Calls back once all that the core has stored so far is durable: acknowledgements, subscriptions and the like.
   * Callbacks come in order, never within this call, and not at all after `close`. It does not wait for sends
   * that are being held back: `ProducerListener.confirmed` answers for sends.
   */
  afterSync(callback: () => void): void;

  /** Closes its producers and consumers, rolls back its transactions and deletes its temporary destinations. */
  close(departure: Departure): void;
}

export interface SessionListener {
  /** The core has closed the session (it is shutting down, say). The protocol tells the client, and hangs up. */
  closed(cause: BrokerError): void;
}
