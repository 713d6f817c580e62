import { Deque } from "../../message/deque.ts";
import type { Destination } from "../../message/destination.ts";
import { BrokerError } from "../../message/errors.ts";
import type { LargeBody } from "../../message/large-body.ts";
import type { Message } from "../../message/message.ts";
import type { Producer, ProducerListener } from "../api/producer.ts";
import type { Transaction } from "../api/transaction.ts";
import type { CoreContext } from "../context.ts";
import { isAdminAddress } from "../routing/reserved.ts";
import type { Route, Router } from "../routing/router.ts";
import type { IncomingBody } from "../store.ts";
import { SyncWatermark } from "../sync-watermark.ts";
import { EVENT } from "../trace/events.ts";
import type { ClientLabel } from "../trace/labels.ts";
import type { Guard } from "./guard.ts";
import { isDurable } from "./large-send.ts";
import { HELD_OVERHEAD_BYTES, type Leftovers, type WaitingSend } from "./leftovers.ts";
import type { LocalTransaction } from "./transaction.ts";

interface HeldSend extends WaitingSend {
  readonly number: number;
}

export interface ProducerOwner {
  readonly router: Router;
  /** Who "local" is, for no-local subscriptions. */
  readonly publisher: string;
  readonly leftovers: Leftovers;
  readonly guard: Guard;
  readonly client: ClientLabel;
  claimLargeBody(body: LargeBody): IncomingBody | undefined;
  askAdmin(request: Message): void;
  producerClosed(producer: QueueProducer): void;
}

/** Takes one client's sends in order, holds them back while there is no room, and confirms them when they are safe. */
export class QueueProducer implements Producer {
  sent = 0;

  readonly #context: CoreContext;
  readonly #owner: ProducerOwner;
  readonly #listener: ProducerListener;
  readonly #safe: SyncWatermark;
  readonly #held = new Deque<HeldSend>();
  #heldBytes = 0;
  #newestBodyBytes = 0;
  #isConfirmDeferred = false;
  #isClosed = false;

  constructor(context: CoreContext, owner: ProducerOwner, listener: ProducerListener) {
    this.#context = context;
    this.#owner = owner;
    this.#listener = listener;
    this.#safe = new SyncWatermark(context.store, 0, () => this.#confirmSoon());
  }

  get heldBytes(): number {
    return this.#held.length === 0 ? 0 : this.#heldBytes - this.#newestBodyBytes;
  }

  send(sent: Message, transaction?: Transaction, alsoTo?: readonly Destination[]): void {
    const number = ++this.sent;
    if (this.#isClosed) return;
    const body = sent.large && this.#owner.claimLargeBody(sent.large);
    try {
      const { router, guard, client } = this.#owner;
      router.stamp(sent, client, transaction !== undefined);
      if (body?.failure) throw body.failure;
      const message = guard.admit(sent, alsoTo);
      if (transaction !== undefined) {
        guard.access.pace?.count();
        (transaction as LocalTransaction).addSend({ message, alsoTo, publisher: this.#owner.publisher }, body);
        this.#passOver(number);
      } else if (isAdminAddress(message.destination) && alsoTo === undefined) {
        this.#askAdmin(message);
        this.#passOver(number);
      } else if (this.#held.length > 0 || !this.#tryToPost(number, message, alsoTo, body)) {
        this.#hold({ number, message, alsoTo, body });
      }
    } catch (error) {
      if (error instanceof BrokerError) transaction?.markRollbackOnly(error);
      body?.abandon();
      this.#refuse(number, sent, error);
      this.#passOver(number);
    }
  }

  close(heldSends: "keep" | "drop" = "keep"): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.#owner.router.stopWaiting(this.#postHeld);
    while (heldSends === "drop" && this.#held.length > 0) {
      const { message, body } = this.#held.shift() as HeldSend;
      this.#owner.router.trace.ofSend(EVENT.refused, message, "CLOSED");
      body?.abandon();
    }
    this.#postHeld();
    this.#owner.producerClosed(this);
  }

  #askAdmin(request: Message): void {
    this.#owner.askAdmin(request);
    this.#context.store.atomically(() => request.onRouted?.(request, true));
  }

  #hold({ number, message, alsoTo, body }: HeldSend): void {
    if (this.#held.peek()?.message.schemaChecks !== undefined) this.#startChecks(message, alsoTo);
    this.#owner.router.trace.ofSend(EVENT.held, message);
    this.#held.push({ number, message: message.copy(), alsoTo, body });
    this.#heldBytes += message.sizeBytes + HELD_OVERHEAD_BYTES;
    this.#newestBodyBytes = message.large?.sizeBytes ?? 0;
  }

  #tryToPost(
    number: number,
    message: Message,
    alsoTo: readonly Destination[] | undefined,
    body: IncomingBody | undefined,
  ): boolean {
    if (body !== undefined && !isDurable(body, this.#postHeld)) return false;
    const { router, publisher, guard } = this.#owner;
    const { pace } = guard.access;
    if (!this.#isClosed && pace?.holdsBack(this.#postHeld)) return false;
    const mayBePlain = alsoTo === undefined && !this.#isClosed;
    const needsSync = (mayBePlain ? router.postIfPlain(message, publisher) : undefined) ?? this.#route(message, alsoTo);
    if (needsSync === undefined) return false;
    this.#safe.raise(number, needsSync);
    pace?.count();
    body?.abandon();
    return true;
  }

  /** Returns whether the send's confirm has to wait for a sync; or `undefined`, if the send itself has to wait. */
  #route(message: Message, alsoTo: readonly Destination[] | undefined): boolean | undefined {
    const { router, publisher, leftovers } = this.#owner;
    const route = router.route(message, alsoTo, publisher);
    if (!router.hasPassedSchemas(message, this.#postHeld)) return undefined;
    if (!this.#isClosed && this.#waitsForRoom(route)) return undefined;
    if (this.#isClosed && !leftovers.isStopped && router.lacksRoom([route])) {
      this.#leaveHeldBehind();
      return undefined;
    }
    return router.post(route, false);
  }

  // Sends in a row most often need the same schema, and checking only the first in line would idle both threads.
  #startChecks(message: Message, alsoTo: readonly Destination[] | undefined): void {
    const { router, publisher } = this.#owner;
    router.route(message, alsoTo, publisher);
    router.hasPassedSchemas(message, undefined);
  }

  #waitsForRoom(route: Route): boolean {
    const { router } = this.#owner;
    try {
      return router.waitsForRoom([route], this.#postHeld);
    } catch (refusal) {
      router.buryRefused(route);
      throw refusal;
    }
  }

  #leaveHeldBehind(): void {
    const { router, publisher, leftovers } = this.#owner;
    const sends = Array.from({ length: this.#held.length }, () => this.#held.shift() as HeldSend);
    leftovers.add(router, publisher, sends);
  }

  readonly #postHeld = (): void => {
    if (this.#held.length === 0) return;
    for (let next = this.#held.peek(); next; next = this.#held.peek()) {
      let refusal: unknown;
      try {
        this.#owner.guard.checkSend(next.message, next.alsoTo);
        if (!this.#tryToPost(next.number, next.message, next.alsoTo, next.body)) return;
      } catch (error) {
        next.body?.abandon();
        refusal = error;
      }
      this.#held.shift();
      this.#heldBytes -= next.message.sizeBytes + HELD_OVERHEAD_BYTES;
      // Only now, since the listener may close the producer, which deals with all that is still held.
      if (refusal !== undefined) this.#refuse(next.number, next.message, refusal);
    }
    this.#safe.raise(this.sent, false);
    if (!this.#isClosed) this.#listener.unblocked();
  };

  /** For a send that needs no storing. While others are held, the confirm that covers them will cover it. */
  #passOver(number: number): void {
    if (this.#held.length === 0) this.#safe.raise(number, false);
  }

  #refuse(number: number, message: Message, error: unknown): void {
    if (!(error instanceof BrokerError)) throw error;
    this.#owner.router.trace.ofSend(EVENT.refused, message, error.code);
    if (!this.#isClosed) this.#listener.refused(number, error);
  }

  #confirmSoon(): void {
    if (this.#isConfirmDeferred) return;
    this.#isConfirmDeferred = true;
    this.#context.scheduler.defer(this.#confirm);
  }

  readonly #confirm = (): void => {
    this.#isConfirmDeferred = false;
    if (!this.#isClosed) this.#listener.confirmed(this.#safe.reached);
  };
}
