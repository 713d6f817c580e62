import { Destination } from "../../message/destination.ts";
import { BrokerError } from "../../message/errors.ts";
import type { Message } from "../../message/message.ts";
import { destinationFromKey } from "../../message/parse-destination.ts";
import type { Inbox, InboxFilter, InboxKind } from "../api/inbox.ts";
import type { EntryTable } from "../entries/entry-table.ts";
import { Queue } from "../queue/queue.ts";
import { Backfill } from "../routing/backfill.ts";
import type { InboxDefinition } from "../routing/definitions.ts";
import type { HostContext } from "../routing/host-context.ts";
import { post } from "../routing/posting.ts";
import type { Retained } from "../routing/retained.ts";
import { slowSubscriberBounds } from "../routing/subscription.ts";
import type { Feed } from "../routing/topic-index.ts";
import type { Json } from "../store.ts";

/** Each is followed by the id of the inbox's table. A filter's key is its topic's. */
export const FILTER_SPACE_PREFIX = "filters ";
export const NOTE_SPACE_PREFIX = "notes ";

export type StoredFilter = { readonly noLocal: boolean; readonly options: Json };

export interface InboxParts {
  readonly context: HostContext;
  readonly retained: Retained;
  /** Throws unless anybody may subscribe to the topic. */
  checkTopic(topic: Destination): void;
  deleted(inbox: QueueInbox): void;
}

/** A queue, the feeds that fill it, and its owner's notes. */
export class QueueInbox implements Inbox {
  readonly kind: InboxKind;
  readonly name: string;
  readonly queue: Queue;
  readonly #parts: InboxParts;
  readonly #feeds = new Map<string, Feed & { readonly filter: InboxFilter }>();
  #notes: Map<string, Json> | undefined = undefined;

  constructor(parts: InboxParts, { kind, name }: InboxDefinition, table: EntryTable) {
    const { context } = parts;
    const destination = new Destination("topic", [`$${kind}s`, name]);
    const policy = context.policies.forOwned(destination);
    const bounds = table.durable ? undefined : slowSubscriberBounds(policy, context.store);
    this.#parts = parts;
    this.kind = kind;
    this.name = name;
    this.queue = new Queue(context, {
      host: context.host,
      subscriptionName: name,
      isUnshared: kind === "session",
      destination,
      table,
      policy,
      bounds,
      keepsWhatWentOut: true,
    });

    for (const [key, stored] of context.store.values(FILTER_SPACE_PREFIX + table.id)) {
      this.#feed({ ...(stored as StoredFilter), topic: destinationFromKey(key) });
    }
    for (const [key, value] of context.store.values(NOTE_SPACE_PREFIX + table.id)) this.#remember(key, value);
  }

  get durable(): boolean {
    return this.queue.table.durable;
  }

  get isDeleted(): boolean {
    return this.queue.isDeleted;
  }

  get maxAbsenceMs(): number {
    return this.queue.policy.subscriptionExpiry;
  }

  *filters(): Iterable<InboxFilter> {
    for (const { filter } of this.#feeds.values()) yield filter;
  }

  subscribe(filter: InboxFilter): void {
    if (this.isDeleted) return;
    const { topic, noLocal, options } = filter;
    this.#parts.checkTopic(topic);
    this.#stopFeed(topic);
    this.#feed(filter);
    this.#store(FILTER_SPACE_PREFIX, topic.key, { noLocal, options } satisfies StoredFilter);
  }

  isLocal({ publisher }: Message): boolean {
    return publisher !== undefined && publisher === this.#owner;
  }

  unsubscribe(topic: Destination): boolean {
    const wasThere = this.#stopFeed(topic);
    if (wasThere) this.#store(FILTER_SPACE_PREFIX, topic.key, undefined);
    return wasThere;
  }

  addRetained(topic: Destination, label: string, done: () => void): number {
    const { context, retained } = this.#parts;
    const onCopied = (): void => context.store.afterSync(() => this.isDeleted || done());
    if (this.isDeleted) return 0;
    return Backfill.begin(context, retained, { queue: this.queue, topics: [topic], label, onCopied });
  }

  add(message: Message, label: string): void {
    if (this.isDeleted) return;
    const copy = message.copy();
    copy.label = label;
    post(this.#parts.context.store, copy, this.queue.alone, true, true);
  }

  notes(): Iterable<[string, Json]> {
    return this.#notes ?? [];
  }

  note(key: string): Json | undefined {
    return this.#notes?.get(key);
  }

  setNote(key: string, value: Json | undefined): void {
    if (this.isDeleted) return;
    if (value === undefined) this.#notes?.delete(key);
    else this.#remember(key, value);
    this.#store(NOTE_SPACE_PREFIX, key, value);
  }

  delete(): void {
    if (this.isDeleted) return;
    this.#parts.context.store.atomically(() => {
      for (const { topic } of this.filters()) this.unsubscribe(topic);
      for (const [key] of this.notes()) this.setNote(key, undefined);
      this.#parts.deleted(this);
      this.queue.delete(new BrokerError("DESTINATION_DELETED", `The ${this.kind} was deleted.`));
    });
  }

  /** As a publisher. */
  get #owner(): string {
    return `client:${this.name}`;
  }

  #feed(filter: InboxFilter): void {
    const notFrom = filter.noLocal ? this.#owner : undefined;
    const { taps } = this.queue.dispatcher;
    const wants = (message: Message, publisher: string | undefined): boolean =>
      (message.durable || !this.durable || taps.size > 0) && (notFrom === undefined || notFrom !== publisher);
    const isChoosy = this.durable || filter.noLocal;
    const feed = {
      topics: [filter.topic],
      queue: this.queue,
      isNoLocal: filter.noLocal,
      wants: isChoosy ? wants : undefined,
      filter,
    };
    this.#feeds.set(filter.topic.key, feed);
    this.#parts.context.topics.add(feed);
  }

  #stopFeed(topic: Destination): boolean {
    const feed = this.#feeds.get(topic.key);
    if (feed !== undefined) this.#parts.context.topics.delete(feed);
    return this.#feeds.delete(topic.key);
  }

  #remember(key: string, value: Json): void {
    this.#notes ??= new Map();
    this.#notes.set(key, value);
  }

  #store(spacePrefix: string, key: string, value: Json | undefined): void {
    if (!this.durable) return;
    const { store } = this.#parts.context;
    const space = spacePrefix + this.queue.table.id;
    if (value === undefined) store.delete(space, key);
    else store.put(space, key, value);
  }
}
