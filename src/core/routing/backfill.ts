import { bisect } from "../../message/bisect.ts";
import type { Deque } from "../../message/deque.ts";
import type { Message } from "../../message/message.ts";
import type { ReplayStart } from "../../message/replay-start.ts";
import type { CoreContext } from "../context.ts";
import { WAITING } from "../entries/entry.ts";
import { Heap } from "../heap.ts";
import type { Gate } from "../queue/queue-setup.ts";
import type { Store } from "../store.ts";
import { SyncWatermark } from "../sync-watermark.ts";
import type { Retained, RetainedTopic } from "./retained.ts";
import type { Feed } from "./topic-index.ts";

export const BACKFILL_SPACE = "backfill";
const STEPS_PER_SLICE = 2048;
const BYTES_PER_SLICE = 4 * 2 ** 20;

/** How far a backfill has come. A durable subscription's is stored with each slice, so that a crash leaves no gap. */
export type Progress = {
  /** The positions among the retained messages that are still to be copied. */
  from: number;
  readonly to: number;
  /** Messages from before this time are passed over. */
  readonly since: number;
  /** Only as many of each topic's last messages as its `retain` says. */
  readonly latestOnly: boolean;
  /** The places in the subscription's queue that are still kept free. */
  place: number;
  readonly placesEnd: number;
};

/** What a backfill fills: a subscription, or an inbox for one of its filters. */
export interface Fillable extends Feed {
  /** Written on each copy. */
  readonly label?: string;
  /** Its owner answers only after this, so one that a restart interrupts is asked for again and need not be stored. */
  readonly onCopied?: () => void;
}

interface Strand {
  readonly positions: Deque<number>;
  readonly next: number;
}

/**
 * Fills a new subscription with its topics' past. Places are kept free for that at the head of its queue, so live
 * messages gather behind with no gap or repeat. A history is copied a slice at a time, as the consumer asks for it.
 * The latest messages are few and are copied straight away, before newer ones can displace them.
 */
export class Backfill implements Gate {
  readonly #context: CoreContext;
  readonly #retained: Retained;
  readonly #subscription: Fillable;
  readonly #progress: Progress;
  readonly #strands = new Heap<Strand>((strand) => strand.next);
  readonly #filled: SyncWatermark;
  readonly #unpin: (() => void) | undefined;
  #isBusy = false;

  /** Returns how many messages it may copy. */
  static begin(context: CoreContext, retained: Retained, subscription: Fillable, start?: ReplayStart): number {
    const { queue } = subscription;
    const topics = retained.matching(subscription.topics);
    const wanted = topics.map(({ count, policy }) => (start === undefined ? Math.min(count, policy.retain) : count));
    const placeCount = wanted.reduce((sum, count) => sum + count, 0);
    if (placeCount === 0 || retained.queue === undefined) {
      subscription.onCopied?.();
      return 0;
    }
    const progress: Progress = {
      from: start !== undefined && "position" in start ? start.position : 0,
      to: retained.queue.table.nextPosition,
      since: start !== undefined && "time" in start ? start.time : 0,
      latestOnly: start === undefined,
      place: queue.table.nextPosition,
      placesEnd: queue.table.nextPosition + placeCount,
    };
    new Backfill(context, retained, subscription, progress);
    return placeCount;
  }

  /** Goes on with one that a restart interrupted. */
  static resume(context: CoreContext, retained: Retained, subscription: Fillable): void {
    const stored = context.store.get(BACKFILL_SPACE, String(subscription.queue.table.id));
    if (stored !== undefined) new Backfill(context, retained, subscription, { ...(stored as Progress) });
  }

  static forget(store: Store, { queue }: Fillable): void {
    store.delete(BACKFILL_SPACE, String(queue.table.id));
  }

  private constructor(context: CoreContext, retained: Retained, subscription: Fillable, progress: Progress) {
    const { queue } = subscription;
    this.#context = context;
    this.#retained = retained;
    this.#subscription = subscription;
    this.#progress = progress;
    this.#filled = new SyncWatermark(context.store, progress.place, () => {
      if (this.#filled.reached === progress.placesEnd) queue.removeGate(this);
      queue.dispatcher.wake();
    });
    for (const topic of retained.matching(subscription.topics)) this.#follow(topic.positions, this.#startOf(topic));
    queue.reserveUpTo(progress.placesEnd, this);
    this.#unpin = progress.latestOnly ? retained.pin(progress.to) : undefined;
    this.#copySlice();
  }

  get end(): number {
    return this.#filled.reached;
  }

  open(): void {
    if (this.#progress.latestOnly || this.#isBusy || this.#filled.reached < this.#progress.place) return;
    const firstWaiting = this.#subscription.queue.table.firstFrom(0, WAITING);
    if (firstWaiting !== undefined && firstWaiting.position < this.end) return;
    this.#isBusy = true;
    this.#context.scheduler.nextTurn(this.#copySlice);
  }

  readonly #copySlice = (): void => {
    const { store } = this.#context;
    const { table, isDeleted } = this.#subscription.queue;
    const progress = this.#progress;
    if (isDeleted) {
      this.#unpin?.();
      return;
    }
    this.#isBusy = false;
    store.atomically(() => {
      const hasDurable = this.#copySome();
      if (this.#strands.size === 0) {
        progress.place = progress.placesEnd;
        Backfill.forget(store, this.#subscription);
      } else if (table.durable && this.#subscription.onCopied === undefined) {
        store.put(BACKFILL_SPACE, String(table.id), { ...progress });
      }
      this.#filled.raise(progress.place, hasDurable);
    });
    if (this.#strands.size === 0) {
      this.#unpin?.();
      this.#subscription.onCopied?.();
    } else if (progress.latestOnly && !this.#isBusy) {
      this.#context.scheduler.nextTurn(this.#copySlice);
    }
  };

  readonly #loaded = (): void => {
    this.#isBusy = false;
    if (this.#progress.latestOnly) this.#copySlice();
    else this.#subscription.queue.dispatcher.wake();
  };

  /** Returns whether any was persistent, and so must not go out before the next sync. */
  #copySome(): boolean {
    const { store } = this.#context;
    const progress = this.#progress;
    let hasDurable = false;
    // A slice that filled the subscription would have it drop messages, or cut off a subscriber that keeps up.
    const { limits } = this.#subscription.queue;
    const maxSteps = Math.min(STEPS_PER_SLICE, (limits?.spareMessages ?? Number.POSITIVE_INFINITY) / 2);
    const maxBytes = Math.min(BYTES_PER_SLICE, (limits?.spareBytes ?? Number.POSITIVE_INFINITY) / 2);
    for (let steps = 0, bytes = 0; steps === 0 || steps < maxSteps; steps++) {
      const strand = this.#strands.peek();
      if (strand === undefined) break;
      const entry = this.#retained.queue?.find(strand.next);
      if (entry !== undefined && entry.dueAt >= progress.since && progress.place < progress.placesEnd) {
        const entryBytes = entry.recordBytes + (entry.large?.sizeBytes ?? 0);
        if (bytes > 0 && bytes + entryBytes > maxBytes) break;
        const message = store.read(entry, false);
        this.#isBusy = message === undefined && store.load(entry, this.#loaded);
        if (this.#isBusy) break;
        if (message !== undefined) this.#copy(message);
        hasDurable ||= entry.journalled;
        bytes += entryBytes;
      }
      this.#strands.pop();
      progress.from = strand.next + 1;
      this.#follow(strand.positions, indexFrom(strand.positions, progress.from));
    }
    return hasDurable;
  }

  #copy(message: Message): void {
    const { queue, wants, label } = this.#subscription;
    if (wants?.(message, message.publisher) === false) return;
    message.lastValueKey = undefined;
    message.label = label;
    if (message.deliverAt <= this.#context.scheduler.now()) message.deliverAt = 0;
    const entry = queue.append(message, this.#progress.place++);
    this.#context.store.add(message, [entry]);
    queue.admit(entry, false, false);
  }

  #startOf({ positions, policy }: RetainedTopic): number {
    const { from, to, latestOnly } = this.#progress;
    const latest = latestOnly ? indexFrom(positions, to) - policy.retain : 0;
    return Math.max(indexFrom(positions, from), latest);
  }

  #follow(positions: Deque<number>, index: number): void {
    const next = positions.at(index);
    if (next !== undefined && next < this.#progress.to) this.#strands.push({ positions, next });
  }
}

/** Where the first position that is this or later stands. */
function indexFrom(positions: Deque<number>, position: number): number {
  return bisect(positions.length, (index) => (positions.at(index) as number) < position);
}
