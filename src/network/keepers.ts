import type { Timer } from "../core/api/index.ts";
import type { Queue } from "../core/queue/queue.ts";
import { soleConsumerOf } from "../core/session/connect-consumer.ts";
import type { QueueConsumer } from "../core/session/consumer.ts";
import type { VirtualHost } from "../core/virtual-host.ts";
import type { Message } from "../message/message.ts";
import type { Demands } from "./demands.ts";
import { KEEP_MS } from "./limits.ts";
import { FETCHED } from "./post-office.ts";

interface Waiting {
  readonly consumers: Set<QueueConsumer>;
  timer: Timer | undefined;
}

/**
 * Decides which messages are kept from other brokers, for the consumers here. One that was fetched for them stays a
 * while, or two busy brokers would swap it for ever; but no longer, or a consumer that has stopped would strand it.
 */
export class Keepers {
  readonly #host: VirtualHost;
  readonly #demands: Demands;
  /** Both are about those who have passed over a message, each known by its callback. */
  readonly #waiting = new Map<() => void, Waiting>();
  readonly #byConsumer = new WeakMap<QueueConsumer, Set<() => void>>();

  constructor(host: VirtualHost, demands: Demands) {
    this.#host = host;
    this.#demands = demands;
  }

  /** If so, `lookAgain` is called when that may have changed. */
  keeps(queue: Queue, message: Message, deliveryCount: number, lookAgain: () => void): boolean {
    const sole = soleConsumerOf(queue);
    if (sole !== undefined) {
      this.#untilLeft(sole, lookAgain);
      return true;
    }
    const { scheduler } = this.#host.context;
    if (message.publisher !== FETCHED || scheduler.lastKnownTime >= message.receivedAt + KEEP_MS) return false;
    const consumer = consumerFor(queue, message, deliveryCount);
    if (consumer === undefined && !this.#demands.isPolled(queue)) return false;
    if (consumer !== undefined) this.#untilLeft(consumer, lookAgain);
    this.#waitingOf(lookAgain).timer ??= scheduler.after(KEEP_MS, () => this.#wake(lookAgain));
    return true;
  }

  forget(lookAgain: () => void): void {
    const waiting = this.#waiting.get(lookAgain);
    waiting?.timer?.cancel();
    for (const consumer of waiting?.consumers ?? []) this.#byConsumer.get(consumer)?.delete(lookAgain);
    this.#waiting.delete(lookAgain);
  }

  #untilLeft(consumer: QueueConsumer, lookAgain: () => void): void {
    const callbacks = this.#byConsumer.get(consumer) ?? this.#watch(consumer);
    callbacks.add(lookAgain);
    this.#waitingOf(lookAgain).consumers.add(consumer);
  }

  #watch(consumer: QueueConsumer): Set<() => void> {
    const callbacks = new Set<() => void>();
    this.#byConsumer.set(consumer, callbacks);
    consumer.onDetach(() => {
      for (const lookAgain of [...callbacks]) this.#wake(lookAgain);
    });
    return callbacks;
  }

  #waitingOf(lookAgain: () => void): Waiting {
    const waiting = this.#waiting.get(lookAgain) ?? { consumers: new Set(), timer: undefined };
    this.#waiting.set(lookAgain, waiting);
    return waiting;
  }

  #wake(lookAgain: () => void): void {
    this.forget(lookAgain);
    lookAgain();
  }
}

/** A selector that takes its time is taken to want it. */
function consumerFor({ dispatcher }: Queue, message: Message, deliveryCount: number): QueueConsumer | undefined {
  for (const { consumer, selector } of dispatcher.taps) {
    if (consumer.options.isRemote || consumer.browses) continue;
    if (selector === undefined || selector.mayDefer || selector.test(message, deliveryCount)) return consumer;
  }
  return undefined;
}
