import type { Scheduler, Session } from "../../core/api/index.ts";
import type { Destination, DestinationKind } from "../../message/destination.ts";
import { BrokerError, quote } from "../../message/errors.ts";
import { exchangeAddressOf, namesAnExchange } from "../../message/exchange-address.ts";
import { type Destinations, kindOfRoutingType, parseAddress, temporaryKind } from "./addresses.ts";
import { missingHeader, protocolError } from "./codec/frame.ts";
import { bindQueue, declareIfMissing, namedQueue } from "./declarations.ts";
import { checkIdLength, checkRoom, MAX_SUBSCRIPTIONS, MAX_TEMPORARIES } from "./limits.ts";
import type { Link } from "./link.ts";
import { asksForDurability, readAckMode, readConsumerOptions, readSubscription } from "./subscribe-headers.ts";
import { Subscription, type SubscriptionRequest } from "./subscription.ts";

interface Temporary {
  readonly destination: Destination;
  /** The subscription that `reply-to` made by itself, as RabbitMQ's does. */
  implicit: Subscription | undefined;
  /** Once the client has subscribed, as ActiveMQ's do, it is left to do so. */
  hasBeenSubscribed: boolean;
}

/** A connection's subscriptions, and its names for its temporary destinations. */
export class Subscriptions {
  readonly #link: Link;
  readonly #session: Session;
  readonly #scheduler: Scheduler;
  readonly #hasClientId: boolean;
  // A 1.0 subscription without an id goes by its destination.
  readonly #byId = new Map<string, Subscription>();
  readonly #byNumber = new Map<number, Subscription>();
  readonly #temporaries = new Map<string, Temporary>();
  #lastNumber = 0;
  /** The highest that any subscription now closed was given. */
  #highestPastMessageId = 0;

  constructor(link: Link, session: Session, scheduler: Scheduler, hasClientId: boolean) {
    this.#link = link;
    this.#session = session;
    this.#scheduler = scheduler;
    this.#hasClientId = hasClientId;
  }

  get count(): number {
    return this.#byNumber.size;
  }

  all(): Iterable<Subscription> {
    return this.#byNumber.values();
  }

  withId(id: string): Subscription | undefined {
    return this.#byId.get(id);
  }

  withNumber(number: number): Subscription | undefined {
    return this.#byNumber.get(number);
  }

  /** Whether this connection can have been given the message; it keeps no list of those that it has settled. */
  mayHaveSeen(messageId: number): boolean {
    if (messageId <= this.#highestPastMessageId) return true;
    for (const subscription of this.all()) if (messageId <= subscription.highestMessageId) return true;
    return false;
  }

  resolve(address: string, bareKind: DestinationKind): Destinations {
    if (temporaryKind(address) === undefined) return parseAddress(address, bareKind);
    return [this.#temporary(address).destination];
  }

  subscribe(headers: ReadonlyMap<string, string>): Subscription {
    const address = headers.get("destination");
    if (address === undefined) throw missingHeader("SUBSCRIBE", "destination");
    const id = headers.get("id");
    if (id === undefined && this.#link.version !== "1.0") throw missingHeader("SUBSCRIBE", "id");
    checkIdLength("id", id);
    const key = id ?? address;
    if (this.#byId.has(key)) throw protocolError(`The subscription id ${quote(key)} is in use on this connection.`);
    checkRoom(this.#byId.size, MAX_SUBSCRIPTIONS, "subscriptions");

    const named = this.resolve(address, kindOfRoutingType("subscription-type", headers.get("subscription-type")));
    const sources = named.map((source) => this.#declared(source, headers));
    const options = readConsumerOptions(headers, sources, this.#hasClientId, this.#scheduler.now());
    const temporary = this.#temporaries.get(address);
    if (temporary !== undefined) {
      if (temporary.implicit !== undefined) this.#close(temporary.implicit);
      temporary.implicit = undefined;
      temporary.hasBeenSubscribed = true;
    }
    const exchange = named.find(namesAnExchange);
    const subscription = this.#open({ id, address, ackMode: readAckMode(headers), options, exchange });
    this.#byId.set(key, subscription);
    return subscription;
  }

  unsubscribe(headers: ReadonlyMap<string, string>): void {
    const id = headers.get("id");
    const address = headers.get("destination");
    const leaving = this.#leaving(id, address);
    const sources = leaving[0]?.request.options.sources ?? (address ? parseAddress(address, "topic") : []);
    const exchange = leaving[0]?.request.exchange ?? sources.find(namesAnExchange);
    const queue = exchange && asksForDurability(headers) && namedQueue(exchangeAddressOf(exchange), headers);
    const isOfTopics = exchange === undefined && sources.every((source) => source.kind === "topic");
    const named = isOfTopics ? readSubscription(headers, sources, this.#hasClientId) : undefined;
    if (leaving.length === 0 && !named?.durable && !queue) {
      const given = id ?? address;
      if (given === undefined) throw missingHeader("UNSUBSCRIBE", "id");
      throw new BrokerError("NOT_FOUND", `This connection has no subscription ${quote(given)}.`);
    }
    for (const subscription of leaving) this.#close(subscription);
    if (named?.durable) this.#session.unsubscribe(named);
    if (queue) this.#session.topology.deleteQueue(queue, { ifUnused: true, ifEmpty: false });
  }

  /** For `reply-to:/temp-queue/x`. */
  expectReplies(address: string): Destination {
    const temporary = this.#temporary(address);
    const { destination } = temporary;
    if (destination.kind === "queue" && !temporary.hasBeenSubscribed) {
      const options = { sources: [destination], autoAck: true };
      temporary.implicit ??= this.#open({ id: address, address, ackMode: "auto", options });
    }
    return destination;
  }

  closeAll(): void {
    for (const subscription of this.all()) this.#close(subscription);
  }

  /** What a consumer of `source` reads from. */
  #declared(source: Destination, headers: ReadonlyMap<string, string>): Destination {
    const { topology } = this.#session;
    if (namesAnExchange(source)) return bindQueue(topology, exchangeAddressOf(source), headers);
    declareIfMissing(topology, source, headers);
    return source;
  }

  #leaving(id: string | undefined, address: string | undefined): Subscription[] {
    if (id === undefined) return [...this.#byId.values()].filter(({ request }) => request.address === address);
    const subscription = this.#byId.get(id);
    return subscription === undefined ? [] : [subscription];
  }

  #open(request: SubscriptionRequest): Subscription {
    const subscription = new Subscription(this.#link, this.#session, ++this.#lastNumber, request);
    this.#byNumber.set(subscription.number, subscription);
    return subscription;
  }

  #close(subscription: Subscription): void {
    const key = subscription.request.id ?? subscription.request.address;
    if (this.#byId.get(key) === subscription) this.#byId.delete(key);
    this.#byNumber.delete(subscription.number);
    this.#highestPastMessageId = Math.max(this.#highestPastMessageId, subscription.highestMessageId);
    subscription.close();
  }

  #temporary(address: string): Temporary {
    let temporary = this.#temporaries.get(address);
    if (temporary === undefined) {
      checkIdLength("that names a temporary destination", address);
      checkRoom(this.#temporaries.size, MAX_TEMPORARIES, "temporary destinations");
      const destination = this.#session.createTemporary(temporaryKind(address) ?? "queue");
      temporary = { destination, implicit: undefined, hasBeenSubscribed: false };
      this.#temporaries.set(address, temporary);
    }
    return temporary;
  }
}
