import { Deque } from "../../message/deque.ts";
import { BrokerError } from "../../message/errors.ts";
import { POSITION_PROPERTY } from "../../message/replay-start.ts";
import { integerOf } from "../../protocols/amqp10/codec/field-types.ts";
import { headersOf, RELEASED, SectionReader } from "../../protocols/amqp10/codec/index.ts";
import type { Connection } from "../amqp/connection.ts";
import { type Incoming, ReceiverLink, type ReceiverListener } from "../amqp/receiver-link.ts";
import type { StandardSchema } from "../api/destinations.ts";
import type { Message } from "../api/message.ts";
import type { Line, LineWatcher } from "../line.ts";
import { deferred, ignore } from "../promises.ts";
import { Delivery, type DeliveryOwner } from "./delivery.ts";
import { ReceivedMessage } from "./received-message.ts";
import { linkRequest, type Source } from "./source.ts";
import { Waiters } from "./waiters.ts";

export interface ReceiverHooks {
  /** Nobody is waiting, and the application holds none of its messages. */
  idle(): void;
  gone(): void;
  /** A message has been passed over, because it does not meet the schema. */
  invalid(cause: Error): void;
}

/**
 * Asks the broker for as many messages as the application wants, and hands them out. Once stopped, it keeps its link
 * until the application has settled what it holds. After a lost connection it goes on with a link on the next.
 */
export class Receiver implements ReceiverListener, DeliveryOwner, LineWatcher {
  readonly line: Line;
  /** Absent while the client is reconnecting. */
  link: ReceiverLink | undefined = undefined;
  /** Why it has ended by itself. */
  failure: BrokerError | undefined = undefined;
  backoff: DeliveryOwner["backoff"] = undefined;
  readonly #hooks: ReceiverHooks;
  readonly #attached = deferred();
  readonly #waiters = new Waiters(() => this.#adjustCredit());
  readonly #prefetched = new Deque<Incoming>();
  readonly #held = new Set<Delivery>();
  #source: Source;
  /** Where a replay has got to. */
  #latestBytes: Uint8Array | undefined = undefined;
  #prefetch = 0;
  #hasFetchedAhead = false;
  /** How many more messages it may hand out. */
  #allowance: number;
  #isDraining = false;
  #stopped: Promise<void> | undefined;
  #isQuiet = false;

  constructor(line: Line, source: Source, limit: number, hooks: ReceiverHooks) {
    this.line = line;
    this.#source = source;
    this.#allowance = limit;
    this.#hooks = hooks;
    const connection = line.current();
    if (connection !== undefined) this.#attach(connection);
    line.watchers.add(this);
  }

  /** Resolves when the broker first has it. */
  get attached(): Promise<void> {
    return this.#attached.promise;
  }

  get hasPrefetched(): boolean {
    return this.#prefetched.length > 0;
  }

  get isIdle(): boolean {
    return this.#waiters.count === 0 && this.#held.size === 0;
  }

  get isUsable(): boolean {
    return this.#stopped === undefined && this.failure === undefined;
  }

  /** From the next `take` on, it keeps this many messages ready. */
  setPrefetch(prefetch: number): void {
    this.#prefetch = prefetch;
    this.#hasFetchedAhead ||= prefetch > 0;
  }

  /** Gives `undefined` when the time is up, the limit has been reached or it has been stopped. */
  take(timeoutMs: number, signal?: AbortSignal): Message | Promise<Message | undefined> | undefined {
    const { schema } = this.#source;
    return schema === undefined ? this.#take(timeoutMs, signal) : this.#takeValid(schema, timeoutMs, signal);
  }

  /** One that does not meet the schema never will, so it is dead-lettered. */
  async #takeValid(schema: StandardSchema, timeoutMs: number, signal: AbortSignal | undefined) {
    for (let message = await this.#take(timeoutMs, signal); message; message = await this.#take(timeoutMs, signal)) {
      try {
        await ReceivedMessage.applySchema(message, schema);
        return message;
      } catch (error) {
        const delivery = ReceivedMessage.deliveryOf(message) as Delivery;
        const isInvalid = error instanceof BrokerError && error.code === "INVALID_MESSAGE";
        if (isInvalid) void message.reject(error.message);
        else delivery.fail(error, message.deliveryCount);
        // To a worker, a schema that throws is as a handler that does.
        if (!isInvalid && this.backoff === undefined) throw error;
        this.#allowance++;
        this.#hooks.invalid(error as Error);
      }
    }
    return undefined;
  }

  #take(timeoutMs: number, signal: AbortSignal | undefined): Message | Promise<Message | undefined> | undefined {
    signal?.throwIfAborted();
    if (this.#stopped !== undefined || this.#waiters.count >= this.#allowance) return undefined;
    if (this.failure !== undefined) throw this.failure;
    const incoming = this.#prefetched.shift();
    if (incoming === undefined) return this.#waiters.add(timeoutMs, signal);
    const message = this.#handOut(incoming);
    this.#adjustCredit();
    return message;
  }

  /** Takes no more, and gives back what the application has not seen. It never rejects. */
  stop(): Promise<void> {
    this.#stopped ??= this.#windDown();
    return this.#stopped;
  }

  /** Gives back what the application still holds, as seen. */
  abandonHeld(): void {
    for (const delivery of this.#held) delivery.abandon();
  }

  forget(delivery: Delivery): void {
    this.#held.delete(delivery);
    if (this.#isQuiet) this.detachIfDone();
    else if (this.isIdle) this.#hooks.idle();
  }

  async detachIfDone(): Promise<void> {
    if (this.#held.size === 0) await this.link?.detach(this.#source.durable === undefined).catch(ignore);
  }

  delivered(incoming: Incoming): void {
    if (this.#source.from !== undefined) this.#latestBytes = incoming.bytes;
    // A message may come for credit that was taken back while it was on its way. Given back, it could be overtaken.
    const isWanted = this.#stopped === undefined && (incoming.settled || this.#hasFetchedAhead);
    if (this.#waiters.count > 0) this.#waiters.serve(this.#handOut(incoming));
    else if (isWanted) this.#prefetched.push(incoming);
    else this.#giveBack(incoming);
    this.#adjustCredit();
  }

  drained(): void {
    this.#adjustCredit();
  }

  failed(cause: BrokerError): void {
    const isLost = cause === this.link?.session.failure && this.line.resumes;
    // A browser would start again from the top, and a temporary queue has ended.
    const { browse, temporary } = this.#source;
    if (!isLost || !this.isUsable || browse || temporary) {
      this.fail(cause);
      return;
    }
    this.link = undefined;
    this.#isDraining = false;
    this.#held.clear();
    // The broker takes back what it has not heard of. The rest it has forgotten, so only we have it.
    for (let left = this.#prefetched.length; left > 0; left--) {
      const incoming = this.#prefetched.shift() as Incoming;
      if (incoming.settled) this.#prefetched.push(incoming);
    }
    this.#adjustCredit();
  }

  resume(connection: Connection): void {
    const position =
      this.#latestBytes && headersOf(new SectionReader(this.#latestBytes)).properties.get(POSITION_PROPERTY);
    if (position !== undefined) this.#source = { ...this.#source, from: String((integerOf(position) ?? 0) + 1) };
    try {
      this.#attach(connection);
      this.#adjustCredit();
    } catch (error) {
      if (error !== connection.sessions.main.failure) this.fail(error as BrokerError);
    }
  }

  fail(cause: BrokerError): void {
    this.failure ??= cause;
    this.line.watchers.delete(this);
    this.#attached.reject(cause);
    this.#waiters.dismiss(cause);
    this.#hooks.gone();
  }

  #attach({ sessions }: Connection): void {
    const { stream } = this.#source;
    const session = stream ? sessions.beginForStreaming() : sessions.main;
    this.link = new ReceiverLink(session, linkRequest(session, this.#source), stream, this);
    this.link.attached.then(this.#attached.resolve, ignore);
  }

  #handOut(incoming: Incoming): Message {
    const delivery = new Delivery(this, incoming);
    if (!incoming.settled || incoming.large !== undefined) this.#held.add(delivery);
    this.#allowance--;
    return new ReceivedMessage(delivery, incoming.bytes, this.#source.address);
  }

  #giveBack({ link, deliveryId, settled, large }: Incoming): void {
    large?.discard(new BrokerError("CLOSED", "The message has been given back."));
    if (!settled && link.failure === undefined) link.settle(deliveryId, RELEASED);
  }

  #adjustCredit(): void {
    const { link } = this;
    if (link === undefined && this.isUsable) {
      this.#waiters.dismissOverdue(this.line.failure);
      if (this.isIdle) this.#hooks.idle();
    }
    if (link === undefined || !this.isUsable || (this.#isDraining && link.credit > 0)) return;
    if (this.#isDraining) this.#waiters.endDrain();
    this.#isDraining = this.#waiters.beginDrain();

    const ready = this.#prefetched.length;
    const wanted = Math.min(Math.max(this.#waiters.count, this.#prefetch - ready), this.#allowance - ready);
    const isLow = link.credit < this.#waiters.count || ready + link.credit <= this.#prefetch / 2;
    if (this.#isDraining || link.credit > wanted || (isLow && link.credit < wanted)) {
      link.setCredit(wanted, this.#isDraining);
      // The loop may not pause before it has run dry, and the broker should be at work by then.
      if (ready > 0) link.session.outbox.flush();
    }
    if (this.isIdle) this.#hooks.idle();
  }

  async #windDown(): Promise<void> {
    this.#waiters.dismiss();
    const { link } = this;
    if (link === undefined) return this.fail(new BrokerError("CLOSED", "The consumer has been closed."));
    // The credit goes first, or what is given back would come straight here again.
    const quiet = link.stopFlow();
    while (this.hasPrefetched) this.#giveBack(this.#prefetched.shift() as Incoming);
    await quiet;
    this.#isQuiet = true;
    await (this.#held.size === 0 ? this.detachIfDone() : link.session.outbox.flushed());
  }
}
