import { BrokerError, quote } from "../../message/errors.ts";
import type { Scheduler, Timer } from "../scheduler.ts";
import type { QueueConsumer } from "./consumer.ts";
import type { QueueDelivery } from "./delivery.ts";

/** Closes a consumer that holds a delivery for longer than its queue allows. One timer serves all that it holds. */
export class AckDeadline {
  readonly #scheduler: Scheduler;
  readonly #consumer: QueueConsumer;
  #timer: Timer | undefined = undefined;
  #armedFor = Number.POSITIVE_INFINITY;

  constructor(scheduler: Scheduler, consumer: QueueConsumer) {
    this.#scheduler = scheduler;
    this.#consumer = consumer;
    consumer.onClose(() => this.#timer?.cancel());
  }

  watch(delivery: QueueDelivery): void {
    const deadline = deadlineOf(delivery);
    if (deadline >= this.#armedFor) return;
    this.#timer?.cancel();
    this.#armedFor = deadline;
    this.#timer = this.#scheduler.at(deadline, this.#check);
  }

  readonly #check = (): void => {
    const now = this.#scheduler.now();
    this.#armedFor = Number.POSITIVE_INFINITY;
    for (let delivery = this.#consumer.oldestUnsettled; delivery; delivery = delivery.newer) {
      if (deadlineOf(delivery) <= now) {
        this.#consumer.evict(overdue(delivery), "lost");
        return;
      }
      this.watch(delivery);
    }
  };
}

function deadlineOf({ deliveredAt, tap }: QueueDelivery): number {
  return deliveredAt + tap.queue.policy.ackTimeout;
}

function overdue({ source, tap }: QueueDelivery): BrokerError {
  return new BrokerError(
    "ACK_TIMEOUT",
    `A message from ${quote(source.key)} was not acknowledged within ${tap.queue.policy.ackTimeout} ms ` +
      "(ackTimeout, or x-consumer-timeout), so its consumer was closed and it will be delivered again.",
  );
}
