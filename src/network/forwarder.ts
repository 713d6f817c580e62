import type { ConsumerListener, Delivery } from "../core/api/index.ts";
import type { Queue } from "../core/queue/queue.ts";
import type { Tap } from "../core/queue/tap.ts";
import { isOpenToAll } from "../core/session/connect-consumer.ts";
import type { QueueConsumer } from "../core/session/consumer.ts";
import type { ClientLabel } from "../core/trace/labels.ts";
import type { VirtualHost } from "../core/virtual-host.ts";
import type { Destination } from "../message/destination.ts";
import type { Message } from "../message/message.ts";
import { destinationFromKey } from "../message/parse-destination.ts";
import type { Selector } from "../selector/index.ts";
import type { Branches } from "./branches.ts";
import { canCross } from "./filter.ts";
import type { ControlOf } from "./frames.ts";
import type { Posted } from "./members.ts";
import type { Neighbour } from "./neighbour.ts";
import type { NoticeOf } from "./notices.ts";
import { pack, writeAddress } from "./parcel.ts";
import { FETCHED } from "./post-office.ts";
import type { Routing } from "./routing.ts";
import { standIn } from "./stand-in.ts";

export interface ForwarderParts {
  readonly host: VirtualHost;
  readonly routing: Routing;
  readonly branches: Branches;
  /** The session id under which other brokers' reply queues are mirrored here. */
  readonly mirrorOwner: number;
}

/** Stands for one demand of another broker: a consumer that comes after all others, and pins what it gets to a link. */
export class Forwarder implements ConsumerListener {
  readonly #parts: ForwarderParts;
  readonly #member: string;
  readonly #notice: NoticeOf<"demand">;
  readonly #label: ClientLabel;
  readonly #selector: Selector | undefined;
  /** The consumers here for whom it has left a message. */
  readonly #deferredTo = new WeakSet<Tap>();
  #consumer: QueueConsumer | undefined = undefined;
  #round = { number: -1, addressText: "", upTo: 0, sent: 0 };
  #lastWay: { readonly destination: Destination; readonly neighbour: Neighbour | undefined } | undefined = undefined;

  constructor(parts: ForwarderParts, { member, notice }: Posted<NoticeOf<"demand">>, label: ClientLabel) {
    this.#parts = parts;
    this.#member = member.name;
    this.#notice = notice;
    this.#label = label;
    this.#selector = parts.host.compileSelector(notice.selector);
  }

  /** For when the paths have changed, or its subscription has come to be here. */
  review(): void {
    this.#lastWay = undefined;
    if (this.#parts.routing.openWayTo(this.#member) === undefined) this.stop();
    else if (this.#consumer === undefined) this.#start();
    else this.#lookAgain();
  }

  credit({ round, upTo }: ControlOf<"credit">): void {
    if (round !== this.#round.number) {
      const addressText = writeAddress({ to: [{ name: this.#member }], round, home: this.#notice.home });
      this.#round = { number: round, addressText, upTo: 0, sent: 0 };
    }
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
    this.#round.sent++;
    this.#parts.host.context.store.atomically(() => {
      neighbour.pin(pack(message, destination, this.#round.addressText));
      delivery.ack();
    });
    if (!neighbour.isCrowded) return;
    this.#consumer?.setPaused(true);
    neighbour.whenRoom(this.#resume);
  }

  closed(): void {
    this.#consumer = undefined;
  }

  stop(): void {
    this.#consumer?.close("unseen");
    this.#consumer = undefined;
  }

  readonly #resume = (): void => this.#consumer?.setPaused(false);

  #start(): void {
    const { host, branches, mirrorOwner } = this.#parts;
    const { queue: key, home, selector } = this.#notice;
    const source = key === undefined ? undefined : destinationFromKey(key);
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
      if (!isOpenToAll(queue) && queue.setup.ownerId !== mirrorOwner) return;
      consumer.tapInto(queue, { isEssential: false, selector: this.#selectorFor(queue) });
    });
    consumer.onDetach(stopWatching);
  }

  #lookAgain(): void {
    this.#resume();
    for (const queue of this.#consumer?.queues ?? []) queue.dispatcher.rewind(this.#consumer?.tapOf(queue) as Tap);
  }

  #selectorFor(queue: Queue): Selector {
    const selector = this.#selector;
    const isNamed = queue.destination.kind === "queue";
    return {
      text: selector?.text ?? "",
      mayDefer: selector?.mayDefer ?? false,
      readsDeliveryCount: selector?.readsDeliveryCount ?? false,
      test: (message, deliveryCount) => {
        if (this.#wayFor(isNamed ? queue.destination : message.destination) === undefined) return false;
        if (message.publisher === FETCHED && this.#isWantedHere(queue, message, deliveryCount)) return false;
        // The count starts afresh on the other broker.
        return selector?.test(message, 0) ?? true;
      },
    };
  }

  #wayFor(destination: Destination): Neighbour | undefined {
    if (this.#lastWay?.destination !== destination) {
      this.#lastWay = { destination, neighbour: this.#parts.routing.openWayTo(this.#member, destination) };
    }
    const { neighbour } = this.#lastWay;
    return neighbour?.link?.lets("receive", destination) ? neighbour : undefined;
  }

  /** A message that was fetched for a consumer here stays while that does, or two busy brokers would swap it for ever. */
  #isWantedHere({ dispatcher }: Queue, message: Message, deliveryCount: number): boolean {
    for (const tap of dispatcher.taps) {
      const { consumer, selector } = tap;
      if (consumer.options.isRemote || consumer.browses) continue;
      if (selector !== undefined && (selector.mayDefer || !selector.test(message, deliveryCount))) continue;
      if (!this.#deferredTo.has(tap)) consumer.onDetach(() => this.#lookAgain());
      this.#deferredTo.add(tap);
      return true;
    }
    return false;
  }
}
