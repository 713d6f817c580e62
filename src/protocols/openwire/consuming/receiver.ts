import type { Consumer, ConsumerListener, ConsumerOptions, Delivery, Session, Timer } from "../../../core/api/index.ts";
import type { BrokerError } from "../../../message/errors.ts";
import type { Message } from "../../../message/message.ts";
import type { IdCache, ProducerName } from "../codec/ids.ts";
import type { Structure, WireDestination } from "../codec/layouts.ts";
import type { Link } from "../link.ts";
import { DispatchWriter } from "./dispatch-writer.ts";
import { InFlight } from "./in-flight.ts";

const UNLIMITED = Number.POSITIVE_INFINITY;
/** The least `lastDelivered` that says anything: that the application saw nothing. */
const NONE_DELIVERED = -1;

export interface ReceiverOwner {
  readonly link: Link;
  readonly session: Session;
  readonly producers: IdCache<"ProducerId", ProducerName>;
  beforeDelivery(): void;
  evicted(receiver: Receiver): void;
}

/** One consumer or browser. With a prefetch of 0, the client pulls each message. */
export class Receiver implements ConsumerListener {
  readonly id: Structure<"ConsumerId">;
  readonly browses: boolean;
  readonly inFlight = new InFlight(() => this.#adjustWindow());
  readonly #owner: ReceiverOwner;
  readonly #destination: WireDestination | null;
  readonly #writer: DispatchWriter;
  readonly #consumer: Consumer;
  #prefetch = 0;
  #pull: { timer?: Timer } | undefined = undefined;
  #afterDrain: (() => void) | undefined = undefined;
  #isSendingBody = false;
  #hasBrowsedAll = false;

  constructor(
    owner: ReceiverOwner,
    id: Structure<"ConsumerId">,
    info: Structure<"ConsumerInfo">,
    options: ConsumerOptions,
  ) {
    this.id = id;
    this.browses = info.browser;
    this.#owner = owner;
    this.#destination = info.destination;
    this.#writer = new DispatchWriter(owner.link, id, owner.producers);
    this.#consumer = owner.session.createConsumer({ ...options, credit: 0 }, this);
    this.setPrefetch(info.prefetch);
    this.adjustFlow();
  }

  deliver(message: Message, delivery: Delivery): void {
    this.#owner.beforeDelivery();
    if (message.large === undefined) {
      this.#writer.write(message, delivery);
    } else {
      // It takes nothing more meanwhile, so that other consumers of its queue can.
      this.#isSendingBody = true;
      this.#writer.writeLarge(message, message.large, delivery, () => {
        this.#isSendingBody = false;
      });
    }
    if (!this.browses) this.inFlight.add(delivery, this.#writer.name, message.expiresAt);
    if (this.#pull !== undefined) this.#endPull();
    if (this.#isSendingBody || this.#owner.link.wire.congested) this.#consumer.setPaused(true);
  }

  closed(cause: BrokerError): void {
    const { link } = this.#owner;
    this.forget();
    this.#owner.evicted(this);
    link.write({ kind: "ConsumerControl", consumerId: this.id, destination: this.#destination, close: true });
    link.refuse(undefined, cause);
  }

  setPrefetch(prefetch: number): void {
    this.#prefetch = Math.max(prefetch, 0);
    this.#adjustWindow();
    if (this.#prefetch === 0) this.#consumer.setCredit(this.#pull === undefined ? 0 : 1);
    else if (this.browses) this.browseOn(this.#prefetch);
    else this.#consumer.setCredit(UNLIMITED);
  }

  /** The timeout is 0 to wait for ever, and negative not to wait. */
  pull(timeoutMs: number): void {
    if (this.#prefetch > 0) return;
    this.#endPull();
    const pull: { timer?: Timer } = {};
    this.#pull = pull;
    this.#consumer.setCredit(1);
    const giveUp = (): void =>
      this.#whenDrained(() => {
        if (this.#pull !== pull) return;
        this.#endPull();
        if (this.#prefetch === 0) this.#consumer.setCredit(0);
        this.#sayNothingMore();
      });
    if (timeoutMs < 0 || this.browses) giveUp();
    else if (timeoutMs > 0) pull.timer = this.#owner.link.scheduler.after(timeoutMs, giveUp);
  }

  /** A browser's acknowledgements only make room for more. */
  browseOn(count: number): void {
    const consumer = this.#consumer;
    if (this.#prefetch === 0 || this.#hasBrowsedAll) return;
    consumer.setCredit(Math.min(consumer.credit + Math.max(count, 1), this.#prefetch));
    this.#whenDrained(() => {
      if (consumer.credit <= 0 || this.#hasBrowsedAll) return;
      this.#hasBrowsedAll = true;
      consumer.detach();
      this.#sayNothingMore();
    });
  }

  adjustFlow(): void {
    this.#consumer.setPaused(this.#isSendingBody || this.#owner.link.wire.congested);
  }

  /** What went out after `lastDelivered` was only prefetched, and goes back as good as new. */
  remove(lastDelivered: number): void {
    const { inFlight } = this;
    for (let index = inFlight.oldest; index < inFlight.end; index++) {
      const { state, dispatch, delivery, hasFailed } = inFlight.at(index);
      if (hasFailed) delivery.fail();
      else if (state === "prefetched" && lastDelivered >= NONE_DELIVERED && dispatch > lastDelivered)
        delivery.release();
    }
    this.#consumer.close("interrupted");
    this.forget();
  }

  /** For when the core's consumer is closed. */
  forget(): void {
    this.#endPull();
    this.inFlight.close();
  }

  #adjustWindow(): void {
    this.#consumer.setPrefetch(this.#prefetch === 0 ? UNLIMITED : this.#prefetch + this.inFlight.seen);
  }

  /** A later task takes the place of one that waits, so a client that asks and never reads piles nothing up. */
  #whenDrained(task: () => void): void {
    const isDraining = this.#afterDrain !== undefined;
    this.#afterDrain = task;
    if (isDraining) return;
    this.#consumer.drain(() => {
      const latest = this.#afterDrain as () => void;
      this.#afterDrain = undefined;
      if (latest === task) task();
      else this.#whenDrained(latest);
    });
  }

  #endPull(): void {
    this.#pull?.timer?.cancel();
    this.#pull = undefined;
  }

  #sayNothingMore(): void {
    this.#owner.link.write({ kind: "MessageDispatch", consumerId: this.id, destination: this.#destination });
  }
}
