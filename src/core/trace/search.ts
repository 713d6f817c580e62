import type { Destination } from "../../message/destination.ts";
import { destinationFromKey } from "../../message/parse-destination.ts";
import type { Slices } from "../inspect/slices.ts";
import { EVENT, TRACE_EVENTS, type TraceEvent } from "./events.ts";
import { ClientLabel, LINK_PROTOCOL, QueueLabel } from "./labels.ts";
import type { TraceRing } from "./ring.ts";
import { IN_TRANSACTION } from "./trace.ts";

export const MAX_MESSAGES = 100;
const MAX_EVENTS = 2000;
const ROWS_PER_STEP = 8;
const OUTCOMES: ReadonlySet<string> = new Set(["acknowledged", "released", "failed", "rejected"]);
const INTERVENTIONS: ReadonlySet<string> = new Set(["moved", "copied", "deleted", "retried"]);

/** Any that match are followed. */
export interface Wanted {
  readonly ids?: ReadonlySet<number> | undefined;
  /** By a linked broker's name: its ids for messages that it has sent here. */
  readonly idsAt?: ReadonlyMap<string, ReadonlySet<number>> | undefined;
  readonly idHashes?: ReadonlySet<number> | undefined;
  readonly correlationHashes?: ReadonlySet<number> | undefined;
}

export interface FoundEvent {
  readonly at: number;
  readonly event: Exclude<TraceEvent, "queue-deleted"> | "forwarding" | "forwarded";
  readonly messageId: number;
  readonly destination: Destination;
  readonly subscription?: string | undefined;
  readonly client?: ClientLabel | undefined;
  readonly reason?: string | undefined;
  readonly inTransaction?: true | undefined;
  readonly originalId?: number;
  readonly user?: string | undefined;
  readonly to?: string | undefined;
  /** The broker at the other end of the link that it crosses. */
  readonly link?: string | undefined;
}

/** One copy of a message, in one queue. */
export interface Stay {
  readonly messageId: number;
  readonly label: QueueLabel;
  readonly position: number;
  /** The queue; or for a subscription, the message's topic. */
  readonly destination: Destination;
  readonly isVisible: boolean;
  holder: ClientLabel | undefined;
  hasEnded: boolean;
}

/** One pass over the ring, oldest first. It learns each copy's place on the way, and by that knows the rows that have no id. */
export class TraceSearch {
  readonly events: FoundEvent[] = [];
  /** There were more messages or events than it keeps. */
  isCut = false;
  readonly #ring: TraceRing;
  readonly #hostMark: number;
  readonly #wanted: Wanted;
  readonly #maySee: (destination: Destination) => boolean;
  readonly #ids = new Set<number>();
  readonly #begun = new Set<number>();
  readonly #stays = new Map<QueueLabel, Map<number, Stay>>();
  #hasGap = false;

  constructor(ring: TraceRing, hostMark: number, wanted: Wanted, maySee: (destination: Destination) => boolean) {
    this.#ring = ring;
    this.#hostMark = hostMark;
    this.#wanted = wanted;
    this.#maySee = maySee;
    for (const id of wanted.ids ?? []) this.#ids.add(id);
  }

  /** Whether the ring had each message's life from its start. */
  get isComplete(): boolean {
    return !this.#hasGap && this.events.every(({ messageId }) => this.#begun.has(messageId));
  }

  get stays(): Stay[] {
    return [...this.#stays.values()].flatMap((inQueue) => [...inQueue.values()]).filter((stay) => stay.isVisible);
  }

  async run(slices: Slices): Promise<this> {
    const ring = this.#ring;
    let row = ring.start;
    await slices.until(() => {
      // Writers may have overtaken it between slices.
      if (row < ring.start && this.events.length > 0) this.#hasGap = true;
      row = Math.max(row, ring.start);
      for (const end = Math.min(row + ROWS_PER_STEP, ring.end); row < end; row++) this.#read(ring.slotOf(row));
      return row === ring.end;
    });
    return this;
  }

  #read(slot: number): void {
    const code = this.#ring.event(slot, this.#hostMark);
    if (code === EVENT.sent) this.#readSent(slot);
    else if (code === EVENT.arrived) this.#readArrived(slot);
    else if (code < 0 || this.#ids.size === 0) return;
    else if (code === EVENT.derived) this.#readDerived(slot);
    else if (code < EVENT.queued) this.#readOfSend(slot, code);
    else if (code === EVENT["queue-deleted"]) this.#readDeletion(slot);
    else this.#readOfEntry(slot, code);
  }

  #readSent(slot: number): void {
    const ring = this.#ring;
    const { ids, idHashes, correlationHashes } = this.#wanted;
    const messageId = ring.messageId(slot);
    const isWanted =
      ids?.has(messageId) || idHashes?.has(ring.idHash(slot)) || correlationHashes?.has(ring.correlationHash(slot));
    if (!isWanted || !this.#follow(messageId)) return;
    const client = ring.client(slot) as ClientLabel | undefined;
    if (client === undefined) this.#hasGap = true;
    this.#addOfSend(slot, "sent", { client, inTransaction: ring.note(slot) === IN_TRANSACTION || undefined });
  }

  #readArrived(slot: number): void {
    const { ids, idsAt } = this.#wanted;
    const messageId = this.#ring.messageId(slot);
    const originalId = this.#ring.position(slot);
    const link = (this.#ring.client(slot) as ClientLabel | undefined)?.clientId;
    const isWanted = ids?.has(messageId) || idsAt?.get(link ?? "")?.has(originalId);
    if (isWanted && this.#follow(messageId)) this.#addOfSend(slot, "arrived", { originalId, link });
  }

  #readDerived(slot: number): void {
    const messageId = this.#ring.messageId(slot);
    const originalId = this.#ring.position(slot);
    const isWanted = this.#ids.has(originalId) || this.#ids.has(messageId);
    if (isWanted && this.#follow(messageId)) this.#addOfSend(slot, "derived", { originalId });
  }

  #readOfSend(slot: number, code: number): void {
    if (this.#ids.has(this.#ring.messageId(slot)))
      this.#addOfSend(slot, eventOf(code), { reason: this.#ring.note(slot) });
  }

  #readOfEntry(slot: number, code: number): void {
    const ring = this.#ring;
    const stay = this.#stayOf(slot, code);
    if (stay === undefined) return;
    const event = eventOf(code);
    const actor = ring.client(slot);
    if (event === "delivered") stay.holder = actor instanceof ClientLabel ? actor : undefined;
    const client = event === "delivered" || OUTCOMES.has(event) ? stay.holder : undefined;
    if (OUTCOMES.has(event)) stay.holder = undefined;
    if (code >= EVENT.acknowledged) stay.hasEnded = true;

    const link = stay.label.neighbour;
    if (link !== undefined && event === "queued") this.#addOfStay(slot, stay, "forwarding", { link });
    if (link !== undefined && event === "acknowledged") this.#addOfStay(slot, stay, "forwarded", { link });
    // A link is no consumer, though it takes messages as one does.
    if (client?.protocol === LINK_PROTOCOL || (link !== undefined && event === "queued")) return;

    const note = code > EVENT.delivered ? ring.note(slot) : undefined;
    if (!INTERVENTIONS.has(event)) {
      this.#addOfStay(slot, stay, event, { client, reason: note });
      return;
    }
    const to = note !== undefined && this.#maySee(destinationFromKey(note)) ? note : undefined;
    this.#addOfStay(slot, stay, event, { user: actor as string | undefined, to });
  }

  #readDeletion(slot: number): void {
    for (const stay of this.#stays.get(this.#ring.place(slot) as QueueLabel)?.values() ?? []) {
      if (!stay.hasEnded) this.#addOfStay(slot, stay, "dropped", { reason: "queue-deleted" });
      stay.hasEnded = true;
    }
  }

  #stayOf(slot: number, code: number): Stay | undefined {
    const ring = this.#ring;
    const messageId = ring.messageId(slot);
    if (messageId !== 0 && !this.#ids.has(messageId)) return undefined;
    const label = ring.place(slot);
    if (!(label instanceof QueueLabel)) {
      if (messageId !== 0) this.#hasGap = true;
      return undefined;
    }
    const position = ring.position(slot);
    const known = this.#stays.get(label)?.get(position);
    if (known !== undefined || messageId === 0) return known;

    const topic = label.isForTopics && code <= EVENT.delivered ? ring.note(slot) : undefined;
    const destination = topic === undefined ? label.destination : destinationFromKey(topic);
    const isVisible = this.#maySee(destination);
    const stay = { messageId, label, position, destination, isVisible, holder: undefined, hasEnded: false };
    if (this.events.length >= MAX_EVENTS) this.isCut = true;
    else this.#stays.set(label, (this.#stays.get(label) ?? new Map()).set(position, stay));
    return stay;
  }

  #follow(messageId: number): boolean {
    if (this.#ids.size >= MAX_MESSAGES && !this.#ids.has(messageId)) {
      this.isCut = true;
      return false;
    }
    this.#ids.add(messageId);
    this.#begun.add(messageId);
    return true;
  }

  #addOfSend(slot: number, event: FoundEvent["event"], details: Partial<FoundEvent>): void {
    const ring = this.#ring;
    const key = ring.place(slot) as string | undefined;
    if (key === undefined) {
      this.#hasGap = true;
      return;
    }
    const destination = destinationFromKey(key);
    if (!this.#maySee(destination)) return;
    this.#add({ at: ring.at(slot), event, messageId: ring.messageId(slot), destination, ...details });
  }

  #addOfStay(slot: number, stay: Stay, event: FoundEvent["event"], details: Partial<FoundEvent>): void {
    const { messageId, destination, label, isVisible } = stay;
    if (!isVisible) return;
    this.#add({ at: this.#ring.at(slot), event, messageId, destination, subscription: label.subscription, ...details });
  }

  #add(event: FoundEvent): void {
    if (this.events.length < MAX_EVENTS) this.events.push(event);
    else this.isCut = true;
  }
}

function eventOf(code: number): FoundEvent["event"] {
  return TRACE_EVENTS[code] as FoundEvent["event"];
}
