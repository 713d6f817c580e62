import type { Consumer, ConsumerOptions, Departure } from "../../../core/api/index.ts";

/** A core consumer that a channel has, for `basic.consume` or for one `basic.get`. */
export class Subscription {
  readonly consumer: Consumer;
  /** Whether `basic.qos` limits it. */
  readonly hasPrefetch: boolean;
  /** It is for `basic.get`, which `channel.flow` does not stop. */
  readonly polls: boolean;
  readonly #all: Set<Subscription>;
  #held = 0;
  #isDetached = false;

  /** It is in `all` until it closes. */
  constructor(consumer: Consumer, { autoAck, polls }: Partial<ConsumerOptions>, all: Set<Subscription>) {
    this.consumer = consumer;
    this.hasPrefetch = !autoAck && !polls;
    this.polls = polls === true;
    this.#all = all.add(this);
  }

  hold(): void {
    this.#held++;
  }

  letGo(): void {
    if (--this.#held === 0 && this.#isDetached) this.close("unseen");
  }

  /** Its deliveries belong to the channel, so it lasts until they are settled. */
  detach(): void {
    this.#isDetached = true;
    if (this.#held === 0) this.close("unseen");
    else this.consumer.detach();
  }

  close(departure: Departure): void {
    this.#all.delete(this);
    this.consumer.close(departure);
  }
}
