import type { Destination } from "../../message/destination.ts";
import { BrokerError, quote } from "../../message/errors.ts";
import { matcherFor, PatternTree } from "../../message/pattern-tree.ts";
import type { EntryTable } from "../entries/entry-table.ts";
import { Queue } from "../queue/queue.ts";
import type { QueueDefinition } from "./definitions.ts";
import type { HostContext } from "./host-context.ts";
import { IdleQueues } from "./idle-queues.ts";
import { isHiddenFrom } from "./reserved.ts";
import type { Feed } from "./topic-index.ts";
import { virtualTopicOf } from "./virtual-topics.ts";

interface Watcher {
  readonly pattern: Destination;
  found(queue: Queue): void;
}

/** A virtual host's named queues. */
export class Queues {
  readonly #context: HostContext;
  readonly #idle: IdleQueues;
  readonly #byName = new Map<string, Queue>();
  readonly #watchers = new PatternTree<Watcher>();
  readonly #virtualFeeds = new Map<Queue, Feed>();
  readonly #keptWhenIdle = new WeakSet<Queue>();
  readonly #onDelete: (queue: Queue) => void;

  /** `onDelete` comes within the atomic change that deletes a queue. */
  constructor(context: HostContext, onDelete: (queue: Queue) => void) {
    this.#context = context;
    this.#onDelete = onDelete;
    this.#idle = new IdleQueues(context.scheduler, (queue) => this.delete(queue));
  }

  get count(): number {
    return this.#byName.size;
  }

  all(): Iterable<Queue> {
    return this.#byName.values();
  }

  find(destination: Destination): Queue | undefined {
    return this.#byName.get(destination.name);
  }

  /** Finds the queue, or creates it. */
  open(destination: Destination): Queue {
    return this.#byName.get(destination.name) ?? this.create(destination, !destination.isTemporary, undefined);
  }

  create(destination: Destination, durable: boolean, ownerId: number | undefined): Queue {
    const definition: QueueDefinition = { type: "queue", vhost: this.#context.vhost, destination: destination.key };
    return this.adopt(destination, this.#context.store.createTable(durable ? definition : undefined), ownerId);
  }

  adopt(destination: Destination, table: EntryTable, ownerId?: number): Queue {
    const { host, policies, topics } = this.#context;
    const queue = new Queue(this.#context, { host, destination, table, ownerId, policy: policies.for(destination) });
    this.#byName.set(destination.name, queue);
    const virtualTopic = virtualTopicOf(destination);
    // A virtual topic's queue stands for a subscription, and has to stay to collect.
    if (virtualTopic !== undefined) {
      const feed = { topics: [virtualTopic], queue };
      this.#virtualFeeds.set(queue, feed);
      topics.add(feed);
    }
    this.reviewIdleness(queue);
    for (const watcher of this.#watchers.match(destination.levels)) {
      if (!isHiddenFrom(watcher.pattern, destination)) watcher.found(queue);
    }
    return queue;
  }

  /** For one that a client has declared or bound, and so counts on. */
  keepWhenIdle(queue: Queue): void {
    this.#keptWhenIdle.add(queue);
    this.#idle.forget(queue);
  }

  /** Decides, by the settings as they are now, whether it goes once it is idle. */
  reviewIdleness(queue: Queue): void {
    const isDeclared = this.#context.policies.declared.has(queue.destination.key);
    const stays = isDeclared || this.#virtualFeeds.has(queue) || this.#keptWhenIdle.has(queue);
    this.#idle.forget(queue);
    if (queue.table.durable && !stays) this.#idle.watch(queue);
  }

  delete(queue: Queue): void {
    const { store, topics } = this.#context;
    const feed = this.#virtualFeeds.get(queue);
    if (feed !== undefined) topics.delete(feed);
    this.#virtualFeeds.delete(queue);
    this.#byName.delete(queue.destination.name);
    this.#idle.forget(queue);
    store.atomically(() => {
      this.#onDelete(queue);
      queue.delete(new BrokerError("DESTINATION_DELETED", `Queue ${quote(queue.destination.name)} was deleted.`));
    });
  }

  matching(pattern: Destination): Queue[] {
    if (!pattern.isPattern) return [...(this.find(pattern)?.alone ?? [])];
    const matches = matcherFor(pattern.levels);
    return [...this.all()].filter(
      ({ destination }) => matches(destination.levels) && !isHiddenFrom(pattern, destination),
    );
  }

  /** Reports each queue that matches, now or later, until the returned function is called. */
  watch(pattern: Destination, found: (queue: Queue) => void): () => void {
    const watcher = { pattern, found };
    for (const queue of this.matching(pattern)) found(queue);
    this.#watchers.add(pattern.levels, watcher);
    return () => this.#watchers.delete(pattern.levels, watcher);
  }
}
