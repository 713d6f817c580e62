import type { CoreContext } from "../context.ts";
import { DELIVERED, type Entry, ONLY_READY, WAITING } from "../entries/entry.ts";
import type { QueueConsumer } from "../session/consumer.ts";
import { Cursor } from "./cursor.ts";
import { DeliveryMark } from "./delivery-mark.ts";
import { Exclusivity } from "./exclusivity.ts";
import { type Offer, Offers } from "./offers.ts";
import type { Queue } from "./queue.ts";
import { Rota } from "./rota.ts";
import type { Tap } from "./tap.ts";

/** How many entries one queue may look at before other work has a turn. */
const STEPS_PER_TURN = 8192;
const MIN_LOOKAHEAD = 8;
const MAX_LOOKAHEAD = 8192;

/** Decides whose turn it is among a queue's consumers. It runs once a turn, and only when woken. */
export class Dispatcher {
  readonly taps = new Set<Tap>();
  readonly mark: DeliveryMark | undefined;
  /** How many of the taps are there only to fetch one message. */
  pollerCount = 0;
  /** When the last of those left. */
  polledAt = 0;
  /** Consumers that have left, and still hold deliveries. */
  leavers: Set<QueueConsumer> | undefined = undefined;
  /** The only tap, if there is just one. */
  loneTap: Tap | undefined = undefined;
  readonly #queue: Queue;
  readonly #context: CoreContext;
  readonly #rota = new Rota();
  readonly #offers: Offers;
  #sharedCursor: Cursor | undefined = undefined;
  #tapsWithCursors: Tap[] = [];
  #exclusivity: Exclusivity | undefined = undefined;
  /** For each draining tap, the position up to which it must have been offered everything. */
  #drains: Map<Tap, number> | undefined = undefined;
  /** About how many deliveries are under way at once, which is how far ahead the mark should be. */
  #lookahead = MIN_LOOKAHEAD;
  #awaitsNextTurn = false;
  #isAwake = false;

  constructor(queue: Queue, context: CoreContext) {
    this.#queue = queue;
    this.#context = context;
    this.#offers = new Offers(queue, context);
    this.mark = queue.table.durable ? new DeliveryMark(context.store, queue.table, this.wake) : undefined;
  }

  attach(tap: Tap): void {
    const { consumer } = tap;
    this.taps.add(tap);
    this.#findLoneTap();
    if (consumer.options.polls) this.pollerCount++;
    this.#queue.counters.consumersAttached++;
    this.#queue.noteChange();
    if (consumer.browses || tap.selector !== undefined) this.#giveOwnCursor(tap);
    if (this.#isExclusive(tap)) this.#addExclusive(tap);
    this.offerRoom(tap);
  }

  /** For when the policy's `exclusive` has changed. */
  reviewExclusivity(): void {
    for (const tap of this.taps) {
      if (this.#isExclusive(tap)) this.#addExclusive(tap);
      else this.#exclusivity?.delete(tap);
    }
    if (this.#exclusivity?.active === undefined) this.#exclusivity = undefined;
    for (const tap of this.taps) this.offerRoom(tap);
  }

  #isExclusive({ consumer }: Tap): boolean {
    const { exclusive, isRemote } = consumer.options;
    return !consumer.browses && !isRemote && (exclusive === true || this.#queue.policy.exclusive);
  }

  detach(tap: Tap): void {
    tap.isAttached = false;
    if (this.taps.delete(tap) && tap.consumer.options.polls) {
      this.pollerCount--;
      this.polledAt = this.#context.scheduler.lastKnownTime;
    }
    this.#findLoneTap();
    this.#queue.noteChange();
    this.#rota.noteDetached(this.taps.size);
    this.#drains?.delete(tap);
    this.#exclusivity?.delete(tap);
    this.#queue.groups?.release(tap);
    if (tap.ownCursor) this.#tapsWithCursors = this.#tapsWithCursors.filter((other) => other !== tap);
    this.wake();
  }

  /** Whether all its messages go to one consumer, which is then promised them in the queue's own order. */
  get hasOneReader(): boolean {
    return this.#queue.setup.isUnshared === true || this.#exclusivity?.active !== undefined;
  }

  /** The next exclusive consumer waits for what the last one's transaction holds. */
  get isHandingOver(): boolean {
    return this.#exclusivity?.isHandingOver === true;
  }

  /** How many messages, whichever they are, its consumers would take now. */
  get consumersRoom(): number {
    let room = 0;
    for (const tap of this.#rota.hasRoom && !this.#queue.isPaused ? this.taps : []) {
      if (tap.ownCursor === undefined && tap.consumer.hasRoom && this.mayServe(tap)) room += tap.consumer.room;
    }
    return room;
  }

  /** Whether the tap may be given messages, room aside. */
  mayServe(tap: Tap): boolean {
    const active = this.#exclusivity?.active;
    return tap.isAttached && (active === undefined || active === tap || tap.consumer.browses);
  }

  /** The tap's consumer may have room again. */
  offerRoom(tap: Tap): void {
    this.#rota.join(tap);
    tap.consumer.onStir?.();
    if (this.#queue.table.size > 0 || this.#queue.gate !== undefined || this.#drains?.has(tap)) this.wake();
  }

  drain(tap: Tap): void {
    this.#drains ??= new Map();
    this.#drains.set(tap, this.#queue.table.nextPosition);
    this.wake();
  }

  /** For a tap with a selector whose answers may have changed: it is shown again what it has passed over. */
  rewind(tap: Tap): void {
    tap.ownCursor = new Cursor(this.#queue.table);
    this.offerRoom(tap);
  }

  refuse(tap: Tap, position: number): void {
    if (!tap.isAttached) return;
    if (tap.ownCursor === undefined) this.#giveOwnCursor(tap);
    tap.refuse(position);
  }

  /** Lets the mark ride in the same batch as a message that will go out as soon as it is durable. */
  expect(entry: Entry): void {
    const isNearTheHead = this.#queue.table.size <= MAX_LOOKAHEAD;
    if (this.taps.size > 0 && isNearTheHead && this.#rota.hasRoom) this.mark?.allows(entry.position, this.#lookahead);
  }

  markAllows(entry: Entry, consumerRoom: number): boolean {
    const underWay = this.#queue.table.count(DELIVERED) + consumerRoom;
    this.#lookahead = Math.max(MIN_LOOKAHEAD, Math.min(MAX_LOOKAHEAD, underWay));
    return this.mark?.allows(entry.position, this.#lookahead) ?? true;
  }

  /** Browsers hear only of an entry that is new to everyone, or they could show one twice, and never finish. */
  becameReady(entry: Entry, isFirstTime: boolean): void {
    this.#sharedCursor?.becameReady(entry);
    for (const tap of this.#tapsWithCursors) {
      if (isFirstTime || !tap.consumer.browses) tap.ownCursor?.becameReady(entry);
    }
    this.wake();
  }

  deliveryEnded(): void {
    if (this.#exclusivity !== undefined) this.wake();
  }

  readonly wake = (): void => {
    if (this.#isAwake) return;
    this.#isAwake = true;
    this.#context.scheduler.defer(this.#dispatch);
  };

  readonly #dispatch = (): void => {
    const offers = this.#offers;
    this.#queue.table.tidy();
    // Deliveries take their time from this one reading.
    this.#context.scheduler.now();
    // Finding nothing costs a step too, for a turn and for a drain, and a round of that must be able to end.
    offers.stepsLeft = STEPS_PER_TURN + 2 * this.taps.size;
    this.#isAwake = false;
    if (this.#awaitsNextTurn) return;
    this.#rota.serve(this.#giveTurn);
    if (this.#drains !== undefined) this.#answerDrains(this.#drains);
    offers.endDispatch();
    if (offers.stepsLeft > 0) {
      if (this.#queue.gate !== undefined && this.#rota.hasRoom) this.#queue.gate.open();
      return;
    }
    // Even if it was woken meanwhile, the rest waits for the next turn.
    this.#awaitsNextTurn = true;
    this.#context.scheduler.nextTurn(() => {
      this.#awaitsNextTurn = false;
      this.wake();
    });
  };

  readonly #giveTurn = (tap: Tap): "served" | "passed" | "stop" => {
    if (this.#offers.stepsLeft <= 0 || this.#queue.table.waitingPriorities === 0) return "stop";
    if (this.#offer(tap) === "served") return "served";
    // Where every consumer would get the same answer, the one whose turn it is keeps that turn.
    const areAllAlike = this.#tapsWithCursors.length === 0 && !this.#queue.groups?.count && !this.#exclusivity?.active;
    return areAllAlike ? "stop" : "passed";
  };

  #offer(tap: Tap): Offer {
    if (this.#queue.isPaused && !tap.consumer.browses) return "nothing";
    const exclusivity = this.#exclusivity;
    if (exclusivity !== undefined && !tap.consumer.browses) {
      if (!this.mayServe(tap) || exclusivity.isHandingOver) return "nothing";
    }
    this.#sharedCursor ??= new Cursor(this.#queue.table);
    return this.#offers.makeTo(tap, tap.ownCursor ?? this.#sharedCursor);
  }

  #answerDrains(drains: Map<Tap, number>): void {
    for (const [tap, end] of drains) {
      const { consumer } = tap;
      let offer: Offer = "served";
      while (offer === "served" && consumer.hasRoom) offer = this.#offer(tap);
      const isExhausted = offer === "nothing" && this.#queue.deliverableEnd >= end;
      if (!isExhausted && !consumer.isSatisfied) continue;
      drains.delete(tap);
      consumer.tapDrained(tap);
    }
    if (drains.size === 0 && this.#drains === drains) this.#drains = undefined;
  }

  #findLoneTap(): void {
    [this.loneTap] = this.taps.size === 1 ? this.taps : [];
  }

  #addExclusive(tap: Tap): void {
    this.#exclusivity ??= new Exclusivity(this.#queue);
    this.#exclusivity.add(tap);
    if (this.#exclusivity.active !== tap) return;
    for (const other of this.taps) this.#queue.groups?.release(other);
  }

  #giveOwnCursor(tap: Tap): void {
    tap.ownCursor = new Cursor(this.#queue.table, tap.consumer.browses ? WAITING : ONLY_READY);
    this.#tapsWithCursors.push(tap);
  }
}
