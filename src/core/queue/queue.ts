import type { Destination } from "../../message/destination.ts";
import type { BrokerError } from "../../message/errors.ts";
import type { Message } from "../../message/message.ts";
import type { Failure } from "../api/consumer.ts";
import type { QueueContext } from "../context.ts";
import { DELAYED, DELIVERED, type Entry, type EntryState, GROUPED, READY, SET_ASIDE } from "../entries/entry.ts";
import type { EntryTable } from "../entries/entry-table.ts";
import type { Policy } from "../policy.ts";
import type { Pausable } from "../routing/definitions.ts";
import { SyncWatermark } from "../sync-watermark.ts";
import { type DropReason, EVENT } from "../trace/events.ts";
import { QueueLabel } from "../trace/labels.ts";
import type { Trace } from "../trace/trace.ts";
import { DEAD_REASONS, type DeadReason } from "./dead-reason.ts";
import type { Deadlines } from "./deadlines.ts";
import { backOffMs, Delays, isSentOnWhenDue } from "./delays.ts";
import { Dispatcher } from "./dispatcher.ts";
import { type Errand, Errands } from "./errands.ts";
import { capLifetime, hasExpired, spareIfAwaited, watchExpiry } from "./expiry.ts";
import { Groups, isGroupMember } from "./groups.ts";
import { LastValues } from "./last-values.ts";
import { type Bounds, Limits } from "./limits.ts";
import { type DeclaredRules, type Gate, newCounters, type QueueSetup } from "./queue-setup.ts";
import type { Relay } from "./relay.ts";
import type { Tap } from "./tap.ts";

/**
 * The one kind of queue: a named queue, a subscription and a temporary destination differ only in their owners.
 * It moves entries between states; each feature is a collaborator that is made when first needed.
 */
export class Queue {
  /** For a subscription, the first of its topics. */
  readonly destination: Destination;
  readonly table: EntryTable;
  readonly setup: QueueSetup;
  /** From the setup, as `#onDeparted` is. Setups differ in shape, which makes them slow to read for each message. */
  readonly role: QueueSetup["role"];
  readonly dispatcher: Dispatcher;
  readonly counters = newCounters();
  readonly trace: Trace;
  /** Itself as a list, since routing answers with lists and most often with this one. */
  readonly alone: readonly Queue[] = [this];
  policy: Policy;
  rules: DeclaredRules | undefined = undefined;
  /** Limits other than the policy's. */
  bounds: Bounds | undefined;
  limits: Limits | undefined;
  groups: Groups | undefined = undefined;
  lastValues: LastValues | undefined = undefined;
  /** The first of those that are closed. */
  gate: Gate | undefined = undefined;
  setAsideBytes = 0;
  /** It takes messages and can be browsed, but delivers none. */
  isPaused: boolean;
  isDeleted = false;
  /** Since its figures were last sampled. */
  hasChanged = false;

  readonly #context: QueueContext;
  readonly #onDeparted: QueueSetup["onDeparted"];
  readonly #deliverable: SyncWatermark;
  #label: QueueLabel | undefined = undefined;
  #gates: Set<Gate> | undefined = undefined;
  #expiries: Deadlines | undefined = undefined;
  #delays: Delays | undefined = undefined;
  #errands: Errands | undefined = undefined;

  constructor(context: QueueContext, setup: QueueSetup) {
    this.#context = context;
    this.trace = context.trace;
    this.setup = setup;
    this.role = setup.role;
    this.#onDeparted = setup.onDeparted;
    this.destination = setup.destination;
    this.table = setup.table;
    this.policy = setup.policy;
    this.isPaused = (context.store.definitionOf(this.table) as Pausable | undefined)?.paused === true;
    this.bounds = setup.bounds;
    this.limits = this.#newLimits();
    this.dispatcher = new Dispatcher(this, context);
    this.#deliverable = new SyncWatermark(context.store, this.table.nextPosition, this.dispatcher.wake);
    this.table.visitAll((entry) => this.#recover(entry));
    if (this.table.size > 0) this.noteChange();
    if (this.role === undefined) context.advisories.aboutQueue(`${this.#noun}.created`, this);
  }

  noteChange(): void {
    if (this.hasChanged) return;
    this.hasChanged = true;
    this.#context.activity.changed(this);
  }

  /** Entries from this position on have their places, but wait for a sync. */
  get deliverableEnd(): number {
    return this.gate === undefined ? this.#deliverable.reached : Math.min(this.#deliverable.reached, this.gate.end);
  }

  get label(): QueueLabel {
    this.#label ??= new QueueLabel(this);
    return this.#label;
  }

  /** Gives it other settings, for what happens from now on. */
  redefine(policy: Policy, rules: DeclaredRules | undefined): void {
    this.limits?.shrunk();
    this.policy = policy;
    this.rules = rules;
    this.limits = this.#newLimits();
  }

  setPaused(paused: boolean): void {
    this.isPaused = paused;
    this.#context.store.redefine(this.table, { paused: paused || undefined });
    for (const tap of this.dispatcher.taps) this.dispatcher.offerRoom(tap);
  }

  /** As `redefine`, for a change of the settings. That also counts for the consumers that it has. */
  follow(policy: Policy, bounds: Bounds | undefined): void {
    const wasExclusive = this.policy.exclusive;
    this.bounds = bounds;
    this.redefine(policy, this.rules);
    if (policy.exclusive !== wasExclusive) this.dispatcher.reviewExclusivity();
  }

  /** Holds an entry that came earlier to the time to live, counting from now. */
  applyTtl(entry: Entry): void {
    if (entry.recurs || this.policy.ttl === Number.POSITIVE_INFINITY) return;
    const { expiresAt } = entry;
    capLifetime(entry, this.policy.ttl, this.#context);
    if (entry.expiresAt !== expiresAt) this.#watchExpiry(entry);
  }

  /** Keeps the positions before this one free, for entries that are to go ahead of all that are sent from now on. */
  reserveUpTo(position: number, gate: Gate): void {
    this.#gates ??= new Set();
    this.#gates.add(gate);
    this.gate ??= gate;
    this.table.nextPosition = Math.max(this.table.nextPosition, position);
    this.#deliverable.raise(this.table.nextPosition, false);
  }

  removeGate(gate: Gate): void {
    this.#gates?.delete(gate);
    [this.gate] = this.#gates ?? [];
  }

  find(position: number): Entry | undefined {
    return this.isDeleted ? undefined : this.table.find(position);
  }

  /** Gives the message its place. Once the store has it, `admit` follows. */
  append(message: Message, position: number = this.table.nextPosition): Entry {
    this.trace.placed(this, position, message);
    return this.table.insert(position, message, message.bytes.length, message.durable && this.table.durable);
  }

  admit(entry: Entry, needsSync: boolean, isDeadLetter: boolean): void {
    this.counters.enqueued++;
    this.noteChange();
    if (this.policy.ttl !== Number.POSITIVE_INFINITY) capLifetime(entry, this.policy.ttl, this.#context);
    // An entry with no time, group or key has nothing in the sparse columns, and is ready as it stands.
    if (entry.chunk.sparse !== undefined) {
      if (this.rules !== undefined) spareIfAwaited(this, entry, this.#context);
      this.#place(entry);
    }
    if (entry.journalled && entry.state !== DELAYED) this.dispatcher.expect(entry);
    this.#deliverable.raise(this.table.nextPosition, needsSync);
    this.limits?.admitted(entry, isDeadLetter);
  }

  /** In place of `append` and `admit`, for what `tapToPassOn` allows: it is counted and traced here, and stored once. */
  passOn(message: Message, { consumer, relay }: Tap, afterSync: boolean): boolean {
    const position = this.#countPassage();
    this.trace.placed(this, position, message);
    this.trace.delivered(this, position, message, consumer.client);
    consumer.countDelivery();
    const needsSync = (relay as Relay).carry(message, this, afterSync);
    this.trace.ofEntry(EVENT.acknowledged, this, position);
    return needsSync;
  }

  /** In place of `append` and `admit`, for a message that need not be stored at all. Returns whether the tap took it. */
  handOver(message: Message, tap: Tap): boolean {
    if (!tap.consumer.takeAtOnce(tap, message)) return false;
    this.trace.passedThrough(this, this.#countPassage(), message, tap.consumer.client);
    return true;
  }

  consume(entry: Entry): void {
    this.counters.acknowledged++;
    this.trace.ofEntry(EVENT.acknowledged, this, entry.position);
    this.remove(entry);
  }

  /** Removes a message that a policy has no room or use for. */
  drop(entry: Entry, reason: DropReason): void {
    this.counters.dropped++;
    this.trace.ofEntry(EVENT.dropped, this, entry.position, reason);
    this.remove(entry);
  }

  remove(entry: Entry): void {
    const { state } = entry;
    this.noteChange();
    if (state === SET_ASIDE) this.setAsideBytes -= entry.sizeBytes;
    this.#context.store.remove(entry);
    if (state !== SET_ASIDE) this.#departed(entry, state);
  }

  /** Keeps the entry from everyone, though it stays stored. */
  setAside(entry: Entry): void {
    const { state } = entry;
    this.noteChange();
    entry.state = SET_ASIDE;
    this.setAsideBytes += entry.sizeBytes;
    this.#departed(entry, state);
  }

  /** Puts a delivered entry back in its place, at once or after a delay. */
  restore(entry: Entry, delayMs = 0): void {
    this.trace.ofEntry(EVENT.released, this, entry.position);
    this.#restore(entry, delayMs);
  }

  restoreAsSeen(entry: Entry): void {
    if (entry.deliveryCount === 0) {
      entry.maybeSeen = true;
      this.#context.store.update(entry);
    }
    this.restore(entry);
  }

  restoreAsFailed(entry: Entry, failure?: Failure): void {
    const { maxDeliveries, redelivery } = this.policy;
    this.trace.ofEntry(EVENT.failed, this, entry.position, failure?.description);
    entry.attempts++;
    if (entry.attempts >= maxDeliveries || failure?.givesUp !== undefined) {
      this.deadLetter(entry, failure?.givesUp ?? "max-deliveries", failure);
      return;
    }
    const delayMs = backOffMs(redelivery, entry.attempts) || (failure?.delayMs ?? 0);
    if (delayMs > 0) entry.dueAt = this.#context.scheduler.now() + delayMs;
    this.#context.store.update(entry);
    this.#restore(entry, delayMs);
  }

  deadLetter(entry: Entry, reason: DeadReason, failure?: Failure, when: "now" | "later" = "now"): void {
    if (reason === "expired") this.counters.expired++;
    if (reason === "expired" || reason === "rejected") this.trace.ofEntry(EVENT[reason], this, entry.position);
    if (this.policy.deadLetter === undefined) {
      this.drop(entry, reason);
      return;
    }
    // The move may have to wait for a read, so the verdict is stored first, and a restart carries it out.
    entry.doom = DEAD_REASONS.indexOf(reason) + 1;
    this.#context.store.update(entry);
    this.setAside(entry);
    this.#moveToDeadLetters(entry, failure, when);
  }

  /** Runs the errand, as one atomic change, once the entry's message is in memory. */
  withMessage(entry: Entry, errand: Errand, when: "now" | "later"): void {
    this.#errands ??= new Errands(this, this.#context);
    this.#errands.add(entry.position, errand, when);
  }

  /** Keeps the entry back until its due time. */
  delay(entry: Entry): void {
    this.#delays ??= new Delays(this, this.#context.scheduler);
    this.#delays.hold(entry);
  }

  /** Makes a delayed entry fall due now. */
  hurry(entry: Entry): void {
    this.#delays?.hurry(entry, this.#context.store);
  }

  joinGroup(entry: Entry, key: string): void {
    this.groups ??= new Groups(this);
    this.groups.join(entry, key);
  }

  /** Ends its timers. */
  stop(): void {
    this.#expiries?.stop();
    this.#delays?.stop();
  }

  delete(cause: BrokerError): void {
    this.isDeleted = true;
    this.noteChange();
    if (this.role === undefined) this.#context.advisories.aboutQueue(`${this.#noun}.deleted`, this);
    this.stop();
    for (const tap of [...this.dispatcher.taps]) tap.consumer.queueDeleted(tap, cause);
    this.limits?.shrunk();
    if (this.#label !== undefined) this.#label.queue = undefined;
    if (this.#label !== undefined && this.table.size > 0) this.trace.ofEntry(EVENT["queue-deleted"], this, 0);
    this.#context.store.atomically(() => {
      this.dispatcher.mark?.delete();
      this.#context.store.deleteTable(this.table);
    });
  }

  get #noun(): "queue" | "subscription" {
    return this.destination.kind === "queue" ? "queue" : "subscription";
  }

  /** Counts a message that comes and goes without an entry, and returns its position. */
  #countPassage(): number {
    const { counters, table } = this;
    counters.enqueued++;
    counters.delivered++;
    counters.acknowledged++;
    this.noteChange();
    this.#deliverable.raiseQuietly(table.nextPosition + 1);
    return table.nextPosition++;
  }

  #newLimits(): Limits | undefined {
    const { bounds } = this;
    const { maxMessages, maxBytes } = this.policy;
    const isBounded = bounds !== undefined || Number.isFinite(maxMessages) || Number.isFinite(maxBytes);
    return isBounded ? new Limits(this, this.#context, bounds ?? this.policy) : undefined;
  }

  #recover(entry: Entry): void {
    if (entry.doom !== 0) {
      entry.state = SET_ASIDE;
      this.setAsideBytes += entry.sizeBytes;
      this.#moveToDeadLetters(entry, undefined, "later");
    } else if (entry.chunk.sparse !== undefined) {
      this.#place(entry);
    }
  }

  #place(entry: Entry): void {
    const { expiresAt, dueAt, group, lastValueKey } = entry;
    const { scheduler } = this.#context;
    if (expiresAt !== 0 && !entry.recurs) this.#watchExpiry(entry);
    const mayWait = dueAt !== 0 && entry.state !== DELIVERED;
    if (mayWait && (isSentOnWhenDue(this, entry) || dueAt > scheduler.now())) this.delay(entry);
    if (group !== undefined && isGroupMember(entry, entry.state)) this.joinGroup(entry, group);
    // In the broker's own queues a key belongs to wherever the message is going.
    if (lastValueKey !== undefined && this.role === undefined) {
      this.lastValues ??= new LastValues(this);
      this.lastValues.add(entry, lastValueKey);
    }
  }

  #watchExpiry({ expiresAt, position }: Entry): void {
    this.#expiries ??= watchExpiry(this, this.#context.scheduler);
    this.#expiries.add(expiresAt, position);
  }

  #restore(entry: Entry, delayMs: number): void {
    if (hasExpired(this, entry, this.#context.scheduler)) this.deadLetter(entry, "expired");
    else if (this.lastValues?.isSuperseded(entry)) this.drop(entry, "replaced");
    else this.#putBack(entry, delayMs);
  }

  #putBack(entry: Entry, delayMs: number): void {
    this.noteChange();
    if (delayMs > 0) this.delay(entry);
    else entry.state = entry.group === undefined ? READY : GROUPED;
    this.limits?.becameWaiting(entry);
    if (entry.group !== undefined) this.groups?.returned(entry);
    else if (delayMs === 0) this.dispatcher.becameReady(entry, false);
    this.dispatcher.deliveryEnded();
  }

  #departed(entry: Entry, state: EntryState): void {
    if (entry.chunk.sparse !== undefined) {
      if (entry.group !== undefined && isGroupMember(entry, state)) this.groups?.left(entry, state);
      this.lastValues?.left(entry);
    }
    this.#onDeparted?.(entry);
    this.limits?.shrunk();
    if (state === DELIVERED) this.dispatcher.deliveryEnded();
  }

  #moveToDeadLetters(entry: Entry, failure: Failure | undefined, when: "now" | "later"): void {
    const move: Errand = (doomed, message) => {
      const reason = DEAD_REASONS[doomed.doom - 1] as DeadReason;
      this.trace.ofEntry(EVENT["dead-lettered"], this, doomed.position, reason, message.id);
      this.#context.advisories.deadLettered(this, message, reason);
      this.setup.host.bury(this, message, {
        reason,
        description: failure?.description,
        details: failure?.details,
        attempts: doomed.attempts,
      });
      this.counters.deadLettered++;
      this.remove(doomed);
    };
    this.withMessage(entry, move, when);
  }
}
