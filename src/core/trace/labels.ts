import type { Destination } from "../../message/destination.ts";
import type { SessionOptions } from "../api/session.ts";
import type { Queue } from "../queue/queue.ts";

/** The protocol in the label of what stands for another broker, whose name is its client id. */
export const LINK_PROTOCOL = "link";
export const NO_LABEL = 0;
// Stale whatever the capacity, and an integer, so that no serial is boxed.
const NEVER_FILED = -(2 ** 30);
/** A longer text takes several slots, so that the slots bound the memory. */
const CHARACTERS_PER_SLOT = 128;
const MAX_REMEMBERED_TEXTS = 4096;

/** What the trace says of a queue, which it may outlive. */
export class QueueLabel {
  serial = NEVER_FILED;
  /** Until it is deleted. */
  queue: Queue | undefined;
  readonly destination: Destination;
  readonly subscription: string | undefined;
  /** It holds topics' messages, so it is a message's topic that says who may see it there. */
  readonly isForTopics: boolean;
  /** For an outbox: the broker that it leads to. */
  readonly neighbour: string | undefined;

  constructor(queue: Queue) {
    this.queue = queue;
    this.destination = queue.destination;
    this.subscription = queue.setup.subscriptionName;
    this.isForTopics = queue.destination.kind === "topic" || queue.role !== undefined;
    this.neighbour = queue.role === "outbox" ? (queue.destination.levels[1] as string) : undefined;
  }

  get characters(): number {
    return this.destination.name.length + (this.subscription?.length ?? 0);
  }
}

/** What the trace says of a connection, which it may outlive. */
export class ClientLabel {
  serial = NEVER_FILED;
  readonly connection: number;
  readonly protocol: string;
  readonly user: string | undefined;
  readonly clientId: string | undefined;
  readonly address: string | undefined;

  constructor(connection: number, options: SessionOptions) {
    this.connection = connection;
    this.protocol = options.protocol;
    this.user = options.user;
    this.clientId = options.clientId;
    this.address = options.remoteAddress;
  }

  describe() {
    const { connection, protocol, user, clientId, address } = this;
    return { connection: String(connection), protocol, user, clientId, address };
  }

  get characters(): number {
    return (this.user?.length ?? 0) + (this.clientId?.length ?? 0);
  }
}

export type Label = QueueLabel | ClientLabel | string;

/**
 * The queues, connections and names that rows refer to by number, in a ring of their own. One that is still in use is
 * filed again when it is half way round, so only those of old rows are lost.
 */
export class Labels {
  readonly #capacity: number;
  readonly #slots: (Label | undefined)[] = [undefined];
  readonly #texts = new Map<string, number>();
  #next = 1;
  #lastText: string | undefined = undefined;
  #lastTextSerial = NEVER_FILED;

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  numberOf(label: QueueLabel | ClientLabel): number {
    if (this.#isStale(label.serial)) label.serial = this.#file(label, label.characters);
    return label.serial;
  }

  numberOfText(text: string): number {
    let serial = text === this.#lastText ? this.#lastTextSerial : (this.#texts.get(text) ?? NEVER_FILED);
    if (this.#isStale(serial)) {
      serial = this.#file(text, text.length);
      if (this.#texts.size === MAX_REMEMBERED_TEXTS) this.#texts.clear();
      this.#texts.set(text, serial);
    }
    this.#lastText = text;
    this.#lastTextSerial = serial;
    return serial;
  }

  /** By the low 32 bits of its number, which are what a row keeps. */
  find(number: number): Label | undefined {
    const age = (this.#next - number) >>> 0;
    return number === NO_LABEL || age > this.#capacity ? undefined : this.#slots[(this.#next - age) % this.#capacity];
  }

  #isStale(serial: number): boolean {
    return 2 * (this.#next - serial) > this.#capacity;
  }

  #file(label: Label, characters: number): number {
    const serial = this.#next;
    this.#slots[this.#next++ % this.#capacity] = label;
    for (let left = characters - CHARACTERS_PER_SLOT; left > 0; left -= CHARACTERS_PER_SLOT) {
      this.#slots[this.#next++ % this.#capacity] = undefined;
    }
    return serial;
  }
}
