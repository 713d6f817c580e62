import type { Destination } from "../../message/destination.ts";
import type { BrokerError } from "../../message/errors.ts";
import type { Message } from "../../message/message.ts";
import type { ReplayStart } from "../../message/replay-start.ts";
import type { Inbox } from "./inbox.ts";
import type { SubscriptionName } from "./session.ts";
import type { Transaction } from "./transaction.ts";

export interface ConsumerOptions {
  /** A queue, a topic or a pattern; several for a composite. */
  readonly sources: readonly Destination[];
  /** Read in place of any sources. */
  readonly inbox?: Inbox;
  readonly selector?: string;
  /** On a topic: leave out what this client published. */
  readonly noLocal?: boolean;
  /** On a queue: see the messages and take none. Deliveries arrive settled. */
  readonly browse?: boolean;
  /** Deliveries arrive settled, and the message is gone as soon as it is handed over. */
  readonly autoAck?: boolean;
  /** While a queue has exclusive consumers, only the first of them gets messages. */
  readonly exclusive?: boolean;
  /** On a queue: it is refused with `IN_USE` if there is another consumer, and others are refused while it lasts. */
  readonly sole?: boolean;
  /** It is there to fetch one message, so its leaving does not end a queue that ends with its last consumer. */
  readonly polls?: boolean;
  /** It stands for consumers on another broker, and so keeps no consumer here out. */
  readonly isRemote?: boolean;
  /** It gets the next message of a group only once it has settled the last, whatever the queue says. */
  readonly groupsOneAtATime?: boolean;
  /** A consumer gets messages only while those of a higher priority have no room. The default is 0. */
  readonly priority?: number;
  /** On a topic. Without it, the subscription is this consumer's alone and ends with it. */
  readonly subscription?: SubscriptionName & { readonly durable: boolean; readonly shared: boolean };
  /** On a topic that keeps its history: where a subscription that is new starts. One that exists goes on. */
  readonly from?: ReplayStart;
  /** How many deliveries it may be given until `setCredit` says otherwise. The default is no limit. */
  readonly credit?: number;
  /** How many deliveries it may hold unsettled. The default is no limit. */
  readonly prefetch?: number;
}

/** What is known about the deliveries that a departing consumer has not settled. All go back to their places. */
export type Departure =
  /** The application saw none of them, so they are as good as new. */
  | "unseen"
  /** It may have seen them, so they are marked as redelivered; but none is to blame. */
  | "interrupted"
  /** It may have seen them, and the oldest may be why it went: that one counts a failed attempt. */
  | "lost";

/** Deliveries come at the end of a turn, and never within a call that a protocol makes, but for `deliverAtOnce`. */
export interface Consumer {
  readonly credit: number;
  /** The oldest delivery that is neither settled nor in a transaction. A cumulative acknowledgement starts here. */
  readonly oldestUnsettled: Delivery | undefined;

  setCredit(credit: number): void;
  setPrefetch(prefetch: number): void;
  /** For a socket or window that is full. It may be called from `deliver`, and takes effect at once. */
  setPaused(paused: boolean): void;

  /**
   * Calls back once the consumer has been given all that it can have now: its credit is used up, or nothing that was
   * sent before this call is left for it. Earlier syncs, disk reads and scans are waited for, and so is a pause.
   * Credit is left as it is. Never calls back within this call, nor after `close`.
   */
  drain(callback: () => void): void;

  /** It gets no more and leaves its queues, but keeps its unsettled deliveries until they are settled or it closes. */
  detach(): void;

  /** Deliveries that are in a transaction stay there. A durable subscription stays too. */
  close(departure: Departure): void;
}

export interface ConsumerListener {
  /** The message is valid only during this call. */
  deliver(message: Message, delivery: Delivery): void;
  /**
   * Offers, within its send, a non-persistent message that would be the next anyway. With `true` it is gone, without
   * having been stored; otherwise it is queued. The listener may write to its wire and pause, and nothing else.
   */
  deliverAtOnce?(message: Message, delivery: Delivery): boolean;
  /** The core has closed the consumer, because its destination was deleted, it was too slow, or `ACK_TIMEOUT`. */
  closed(cause: BrokerError): void;
}

/** One message in one consumer's hands. Once it is settled, or its consumer has closed, the methods do nothing. */
export interface Delivery {
  readonly messageId: number;
  /** The queue that it comes from; for a subscription, the topic that it was published to. */
  readonly source: Destination;
  /** Names that queue or subscription. It lasts as long as they do, and is never given to another. */
  readonly queueId: number;
  /** Its place in its queue. It is the same on each delivery, across restarts, and no other message there has it. */
  readonly position: number;
  /** How many deliveries came before this one. Above 0 means redelivered. */
  readonly deliveryCount: number;
  /** Also true while a transaction holds it. */
  readonly settled: boolean;

  /** In a transaction it frees its place in the prefetch at once, and the message goes at the commit. */
  ack(transaction?: Transaction): void;
  /** Puts it back in its place, as if it had not been delivered. */
  release(): void;
  /** Counts a failed attempt: it comes again after the queue's back-off, or is dead-lettered at the limit. */
  fail(options?: FailOptions): void;
  /** Dead-letters it now. */
  reject(description?: string, transaction?: Transaction): void;
}

export interface Failure {
  /** Why, for the trace and for the dead letter. */
  readonly description?: string | undefined;
  /** The wait before it comes again, if its queue sets none. */
  readonly delayMs?: number | undefined;
  /** More properties for the dead letter. */
  readonly details?: Readonly<Record<string, string>> | undefined;
  /** This attempt is the last, whatever its queue allows. */
  readonly givesUp?: "rejected" | "max-deliveries" | undefined;
}

export interface FailOptions extends Failure {
  /** It is never given to this consumer again. */
  readonly notHere?: boolean;
  /** With `false`, the attempt is not counted. */
  readonly counted?: boolean;
  /** It takes effect at the commit. */
  readonly transaction?: Transaction;
}
