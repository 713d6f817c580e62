import type { Destination, DestinationKind } from "../../message/destination.ts";
import { BrokerError } from "../../message/errors.ts";
import type { LargeBody } from "../../message/large-body.ts";
import type { Message, Sequence } from "../../message/message.ts";
import type { Access, Action } from "../api/access.ts";
import type { Consumer, ConsumerListener, ConsumerOptions, Departure } from "../api/consumer.ts";
import type { LargeBodyWriter } from "../api/large-body-writer.ts";
import type { Producer, ProducerListener } from "../api/producer.ts";
import type { Session, SessionListener, SessionOptions, SubscriptionInfo, SubscriptionName } from "../api/session.ts";
import type { Transaction } from "../api/transaction.ts";
import type { TunnelEnd } from "../api/tunnel.ts";
import type { CoreContext } from "../context.ts";
import { CommitMarks } from "../routing/commit-marks.ts";
import { isAdminAddress } from "../routing/reserved.ts";
import type { Router } from "../routing/router.ts";
import type { TemporaryWatcher } from "../routing/temporaries.ts";
import type { IncomingBody } from "../store.ts";
import { ClientLabel } from "../trace/labels.ts";
import type { VirtualHost } from "../virtual-host.ts";
import { SessionBranches } from "./branches.ts";
import { connectConsumer } from "./connect-consumer.ts";
import { QueueConsumer } from "./consumer.ts";
import { FULL_ACCESS, Guard } from "./guard.ts";
import type { Leftovers } from "./leftovers.ts";
import { QueueProducer } from "./producer.ts";
import { SessionTopology } from "./topology.ts";
import { LocalTransaction, type TransactionMemory } from "./transaction.ts";

export interface SessionSetup {
  readonly id: number;
  readonly host: VirtualHost;
  readonly options: SessionOptions;
  readonly listener: SessionListener;
  readonly transactionMemory: TransactionMemory;
  readonly leftovers: Leftovers;
  askAdmin(request: Message): void;
  openTunnel(toPeer: TunnelEnd): TunnelEnd;
  onClose(): void;
}

/** Owns all that one connection has open in the core, so that closing it leaves nothing behind. */
export class CoreSession implements Session {
  readonly id: number;
  readonly options: SessionOptions;
  readonly router: Router;
  readonly publisher: string;
  readonly leftovers: Leftovers;
  readonly guard: Guard;
  readonly openedAt: number;
  readonly consumers = new Set<QueueConsumer>();
  readonly client: ClientLabel;

  readonly #context: CoreContext;
  readonly #setup: SessionSetup;
  readonly #host: VirtualHost;
  #producers: Set<QueueProducer> | undefined = undefined;
  #transactions: Set<LocalTransaction> | undefined = undefined;
  #unsentBodies: Map<LargeBody, IncomingBody> | undefined = undefined;
  #branches: SessionBranches | undefined = undefined;
  #stopWatching: Set<() => void> | undefined = undefined;
  #topology: SessionTopology | undefined = undefined;
  #isClosed = false;

  constructor(context: CoreContext, setup: SessionSetup) {
    this.#context = context;
    this.#setup = setup;
    this.#host = setup.host;
    this.id = setup.id;
    this.openedAt = context.scheduler.now();
    this.options = setup.options;
    this.router = setup.host.router;
    this.leftovers = setup.leftovers;
    this.guard = new Guard(setup.options.access ?? FULL_ACCESS);
    this.client = new ClientLabel(setup.id, setup.options);
    this.publisher = setup.options.clientId === undefined ? `session:${setup.id}` : `client:${setup.options.clientId}`;
  }

  get access(): Access {
    return this.guard.access;
  }

  get topology(): SessionTopology {
    this.#checkOpen();
    this.#topology ??= new SessionTopology(this.#host, this.id, this.guard);
    return this.#topology;
  }

  get branches(): SessionBranches {
    this.#checkOpen();
    this.#branches ??= new SessionBranches(this.#host.branches, this, this.#setup.transactionMemory);
    return this.#branches;
  }

  check(action: Action, destination: Destination): void {
    this.guard.check(action, destination);
  }

  checkOwner(owner: string | undefined, what: string): void {
    this.guard.checkOwner(owner, what);
  }

  /** Its permissions have changed: consumers that they no longer allow are closed. */
  recheck(): void {
    for (const consumer of this.consumers) consumer.recheck();
    this.#topology?.recheck();
  }

  createProducer(listener: ProducerListener, targets: readonly Destination[] = []): Producer {
    this.#checkOpen();
    for (const target of targets) this.guard.check("send", target);
    for (const target of targets) if (!isAdminAddress(target)) this.router.checkTarget(target);
    const producer = new QueueProducer(this.#context, this, listener);
    this.#producers ??= new Set();
    this.#producers.add(producer);
    return producer;
  }

  createConsumer(options: ConsumerOptions, listener: ConsumerListener): Consumer {
    this.#checkOpen();
    this.guard.checkConsumer(options);
    const consumer = new QueueConsumer(this.#context, this, options, listener);
    try {
      connectConsumer(this.#host, this, consumer);
    } catch (error) {
      consumer.close("unseen");
      throw error;
    }
    this.consumers.add(consumer);
    if (!options.polls) this.#announce(consumer);
    this.#host.context.abroad?.consumerOpened(consumer);
    consumer.onClose(() => this.consumers.delete(consumer));
    return consumer;
  }

  begin(whenFailed: "requeue" | "keep" = "requeue"): Transaction {
    this.#checkOpen();
    const transaction = new LocalTransaction(this.#context, this, this.#setup.transactionMemory, whenFailed);
    this.#transactions ??= new Set();
    this.#transactions.add(transaction);
    return transaction;
  }

  get commitMarks(): CommitMarks {
    return new CommitMarks(this.#host.sequences);
  }

  settleCommit(mark: Sequence): boolean {
    return this.commitMarks.settle(this.guard.asOwn(mark));
  }

  forgetSequence(producer: string): void {
    this.#host.sequences.forget(this.guard.producerName(producer));
  }

  beginLargeBody(drained: () => void): LargeBodyWriter {
    this.#checkOpen();
    const incoming = this.#context.store.beginLargeBody(drained);
    this.#unsentBodies ??= new Map();
    this.#unsentBodies.set(incoming.body, incoming);
    return {
      write: (bytes) => incoming.write(bytes),
      finish: (kind) => incoming.finish(kind),
      abandon: () => this.claimLargeBody(incoming.body)?.abandon(),
    };
  }

  claimLargeBody(body: LargeBody): IncomingBody | undefined {
    const incoming = this.#unsentBodies?.get(body);
    this.#unsentBodies?.delete(body);
    return incoming;
  }

  openTunnel(toPeer: TunnelEnd): TunnelEnd {
    this.#checkOpen();
    const end = this.#setup.openTunnel(toPeer);
    this.#stopWatching ??= new Set();
    this.#stopWatching.add(() => end.end());
    return end;
  }

  createTemporary(kind: DestinationKind): Destination {
    this.#checkOpen();
    return this.#host.temporaries.create(kind, this.id);
  }

  claimTemporary(destination: Destination): void {
    this.#checkOpen();
    this.#host.context.abroad?.vacate(destination);
    this.#host.temporaries.claim(destination, this.id);
  }

  watchTemporaries(listener: TemporaryWatcher): () => void {
    this.#checkOpen();
    const stop = this.#host.temporaries.watch(listener);
    this.#stopWatching ??= new Set();
    this.#stopWatching.add(stop);
    return () => this.#stopWatching?.delete(stop) && stop();
  }

  deleteTemporary(destination: Destination): void {
    this.#host.temporaries.delete(destination, this.id);
  }

  findDurableSubscription(name: SubscriptionName): SubscriptionInfo | undefined {
    return this.#host.subscriptions.findDurable(name, this.options.clientId, this.guard)?.info;
  }

  unsubscribe(name: SubscriptionName): void {
    this.#checkOpen();
    this.#host.subscriptions.unsubscribe(name, this.options.clientId, this.guard);
  }

  afterSync(callback: () => void): void {
    this.#context.store.afterSync(() => {
      if (!this.#isClosed) callback();
    });
  }

  close(departure: Departure): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    for (const stop of this.#stopWatching ?? []) stop();
    for (const producer of this.#producers ?? []) producer.close();
    this.#host.branches.sessionClosed(this.id);
    // What a transaction took was seen; whether it is to blame is then judged as for any other delivery.
    for (const transaction of this.#transactions ?? [])
      transaction.rollback(departure === "unseen" ? "requeue" : "keep");
    for (const incoming of this.#unsentBodies?.values() ?? []) incoming.abandon();
    for (const consumer of this.consumers) consumer.close(departure);
    this.#host.temporaries.deleteAllOf(this.id);
    this.#topology?.close();
    this.#setup.onClose();
  }

  /** Closes it, and tells its protocol why. */
  evict(cause: BrokerError): void {
    if (this.#isClosed) return;
    this.close("interrupted");
    this.#setup.listener.closed(cause);
  }

  askAdmin(request: Message): void {
    this.#setup.askAdmin(request);
  }

  producerClosed(producer: QueueProducer): void {
    this.#producers?.delete(producer);
  }

  transactionEnded(transaction: LocalTransaction): void {
    this.#transactions?.delete(transaction);
  }

  #announce(consumer: QueueConsumer): void {
    const { advisories } = this.#host.context;
    const { sources, selector } = consumer.options;
    const details = () => ({ consumer: String(consumer.id), sources: sources.map(({ key }) => key), selector });
    advisories.aboutClient("consumer.opened", this.client, details);
    consumer.onClose(() => advisories.aboutClient("consumer.closed", this.client, details));
  }

  #checkOpen(): void {
    if (this.#isClosed) throw new BrokerError("CLOSED", "The session is closed.");
  }
}
