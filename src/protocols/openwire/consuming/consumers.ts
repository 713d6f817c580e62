import type { ConsumerOptions, Session } from "../../../core/api/index.ts";
import { BrokerError } from "../../../message/errors.ts";
import { type FieldReader, required } from "../codec/fields.ts";
import { keyOf, producerNames } from "../codec/ids.ts";
import type { Structure } from "../codec/layouts.ts";
import { type Destinations, fromWire } from "../format/destinations.ts";
import { checkCount, checkId, MAX_ADVISORY_CONSUMERS } from "../limits.ts";
import type { Link } from "../link.ts";
import type { Transactions } from "../transactions.ts";
import { AckReader } from "./ack-reader.ts";
import { type AckTransaction, acknowledge } from "./acknowledge.ts";
import { Advisories, asksForTemporaries } from "./advisories.ts";
import { Receiver, type ReceiverOwner } from "./receiver.ts";

/** A connection's consumers, by their ids. */
export class Consumers implements ReceiverOwner {
  readonly link: Link;
  readonly session: Session;
  readonly producers = producerNames();
  readonly #transactions: Transactions;
  readonly #ack: AckReader;
  readonly #receivers = new Map<string, Receiver>();
  readonly #advisories = new Map<string, Advisories>();
  #hasAcknowledged = false;

  constructor(link: Link, session: Session, transactions: Transactions) {
    this.link = link;
    this.session = session;
    this.#transactions = transactions;
    this.#ack = new AckReader(link.version, transactions.names);
  }

  get isEmpty(): boolean {
    return this.#receivers.size === 0;
  }

  get haveYetToAcknowledge(): boolean {
    return !this.isEmpty && !this.#hasAcknowledged;
  }

  add(info: Structure<"ConsumerInfo">): void {
    const id = required(info.consumerId, "consumer id");
    const key = keyOf(id);
    // A client that reconnects may say it twice.
    if (this.#receivers.has(key) || this.#advisories.has(key)) return;
    checkId("A connection id", id.connection);
    checkId("A subscription's name", info.subscription);
    checkCount({ size: this.#receivers.size + this.#advisories.size }, "consumers");
    const sources = fromWire(info.destination);
    if (asksForTemporaries(sources)) {
      checkCount(this.#advisories, "consumers of advisories about temporary destinations", MAX_ADVISORY_CONSUMERS);
      this.#advisories.set(key, new Advisories(this.link, this.session, id, sources));
    } else {
      this.#receivers.set(key, this.#createReceiver(id, info, sources));
    }
  }

  find(id: Structure<"ConsumerId"> | null): Receiver | undefined {
    return id === null ? undefined : this.#receivers.get(keyOf(id));
  }

  remove(key: string, lastDelivered: number): void {
    this.#receivers.get(key)?.remove(lastDelivered);
    this.#receivers.delete(key);
    this.#advisories.get(key)?.stop();
    this.#advisories.delete(key);
  }

  /** Those of one JMS session, or of all. */
  removeAll(lastDelivered: number, session?: number): void {
    for (const [key, { id }] of [...this.#receivers, ...this.#advisories]) {
      if (session === undefined || id.session === session) this.remove(key, lastDelivered);
    }
  }

  /** For when the core's session is closed. */
  close(): void {
    for (const receiver of this.#receivers.values()) receiver.forget();
  }

  acknowledge(frame: FieldReader): void {
    const ack = this.#ack;
    ack.read(frame);
    this.#hasAcknowledged = true;
    const { request } = ack;
    try {
      this.#apply(ack);
      if (request !== undefined) this.session.afterSync(() => this.link.answer(request));
    } catch (error) {
      if (!(error instanceof BrokerError)) throw error;
      this.link.refuse(request, error);
    }
  }

  drained(): void {
    this.beforeDelivery();
    for (const receiver of this.#receivers.values()) receiver.adjustFlow();
  }

  beforeDelivery(): void {
    for (const advisories of this.#advisories.values()) advisories.flush();
  }

  evicted(receiver: Receiver): void {
    this.#receivers.delete(keyOf(receiver.id));
  }

  /** After a reconnection a client acknowledges what it was given before, which is no error. */
  #apply(ack: AckReader): void {
    const key = ack.consumer ?? "";
    const receiver = this.#receivers.get(key);
    if (receiver?.browses) {
      receiver.browseOn(ack.count);
      return;
    }
    const name = ack.consumes ? ack.transaction : undefined;
    let transaction: AckTransaction | undefined;
    if (name !== undefined) {
      const open = this.#transactions.get(name);
      if (open.work === undefined || this.#advisories.has(key)) return;
      transaction = { work: open.work, enlistment: this.#transactions.enlistmentOf(name, open) };
    }
    if (receiver !== undefined && acknowledge(ack, receiver.inFlight, transaction, this.link.scheduler)) return;
    const cause = "It acknowledges a message that its consumer no longer has, as happens after a reconnection.";
    transaction?.work.markRollbackOnly(new BrokerError("NOT_FOUND", cause));
  }

  #createReceiver(id: Structure<"ConsumerId">, info: Structure<"ConsumerInfo">, sources: Destinations): Receiver {
    const name = info.subscription;
    const options: ConsumerOptions = {
      sources,
      selector: info.selector?.trim() ? info.selector : undefined,
      noLocal: info.noLocal,
      browse: info.browser,
      exclusive: info.exclusive,
      priority: (info.priority << 24) >> 24,
      subscription: name === null ? undefined : { name, global: false, durable: true, shared: false },
    };
    try {
      if (info.retroactive) return new Receiver(this, id, info, { ...options, from: { position: 0 } });
    } catch (error) {
      // Where no history is kept, a retroactive consumer is an ordinary one.
      if (!(error instanceof BrokerError) || error.code !== "INVALID_DESTINATION") throw error;
    }
    return new Receiver(this, id, info, options);
  }
}
