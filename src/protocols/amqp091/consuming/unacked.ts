import type { Delivery, Transaction } from "../../../core/api/index.ts";
import { RisingMap } from "../../../message/rising-map.ts";
import { ReplyError } from "../codec/reply.ts";
import type { Subscription } from "./subscription.ts";
import type { Window } from "./window.ts";

type Outcome = "ack" | "requeue" | "reject";

interface Held {
  readonly tag: number;
  readonly delivery: Delivery;
  readonly subscription: Subscription;
}

/** A channel's delivery tags, and the deliveries that it has yet to settle. */
export class Unacked {
  /** Settlements then wait for the commit, and keep their places in the prefetch until it. */
  isTransacted = false;
  readonly #window: Window;
  #byTag = new RisingMap<Held>();
  #uncommitted: (readonly [Held, Outcome])[] = [];
  #lastTag = 0;
  /** No tag below this is held. */
  #floor = 1;

  constructor(window: Window) {
    this.#window = window;
  }

  /** Returns the delivery's tag. */
  add(delivery: Delivery, subscription: Subscription): number {
    const tag = ++this.#lastTag;
    if (delivery.settled) return tag;
    this.#byTag.add(tag, { tag, delivery, subscription });
    subscription.hold();
    return tag;
  }

  /** With `multiple`, all up to the tag; and all that there are, if that is 0. */
  settle(tag: number, multiple: boolean, outcome: Outcome): void {
    const held = this.#byTag.get(tag);
    if (held === undefined && !(multiple && tag === 0)) {
      throw new ReplyError("PRECONDITION_FAILED", `unknown delivery tag ${tag}`);
    }
    if (multiple) for (const each of this.#heldThrough(tag || this.#lastTag)) this.#take(each, outcome);
    else this.#take(held as Held, outcome);
  }

  requeueAll(): void {
    for (const [, held] of this.#byTag.entries()) this.#apply(held, "requeue");
    this.#byTag = new RisingMap();
  }

  commitIn(transaction: Transaction): void {
    for (const [held, outcome] of this.#uncommitted.splice(0)) this.#apply(held, outcome, transaction);
  }

  /** The deliveries are unacknowledged again, and are not requeued. */
  rollBack(): void {
    for (const [held] of this.#uncommitted.splice(0)) {
      this.#byTag.add(held.tag, held);
      this.#floor = Math.min(this.#floor, held.tag);
    }
  }

  /** Oldest first, in time that grows with the shorter of the range and the map. */
  #heldThrough(last: number): Held[] {
    const first = this.#floor;
    this.#floor = last + 1;
    if (last - first > this.#byTag.size)
      return this.#byTag.entries().flatMap(([tag, held]) => (tag <= last ? held : []));
    const found: Held[] = [];
    for (let tag = first; tag <= last; tag++) {
      const held = this.#byTag.get(tag);
      if (held !== undefined) found.push(held);
    }
    return found;
  }

  #take(held: Held, outcome: Outcome): void {
    this.#byTag.delete(held.tag);
    if (this.isTransacted) this.#uncommitted.push([held, outcome]);
    else this.#apply(held, outcome);
  }

  #apply({ delivery, subscription }: Held, outcome: Outcome, transaction?: Transaction): void {
    // First, or this delivery's queue would always be woken ahead of those that share the window.
    this.#window.settled(subscription);
    if (outcome === "ack") delivery.ack(transaction);
    else if (outcome === "requeue") delivery.fail({ transaction });
    else delivery.reject(undefined, transaction);
    subscription.letGo();
  }
}
