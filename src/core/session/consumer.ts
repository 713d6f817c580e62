import { BrokerError } from "../../message/errors.ts";
import type { Message } from "../../message/message.ts";
import type { Consumer, ConsumerListener, ConsumerOptions, Departure } from "../api/consumer.ts";
import type { CoreContext } from "../context.ts";
import type { Entry } from "../entries/entry.ts";
import type { Queue } from "../queue/queue.ts";
import { Tap, type TapOptions } from "../queue/tap.ts";
import type { Timer } from "../scheduler.ts";
import type { ClientLabel } from "../trace/labels.ts";
import { AckDeadline } from "./ack-deadline.ts";
import { consume, QueueDelivery, restore, restoreAsFailed, restoreAsSeen, restoreAsSuspect } from "./delivery.ts";
import type { Guard } from "./guard.ts";
import { Unsettled } from "./unsettled.ts";

/** Long enough for an acknowledgement to arrive, and short enough for a consumer that waits to fill a batch. */
const TRIAL_MS = 1000;

let consumerCount = 0;

interface Drain {
  readonly pending: Set<Tap>;
  readonly callbacks: (() => void)[];
}

/** A consumer's side of delivery: its credit, its window and what it holds, over one queue or many. */
export class QueueConsumer implements Consumer {
  readonly id: number;
  readonly options: ConsumerOptions;
  readonly guard: Guard;
  readonly client: ClientLabel;
  readonly browses: boolean;
  readonly priority: number;
  credit: number;
  isClosed = false;
  /** Hears when it may have more room, or less to take. */
  onStir: (() => void) | undefined = undefined;
  /** Hears when it has asked for whatever there is, and has room left. */
  onDrainedEmpty: (() => void) | undefined = undefined;

  readonly #context: CoreContext;
  readonly #listener: ConsumerListener;
  readonly #settlesAtOnce: boolean;
  readonly #readsInbox: boolean;
  readonly #taps = new Map<Queue, Tap>();
  readonly #unsettled = new Unsettled();
  readonly #onClose: (() => void)[] = [];
  readonly #onDetach: (() => void)[] = [];
  #ackDeadline: AckDeadline | undefined = undefined;
  #prefetch: number;
  #isPaused = false;
  #delivered = 0;
  #drain: Drain | undefined = undefined;
  #onTrial: { readonly delivery: QueueDelivery; readonly timer: Timer } | undefined = undefined;

  constructor(
    context: CoreContext,
    owner: Pick<QueueConsumer, "guard" | "client">,
    options: ConsumerOptions,
    listener: ConsumerListener,
  ) {
    this.id = ++consumerCount;
    this.#context = context;
    this.#listener = listener;
    this.guard = owner.guard;
    this.client = owner.client;
    this.options = options;
    this.browses = options.browse === true;
    this.priority = options.priority ?? 0;
    this.#settlesAtOnce = this.browses || options.autoAck === true;
    this.#readsInbox = options.inbox !== undefined;
    this.credit = options.credit ?? Number.POSITIVE_INFINITY;
    this.#prefetch = options.prefetch ?? Number.POSITIVE_INFINITY;
  }

  get oldestUnsettled(): QueueDelivery | undefined {
    return this.#unsettled.oldest;
  }

  get unsettledCount(): number {
    return this.#unsettled.size;
  }

  get deliveredCount(): number {
    return this.#delivered;
  }

  get queues(): Iterable<Queue> {
    return this.#taps.keys();
  }

  tapOf(queue: Queue): Tap | undefined {
    return this.#taps.get(queue);
  }

  reads(queue: Queue): boolean {
    return this.#taps.has(queue);
  }

  /** How many more deliveries it may be given, pauses aside. */
  get room(): number {
    return Math.min(this.credit, this.#prefetch - this.#unsettled.size);
  }

  /** It has all that it asked for. */
  get isSatisfied(): boolean {
    return this.credit <= 0 || this.#unsettled.size >= this.#prefetch;
  }

  get hasRoom(): boolean {
    return !this.#isPaused && !this.isSatisfied && this.#onTrial === undefined;
  }

  setCredit(credit: number): void {
    const hadRoom = this.hasRoom;
    this.credit = credit;
    this.#roomChanged(hadRoom);
  }

  setPrefetch(prefetch: number): void {
    const hadRoom = this.hasRoom;
    this.#prefetch = prefetch;
    this.#roomChanged(hadRoom);
  }

  setPaused(paused: boolean): void {
    const hadRoom = this.hasRoom;
    this.#isPaused = paused;
    this.#roomChanged(hadRoom);
  }

  drain(callback: () => void): void {
    const callbacks = [...(this.#drain?.callbacks ?? []), callback];
    this.#drain = { pending: new Set(this.#taps.values()), callbacks };
    for (const tap of this.#taps.values()) tap.queue.dispatcher.drain(tap);
    if (this.#taps.size === 0) this.#context.scheduler.defer(() => this.#finishDrain());
  }

  detach(): void {
    for (const { dispatcher } of this.#unsettled.size > 0 ? this.#taps.keys() : []) {
      dispatcher.leavers ??= new Set();
      dispatcher.leavers.add(this);
      this.onClose(() => dispatcher.leavers?.delete(this));
    }
    this.#leaveQueues();
  }

  close(departure: Departure): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.credit = 0;
    if (departure === "lost") this.#unsettled.oldest?.settle(restoreAsSuspect);
    while (this.#unsettled.oldest) this.#unsettled.oldest.settle(departure === "unseen" ? restore : restoreAsSeen);
    this.#leaveQueues();
    for (const task of this.#onClose) task();
  }

  /** Closes it, and tells its protocol why. */
  evict(cause: BrokerError, departure: Departure = "interrupted"): void {
    if (this.isClosed) return;
    this.close(departure);
    this.#listener.closed(cause);
  }

  /** Closes it, if its permissions no longer allow it. */
  recheck(): void {
    try {
      this.guard.checkConsumer(this.options);
      if (this.#readsInbox) return;
      const queues = [...this.#taps.keys()].map(({ destination }) => destination);
      this.guard.checkConsumer({ ...this.options, sources: queues.filter(({ kind }) => kind === "queue") });
    } catch (error) {
      if (!(error instanceof BrokerError)) throw error;
      this.evict(error);
    }
  }

  /** An inbox may have collected it under a permission that has since been taken away. */
  isForbidden(message: Message): boolean {
    return this.#readsInbox && !this.guard.allows("receive", message.destination);
  }

  onClose(task: () => void): void {
    this.#onClose.push(task);
  }

  /** For when it gets no more: at `detach`, or else when it closes. */
  onDetach(task: () => void): void {
    this.#onDetach.push(task);
  }

  tapInto(queue: Queue, options: TapOptions): void {
    if (this.#taps.has(queue)) return;
    const tap = new Tap(this, queue, options);
    this.#taps.set(queue, tap);
    queue.dispatcher.attach(tap);
  }

  queueDeleted(tap: Tap, cause: BrokerError): void {
    if (tap.isEssential) {
      this.evict(cause);
      return;
    }
    tap.queue.dispatcher.detach(tap);
    this.#taps.delete(tap.queue);
    this.#context.scheduler.defer(() => this.tapDrained(tap));
  }

  take(tap: Tap, entry: Entry, message: Message): void {
    const delivery = new QueueDelivery(tap, message, entry.position, entry.deliveryCount);
    this.countDelivery();
    if (!this.#settlesAtOnce) this.#hold(delivery, entry);
    try {
      this.#listener.deliver(this.guard.access.interceptor?.delivering(message, delivery.source) ?? message, delivery);
    } catch (error) {
      this.#failedToDeliver(delivery, error);
      return;
    }
    if (this.#settlesAtOnce && !this.browses) delivery.apply(consume);
  }

  /** Offers it a message that its queue has not stored, and would give the next position. */
  takeAtOnce(tap: Tap, message: Message): boolean {
    if (this.#listener.deliverAtOnce === undefined || this.browses) return false;
    if (this.guard.access.interceptor !== undefined || this.isForbidden(message)) return false;
    const delivery = new QueueDelivery(tap, message, tap.queue.table.nextPosition, 0);
    try {
      if (!this.#listener.deliverAtOnce(message, delivery)) return false;
    } catch (error) {
      this.#evictForFault(delivery, error);
      return false;
    }
    this.countDelivery();
    return true;
  }

  countDelivery(): void {
    this.#delivered++;
    this.credit--;
    this.onStir?.();
  }

  letGo(delivery: QueueDelivery): void {
    const wasFull = this.#unsettled.size >= this.#prefetch;
    this.#unsettled.remove(delivery);
    if (this.#onTrial?.delivery === delivery) this.#endTrial();
    else if (wasFull) this.#roomChanged(false);
  }

  takeBack(delivery: QueueDelivery): void {
    this.#unsettled.reinsert(delivery);
    this.#ackDeadline?.watch(delivery);
  }

  tapDrained(tap: Tap): void {
    if (this.#drain?.pending.delete(tap)) this.#finishDrain();
  }

  #hold(delivery: QueueDelivery, entry: Entry): void {
    const { scheduler } = this.#context;
    delivery.deliveredAt = scheduler.lastKnownTime;
    this.#unsettled.push(delivery);
    if (entry.suspect) this.#startTrial(delivery);
    if (delivery.tap.queue.policy.ackTimeout === Number.POSITIVE_INFINITY) return;
    this.#ackDeadline ??= new AckDeadline(scheduler, this);
    this.#ackDeadline.watch(delivery);
  }

  #leaveQueues(): void {
    this.#drain = undefined;
    for (const tap of this.#taps.values()) tap.queue.dispatcher.detach(tap);
    this.#taps.clear();
    for (const task of this.#onDetach.splice(0)) task();
  }

  #finishDrain(): void {
    const drain = this.#drain;
    if (drain === undefined || drain.pending.size > 0) return;
    this.#drain = undefined;
    if (!this.isSatisfied) this.onDrainedEmpty?.();
    for (const callback of drain.callbacks) callback();
  }

  #roomChanged(hadRoom: boolean): void {
    this.onStir?.();
    if (!hadRoom && this.hasRoom) {
      for (const tap of this.#taps.values()) tap.queue.dispatcher.offerRoom(tap);
      this.#rotateTaps();
    } else if (this.#drain !== undefined) {
      for (const tap of this.#drain.pending) tap.queue.dispatcher.wake();
    }
  }

  // A message that is being blamed for lost consumers goes out alone. If it is innocent, its acknowledgement
  // arrives before the guilty one can kill the consumer and lose that acknowledgement with it.
  #startTrial(delivery: QueueDelivery): void {
    this.#onTrial = { delivery, timer: this.#context.scheduler.after(TRIAL_MS, () => this.#endTrial()) };
  }

  #endTrial(): void {
    this.#onTrial?.timer.cancel();
    this.#onTrial = undefined;
    this.#roomChanged(false);
  }

  // The queue that is woken first may use up all the room, so they take turns at being first.
  #rotateTaps(): void {
    if (this.#taps.size < 2) return;
    const [first] = this.#taps.values();
    if (first && this.#taps.delete(first.queue)) this.#taps.set(first.queue, first);
  }

  // A bug in one protocol costs that consumer, and not the queue's others or the message.
  #failedToDeliver(delivery: QueueDelivery, error: unknown): void {
    if (this.#settlesAtOnce && !this.browses) delivery.apply(restoreAsFailed);
    else delivery.settle(restoreAsFailed);
    this.evict(this.#reportFault(delivery, error));
  }

  #reportFault({ messageId }: QueueDelivery, error: unknown): BrokerError {
    this.#context.logger.error("A delivery failed", { messageId, cause: String(error) });
    return new BrokerError("INTERNAL", `Message ${messageId} could not be delivered.`, { cause: error });
  }

  // Not within the send, which is still working through queues that closing may delete.
  #evictForFault(delivery: QueueDelivery, error: unknown): void {
    const cause = this.#reportFault(delivery, error);
    this.setPaused(true);
    this.#context.scheduler.defer(() => this.evict(cause));
  }
}
