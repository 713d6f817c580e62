import type { Destination } from "../../message/destination.ts";
import type { Message } from "../../message/message.ts";
import type { Queue } from "../queue/queue.ts";
import { EVENT, type OperatorEvent } from "./events.ts";
import { type ClientLabel, NO_LABEL } from "./labels.ts";
import type { TraceRing } from "./ring.ts";

export const IN_TRANSACTION = "in-transaction";

/** What an operator did to one message. */
export interface Intervention {
  readonly messageId: number;
  readonly user?: string | undefined;
  /** Where it went. Its arrival there records itself. */
  readonly to?: Destination | undefined;
}

/** Records what happens to one virtual host's messages. With no ring it records nothing. */
export class Trace {
  readonly ring: TraceRing | undefined;
  readonly hostMark: number;

  constructor(ring: TraceRing | undefined) {
    this.ring = ring;
    this.hostMark = ring?.newHostMark() ?? 0;
  }

  sent(message: Message, client: ClientLabel, isInTransaction: boolean): void {
    const { ring } = this;
    if (ring === undefined) return;
    const { labels } = ring;
    const place = labels.numberOfText(message.destination.key);
    const note = isInTransaction ? labels.numberOfText(IN_TRANSACTION) : NO_LABEL;
    const slot = ring.write(this.hostMark | EVENT.sent, message.id, 0, place, labels.numberOf(client), note);
    ring.setHashes(slot, message.idHash, message.correlationHash);
  }

  /** For a message that has no place in a queue. `event` is one of `EVENT`. */
  ofSend(event: number, { id, destination }: Message, reason?: string): void {
    const { ring } = this;
    ring?.write(this.hostMark | event, id, 0, ring.labels.numberOfText(destination.key), NO_LABEL, this.#text(reason));
  }

  /** The message has a new id, and was made from another. This comes before it is put in a queue. */
  derived({ id, destination }: Message, originalId: number): void {
    this.ring?.write(this.hostMark | EVENT.derived, id, originalId, this.#text(destination.key), NO_LABEL, NO_LABEL);
  }

  /** It has come over a link, from a broker where it had that id. */
  arrived({ id, destination }: Message, link: ClientLabel, idThere: number): void {
    const { ring } = this;
    ring?.write(
      this.hostMark | EVENT.arrived,
      id,
      idThere,
      this.#text(destination.key),
      ring.labels.numberOf(link),
      NO_LABEL,
    );
  }

  placed(queue: Queue, position: number, message: Message): void {
    const { ring } = this;
    if (ring === undefined) return;
    const { labels } = ring;
    const note = labels.numberOfText(message.destination.key);
    const kind = this.hostMark | placement(queue, message, ring.now);
    ring.write(kind, message.id, position, labels.numberOf(queue.label), NO_LABEL, note);
  }

  delivered(queue: Queue, position: number, message: Message, client: ClientLabel): void {
    const { ring } = this;
    if (ring === undefined) return;
    const { labels } = ring;
    const { label } = queue;
    const note = label.isForTopics ? labels.numberOfText(message.destination.key) : NO_LABEL;
    const kind = this.hostMark | EVENT.delivered;
    ring.write(kind, message.id, position, labels.numberOf(label), labels.numberOf(client), note);
  }

  /** As `placed`, `delivered` and an acknowledgement, for a message that went straight to a consumer. */
  passedThrough({ label }: Queue, position: number, { id, destination }: Message, client: ClientLabel): void {
    const { ring, hostMark } = this;
    if (ring === undefined) return;
    const { labels } = ring;
    const place = labels.numberOf(label);
    const sentTo = labels.numberOfText(destination.key);
    const note = label.isForTopics ? sentTo : NO_LABEL;
    ring.write(hostMark | EVENT.queued, id, position, place, NO_LABEL, sentTo);
    ring.write(hostMark | EVENT.delivered, id, position, place, labels.numberOf(client), note);
    ring.write(hostMark | EVENT.acknowledged, 0, position, place, NO_LABEL, NO_LABEL);
  }

  /** For a queue's entry, whose message need not be at hand. `event` is one of `EVENT`. */
  ofEntry(event: number, queue: Queue, position: number, reason?: string, messageId = 0): void {
    const { ring } = this;
    ring?.write(
      this.hostMark | event,
      messageId,
      position,
      ring.labels.numberOf(queue.label),
      NO_LABEL,
      this.#text(reason),
    );
  }

  /** Comes before the change itself. `queue.remove` records nothing of its own. */
  intervened(event: OperatorEvent, queue: Queue, position: number, { messageId, user, to }: Intervention): void {
    const { ring } = this;
    if (ring === undefined) return;
    const place = ring.labels.numberOf(queue.label);
    ring.write(this.hostMark | EVENT[event], messageId, position, place, this.#text(user), this.#text(to?.key));
  }

  #text(text: string | undefined): number {
    return text === undefined || this.ring === undefined ? NO_LABEL : this.ring.labels.numberOfText(text);
  }
}

function placement({ role }: Queue, { deliverAt }: Message, now: number): number {
  if (role === "retained") return EVENT.retained;
  return deliverAt > now ? EVENT.scheduled : EVENT.queued;
}
