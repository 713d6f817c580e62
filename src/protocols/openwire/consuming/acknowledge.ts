import type { Scheduler, Transaction } from "../../../core/api/index.ts";
import { type AckReader, DELIVERED, EXPIRED, INDIVIDUAL, type MessageName, POISON, REDELIVERED } from "./ack-reader.ts";
import type { Dispatched, Enlistment, InFlight } from "./in-flight.ts";

export interface AckTransaction {
  readonly work: Transaction;
  readonly enlistment: Enlistment;
}

/** Applies an acknowledgement, and says whether the consumer had all that it names. */
export function acknowledge(
  ack: AckReader,
  inFlight: InFlight,
  transaction: AckTransaction | undefined,
  scheduler: Scheduler,
): boolean {
  const last = inFlight.indexOf(ack.last);
  if (last === -1) return false;
  if (ack.type === DELIVERED || ack.type === REDELIVERED) {
    inFlight.markSeenThrough(last);
    inFlight.tidy();
    return true;
  }
  const first = firstOf(ack, inFlight, last);
  // Without a start, nothing says that the application has seen any but the last.
  const isWhole = first !== -1 && first <= last && isSameRange(ack, inFlight, first, last);
  for (let index = isWhole ? first : last; index <= last; index++) {
    const dispatched = inFlight.at(index);
    if (dispatched.delivery.settled) continue;
    settle(ack, dispatched, transaction?.work, scheduler);
    if (transaction === undefined) inFlight.setState(dispatched, "gone");
    else transaction.enlistment.add(dispatched);
  }
  inFlight.tidy();
  return isWhole;
}

/** After a reconnection, what lies between two messages may include some that another consumer had before. */
function isSameRange(ack: AckReader, inFlight: InFlight, first: number, last: number): boolean {
  const isCurrent = (name: MessageName, index: number) =>
    !name.isPresent || inFlight.at(index).dispatch === name.dispatch;
  if (first === last || (isCurrent(ack.first, first) && isCurrent(ack.last, last))) return true;
  let unsettled = 0;
  for (let index = first; index <= last && unsettled <= ack.count; index++) {
    if (!inFlight.at(index).delivery.settled) unsettled++;
  }
  return unsettled <= ack.count;
}

function firstOf(ack: AckReader, inFlight: InFlight, last: number): number {
  if (ack.type === INDIVIDUAL) return last;
  if (ack.first.isPresent) return inFlight.indexOf(ack.first);
  return ack.type === EXPIRED || ack.type === POISON ? last : inFlight.oldest;
}

function settle(ack: AckReader, dispatched: Dispatched, work: Transaction | undefined, scheduler: Scheduler): void {
  const { delivery, expiresAt } = dispatched;
  if (ack.consumes) delivery.ack(work);
  else if (ack.type === POISON) delivery.reject(ack.cause, work);
  // Its queue then deals with it as with any message that has expired.
  else if (expiresAt > 0 && expiresAt <= scheduler.now()) delivery.release();
  else delivery.reject("It had expired by the consumer's clock, which is ahead of the broker's.");
}
