import type { Inbox, LargeBodyWriter, Producer, Session, Transaction } from "../core/api/index.ts";
import type { VirtualHost } from "../core/virtual-host.ts";
import type { Destination } from "../message/destination.ts";
import { Message } from "../message/message.ts";
import { parseDestinations } from "../message/parse-destination.ts";
import { drillFormat } from "./format.ts";
import { contentOf } from "./inventory.ts";
import { Change, Violation } from "./ledger/change.ts";
import type { Copy } from "./ledger/copy.ts";
import type { Place } from "./ledger/place.ts";
import { Reader } from "./reader.ts";
import type { Stage } from "./stage.ts";

/** Beyond this a client stops sending and catches up, so that a run's cost stays even. */
const USUAL_BACKLOG = 8;
const LARGE_BODY_ODDS = 50;

export interface Unit {
  readonly transaction: Transaction;
  readonly change: Change;
}

export interface SendOptions {
  /** It is persistent unless this says otherwise. */
  readonly envelope?: Partial<Message>;
  readonly body?: Uint8Array;
  /** Whether it also has a large body. Unless this says, a few do. */
  readonly isLarge?: boolean;
  readonly within?: Unit;
}

export interface Sent {
  readonly change: Change;
  readonly copies: Copy[];
}

const parsed = new Map<string, Destination[]>();

/** One part's session with one run of the broker. It enters all that it does, and is told, in the ledger. */
export class Client {
  readonly session: Session;
  /** For what an operator does. */
  readonly host: VirtualHost;
  readonly #stage: Stage;
  readonly #producer: Producer;
  readonly #unanswered = new Map<number, Change>();
  readonly #readers = new Map<Place, Reader>();
  #unit: Unit | undefined;
  #unsent: LargeBodyWriter | undefined;
  #awaitingSync: (() => void)[] = [];

  constructor(stage: Stage, session: Session, host: VirtualHost) {
    this.#stage = stage;
    this.session = session;
    this.host = host;
    this.#producer = session.createProducer({
      confirmed: (through) => this.#confirmed(through),
      refused: (number, error) => this.#refused(number, error),
      unblocked: () => {},
    });
  }

  /** While a send is held back, it is not known when it will be routed. */
  get isHeldBack(): boolean {
    return this.#producer.heldBytes > 0;
  }

  /** Whether this move should be a send to the place, rather than a turn at consuming from it. */
  feelsLikeSending(place: Place, backlog: number = USUAL_BACKLOG): boolean {
    return !this.isHeldBack && this.#stage.random.below(5) < 3 && place.expected.length < backlog;
  }

  /** Sends to a destination or a composite, and expects a copy in each of the places. */
  send(to: string, places: readonly Place[], options: SendOptions = {}): Sent {
    const { ledger, random } = this.#stage;
    const { envelope, within, body = this.#stage.body(), isLarge = random.oneIn(LARGE_BODY_ODDS) } = options;
    if (!parsed.has(to)) parsed.set(to, parseDestinations(to));
    const [destination, ...alsoTo] = parsed.get(to) as [Destination, ...Destination[]];
    const message = new Message(drillFormat, Buffer.from(body), destination);
    Object.assign(message, { durable: true }, envelope);
    if (isLarge) message.large = this.#upload(body).finish("bytes");

    const change = within?.change ?? new Change(`A send to ${to}`);
    if (ledger.hasStoreFailed && message.durable && places.length > 0) change.isTooLate = true;
    if (within === undefined) this.#unanswered.set(this.#producer.sent + 1, change);
    this.#producer.send(message, within?.transaction, alsoTo.length > 0 ? alsoTo : undefined);
    // As a protocol's read buffer is used again, so that whatever kept the bytes without copying them shows.
    message.bytes.fill(0);
    // One that is refused at once may have no id.
    if (message.id !== 0) ledger.noteId(message.id);

    const copies = places.map((place) => place.add(contentOf(message, body), change));
    for (const copy of copies) {
      copy.sender = within ?? this;
      copy.dueAt = message.deliverAt;
    }
    return { change, copies };
  }

  /** Uploads a large body, or part of one, and abandons the one that it uploaded in this way before. */
  uploadInVain(body: Uint8Array): void {
    this.#unsent?.abandon();
    this.#unsent = this.#upload(body);
    if (!this.#stage.random.oneIn(4)) this.#unsent.finish("bytes");
  }

  /** Its one consumer of the place, which is connected if need be. */
  reader(place: Place): Reader {
    const known = this.#readers.get(place);
    if (known?.isOpen) return known;
    const reader = new Reader(this.#stage, this, place);
    this.#readers.set(place, reader);
    return reader;
  }

  /** One that the ledger expects to be there. */
  inbox(name: string): Inbox {
    const inbox = this.host.inboxes.find("session", name);
    if (inbox === undefined) throw new Violation(`the inbox ${name} is missing`);
    return inbox;
  }

  /** The one that is open, or a new one. */
  transaction(): Unit {
    this.#unit ??= { transaction: this.session.begin(), change: new Change("A transaction") };
    return this.#unit;
  }

  commit(): void {
    const { transaction, change } = this.transaction();
    this.#unit = undefined;
    transaction.commit((error) => {
      if (error) change.didNotHappen("its commit was refused");
      else change.happened("it was committed");
    });
  }

  rollBack(): void {
    this.#unit?.transaction.rollback("requeue");
    this.#unit?.change.didNotHappen("it was rolled back");
    this.#unit = undefined;
  }

  /** Lets go of all that it has taken. */
  retire(): void {
    this.rollBack();
    this.#unsent?.abandon();
    for (const reader of this.#readers.values()) reader.close(true);
    this.sync();
  }

  /** Something other than a send, which counts as confirmed once a later `sync` has been answered. */
  change(name: string): Change {
    const change = new Change(name);
    this.onceSynced(() => change.happened("it was confirmed"));
    return change;
  }

  onceSynced(callback: () => void): void {
    this.#awaitingSync.push(callback);
  }

  sync(): void {
    const callbacks = this.#awaitingSync;
    if (callbacks.length === 0) return;
    this.#awaitingSync = [];
    this.session.afterSync(() => {
      for (const callback of callbacks) callback();
    });
  }

  #upload(body: Uint8Array): LargeBodyWriter {
    const writer = this.session.beginLargeBody(() => {});
    writer.write(body);
    return writer;
  }

  #confirmed(through: number): void {
    for (const [number, change] of this.#unanswered) {
      if (number > through) return;
      this.#unanswered.delete(number);
      change.happened("it was confirmed");
      this.#stage.ledger.confirmedSends++;
    }
  }

  #refused(number: number, error: Error): void {
    this.#unanswered.get(number)?.didNotHappen(`it was refused (${error.message})`);
    this.#unanswered.delete(number);
  }
}
