import { BrokerError, quote } from "../../message/errors.ts";
import type { QueueContext } from "../context.ts";
import { DELAYED, DELIVERED, type Entry, SET_ASIDE, WAITING } from "../entries/entry.ts";
import type { Queue } from "./queue.ts";

export interface Bounds {
  readonly maxMessages: number;
  readonly maxBytes: number;
  readonly whenFull: "block" | "reject" | "drop-oldest" | "dead-letter" | "disconnect";
  /** A backlog that is worth a line in the log, though nothing is done about it yet. */
  readonly warnAtBytes?: number;
}

/** Keeps a queue within its limits. They count every message that it holds: ready, delivered or scheduled. */
export class Limits {
  readonly #queue: Queue;
  readonly #context: QueueContext;
  readonly #bounds: Bounds;
  #waiters: Set<() => void> | undefined = undefined;
  /** What may be dropped, in order of preference. No entry before `from` is in one of those states. */
  readonly #droppable = [
    { states: WAITING, from: 0 },
    { states: 1 << DELAYED, from: 0 },
  ];
  #warnedOf: string | undefined = undefined;

  constructor(queue: Queue, context: QueueContext, bounds: Bounds) {
    this.#queue = queue;
    this.#context = context;
    this.#bounds = bounds;
  }

  get holdsSendersBack(): boolean {
    return this.#bounds.whenFull === "block" || this.#bounds.whenFull === "reject";
  }

  get spareMessages(): number {
    const { table, rules, dispatcher } = this.#queue;
    const spare = this.#bounds.maxMessages - (table.size - table.count(SET_ASIDE));
    return rules?.limitsWaitingOnly ? spare + table.count(DELIVERED) + dispatcher.consumersRoom : spare;
  }

  get spareBytes(): number {
    const { table, setAsideBytes } = this.#queue;
    return this.#bounds.maxBytes - (table.sizeBytes - setAsideBytes);
  }

  /** Throws if so much more would be refused; otherwise says whether its sender has to wait. */
  blocks(messages: number, bytes: number): boolean {
    const { whenFull } = this.#bounds;
    if (!this.exceeds(messages, bytes)) return false;
    if (whenFull === "reject") throw this.#refusal(messages);
    // What could never fit goes in once the queue is empty, instead of waiting for ever.
    const { table } = this.#queue;
    return whenFull === "block" && table.size > table.count(SET_ASIDE);
  }

  whenRoom(retry: () => void): void {
    this.#waiters ??= new Set();
    this.#waiters.add(retry);
  }

  stopWaiting(retry: () => void): boolean {
    return this.#waiters?.delete(retry) === true;
  }

  /** Makes room for a newcomer that is already in, where the policy says how. */
  admitted(newcomer: Entry, isDeadLetter: boolean): void {
    const { whenFull, warnAtBytes = Number.POSITIVE_INFINITY } = this.#bounds;
    if (!this.exceeds(0, 0)) {
      if (this.#queue.table.sizeBytes > warnAtBytes) this.#warnOnce("spool");
      return;
    }
    if (this.holdsSendersBack) return;
    this.#warnOnce(whenFull);
    if (whenFull === "drop-oldest") this.#dropOldest(newcomer.position);
    else if (whenFull === "disconnect") this.#context.scheduler.defer(() => this.#disconnect());
    // A dead letter stays where it is, or two full queues could pass it back and forth for ever.
    else if (!isDeadLetter) this.#queue.deadLetter(newcomer, "queue-full", undefined, "later");
  }

  becameWaiting(entry: Entry): void {
    for (const kind of this.#droppable) kind.from = Math.min(kind.from, entry.position);
  }

  shrunk(): void {
    if (this.#queue.table.size === 0) this.#warnedOf = undefined;
    if (this.#waiters === undefined) return;
    for (const retry of this.#waiters) this.#context.scheduler.defer(retry);
    this.#waiters = undefined;
  }

  exceeds(moreMessages: number, moreBytes: number): boolean {
    return moreMessages > this.spareMessages || moreBytes > this.spareBytes;
  }

  /** For a limit that has been lowered. Returns whether there was one to drop. */
  dropOneOver(): boolean {
    const { nextPosition } = this.#queue.table;
    return this.#bounds.whenFull === "drop-oldest" && this.#dropOne(nextPosition, nextPosition);
  }

  #dropOldest(newcomerAt: number): void {
    // A declared queue keeps to its limit even if that leaves it empty.
    const end = this.#queue.rules === undefined ? newcomerAt : newcomerAt + 1;
    while (this.#dropOne(newcomerAt, end));
  }

  #dropOne(newcomerAt: number, end: number): boolean {
    const queue = this.#queue;
    if (!this.exceeds(0, 0)) return false;
    for (const kind of this.#droppable) {
      const oldest = queue.table.firstFrom(kind.from, kind.states);
      kind.from = Math.min(oldest?.position ?? newcomerAt, newcomerAt);
      if (oldest === undefined || oldest.position >= end) continue;
      if (queue.rules?.deadLetters === undefined) queue.drop(oldest, "queue-full");
      else queue.deadLetter(oldest, "queue-full", undefined, "later");
      return true;
    }
    return false;
  }

  #disconnect(): void {
    const { dispatcher, table } = this.#queue;
    const cause = `The subscriber fell ${table.sizeBytes} bytes behind, and was disconnected (slowSubscribers).`;
    for (const tap of [...dispatcher.taps]) tap.consumer.evict(new BrokerError("LIMIT_EXCEEDED", cause));
  }

  #warnOnce(action: string): void {
    if (this.#warnedOf === action) return;
    this.#warnedOf = action;
    const { destination, table } = this.#queue;
    const what = destination.kind === "queue" ? "A queue is full" : "A subscriber has fallen too far behind";
    const advisory = destination.kind === "queue" ? "queue.full" : "subscription.slow";
    this.#context.advisories.aboutQueue(advisory, this.#queue, { bytes: table.sizeBytes, action });
    this.#context.logger.warn(what, {
      destination: destination.key,
      messages: table.size,
      bytes: table.sizeBytes,
      action,
    });
  }

  #refusal(messages: number): BrokerError {
    const { destination } = this.#queue;
    const { maxMessages, maxBytes } = this.#bounds;
    const isByCount = this.exceeds(messages, Number.NEGATIVE_INFINITY);
    const [limit, setting] = isByCount ? [`${maxMessages} messages`, "maxMessages"] : [`${maxBytes} bytes`, "maxBytes"];
    const subject = destination.kind === "queue" ? "Queue" : "A subscription to";
    return new BrokerError(
      "QUEUE_FULL",
      `${subject} ${quote(destination.name)} refused the message because it would pass its limit of ${limit}. ` +
        `Retry once consumers catch up, or raise ${setting}.`,
    );
  }
}
