import type { Queue } from "../core/queue/queue.ts";
import { type Posting, post } from "../core/routing/posting.ts";
import type { Store } from "../core/store.ts";
import { ClientLabel, LINK_PROTOCOL } from "../core/trace/labels.ts";
import type { Message } from "../message/message.ts";
import { OUTBOX_BYTES } from "./limits.ts";
import type { Hello, Link } from "./link.ts";
import type { Mark, Memory } from "./memory.ts";

export function labelFor(store: Store, member: string): ClientLabel {
  return new ClientLabel(store.nextId(), { protocol: LINK_PROTOCOL, clientId: member });
}

/** A broker that this one is linked to, or has been: all that outlasts one connection. */
export class Neighbour {
  readonly name: string;
  readonly outbox: Queue;
  readonly label: ClientLabel;
  /** Messages, since this broker started. */
  readonly counts = { sent: 0, received: 0 };
  link: Link | undefined = undefined;
  /** When the link last came up or went down. */
  since: number;
  lastError: string | undefined = undefined;
  isBeingDeleted = false;
  /** How far the outbox has been sent, and to which run of the neighbour. */
  sentTo = { run: "", position: -1 };
  /** Up to here, non-persistent messages may have reached a run of the neighbour that has left no word of them. */
  doubtfulThrough = -1;
  /** It was refused, for what `hasGoneBack` finds. */
  wasBehind = false;

  readonly #store: Store;
  readonly #memory: Memory;
  readonly #waitingForRoom = new Set<() => void>();
  #mark: Mark | undefined;

  constructor(store: Store, memory: Memory, name: string, outbox: Queue, now: number) {
    this.#store = store;
    this.#memory = memory;
    this.name = name;
    this.outbox = outbox;
    this.label = labelFor(store, name);
    this.since = now;
    this.#mark = memory.get("mark", name);
  }

  get isCrowded(): boolean {
    return this.outbox.table.sizeBytes > OUTBOX_BYTES;
  }

  postingOf(parcel: Message): Posting {
    // It keeps the outbox's positions below the ids to come, which Outboxes relies on.
    this.#store.nextId();
    return { message: parcel, queues: this.outbox.alone };
  }

  /** To be called within the atomic change that takes the message from where it was. The rest is as for `post`. */
  pin(parcel: Message, afterSync = false): boolean {
    return post(this.#store, parcel, this.postingOf(parcel).queues, afterSync, false);
  }

  whenRoom(callback: () => void): void {
    this.#waitingForRoom.add(callback);
  }

  outboxShrank(): void {
    if (this.#waitingForRoom.size === 0 || this.isCrowded) return;
    const callbacks = [...this.#waitingForRoom];
    this.#waitingForRoom.clear();
    for (const callback of callbacks) callback();
  }

  /** The last position that has come from the store with this id. */
  markOf(id: string): number {
    return this.#mark?.id === id ? this.#mark.position : -1;
  }

  /** Whether it would use positions again, as an old copy of its store does, so that news would pass for repeats. */
  hasGoneBack({ id, run, firstId }: Hello): boolean {
    return this.#mark?.run !== run && this.markOf(id) >= firstId;
  }

  /** To be called within the atomic change that stores the messages. */
  raiseMark(mark: Mark, isDurable: boolean): void {
    this.#mark = mark;
    if (isDurable) this.#memory.put(["mark", this.name], this.#mark);
  }
}
