import type { ConsumerListener, Delivery } from "../core/api/index.ts";
import type { Queue } from "../core/queue/queue.ts";
import type { Relay } from "../core/queue/relay.ts";
import type { Tap } from "../core/queue/tap.ts";
import type { QueueConsumer } from "../core/session/consumer.ts";
import type { ClientLabel } from "../core/trace/labels.ts";
import type { VirtualHost } from "../core/virtual-host.ts";
import type { Destination } from "../message/destination.ts";
import type { Message } from "../message/message.ts";
import { destinationFromKey } from "../message/parse-destination.ts";
import type { Selector } from "../selector/index.ts";
import type { Branches } from "./branches.ts";
import { canCross, isForReplies } from "./filter.ts";
import type { ControlOf } from "./frames.ts";
import type { Keepers } from "./keepers.ts";
import type { Member, Posted } from "./members.ts";
import type { Neighbour } from "./neighbour.ts";
import type { NoticeOf } from "./notices.ts";
import { pack, writeAddress } from "./parcel.ts";
import type { Routing } from "./routing.ts";
import { standIn } from "./stand-in.ts";

export interface ForwarderParts {
  readonly host: VirtualHost;
  readonly routing: Routing;
  readonly branches: Branches;
  readonly keepers: Keepers;
  /** The session id under which other brokers' reply queues are mirrored here. */
  readonly mirrorOwner: number;
}

interface Round {
  /** That of the store which numbered it. */
  readonly memberId: string;
  readonly number: number;
  readonly addressText: string;
  upTo: number;
  sent: number;
  /** By key: the destinations that a link on the way has refused. */
  except: ReadonlySet<string> | undefined;
}

/** Stands for one demand of another broker: a consumer that comes after all others, and pins what it gets to a link. */
export class Forwarder implements ConsumerListener, Relay {
  readonly #parts: ForwarderParts;
  readonly #member: Member;
  /** Absent for a subscription. */
  readonly #source: Destination | undefined;
  readonly #notice: NoticeOf<"demand">;
  readonly #label: ClientLabel;
  readonly #selector: Selector | undefined;
  #consumer: QueueConsumer | undefined = undefined;
  #round: Round = { memberId: "", number: -1, addressText: "", upTo: 0, sent: 0, except: undefined };
  #lastWay: { readonly destination: Destination; readonly neighbour: Neighbour | undefined } | undefined = undefined;

  constructor(parts: ForwarderParts, { member, notice }: Posted<NoticeOf<"demand">>, label: ClientLabel) {
    this.#parts = parts;
    this.#member = member;
    this.#source = notice.queue === undefined ? undefined : destinationFromKey(notice.queue);
    this.#notice = notice;
    this.#label = label;
    this.#selector = parts.host.compileSelector(notice.selector);
  }

  /** For when the paths have changed, or its subscription has come to be here. */
  review(): void {
    this.#lastWay = undefined;
    const named = this.#source?.isPattern ? undefined : this.#source;
    if (this.#parts.routing.openWayTo(this.#member.name, named) === undefined) this.stop();
    else if (this.#consumer === undefined) this.#start();
    else this.#lookAgain();
  }

  credit({ round: number, upTo, except }: ControlOf<"credit">): void {
    const { name, id: memberId } = this.#member;
    const last = this.#round;
    // When the way changes, a round's credit can be overtaken by the next's.
    if (memberId === last.memberId && number < last.number) return;
    if (memberId !== last.memberId || number > last.number) {
      const addressText = writeAddress({ to: [{ name }], round: number, home: this.#notice.home });
      this.#round = { memberId, number, addressText, upTo: 0, sent: 0, except: undefined };
      if (last.except !== undefined) this.#lookAgain();
    }
    if (except !== undefined) this.#round.except = new Set(except);
    this.#round.upTo = Math.max(this.#round.upTo, upTo);
    this.#consumer?.setCredit(this.#round.upTo - this.#round.sent);
  }

  deliver(message: Message, delivery: Delivery): void {
    const destination = this.#notice.home === undefined ? delivery.source : message.destination;
    const neighbour = this.#wayFor(destination);
    // A selector that takes its time may answer after the way has closed.
    if (neighbour === undefined) {
      delivery.release();
      return;
    }
    this.#parts.host.context.store.atomically(() => {
      this.#pin(message, destination, neighbour, false);
      delivery.ack();
    });
  }

  /** Its selector has just found the way open. */
  carry(message: Message, { destination }: Queue, afterSync: boolean): boolean {
    return this.#pin(message, destination, this.#wayFor(destination) as Neighbour, afterSync);
  }

  closed(): void {
    this.#parts.keepers.forget(this.#lookAgain);
    this.#consumer = undefined;
  }

  stop(): void {
    this.#consumer?.close("unseen");
    this.closed();
  }

  readonly #resume = (): void => this.#consumer?.setPaused(false);

  #pin(message: Message, destination: Destination, neighbour: Neighbour, afterSync: boolean): boolean {
    this.#round.sent++;
    const needsSync = neighbour.pin(pack(message, destination, this.#round.addressText), afterSync);
    if (neighbour.isCrowded) {
      this.#consumer?.setPaused(true);
      neighbour.whenRoom(this.#resume);
    }
    return needsSync;
  }

  #start(): void {
    const { host, branches } = this.#parts;
    const { home, selector } = this.#notice;
    const source = this.#source;
    const subscription = home === undefined ? undefined : branches.find(home);
    if (subscription === undefined && (source?.kind !== "queue" || !canCross(source))) return;
    const credit = this.#round.upTo - this.#round.sent;
    const options = { sources: source ? [source] : [], selector, credit, priority: Number.MIN_SAFE_INTEGER };
    const consumer = standIn(host.context, this.#label, options, this);
    this.#consumer = consumer;
    if (subscription !== undefined)
      host.subscriptions.attend(subscription, consumer, this.#selectorFor(subscription.queue));
    if (source === undefined) return;
    const stopWatching = host.queues.watch(source, (queue) => {
      if (!this.#mayRead(queue)) return;
      consumer.tapInto(queue, { isEssential: false, selector: this.#selectorFor(queue), relay: this });
    });
    consumer.onDetach(stopWatching);
  }

  /** Of the queues for replies, only the likeness of the one that it names. */
  #mayRead({ destination, setup: { ownerId } }: Queue): boolean {
    if (!isForReplies(destination)) return ownerId === undefined;
    return ownerId === this.#parts.mirrorOwner && this.#source?.isPattern === false;
  }

  readonly #lookAgain = (): void => {
    this.#resume();
    for (const queue of this.#consumer?.queues ?? []) queue.dispatcher.rewind(this.#consumer?.tapOf(queue) as Tap);
  };

  #selectorFor(queue: Queue): Selector {
    const selector = this.#selector;
    const isNamed = queue.destination.kind === "queue";
    return {
      text: selector?.text ?? "",
      mayDefer: selector?.mayDefer ?? false,
      readsDeliveryCount: selector?.readsDeliveryCount ?? false,
      test: (message, deliveryCount) => {
        const destination = isNamed ? queue.destination : message.destination;
        if (this.#wayFor(destination) === undefined || this.#round.except?.has(destination.key)) return false;
        if (this.#parts.keepers.keeps(queue, message, deliveryCount, this.#lookAgain)) return false;
        // The count starts afresh on the other broker.
        return selector?.test(message, 0) ?? true;
      },
    };
  }

  #wayFor(destination: Destination): Neighbour | undefined {
    if (this.#lastWay?.destination !== destination) {
      this.#lastWay = { destination, neighbour: this.#parts.routing.openWayTo(this.#member.name, destination) };
    }
    const { neighbour } = this.#lastWay;
    return neighbour?.link?.lets("receive", destination) ? neighbour : undefined;
  }
}
