import type { ChannelOutput } from "../channel-output.ts";
import type { Subscription } from "./subscription.ts";

const NO_LIMIT = Number.POSITIVE_INFINITY;

/** Decides when a channel's consumers may be given more: by `basic.qos`, `channel.flow` and the room in the socket. */
export class Window {
  readonly #output: ChannelOutput;
  readonly #active = new Set<Subscription>();
  #prefetch = NO_LIMIT;
  #sharedPrefetch = NO_LIMIT;
  #unacked = 0;
  #isFlowing = true;

  constructor(output: ChannelOutput) {
    this.#output = output;
  }

  add(subscription: Subscription): void {
    this.#active.add(subscription);
    this.#apply(subscription, this.#output.hasRoom());
  }

  remove(subscription: Subscription): void {
    this.#active.delete(subscription);
  }

  /** Running consumers follow too, since Celery widens its window for each delayed task that it holds. */
  setPrefetch(count: number, isShared: boolean): void {
    if (isShared) this.#sharedPrefetch = count || NO_LIMIT;
    else this.#prefetch = count || NO_LIMIT;
    this.update();
  }

  setFlowing(isFlowing: boolean): void {
    this.#isFlowing = isFlowing;
    this.update();
  }

  delivered(subscription: Subscription): void {
    const isFull = subscription.hasPrefetch && ++this.#unacked >= this.#sharedPrefetch;
    if (!isFull && this.#output.hasRoom()) return;
    // The consumer that is woken first may use up all the room, so the one that just did goes last.
    if (this.#active.delete(subscription)) this.#active.add(subscription);
    this.update();
  }

  settled({ hasPrefetch }: Subscription): void {
    if (hasPrefetch && this.#unacked-- === this.#sharedPrefetch) this.update();
  }

  update(): void {
    const hasRoom = this.#output.hasRoom();
    for (const subscription of this.#active) this.#apply(subscription, hasRoom);
  }

  #apply({ consumer, hasPrefetch, polls }: Subscription, hasRoom: boolean): void {
    if (hasPrefetch) consumer.setPrefetch(this.#prefetch);
    const isStopped = !this.#isFlowing && !polls;
    consumer.setPaused(!hasRoom || isStopped || (hasPrefetch && this.#unacked >= this.#sharedPrefetch));
  }
}
