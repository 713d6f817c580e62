import type { Destination } from "../../message/destination.ts";
import type { Message } from "../../message/message.ts";
import { destinationFromKey } from "../../message/parse-destination.ts";
import { compileSelector, type Selector, type XPathEvaluator } from "../../selector/index.ts";
import type { SubscriptionInfo } from "../api/session.ts";
import type { EntryTable } from "../entries/entry-table.ts";
import type { Policy, PolicyLookup } from "../policy.ts";
import type { Bounds } from "../queue/limits.ts";
import { Queue } from "../queue/queue.ts";
import type { Store } from "../store.ts";
import type { SubscriptionDefinition } from "./definitions.ts";
import type { HostContext } from "./host-context.ts";
import type { Feed } from "./topic-index.ts";

/** A queue that topics feed. */
export class Subscription implements Feed {
  definition: SubscriptionDefinition;
  readonly topics: readonly Destination[];
  readonly queue: Queue;
  wants: Feed["wants"] = undefined;
  /** A selector that cannot answer while a message is being routed, and is applied on its way out instead. */
  lateSelector: Selector | undefined = undefined;

  constructor(context: HostContext, definition: SubscriptionDefinition, table: EntryTable) {
    this.definition = definition;
    this.topics = definition.topics.map(destinationFromKey);
    const destination = this.topics[0] as Destination;
    const policy = this.policyUnder(context.policies);
    const bounds = table.durable ? undefined : slowSubscriberBounds(policy, context.store);
    const owner = { host: context.host, subscriptionName: definition.name, isUnshared: !definition.shared };
    this.queue = new Queue(context, { ...owner, destination, table, policy, bounds });
    this.select(definition, context.xpath);
  }

  /** For the messages that are published from now on. */
  select(definition: SubscriptionDefinition, xpath: XPathEvaluator): void {
    this.definition = definition;
    const selector = compileSelector(definition.selector ?? "", xpath);
    const { notFrom } = definition;
    const earlySelector = selector?.mayDefer ? undefined : selector;
    const wants = (message: Message, publisher: string | undefined): boolean =>
      (notFrom === undefined || notFrom !== publisher) && earlySelector?.test(message, 0) !== false;
    this.wants = notFrom === undefined && earlySelector === undefined ? undefined : wants;
    this.lateSelector = selector?.mayDefer ? selector : undefined;
  }

  policyUnder(policies: PolicyLookup): Policy {
    const first = this.topics[0] as Destination;
    return this.topics.length > 1 ? policies.forComposite(first) : policies.for(first);
  }

  get isDurable(): boolean {
    return this.queue.table.durable;
  }

  /** On this broker. */
  get hasConsumers(): boolean {
    for (const { consumer } of this.queue.dispatcher.taps) if (!consumer.options.isRemote) return true;
    return false;
  }

  get info(): SubscriptionInfo {
    const { selector, notFrom, shared } = this.definition;
    return { topics: this.topics, selector, noLocal: notFrom !== undefined, shared };
  }

  /** Whether the other definition would choose the same messages. */
  selectsSameAs(other: SubscriptionDefinition): boolean {
    const { topics, selector, notFrom } = this.definition;
    return String(topics) === String(other.topics) && selector === other.selector && notFrom === other.notFrom;
  }
}

/** A topic's own limits come first. Spooling goes on until the subscriber would crowd out everyone else. */
export function slowSubscriberBounds(policy: Policy, store: Store): Bounds | undefined {
  if (Number.isFinite(policy.maxMessages) || Number.isFinite(policy.maxBytes)) return undefined;
  return new SlowSubscriberBounds(policy.slowSubscribers, store);
}

// A class, since an object literal with a getter takes ten times the memory, and every subscriber has one.
class SlowSubscriberBounds implements Bounds {
  readonly maxMessages = Number.POSITIVE_INFINITY;
  readonly whenFull: Bounds["whenFull"];
  readonly warnAtBytes: number;
  readonly #spoolsTo: Store | undefined;

  constructor({ policy: action, backlog }: Policy["slowSubscribers"], store: Store) {
    this.whenFull = action === "drop" ? "drop-oldest" : "disconnect";
    this.warnAtBytes = backlog;
    this.#spoolsTo = action === "spool" ? store : undefined;
  }

  get maxBytes(): number {
    const store = this.#spoolsTo;
    // A full disk is no reason to disconnect one that is only a little behind.
    return store !== undefined && store.spareDiskBytes > this.warnAtBytes ? store.backlogShareBytes : this.warnAtBytes;
  }
}
