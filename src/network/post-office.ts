import type { Delivery } from "../core/api/index.ts";
import { fillTemplate } from "../core/policy.ts";
import type { Queue } from "../core/queue/queue.ts";
import { asDeadLetter } from "../core/routing/dead-letter.ts";
import { post } from "../core/routing/posting.ts";
import { shapedFor, withLastValueKey } from "../core/routing/shaping.ts";
import { queuesWanting } from "../core/routing/topic-index.ts";
import { EVENT } from "../core/trace/events.ts";
import type { VirtualHost } from "../core/virtual-host.ts";
import type { Destination } from "../message/destination.ts";
import type { Message } from "../message/message.ts";
import { destinationFromKey } from "../message/parse-destination.ts";
import { describeError } from "../system/describe-error.ts";
import type { Branches } from "./branches.ts";
import type { Demands } from "./demands.ts";
import { isForReplies } from "./filter.ts";
import { type Link, NETWORK_QUEUE } from "./link.ts";
import type { Neighbour } from "./neighbour.ts";
import { type Address, type Addressee, Label, writeAddress } from "./parcel.ts";
import type { Arrival } from "./parcel-codec.ts";
import type { Routing } from "./routing.ts";

/** As the publisher of a message that has been fetched for the consumers here. */
export const FETCHED = "link";

const DEAD_LETTERS = fillTemplate("queue:dlq.{queue}", NETWORK_QUEUE);

/** What becomes of the parcels with one address and destination. */
interface Sorting {
  readonly address: Address;
  readonly destination: Destination;
  readonly here: Addressee | undefined;
  readonly onward: readonly { readonly neighbour: Neighbour; readonly addressText: string }[];
}

/**
 * Puts parcels in their queues, or in the next outboxes. Forwarding, schemas and limits were applied where a message
 * was sent, and are not applied again: no queue refuses a message that has been confirmed.
 */
export class PostOffice {
  readonly #host: VirtualHost;
  readonly #routing: Routing;
  readonly #branches: Branches;
  readonly #demands: Demands;

  constructor(host: VirtualHost, routing: Routing, branches: Branches, demands: Demands) {
    this.#host = host;
    this.#routing = routing;
    this.#branches = branches;
    this.#demands = demands;
  }

  /** To be called within the atomic change that raises the neighbour's mark. */
  receive(arrivals: readonly Arrival[], link: Link, from: Neighbour): void {
    const { store, scheduler, trace, logger } = this.#host.context;
    let sorting: Sorting | undefined;
    for (const { parcel, label } of arrivals) {
      const { id: idThere, destination } = parcel;
      parcel.id = store.nextId();
      parcel.receivedAt = scheduler.lastKnownTime;
      trace.arrived(parcel, from.label, idThere);
      if (sorting?.address !== label.address || sorting.destination !== destination) {
        sorting = this.#sort(label.address, destination);
      }
      // The mark is beyond the whole frame, so the rest of it would never be sent again.
      try {
        if (link.lets("send", destination)) this.#dispatch(parcel, label, sorting);
        else this.#refuse(parcel, label, `The link from ${from.name} may not bring it.`);
      } catch (error) {
        const details = { broker: from.name, destination: destination.key, error: describeError(error) };
        logger.error("A message from another broker cannot be read, and is dropped", details);
      }
    }
  }

  /** For a parcel in an outbox whose link has been deleted. */
  reroute(parcel: Message, delivery: Delivery): void {
    const label = new Label(parcel.label as string);
    this.#host.context.store.atomically(() => {
      this.#dispatch(parcel, label, this.#sort(label.address, parcel.destination));
      delivery.reject();
    });
  }

  /** For a parcel in an outbox whose link may not carry it. */
  turnBack(parcel: Message, delivery: Delivery): void {
    const label = new Label(parcel.label as string);
    this.#host.context.store.atomically(() => {
      if (label.address.round !== undefined) this.#enqueue(label.unpack(parcel), label.address);
      delivery.reject();
    });
    this.#giveCreditBack(label.address, parcel.destination);
  }

  #sort(address: Address, destination: Destination): Sorting {
    const routing = this.#routing;
    const here = address.to.find(({ name }) => name === routing.self);
    const onward = routing.split(address.to, destination).map(([neighbour, to]) => {
      return { neighbour, addressText: writeAddress({ ...address, to }) };
    });
    return { address, destination, here, onward };
  }

  #dispatch(parcel: Message, label: Label, { address, here, onward }: Sorting): void {
    for (const { neighbour, addressText } of onward) neighbour.pin(label.readdressed(parcel, addressText));
    if (address.ends !== undefined) {
      if (here !== undefined) this.#branches.unsubscribe(address.ends);
    } else if (address.round === undefined) {
      if (here !== undefined) this.#publish(label.unpack(parcel), here, label.publisher);
    } else if (onward.length === 0) {
      // If there is no way on, it waits in the queue here for new demand.
      this.#enqueue(label.unpack(parcel), address);
      if (here !== undefined) this.#demands.arrived(address.round);
    }
  }

  #enqueue(message: Message, { home }: Address): void {
    const { destination } = message;
    const { queues, context } = this.#host;
    message.publisher = FETCHED;
    const mayOpen = destination.kind === "queue" && !destination.isPattern && !isForReplies(destination);
    const named = () => (mayOpen ? queues.open(destination) : queues.find(destination));
    const queue = home === undefined ? named() : this.#branches.find(home)?.queue;
    if (queue !== undefined) this.#post(message, queue);
    else if (isForReplies(destination)) context.trace.ofSend(EVENT.unrouted, message);
    else this.#bury(message, "Its subscription is not on this broker.");
  }

  #publish(arrived: Message, { queues: named = [] }: Addressee, publisher: string | undefined): void {
    const { context, queues } = this.#host;
    const audience = context.topics.audienceOf(arrived.destination);
    const message = withLastValueKey(arrived, audience.policy);
    // A named queue is one queue in the whole network, so the publisher's broker has chosen where it is fed.
    const subscribed = queuesWanting(audience, message, publisher).filter(
      ({ destination }) => destination.kind === "topic",
    );
    const fed = named.flatMap((key) => queues.find(destinationFromKey(key)) ?? []);
    if (subscribed.length > 0) post(context.store, message, subscribed, false, false);
    else if (fed.length === 0) context.trace.ofSend(EVENT.unrouted, message);
    for (const queue of fed) this.#post(message, queue);
  }

  #post(message: Message, queue: Queue): void {
    post(this.#host.context.store, shapedFor(queue, message), queue.alone, false, false);
  }

  /** A queue's message has no other copy, so it is kept. */
  #refuse(parcel: Message, label: Label, description: string): void {
    this.#host.context.trace.ofSend(EVENT.refused, parcel, "UNAUTHORIZED");
    if (label.address.round !== undefined) this.#bury(label.unpack(parcel), description);
    this.#giveCreditBack(label.address, parcel.destination);
  }

  #giveCreditBack({ to: [addressee], round }: Address, { key }: Destination): void {
    if (round === undefined || addressee === undefined) return;
    if (addressee.name === this.#routing.self) this.#demands.refused(round, key);
    else this.#routing.send({ type: "refused", to: addressee.name, round, destination: key });
  }

  #bury(message: Message, description: string): void {
    const { context, queues } = this.#host;
    const place = { origin: message.destination, at: context.scheduler.now() };
    const letter = asDeadLetter(message, DEAD_LETTERS, { reason: "unroutable", description }, place);
    post(context.store, letter, queues.open(DEAD_LETTERS).alone, false, true);
  }
}
