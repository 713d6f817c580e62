import type { Destination } from "../../message/destination.ts";
import type { Message } from "../../message/message.ts";
import type { Entry } from "../entries/entry.ts";
import type { EntryTable } from "../entries/entry-table.ts";
import type { Policy } from "../policy.ts";
import type { Death } from "./dead-reason.ts";
import type { Bounds } from "./limits.ts";
import type { Queue } from "./queue.ts";

/** What a queue asks of its virtual host: the moves that take a message somewhere else. */
export interface QueueHost {
  /** Puts a copy of the message where the queue's dead letters go. */
  bury(queue: Queue, message: Message, death: Death): void;
  /** Delivers a scheduled message that has fallen due, and schedules its next time if it has one. */
  sendOn(queue: Queue, entry: Entry, message: Message): void;
}

export interface QueueSetup {
  readonly host: QueueHost;
  readonly destination: Destination;
  readonly table: EntryTable;
  readonly policy: Policy;
  /** Limits other than the policy's. */
  readonly bounds?: Bounds | undefined;
  /** For a subscription that has one. */
  readonly subscriptionName?: string | undefined;
  /** For a subscription that can have only one consumer. */
  readonly isUnshared?: boolean;
  /** For a temporary or exclusive queue: the only session that may consume from it. */
  readonly ownerId?: number | undefined;
  /** A message that has been delivered once no longer expires, since its consumer may be waiting to complete it. */
  readonly keepsWhatWentOut?: boolean;
  /** For the queues in which the broker keeps topics' messages, and those that are on their way to another broker. */
  readonly role?: "scheduled" | "retained" | "outbox";
  /** Hears of each entry that has been removed or set aside. */
  readonly onDeparted?: (entry: Entry) => void;
}

export interface DeadLetterExchange {
  readonly exchange: string;
  /** Without it, a dead letter keeps its own routing keys. */
  readonly key: string | undefined;
}

/** How a queue that a client declared follows RabbitMQ, beyond what a policy can say. */
export interface DeclaredRules {
  /** With 0, priorities make no difference. */
  readonly maxPriority: number;
  /** Its limit on messages leaves out those that consumers hold, or have room for. */
  readonly limitsWaitingOnly: boolean;
  /** A message that is refused because the queue is full is also dead-lettered. */
  readonly deadLettersRefused: boolean;
  readonly deadLetters: DeadLetterExchange | undefined;
}

/** Holds delivery back while places at the head of a queue are still being filled. */
export interface Gate {
  /** Nothing from this position on may go out. */
  readonly end: number;
  /** A consumer has room for more. */
  open(): void;
}

/** Since the broker started. */
export function newCounters() {
  return { enqueued: 0, delivered: 0, acknowledged: 0, expired: 0, deadLettered: 0, dropped: 0, consumersAttached: 0 };
}
