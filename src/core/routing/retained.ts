import { Deque } from "../../message/deque.ts";
import { Destination } from "../../message/destination.ts";
import type { Message } from "../../message/message.ts";
import { destinationFromKey } from "../../message/parse-destination.ts";
import { PatternTree } from "../../message/pattern-tree.ts";
import { POSITION_PROPERTY } from "../../message/replay-start.ts";
import type { Entry } from "../entries/entry.ts";
import type { EntryTable } from "../entries/entry-table.ts";
import { Heap } from "../heap.ts";
import type { Policy } from "../policy.ts";
import { Queue } from "../queue/queue.ts";
import type { HostContext } from "./host-context.ts";
import { isHiddenFrom } from "./reserved.ts";

/** Goes before the topic in the key of a message that is kept because its sender asked, whatever the policy says. */
export const ASKED_PREFIX = "asked ";

export interface RetainedTopic {
  readonly topic: Destination;
  /** Its own; but keeping one at least, once a sender has asked for that. */
  policy: Policy;
  /** In the queue of retained messages, oldest first. Some beyond the first may have expired. */
  readonly positions: Deque<number>;
  count: number;
  sizeBytes: number;
}

/**
 * What topics keep of their past: their last few messages, or a history by age and size. All are in one queue that
 * nobody consumes. There each has its topic for its last-value key and the time of its publication for its due
 * time, so that a restart can sort them without reading any.
 */
export class Retained {
  queue: Queue | undefined = undefined;
  readonly #context: HostContext;
  readonly #byKey = new Map<string, RetainedTopic>();
  readonly #tree = new PatternTree<RetainedTopic>();
  readonly #untrimmed = new Set<RetainedTopic>();
  readonly #policiesKeepingOne = new WeakMap<Policy, Policy>();
  readonly #pins = new Heap<{ readonly end: number; isReleased: boolean }>(({ end }) => end);

  constructor(context: HostContext) {
    this.#context = context;
  }

  topics(): Iterable<RetainedTopic> {
    return this.#byKey.values();
  }

  matching(patterns: readonly Destination[]): RetainedTopic[] {
    const matches = patterns.flatMap((pattern) =>
      [...this.#tree.match(pattern.levels)].filter(({ topic }) => !isHiddenFrom(pattern, topic)),
    );
    return [...new Set(matches)];
  }

  countOf(topic: Destination): number {
    return this.#byKey.get(topic.key)?.count ?? 0;
  }

  adopt(table: EntryTable): Queue {
    const { host, policies } = this.#context;
    table.visitAll((entry) => this.#note(entry));
    const destination = new Destination("queue", ["$retained"]);
    const onDeparted = (entry: Entry): void => this.#departed(entry);
    const setup = { host, destination, table, policy: policies.internal, role: "retained", onDeparted } as const;
    this.queue = new Queue(this.#context, setup);
    for (const retained of this.#byKey.values()) this.#trim(retained);
    return this.queue;
  }

  /** Returns the message as subscribers are to get it, which in a topic with a history says its position. */
  keep(published: Message, policy: Policy): Message {
    const { store, scheduler, vhost } = this.#context;
    const queue = this.queue ?? this.adopt(store.createTable({ type: "retained", vhost }));
    // Subscribers remember positions, so one must never be used again, even after the history has emptied.
    const position = store.nextId();
    const stamp = new Map([[POSITION_PROPERTY, { type: "long", value: BigInt(position) } as const]]);
    const message = policy.history === undefined ? published : published.annotated(stamp);

    const copy = message.withBytes(message.bytes);
    const isAsked = message.retain === "keep";
    copy.lastValueKey = isAsked ? ASKED_PREFIX + message.destination.key : message.destination.key;
    // It replaces a stored one, and a restart must not leave neither.
    copy.durable ||= isAsked;
    copy.deliverAt = Math.max(scheduler.now(), message.deliverAt);
    // What is replayed goes out in the topic's order, which a group would hold up behind its live messages.
    copy.group = undefined;
    const entry = queue.append(copy, position);
    store.add(copy, [entry]);
    const retained = this.#note(entry);
    queue.admit(entry, false, false);
    this.#trim(retained);
    return message;
  }

  /** Until the returned function is called, each topic keeps what were its latest messages before this position. */
  pin(end: number): () => void {
    const pin = { end, isReleased: false };
    this.#pins.push(pin);
    return () => {
      pin.isReleased = true;
      if (this.#pins.peek() !== pin) return;
      while (this.#pins.peek()?.isReleased) this.#pins.pop();
      for (const retained of this.#untrimmed) this.#trim(retained);
    };
  }

  /** For when the policies have changed. */
  followPolicy(retained: RetainedTopic): void {
    retained.policy = this.#adapted(retained, this.#context.policies.for(retained.topic));
    this.#trim(retained);
  }

  /** How many of the topic's messages that policy would remove. */
  excessUnder(retained: RetainedTopic, policy: Policy): number {
    const left = { ...retained, policy: this.#adapted(retained, policy) };
    for (const entry of this.#entriesOf(retained)) {
      if (!hasTooMany(left)) break;
      left.count--;
      left.sizeBytes -= entry.sizeBytes;
    }
    return retained.count - left.count;
  }

  #adapted(retained: RetainedTopic, policy: Policy): Policy {
    for (const entry of policy.retain > 0 ? [] : this.#entriesOf(retained)) {
      if (entry.lastValueKey?.startsWith(ASKED_PREFIX)) return this.#keepingOne(policy);
    }
    return policy;
  }

  *#entriesOf({ positions }: RetainedTopic): Iterable<Entry> {
    for (const position of positions) {
      const entry = this.queue?.find(position);
      if (entry !== undefined) yield entry;
    }
  }

  /** Returns how many messages that removed. */
  clear(topic: Destination): number {
    const retained = this.#byKey.get(topic.key);
    const count = retained?.count ?? 0;
    while (retained !== undefined && retained.count > 0) this.#removeOldest(retained);
    return count;
  }

  #note(entry: Entry): RetainedTopic {
    const key = topicKeyOf(entry);
    const retained = this.#byKey.get(key) ?? this.#open(destinationFromKey(key));
    // A topic's other entries all share one string.
    if (key === entry.lastValueKey) entry.lastValueKey = retained.topic.key;
    else retained.policy = this.#keepingOne(retained.policy);
    const agesOutAt = entry.dueAt + (retained.policy.history?.age ?? Number.POSITIVE_INFINITY);
    if (agesOutAt < (entry.expiresAt || Number.POSITIVE_INFINITY)) entry.expiresAt = agesOutAt;
    retained.positions.push(entry.position);
    retained.count++;
    retained.sizeBytes += entry.sizeBytes;
    return retained;
  }

  #keepingOne(policy: Policy): Policy {
    if (policy.retain > 0) return policy;
    const changed = this.#policiesKeepingOne.get(policy) ?? { ...policy, retain: 1 };
    this.#policiesKeepingOne.set(policy, changed);
    return changed;
  }

  #open(topic: Destination): RetainedTopic {
    const policy = this.#context.policies.for(topic);
    const retained = { topic, policy, positions: new Deque<number>(), count: 0, sizeBytes: 0 };
    this.#byKey.set(topic.key, retained);
    this.#tree.add(topic.levels, retained);
    return retained;
  }

  #trim(retained: RetainedTopic): void {
    while (hasTooMany(retained) && !this.#isOldestPinned(retained)) this.#removeOldest(retained);
    if (hasTooMany(retained)) this.#untrimmed.add(retained);
    else this.#untrimmed.delete(retained);
  }

  /** What the earliest pin can spare, so can all the later ones. */
  #isOldestPinned({ positions, policy }: RetainedTopic): boolean {
    const earliest = this.#pins.peek();
    return earliest !== undefined && (positions.at(policy.retain) ?? Number.POSITIVE_INFINITY) >= earliest.end;
  }

  #removeOldest({ positions }: RetainedTopic): void {
    const entry = this.queue?.find(positions.shift() as number);
    if (entry) this.queue?.remove(entry);
  }

  #departed(entry: Entry): void {
    const retained = this.#byKey.get(topicKeyOf(entry)) as RetainedTopic;
    const { topic, positions } = retained;
    retained.count--;
    retained.sizeBytes -= entry.sizeBytes;
    while (positions.length > 0 && this.queue?.find(positions.peek() as number) === undefined) positions.shift();
    if (retained.count > 0) return;
    this.#byKey.delete(topic.key);
    this.#tree.delete(topic.levels, retained);
  }
}

function topicKeyOf({ lastValueKey = "" }: Entry): string {
  return lastValueKey.startsWith(ASKED_PREFIX) ? lastValueKey.slice(ASKED_PREFIX.length) : lastValueKey;
}

function hasTooMany({ policy: { history, retain }, count, sizeBytes }: RetainedTopic): boolean {
  return history === undefined ? count > retain : count > 1 && sizeBytes > history.size;
}
