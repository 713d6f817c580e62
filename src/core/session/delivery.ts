import type { Destination } from "../../message/destination.ts";
import type { Message } from "../../message/message.ts";
import type { Delivery, FailOptions } from "../api/consumer.ts";
import type { Transaction } from "../api/transaction.ts";
import type { Entry } from "../entries/entry.ts";
import type { Queue } from "../queue/queue.ts";
import type { Tap } from "../queue/tap.ts";
import type { LocalTransaction } from "./transaction.ts";

/** What is done with the entry when a delivery is settled. */
export type Outcome = (queue: Queue, entry: Entry) => void;

export const consume: Outcome = (queue, entry) => queue.consume(entry);
export const restore: Outcome = (queue, entry) => queue.restore(entry);
export const restoreAsSeen: Outcome = (queue, entry) => queue.restoreAsSeen(entry);
export const restoreAsFailed: Outcome = (queue, entry) => queue.restoreAsFailed(entry);
export const restoreAsSuspect: Outcome = (queue, entry) => {
  // One loss is usually chance; but no message's last attempt is judged in company.
  const { maxDeliveries } = queue.policy;
  entry.suspect = Number.isFinite(maxDeliveries) && (entry.attempts > 0 || maxDeliveries <= 2);
  queue.restoreAsFailed(entry);
};

export class QueueDelivery implements Delivery {
  readonly tap: Tap;
  readonly position: number;
  /** Its place in the order of its consumer's deliveries. */
  readonly sequence: number;
  readonly messageId: number;
  readonly source: Destination;
  readonly deliveryCount: number;
  deliveredAt = 0;
  settled = true;
  older: QueueDelivery | undefined = undefined;
  newer: QueueDelivery | undefined = undefined;

  constructor(tap: Tap, message: Message, position: number, deliveryCount: number) {
    const { destination } = tap.queue;
    this.tap = tap;
    this.position = position;
    this.sequence = tap.consumer.deliveredCount;
    this.messageId = message.id;
    this.source = destination.kind === "topic" && !message.destination.isPattern ? message.destination : destination;
    this.deliveryCount = deliveryCount;
  }

  get queueId(): number {
    return this.tap.queue.table.id;
  }

  ack(transaction?: Transaction): void {
    this.settle(consume, transaction);
  }

  release(): void {
    this.settle(restore);
  }

  fail({ notHere = false, counted = true, transaction, ...failure }: FailOptions = {}): void {
    this.settle((queue, entry) => {
      if (notHere) queue.dispatcher.refuse(this.tap, entry.position);
      if (counted) queue.restoreAsFailed(entry, failure);
      else queue.restore(entry);
    }, transaction);
  }

  reject(description?: string, transaction?: Transaction): void {
    this.settle((queue, entry) => queue.deadLetter(entry, "rejected", { description }), transaction);
  }

  settle(outcome: Outcome, transaction?: Transaction): void {
    if (this.settled) return;
    this.tap.consumer.letGo(this);
    if (transaction === undefined) this.apply(outcome);
    else (transaction as LocalTransaction).addSettlement(this, outcome);
  }

  apply(outcome: Outcome): void {
    const { queue } = this.tap;
    const entry = queue.find(this.position);
    if (entry !== undefined) outcome(queue, entry);
  }
}
