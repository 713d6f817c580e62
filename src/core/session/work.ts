import type { Destination } from "../../message/destination.ts";
import type { Message } from "../../message/message.ts";
import { type Outcome, type QueueDelivery, restoreAsFailed } from "./delivery.ts";

export interface Send {
  readonly message: Message;
  readonly alsoTo: readonly Destination[] | undefined;
  readonly publisher: string | undefined;
}

export interface Settlement {
  readonly delivery: QueueDelivery;
  readonly outcome: Outcome;
}

/** What a transaction has gathered. */
export interface Work {
  readonly sends: readonly Send[];
  readonly settlements: readonly Settlement[];
}

/** Undoes settlements, as `Transaction.rollback` describes. */
export function giveBack(settlements: readonly Settlement[], deliveries: "requeue" | "keep"): void {
  const kept: QueueDelivery[] = [];
  for (const { delivery } of settlements) {
    if (deliveries === "keep" && !delivery.tap.consumer.isClosed) kept.push(delivery);
    else delivery.apply(restoreAsFailed);
  }
  for (const delivery of kept.sort((a, b) => b.sequence - a.sequence)) delivery.tap.consumer.takeBack(delivery);
}
