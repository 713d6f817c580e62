import { createHash } from "node:crypto";
import type { ProducerListener, Session } from "../../../core/api/index.ts";
import type { Destination } from "../../../message/destination.ts";
import { BrokerError } from "../../../message/errors.ts";
import type { Message } from "../../../message/message.ts";
import { type FieldReader, required } from "../codec/fields.ts";
import { keyOf, type ProducerName } from "../codec/ids.ts";
import type { Structure } from "../codec/layouts.ts";
import type { Diversion } from "../codec/splitter.ts";
import { fromWire } from "../format/destinations.ts";
import { checkCount, checkId } from "../limits.ts";
import type { Link } from "../link.ts";
import type { Identity } from "../login.ts";
import type { Transactions } from "../transactions.ts";
import { cutOutContent, IncomingBody } from "./incoming-body.ts";
import { Outlet } from "./outlet.ts";
import { SendReader } from "./send-reader.ts";

/** What a client adds to the size of each message when it charges its window. */
const WINDOW_OVERHEAD_BYTES = 1024;
/** A longer one is hashed, since the core keeps and stores very many. */
const LONGEST_SEQUENCE_KEY = 256;
const DEAF: ProducerListener = { confirmed() {}, refused() {}, unblocked() {} };

interface KnownProducer {
  readonly id: Structure<"ProducerId">;
  readonly hasWindow: boolean;
  readonly sequenceKey: string;
}

/** A connection's producers and their sends. */
export class Sender {
  readonly #link: Link;
  readonly #session: Session;
  readonly #transactions: Transactions;
  readonly #isFaultTolerant: boolean;
  readonly #user: string | undefined;
  readonly #reader: SendReader;
  readonly #producers = new Map<string, KnownProducer>();
  /** By JMS session, so that one which is held back does not hold the others. */
  readonly #outlets = new Map<number, Outlet>();
  readonly #heldBack = new Set<Outlet>();
  #largeBody: IncomingBody | undefined = undefined;

  constructor(link: Link, session: Session, transactions: Transactions, identity: Identity) {
    this.#link = link;
    this.#session = session;
    this.#transactions = transactions;
    this.#isFaultTolerant = identity.isFaultTolerant;
    this.#user = session.access.principal?.name ?? identity.login.user;
    this.#reader = new SendReader(link, transactions.names);
  }

  /** Infinite while the store is behind with a large body. */
  get backlogBytes(): number {
    if (this.#largeBody?.isBackedUp) return Number.POSITIVE_INFINITY;
    if (this.#heldBack.size === 0) return 0;
    let bytes = 0;
    for (const outlet of this.#heldBack) {
      if (outlet.isHeldBack) bytes += outlet.backlogBytes;
      else this.#heldBack.delete(outlet);
    }
    return bytes;
  }

  addProducer({ producerId, destination, windowSize }: Structure<"ProducerInfo">): void {
    const id = required(producerId, "producer id");
    checkId("A connection id", id.connection);
    checkCount(this.#producers, "producers");
    if (destination !== null) this.checkTargets(fromWire(destination));
    const key = keyOf(id);
    this.#producers.set(key, { id, hasWindow: windowSize > 0, sequenceKey: this.#sequenceKeyOf(key) });
  }

  /** Creates those that are missing, where that is allowed. */
  checkTargets(targets: readonly Destination[]): void {
    this.#session.createProducer(DEAF, targets).close();
  }

  removeProducer(key: string): void {
    const producer = this.#producers.get(key);
    this.#producers.delete(key);
    if (producer === undefined || !this.#isFaultTolerant) return;
    const forget = (): void => this.#session.forgetSequence(producer.sequenceKey);
    const outlet = this.#outlets.get(producer.id.session);
    if (outlet === undefined) forget();
    else outlet.afterSends(forget);
  }

  removeSession(session: number): void {
    for (const [key, { id }] of this.#producers) if (id.session === session) this.removeProducer(key);
    const outlet = this.#outlets.get(session);
    outlet?.afterSends(() => {
      if (this.#outlets.get(session) === outlet) this.#outlets.delete(session);
      outlet.close();
    });
  }

  removeAll(): void {
    for (const { sequenceKey } of this.#isFaultTolerant ? this.#producers.values() : []) {
      this.#session.forgetSequence(sequenceKey);
    }
    this.#producers.clear();
  }

  close(): void {
    for (const outlet of this.#outlets.values()) outlet.close();
  }

  /** For the send that comes next. */
  beginLargeBody(head: Uint8Array, frameBytes: number): Diversion | undefined {
    const content = cutOutContent(head, frameBytes, this.#link.version);
    this.#largeBody = content && new IncomingBody(content, this.#session, () => this.#link.adjustReading());
    return this.#largeBody;
  }

  send(frame: FieldReader): void {
    const reader = this.#reader;
    const body = this.#largeBody;
    this.#largeBody = undefined;
    reader.readHead(frame);
    const producer = required(reader.producer ?? null, "producer id");
    const outlet = this.#outletOf(producer.session);
    try {
      this.#pass(reader.readMessage(frame), body, producer, outlet);
    } catch (error) {
      if (!(error instanceof BrokerError) || error.code === "PROTOCOL_ERROR") throw error;
      body?.abandon();
      this.#transactions.markRollbackOnly(reader.transaction, error);
      this.#link.refuse(reader.request, error);
    }
    if (outlet.isHeldBack) this.#heldBack.add(outlet);
    if (reader.request === undefined)
      this.#reopenWindow(producer, outlet, reader.payloadBytes + (body?.sizeBytes ?? 0));
  }

  #pass(message: Message, body: IncomingBody | undefined, { key }: ProducerName, outlet: Outlet): void {
    const { request, sequence, alsoTo, transaction: name, isCompressed } = this.#reader;
    const mayBeRepeated = this.#isFaultTolerant && sequence > 0 && sequence <= Number.MAX_SAFE_INTEGER;
    const open = name && this.#transactions.get(name);
    if (open !== undefined && (open.work === undefined || (mayBeRepeated && open.isRepeat(key, sequence)))) {
      body?.abandon();
      this.#link.answer(request);
      return;
    }
    if (mayBeRepeated && message.durable) {
      const producer = this.#sequenceKeyOf(key);
      if (name === undefined) message.sequence = { producer, number: sequence };
      // If the answer to a two-phase commit is lost, the client replays the whole branch and commits it again.
      else if (name.xid !== undefined) message.dedupId ??= `${producer}:${sequence}`;
    }
    if (body !== undefined) message.large = body.finish(isCompressed);
    outlet.send(message, request, open?.work, alsoTo);
  }

  /** Anyone who gets a message knows its producer's id, and must not be able to use up that producer's numbers. */
  #sequenceKeyOf(key: string): string {
    const known = this.#producers.get(key)?.sequenceKey;
    if (known !== undefined) return known;
    const whole = this.#user === undefined ? key : `${key} ${this.#user}`;
    return whole.length <= LONGEST_SEQUENCE_KEY ? whole : createHash("sha256").update(whole).digest("base64");
  }

  #reopenWindow({ key }: ProducerName, outlet: Outlet, payloadBytes: number): void {
    const producer = this.#producers.get(key);
    if (!producer?.hasWindow) return;
    const size = WINDOW_OVERHEAD_BYTES + payloadBytes;
    outlet.afterSends(() => this.#link.write({ kind: "ProducerAck", producerId: producer.id, size }));
  }

  #outletOf(session: number): Outlet {
    let outlet = this.#outlets.get(session);
    if (outlet === undefined) {
      checkCount(this.#outlets, "sessions that send");
      outlet = new Outlet(this.#link, this.#session);
      this.#outlets.set(session, outlet);
    }
    return outlet;
  }
}
