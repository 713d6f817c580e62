import type { Destination } from "../../message/destination.ts";
import { BrokerError, quote } from "../../message/errors.ts";
import { matcherFor, PatternTree } from "../../message/pattern-tree.ts";
import type { EntryTable } from "../entries/entry-table.ts";
import { Queue } from "../queue/queue.ts";
import type { QueueDefinition } from "./definitions.ts";
import type { HostContext } from "./host-context.ts";
import { IdleQueues } from "./idle-queues.ts";
import { isHiddenFrom } from "./reserved.ts";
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

  constructor(context: HostContext) {
    this.#context = context;
    this.#idle = new IdleQueues(context.scheduler, (queue) => this.delete(queue));
  }

  all(): Iterable<Queue> {
    return this.#byName.values();
  }

  find(destination: Destination): Queue | undefined {
    return this.#byName.get(destination.name);
  }

  /** Finds the queue, or creates it. */
  open(destination: Destination): Queue {
    const known = this.#byName.get(destination.name);
    if (known !== undefined) return known;
    const definition: QueueDefinition = { type: "queue", vhost: this.#context.vhost, destination: destination.key };
    return this.adopt(destination, this.#context.store.createTable(destination.isTemporary ? undefined : definition));
  }

  adopt(destination: Destination, table: EntryTable): Queue {
    const { host, policies, topics } = this.#context;
    const queue = new Queue(this.#context, { host, destination, table, policy: policies.for(destination) });
    this.#byName.set(destination.name, queue);
    const virtualTopic = virtualTopicOf(destination);
    // A virtual topic's queue stands for a subscription, and has to stay to collect.
    if (virtualTopic !== undefined) topics.add({ topics: [virtualTopic], queue });
    else if (table.durable && !policies.declared.has(destination.key)) this.#idle.watch(queue);
    for (const watcher of this.#watchers.match(destination.levels)) {
      if (!isHiddenFrom(watcher.pattern, destination)) watcher.found(queue);
    }
    return queue;
  }

  delete(queue: Queue): void {
    this.#byName.delete(queue.destination.name);
    this.#idle.forget(queue);
    this.#context.topics.delete(queue);
    queue.delete(new BrokerError("DESTINATION_DELETED", `Queue ${quote(queue.destination.name)} was deleted.`));
  }

  matching(pattern: Destination): Queue[] {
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
