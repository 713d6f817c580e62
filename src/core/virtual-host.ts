import type { Destination } from "../message/destination.ts";
import { writtenByNewerVersion } from "../message/errors.ts";
import { destinationFromKey } from "../message/parse-destination.ts";
import { compileSelector, type Selector } from "../selector/index.ts";
import { ClientIds } from "./client-ids.ts";
import type { CoreContext } from "./context.ts";
import { DeclaredQueues } from "./declared/declared-queues.ts";
import type { EntryTable } from "./entries/entry-table.ts";
import { ConfiguredTopology } from "./exchanges/configured-topology.ts";
import { Exchanges } from "./exchanges/exchanges.ts";
import { HostInboxes } from "./inboxes/inboxes.ts";
import { OwnSettings } from "./live/own-settings.ts";
import { Transition } from "./live/transition.ts";
import { Activity } from "./monitor/activity.ts";
import { Advisories } from "./monitor/advisories.ts";
import { Policies } from "./policy.ts";
import type { Queue } from "./queue/queue.ts";
import type { QueueHost } from "./queue/queue-setup.ts";
import type { Definition } from "./routing/definitions.ts";
import { Duplicates } from "./routing/duplicates.ts";
import type { HostContext } from "./routing/host-context.ts";
import { Moves } from "./routing/moves.ts";
import { Outboxes } from "./routing/outboxes.ts";
import { Planner } from "./routing/planner.ts";
import { Queues } from "./routing/queues.ts";
import { Retained } from "./routing/retained.ts";
import { Router } from "./routing/router.ts";
import { Sequences } from "./routing/sequences.ts";
import { Subscriptions } from "./routing/subscriptions.ts";
import { Targets } from "./routing/targets.ts";
import { Temporaries } from "./routing/temporaries.ts";
import { TopicIndex } from "./routing/topic-index.ts";
import type { AnySettings, HostSettings } from "./settings.ts";
import { Trace } from "./trace/trace.ts";
import { BranchRegistry } from "./xa/branch-registry.ts";

/** One namespace of destinations, subscriptions and client ids. */
export class VirtualHost {
  readonly context: HostContext;
  readonly queues: Queues;
  readonly declared: DeclaredQueues;
  readonly exchanges: Exchanges;
  readonly subscriptions: Subscriptions;
  readonly inboxes: HostInboxes;
  readonly temporaries: Temporaries;
  readonly outboxes: Outboxes;
  readonly retained: Retained;
  readonly duplicates: Duplicates;
  readonly sequences: Sequences;
  readonly branches: BranchRegistry;
  readonly clientIds: ClientIds;
  readonly targets: Targets;
  readonly planner: Planner;
  readonly router: Router;
  readonly ownSettings: OwnSettings;
  readonly topology: ConfiguredTopology;
  readonly transition = new Transition(this);
  #settings: HostSettings;

  constructor(core: CoreContext, name: string, settings: HostSettings) {
    const policies = new Policies(settings);
    // Queues need the moves, which need the queues; none is made before this constructor has returned.
    const host: QueueHost = {
      bury: (queue, message, death) => moves.bury(queue, message, death),
      sendOn: (queue, entry, message) => moves.sendOn(queue, entry, message),
    };
    const context: HostContext = {
      ...core,
      vhost: name,
      policies,
      topics: new TopicIndex(policies),
      host,
      abroad: undefined,
      trace: new Trace(core.traceRing),
      activity: new Activity(core),
      advisories: new Advisories(core, name),
    };
    this.context = context;
    this.#settings = settings;
    this.ownSettings = new OwnSettings(context);
    this.queues = new Queues(context, (queue) => {
      this.declared.forget(queue);
      this.ownSettings.delete(queue.destination);
      this.exchanges.unbindQueue(queue);
    });
    this.declared = new DeclaredQueues(context, this.queues);
    this.exchanges = new Exchanges(context);
    this.topology = new ConfiguredTopology(this.exchanges, this.queues);
    this.outboxes = new Outboxes(context);
    this.retained = new Retained(context);
    this.duplicates = new Duplicates(context);
    this.sequences = new Sequences(context);
    this.subscriptions = new Subscriptions(context, this.retained);
    this.temporaries = new Temporaries(context, this.queues);
    this.clientIds = new ClientIds(context.scheduler);
    this.targets = new Targets(context, this);
    this.planner = new Planner(context, this.queues, this.targets, this.exchanges);
    this.inboxes = new HostInboxes(context, this.retained, this.targets);
    this.router = new Router(context, this);
    this.branches = new BranchRegistry({ context, router: this.router });
    const moves = new Moves(context, this.planner, this.router);
  }

  /** Gives a recovered table back to its owner. */
  recover(definition: Definition, table: EntryTable): void {
    if (definition.type === "queue") this.queues.adopt(destinationFromKey(definition.destination), table);
    else if (definition.type === "subscription") this.subscriptions.recover(definition, table);
    else if (definition.type === "inbox") this.inboxes.adopt(definition, table);
    else if (definition.type === "prepared") this.branches.adopt(definition, table);
    else if (definition.type === "retained") this.retained.adopt(table);
    else if (definition.type === "scheduled") this.planner.adoptScheduled(table);
    else if (definition.type === "outbox") this.outboxes.adopt(definition, table);
    else throw writtenByNewerVersion("a kind of queue");
  }

  /** Follows the recovery of the last table. */
  start(): void {
    this.subscriptions.resumeBackfills();
    this.#openDeclaredQueues();
    this.declared.start();
    this.exchanges.start(this.queues);
    this.topology.apply(this.#settings);
    this.branches.start(this.everyQueue());
    this.context.advisories.start(this.planner);
  }

  differsFrom(settings: HostSettings): boolean {
    return JSON.stringify(settings) !== JSON.stringify(this.#settings);
  }

  reconfigure(settings: HostSettings): void {
    if (this.differsFrom(settings)) {
      this.#settings = settings;
      this.context.policies.configure(settings);
      this.transition.begin();
    }
    this.#openDeclaredQueues();
    this.topology.apply(settings);
  }

  /** Replaces the settings that one destination has of its own, and so declares it. */
  giveSettings(destination: Destination, settings: AnySettings): Promise<void> {
    this.context.store.atomically(() => {
      const queue = destination.kind === "queue" ? this.queues.open(destination) : undefined;
      this.ownSettings.set(destination, settings, queue?.table.durable ?? true);
    });
    this.transition.begin(destination);
    return this.transition.finished;
  }

  #openDeclaredQueues(): void {
    for (const destination of this.context.policies.declared.values()) {
      if (destination.kind === "queue") this.queues.open(destination);
    }
  }

  compileSelector(text: string | undefined): Selector | undefined {
    return compileSelector(text ?? "", this.context.xpath);
  }

  /** Those that can have consumers. */
  *everyQueue(): Iterable<Queue> {
    yield* this.queues.all();
    for (const subscription of this.subscriptions.all()) yield subscription.queue;
    for (const inbox of this.inboxes.all()) yield inbox.queue;
  }
}
