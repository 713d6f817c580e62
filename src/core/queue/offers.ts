import type { Message } from "../../message/message.ts";
import type { CoreContext } from "../context.ts";
import { DELIVERED, type Entry } from "../entries/entry.ts";
import { EVENT } from "../trace/events.ts";
import type { Cursor } from "./cursor.ts";
import { hasExpired } from "./expiry.ts";
import type { Groups } from "./groups.ts";
import { Inspected } from "./inspected.ts";
import type { Queue } from "./queue.ts";
import type { Tap } from "./tap.ts";

/** `waiting` means that there may be something for the tap, once a sync, a read or a scan has finished. */
export type Offer = "served" | "nothing" | "waiting";

/** What came of showing one entry to a tap. `gone` means that it is no longer there for anybody. */
type Answer = "served" | "declined" | "gone" | "waiting";

/** Finds the next entry for one tap, and hands it over. */
export class Offers {
  /** How many more entries may be looked at in this turn. */
  stepsLeft = 0;
  readonly #queue: Queue;
  readonly #context: CoreContext;
  #inspected: Inspected | undefined = undefined;

  constructor(queue: Queue, context: CoreContext) {
    this.#queue = queue;
    this.#context = context;
  }

  makeTo(tap: Tap, cursor: Cursor): Offer {
    const queue = this.#queue;
    while (this.stepsLeft-- > 0) {
      const fromCursor = this.#peek(tap, cursor);
      const fromGroup = queue.groups?.peekTurn(tap);
      const isGroupsTurn = fromGroup !== undefined && this.#goesFirst(tap, fromGroup, fromCursor);
      const entry = isGroupsTurn ? fromGroup : fromCursor;
      if (entry === undefined) return fromGroup === undefined ? "nothing" : "waiting";

      const answer = this.#show(tap, entry, isGroupsTurn ? undefined : cursor);
      if (answer === "served" || answer === "waiting") return answer;
      if (answer === "gone") continue;
      if (isGroupsTurn) (queue.groups as Groups).declineTurn(tap);
      else cursor.pass(entry);
    }
    return "waiting";
  }

  endDispatch(): void {
    this.#inspected?.clear();
  }

  // A lone relay may have what is not yet synced, if that is journalled: its own record then comes later in the journal.
  #peek(tap: Tap, cursor: Cursor): Entry | undefined {
    const { dispatcher, gate, groups, table, deliverableEnd } = this.#queue;
    const isLoneRelay = tap.relay !== undefined && tap === dispatcher.loneTap;
    if (!isLoneRelay || gate !== undefined || groups !== undefined) return cursor.peek(deliverableEnd);
    const entry = cursor.peek(table.nextPosition);
    return entry?.journalled ? entry : cursor.peek(deliverableEnd);
  }

  // The tap's own groups may hold up what is newer for one message at a time, and so cannot starve it.
  #goesFirst(tap: Tap, fromGroup: Entry, fromCursor: Entry | undefined): boolean {
    if (fromGroup.position >= this.#queue.deliverableEnd) return false;
    if (fromCursor === undefined) return true;
    if (fromGroup.priority !== fromCursor.priority) return fromGroup.priority > fromCursor.priority;
    return fromGroup.position < fromCursor.position && !tap.tookFromGroup;
  }

  /** `cursor` is the one that found the entry, unless a group offered it. */
  #show(tap: Tap, entry: Entry, cursor: Cursor | undefined): Answer {
    const queue = this.#queue;
    const { store } = this.#context;
    if (hasExpired(queue, entry, this.#context.scheduler)) {
      queue.deadLetter(entry, "expired");
      return "gone";
    }
    if (tap.refused?.has(entry.position)) return "declined";

    const message = this.#read(tap, entry);
    if (message === undefined) {
      if (store.load(entry, queue.dispatcher.wake)) return "waiting";
      queue.setAside(entry);
      return "gone";
    }
    if (tap.consumer.isForbidden(message)) {
      queue.drop(entry, "not-allowed");
      return "gone";
    }
    const matches = tap.selector === undefined || this.#selects(tap, entry, message);
    if (matches === undefined) return "waiting";
    if (matches) return this.#handOver(tap, entry, message, cursor);
    if (queue.destination.kind === "queue" || tap.consumer.options.isRemote) return "declined";
    // A subscription's consumers all have its selector, so none of them wants the message.
    queue.trace.ofEntry(EVENT.dropped, queue, entry.position, "not-selected");
    queue.remove(entry);
    return "gone";
  }

  #read(tap: Tap, entry: Entry): Message | undefined {
    const { store } = this.#context;
    if (tap.selector === undefined || this.#queue.dispatcher.taps.size === 1)
      return store.read(entry, entry.sharers > 1);
    this.#inspected ??= new Inspected();
    const message = this.#inspected.get(entry.position) ?? store.read(entry, entry.sharers > 1);
    this.#inspected.set(entry.position, message);
    return message;
  }

  /** `undefined` until the answer has come. */
  #selects(tap: Tap, entry: Entry, message: Message): boolean | undefined {
    if (tap.verdict !== undefined) {
      if (tap.verdict.matches === undefined || tap.verdict.position === entry.position) return tap.verdict.matches;
      tap.verdict = undefined;
    }
    const answer = tap.selector?.test(message, entry.deliveryCount) ?? true;
    if (typeof answer === "boolean") return answer;
    const verdict: NonNullable<Tap["verdict"]> = { position: entry.position };
    tap.verdict = verdict;
    answer.then((matches) => {
      verdict.matches = matches;
      this.#queue.dispatcher.wake();
    });
    return undefined;
  }

  #handOver(tap: Tap, entry: Entry, message: Message, cursor: Cursor | undefined): Answer {
    const queue = this.#queue;
    const { consumer } = tap;
    const { groups } = queue;
    const isGrouped = groups !== undefined && !consumer.browses && entry.group !== undefined;
    if (isGrouped && cursor !== undefined && groups.withholds(entry, tap)) return "gone";
    const needsMark = entry.journalled && !consumer.browses && tap.relay === undefined;
    if (needsMark && !queue.dispatcher.markAllows(entry, consumer.room)) return "waiting";
    cursor?.pass(entry);
    tap.verdict = undefined;
    if (!consumer.browses) {
      entry.state = DELIVERED;
      this.#inspected?.set(entry.position, undefined);
      queue.counters.delivered++;
      queue.noteChange();
      queue.trace.delivered(queue, entry.position, message, consumer.client);
      tap.tookFromGroup = cursor === undefined;
      if (isGrouped) groups.taken(entry, message, tap, cursor === undefined);
    }
    consumer.take(tap, entry, message);
    return "served";
  }
}
