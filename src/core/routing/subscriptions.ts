import type { Destination } from "../../message/destination.ts";
import { BrokerError, quote } from "../../message/errors.ts";
import type { ReplayStart } from "../../message/replay-start.ts";
import type { Selector } from "../../selector/index.ts";
import type { SubscriptionName } from "../api/session.ts";
import type { EntryTable } from "../entries/entry-table.ts";
import type { QueueConsumer } from "../session/consumer.ts";
import type { Guard } from "../session/guard.ts";
import { Abandonment } from "./abandonment.ts";
import { Backfill } from "./backfill.ts";
import type { SubscriptionDefinition } from "./definitions.ts";
import type { HostContext } from "./host-context.ts";
import type { Retained } from "./retained.ts";
import { Subscription } from "./subscription.ts";

/** A virtual host's subscriptions, and the rules of JMS for who may join, replace and delete one. */
export class Subscriptions {
  readonly #context: HostContext;
  readonly #retained: Retained;
  readonly #abandonment: Abandonment;
  readonly #all = new Set<Subscription>();
  readonly #named = new Map<string, Subscription>();

  constructor(context: HostContext, retained: Retained) {
    this.#context = context;
    this.#retained = retained;
    this.#abandonment = new Abandonment(context, (subscription) => this.delete(subscription));
  }

  all(): Iterable<Subscription> {
    return this.#all;
  }

  findDurable(
    { name, global }: SubscriptionName,
    clientId: string | undefined,
    guard: Guard,
  ): Subscription | undefined {
    return this.#find(true, global ? undefined : clientId, name, guard);
  }

  #find(durable: boolean, clientId: string | undefined, name: string, guard: Guard): Subscription | undefined {
    const subscription = this.#named.get(keyOf(durable, clientId, name));
    guard.checkOwner(subscription?.definition.owner, `the subscription ${quote(name)}`);
    return subscription;
  }

  join(consumer: QueueConsumer, topics: readonly Destination[], clientId: string | undefined, publisher: string): void {
    const { subscription: named, selector, noLocal, from } = consumer.options;
    const definition: SubscriptionDefinition = {
      type: "subscription",
      vhost: this.#context.vhost,
      name: named?.name,
      clientId: named?.global ? undefined : clientId,
      topics: topics.map((topic) => topic.key),
      selector: selector?.trim() || undefined,
      notFrom: noLocal ? publisher : undefined,
      shared: named?.shared ?? false,
      owner: consumer.guard.user,
    };
    const subscription = this.#open(definition, named?.durable ?? false, from, consumer.guard);
    this.attend(subscription, consumer, subscription.lateSelector);
  }

  attend(subscription: Subscription, consumer: QueueConsumer, selector: Selector | undefined): void {
    const { queue } = subscription;
    this.#abandonment.end(subscription);
    consumer.tapInto(queue, { isEssential: true, selector });
    consumer.onClose(() => {
      if (queue.dispatcher.taps.size > 0 || queue.isDeleted) return;
      if (subscription.isDurable) this.#abandonment.begin(subscription);
      else this.delete(subscription);
    });
  }

  /** Makes a branch, whose home has gone, a subscription in its own right. */
  promote(subscription: Subscription): void {
    const { store, topics, abroad } = this.#context;
    subscription.definition = { ...subscription.definition, home: undefined };
    store.redefine(subscription.queue.table, { home: undefined });
    topics.add(subscription);
    abroad?.subscriptionChanged(subscription, "created");
    this.reviewExpiry(subscription);
  }

  /** For an operator. It has no consumer yet. */
  createDurable(chosen: Omit<SubscriptionDefinition, "type" | "vhost"> & { readonly name: string }): Subscription {
    if (this.#named.has(keyOf(true, chosen.clientId, chosen.name))) throw inUse(chosen.name, "it is there already");
    const subscription = this.#create({ type: "subscription", vhost: this.#context.vhost, ...chosen }, true, undefined);
    this.#abandonment.begin(subscription);
    return subscription;
  }

  change(subscription: Subscription, changes: Pick<SubscriptionDefinition, "selector" | "owner">): void {
    const { store, topics, xpath } = this.#context;
    if (subscription.hasConsumers)
      throw inUse(subscription.definition.name ?? "", "it has a consumer; close that first");
    topics.delete(subscription);
    subscription.select({ ...subscription.definition, ...changes }, xpath);
    if (subscription.definition.home === undefined) topics.add(subscription);
    store.redefine(subscription.queue.table, changes);
  }

  recover(definition: SubscriptionDefinition, table: EntryTable): void {
    this.#abandonment.begin(this.#add(definition, table));
  }

  /** For a durable one with no consumer: when its `subscriptionExpiry` counts from. */
  abandonedAt(subscription: Subscription): number | undefined {
    return subscription.isDurable && subscription.queue.dispatcher.taps.size === 0
      ? this.#abandonment.since(subscription)
      : undefined;
  }

  /** For when its policy has changed. */
  reviewExpiry(subscription: Subscription): void {
    if (this.abandonedAt(subscription) !== undefined) this.#abandonment.begin(subscription);
  }

  /** Once every table has been recovered, that of the retained messages among them. */
  resumeBackfills(): void {
    for (const subscription of this.#all) Backfill.resume(this.#context, this.#retained, subscription);
  }

  #add(definition: SubscriptionDefinition, table: EntryTable): Subscription {
    const subscription = new Subscription(this.#context, definition, table);
    this.#all.add(subscription);
    if (definition.name !== undefined) {
      this.#named.set(keyOf(table.durable, definition.clientId, definition.name), subscription);
    }
    if (definition.home === undefined) this.#context.topics.add(subscription);
    this.#context.abroad?.subscriptionChanged(subscription, "created");
    return subscription;
  }

  unsubscribe(name: SubscriptionName, clientId: string | undefined, guard: Guard): void {
    const subscription = this.findDurable(name, clientId, guard);
    if (subscription === undefined) {
      throw new BrokerError("NOT_FOUND", `There is no durable subscription named ${quote(name.name)}.`);
    }
    if (subscription.hasConsumers) throw inUse(name.name, "it has a consumer; close that first");
    this.delete(subscription);
  }

  delete(subscription: Subscription): void {
    if (!this.#all.delete(subscription)) return;
    const { name, clientId } = subscription.definition;
    if (name !== undefined) this.#named.delete(keyOf(subscription.isDurable, clientId, name));
    this.#context.topics.delete(subscription);
    this.#context.store.atomically(() => {
      this.#abandonment.end(subscription);
      Backfill.forget(this.#context.store, subscription);
      subscription.queue.delete(new BrokerError("DESTINATION_DELETED", "The subscription was deleted."));
      this.#context.abroad?.subscriptionChanged(subscription, "deleted");
    });
  }

  #open(
    definition: SubscriptionDefinition,
    durable: boolean,
    from: ReplayStart | undefined,
    guard: Guard,
  ): Subscription {
    const { name, clientId } = definition;
    const known = name === undefined ? undefined : this.#find(durable, clientId, name, guard);
    if (known !== undefined && name !== undefined) {
      if (known.definition.shared !== definition.shared) {
        throw inUse(
          name,
          `it exists as ${known.definition.shared ? "a shared" : "an unshared"} one; unsubscribe first`,
        );
      }
      if (known.hasConsumers && !definition.shared) throw inUse(name, "it is not shared, and has a consumer");
      if (known.selectsSameAs(definition)) return known;
      if (known.hasConsumers) throw inUse(name, "its consumers have another topic or selector");
      this.delete(known);
    }
    return this.#create(definition, durable, from);
  }

  #create(chosen: SubscriptionDefinition, durable: boolean, from: ReplayStart | undefined): Subscription {
    const { store, abroad } = this.#context;
    return store.atomically(() => {
      const home = durable ? abroad?.homeFor(chosen) : undefined;
      const definition = home === undefined ? chosen : { ...chosen, home };
      const created = this.#add(definition, store.createTable(durable ? definition : undefined));
      if (home === undefined) Backfill.begin(this.#context, this.#retained, created, from);
      return created;
    });
  }
}

function keyOf(durable: boolean, clientId: string | undefined, name: string): string {
  return JSON.stringify([durable, clientId, name]);
}

function inUse(name: string, cause: string): BrokerError {
  return new BrokerError("IN_USE", `Subscription ${quote(name)} is in use: ${cause}.`);
}
