import { Deque } from "../../message/deque.ts";
import type { Message } from "../../message/message.ts";
import { DELAYED, DELIVERED, type Entry, type EntryState, GROUPED, READY, SET_ASIDE } from "../entries/entry.ts";
import { Heap } from "../heap.ts";
import type { Queue } from "./queue.ts";
import type { Tap } from "./tap.ts";

/** So many idle groups' last consumers are remembered, so that a group with little traffic tends to keep its own. */
const REMEMBERED_OWNERS = 1024;

export class Group {
  readonly key: string;
  /** Positions that joined in order, and those that came late or came back. Either may list entries that have gone. */
  readonly fresh = new Deque<number>();
  returned: Heap<number> | undefined = undefined;
  newest = -1;
  /** Its entries in all, and how many of them are with a consumer. */
  size = 0;
  out = 0;
  owner: Tap | undefined;
  /** The tap in whose turns it stands. */
  awaitsTurnOf: Tap | undefined = undefined;

  constructor(key: string, owner: Tap | undefined) {
    this.key = key;
    this.owner = owner;
  }
}

/**
 * Message groups: one consumer at a time, in order. The head of a group that has no owner is an ordinary ready
 * entry, so priorities and selectors apply to it. Whoever takes it owns the group, and gets the rest from its own
 * round of groups, in which each has one turn. Where one reader is promised the queue's own order there are no turns,
 * and every head is an ordinary entry. A group is forgotten when it is empty.
 */
export class Groups {
  readonly #queue: Queue;
  readonly #byKey = new Map<string, Group>();
  readonly #lastOwners = new Map<string, Tap>();

  constructor(queue: Queue) {
    this.#queue = queue;
  }

  get count(): number {
    return this.#byKey.size;
  }

  /** Adds an entry that is due, that waits for a retry, or that a transaction has held since before a restart. */
  join(entry: Entry, key: string): void {
    let group = this.#byKey.get(key);
    if (group === undefined) {
      const lastOwner = this.#lastOwners.size === 0 ? undefined : this.#lastOwners.get(key);
      group = new Group(key, lastOwner?.consumer.hasRoom ? lastOwner : undefined);
      this.#byKey.set(key, group);
    }
    // All its entries then share one string.
    entry.group = group.key;
    group.size++;
    if (entry.state === DELIVERED) {
      group.out++;
      group.newest = Math.max(group.newest, entry.position);
      return;
    }
    if (entry.state !== DELAYED) entry.state = GROUPED;
    if (entry.position < group.newest) {
      this.#putInPlace(group, entry);
      return;
    }
    group.newest = entry.position;
    group.fresh.push(entry.position);
    if (group.size === group.out + 1) this.#advance(group);
  }

  /** Takes a ready head back if others of its group are still with somebody else, and says whether it did. */
  withholds(head: Entry, tap: Tap): boolean {
    const { out, owner } = this.#groupOf(head);
    if (out === 0 || owner === tap) return false;
    head.state = GROUPED;
    return true;
  }

  /** The head of the tap's next group. */
  peekTurn(tap: Tap): Entry | undefined {
    for (let group = tap.groupTurns?.peek(); group; group = tap.groupTurns?.peek()) {
      const head = group.awaitsTurnOf === tap ? this.#headOf(group) : undefined;
      if (head?.state === GROUPED) return head;
      this.#endTurn(tap);
    }
    return undefined;
  }

  /** The tap does not want the head of its next group, which goes to another once the rest is settled. */
  declineTurn(tap: Tap): void {
    const group = this.#endTurn(tap);
    group.owner = undefined;
    this.#advance(group);
  }

  /** The entry, which was its group's head, has gone to the tap. */
  taken(entry: Entry, message: Message, tap: Tap, wasTurn: boolean): void {
    const group = wasTurn ? this.#endTurn(tap) : this.#groupOf(entry);
    if (group.returned?.peek() === entry.position) group.returned.pop();
    else group.fresh.shift();
    group.owner = tap;
    group.out++;
    const { dispatcher } = this.#queue;
    if (dispatcher.taps.size > 1 && !dispatcher.hasOneReader && message.closesGroup) {
      // With no owner, the rest waits until all that is out has been settled, and is then anybody's.
      group.owner = undefined;
      this.#lastOwners.delete(group.key);
    }
    this.#advance(group);
  }

  /** A delivered entry has come back, and is now grouped or waits for its retry. */
  returned(entry: Entry): void {
    const group = this.#groupOf(entry);
    group.out--;
    this.#putInPlace(group, entry);
  }

  retryIsDue(entry: Entry): void {
    entry.state = GROUPED;
    this.#advance(this.#groupOf(entry));
  }

  /** The entry has been removed or set aside, from this state. */
  left(entry: Entry, state: EntryState): void {
    const group = this.#groupOf(entry);
    if (state === DELIVERED) group.out--;
    if (--group.size > 0) {
      this.#advance(group);
      return;
    }
    this.#byKey.delete(group.key);
    if (this.#queue.dispatcher.taps.size < 2) return;
    if (this.#lastOwners.size === REMEMBERED_OWNERS) this.#lastOwners.clear();
    if (group.owner?.isAttached) this.#lastOwners.set(group.key, group.owner);
  }

  /** The tap may have no more messages, so its groups need other owners. */
  release(tap: Tap): void {
    while (tap.groupTurns !== undefined && tap.groupTurns.length > 0) this.declineTurn(tap);
    this.#lastOwners.clear();
  }

  #putInPlace(group: Group, entry: Entry): void {
    const formerHead = this.#headOf(group);
    if (formerHead?.state === READY) formerHead.state = GROUPED;
    group.returned ??= new Heap<number>(Number);
    group.returned.push(entry.position);
    this.#advance(group);
  }

  #advance(group: Group): void {
    if (group.size === group.out) return;
    const { dispatcher, policy } = this.#queue;
    if (group.awaitsTurnOf !== undefined) {
      // The turn may be left over from a head that has gone, and then nothing else would start a round.
      dispatcher.wake();
      return;
    }
    const head = this.#headOf(group);
    if (head?.state !== GROUPED) return;
    const { owner } = group;
    const hasOwner = owner !== undefined && dispatcher.mayServe(owner);
    const isOneAtATime = policy.groupDelivery === "one-at-a-time" || owner?.consumer.options.groupsOneAtATime;
    if (group.out > 0 && (!hasOwner || isOneAtATime)) return;
    if (hasOwner && !dispatcher.hasOneReader) {
      group.awaitsTurnOf = owner;
      owner.groupTurns ??= new Deque();
      owner.groupTurns.push(group);
      dispatcher.wake();
    } else {
      if (group.out === 0) group.owner = undefined;
      head.state = READY;
      dispatcher.becameReady(head, false);
    }
  }

  #headOf(group: Group): Entry | undefined {
    for (;;) {
      const returned = group.returned?.peek();
      const fresh = group.fresh.peek();
      const isReturned = returned !== undefined && (fresh === undefined || returned < fresh);
      const position = isReturned ? returned : fresh;
      if (position === undefined) return undefined;
      const entry = this.#queue.find(position);
      if (entry !== undefined && entry.state !== SET_ASIDE) return entry;
      if (isReturned) group.returned?.pop();
      else group.fresh.shift();
    }
  }

  #endTurn(tap: Tap): Group {
    const group = tap.groupTurns?.shift() as Group;
    group.awaitsTurnOf = undefined;
    return group;
  }

  #groupOf(entry: Entry): Group {
    return this.#byKey.get(entry.group as string) as Group;
  }
}

/** A scheduled message joins its group only when it falls due; one that waits for a retry holds the group up. */
export function isGroupMember(entry: Entry, state: EntryState): boolean {
  return state !== DELAYED || entry.attempts > 0;
}
