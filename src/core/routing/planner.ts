import { Destination } from "../../message/destination.ts";
import { BrokerError, quote } from "../../message/errors.ts";
import {
  exchangeAddressOf,
  exchangeDestination,
  namesAnExchange,
  TOPIC_EXCHANGE,
} from "../../message/exchange-address.ts";
import type { Message } from "../../message/message.ts";
import type { EntryTable } from "../entries/entry-table.ts";
import type { Exchanges } from "../exchanges/exchanges.ts";
import { fillTemplate, keepsMessages, type Policy } from "../policy.ts";
import { Queue } from "../queue/queue.ts";
import { asDeadLetter } from "./dead-letter.ts";
import type { HostContext } from "./host-context.ts";
import type { Posting } from "./posting.ts";
import type { Queues } from "./queues.ts";
import { isEventTopic } from "./reserved.ts";
import { requireSchema } from "./schema-checks.ts";
import { shapedFor, withLastValueKey } from "./shaping.ts";
import type { Targets } from "./targets.ts";
import { queuesWanting } from "./topic-index.ts";

/** Settings that forward to ever longer names would otherwise never end. */
export const MAX_FORWARDS = 1024;

interface Plan {
  readonly message: Message;
  readonly publisher: string | undefined;
  readonly postings: Posting[];
  /** The named queues that take the message as it is. */
  readonly queues: Queue[];
  readonly reached: Set<Queue>;
  readonly visited: Set<string>;
}

/** Works out where a message goes: composites, forwarding, mirrors, subscriptions. It changes no queue's contents. */
export class Planner {
  /** Holds topics' scheduled messages until they are due. */
  scheduled: Queue | undefined = undefined;
  readonly #context: HostContext;
  readonly #queues: Queues;
  readonly #targets: Targets;
  readonly #exchanges: Exchanges;

  constructor(context: HostContext, queues: Queues, targets: Targets, exchanges: Exchanges) {
    this.#context = context;
    this.#queues = queues;
    this.#targets = targets;
    this.#exchanges = exchanges;
  }

  adoptScheduled(table: EntryTable): Queue {
    const { host, policies } = this.#context;
    const destination = new Destination("queue", ["$scheduled"]);
    this.scheduled = new Queue(this.#context, {
      host,
      destination,
      table,
      policy: policies.internal,
      role: "scheduled",
    });
    return this.scheduled;
  }

  plan(message: Message, alsoTo: readonly Destination[] | undefined, publisher: string | undefined): Posting[] {
    const queues = alsoTo === undefined ? this.#queuesIfPlain(message, publisher) : undefined;
    if (queues !== undefined) return this.#withAbroad({ message, queues }, publisher);
    const named = [message.destination, ...(alsoTo ?? [])];
    const targets = named.filter((target) => this.#targets.admits(message, target));
    return this.planUnchecked(message, targets, publisher);
  }

  /** As `plan`, if that would be one posting of the message as it is. */
  plainQueues(message: Message, publisher: string | undefined): readonly Queue[] | undefined {
    const mayGoAbroad = this.#context.abroad !== undefined && message.destination.kind !== "queue";
    return mayGoAbroad ? undefined : this.#queuesIfPlain(message, publisher);
  }

  #withAbroad(here: Posting, publisher: string | undefined): Posting[] {
    const { abroad } = this.#context;
    if (abroad === undefined || here.message.destination.kind === "queue") return [here];
    return [here, ...abroad.postingsFor(here.message, here.queues, publisher)];
  }

  /** The usual case: one destination, and the message goes to all its queues as it is. */
  #queuesIfPlain(message: Message, publisher: string | undefined): readonly Queue[] | undefined {
    if (message.destination.kind !== "queue") return this.#subscribersIfPlain(message, publisher);
    const queue = this.#queues.find(message.destination);
    return queue !== undefined && takesAsItIs(queue, message) ? queue.alone : undefined;
  }

  #subscribersIfPlain(message: Message, publisher: string | undefined): readonly Queue[] | undefined {
    const { destination } = message;
    if (message.deliverAt !== 0 || message.retain !== undefined || isEventTopic(destination)) return undefined;
    const bound = this.#exchanges.routes.from(destination, message);
    if (bound.comesToTopics || destination.isPattern) return undefined;
    for (const queue of bound.queues) if (!takesAsItIs(queue, message)) return undefined;
    if (namesAnExchange(destination)) {
      this.#targets.checkExchange(destination);
      return bound.queues;
    }

    const audience = this.#context.topics.audienceOf(destination);
    if (!isPlain(audience.policy) || destination.isTemporary || !audience.policy.autoCreate) return undefined;
    if (audience.schemas.size > 0) return undefined;
    const subscribed = queuesWanting(audience, message, publisher);
    if (bound.queues.length === 0) return subscribed;
    return subscribed.length === 0 ? bound.queues : [...new Set([...subscribed, ...bound.queues])];
  }

  /** For destinations that the configuration names, which are created whatever `autoCreate` says. */
  planUnchecked(message: Message, targets: readonly Destination[], publisher: string | undefined): Posting[] {
    const plan: Plan = { message, publisher, postings: [], queues: [], reached: new Set(), visited: new Set() };
    for (const target of targets) this.#visit(plan, target);
    return withQueues(plan);
  }

  #visit(plan: Plan, target: Destination): void {
    if (plan.visited.has(target.key) || isEventTopic(target)) return;
    if (plan.visited.add(target.key).size > MAX_FORWARDS) {
      const cause = `Forwarding from ${quote(plan.message.destination.key)} reaches more than ${MAX_FORWARDS} destinations.`;
      throw new BrokerError("LIMIT_EXCEEDED", `${cause} Look for a forwardTo or mirror that matches its own target.`);
    }
    const { policies } = this.#context;
    const policy = namesAnExchange(target) ? policies.internal : policies.for(target);
    requireSchema(plan.message, policy.schema, target);
    if (this.#waitsUntilDue(plan.message, target, policy)) {
      this.#requireSchemasAhead(plan.message, target);
      this.#schedule(plan, target);
      return;
    }
    if (!policy.forwardOnly) {
      if (target.kind === "queue") this.#addQueue(plan, this.#queues.open(target));
      else if (namesAnExchange(target)) this.#addBound(plan, target);
      else this.#addTopic(plan, target, policy);
    }
    for (const template of policy.forwardTo) this.#visit(plan, fillTemplate(template, target));
  }

  #waitsUntilDue(message: Message, target: Destination, policy: Policy): boolean {
    if (message.recurrence !== undefined) return target.kind === "topic" || policy.forwardTo.length > 0;
    return target.kind === "topic" && !message.routesAtOnce && message.deliverAt > this.#context.scheduler.now();
  }

  /** A scheduled message is routed when it is due, which is too late to refuse it. */
  #requireSchemasAhead(message: Message, start: Destination): void {
    const { policies, topics } = this.#context;
    const ahead = new Map([[start.key, start]]);
    const reach = (destination: Destination) => ahead.set(destination.key, destination);
    let forwards = 0;
    for (const target of ahead.values()) {
      const policy = namesAnExchange(target) ? policies.internal : policies.for(target);
      requireSchema(message, policy.schema, target);
      forwards += policy.forwardTo.length;
      if (forwards > MAX_FORWARDS) return;
      for (const template of policy.forwardTo) reach(fillTemplate(template, target));
      if (policy.forwardOnly || target.kind === "queue") continue;
      const { queues, comesToTopics } = this.#exchanges.routes.from(target, message);
      for (const { destination } of queues) reach(destination);
      if (comesToTopics) reach(topicOfKey(target));
      if (namesAnExchange(target)) continue;
      for (const [schema, destination] of topics.audienceOf(target).schemas)
        requireSchema(message, schema, destination);
    }
  }

  #schedule({ message, publisher, postings }: Plan, target: Destination): void {
    const { store, vhost } = this.#context;
    const queue = this.scheduled ?? this.adoptScheduled(store.createTable({ type: "scheduled", vhost }));
    const copy = addressed(message, target);
    copy.publisher = publisher;
    postings.push({ message: copy, queues: queue.alone });
  }

  #addQueue(plan: Plan, queue: Queue): void {
    if (plan.reached.has(queue)) return;
    plan.reached.add(queue);
    requireSchema(plan.message, queue.policy.schema, queue.destination);
    const shaped = shapedFor(queue, plan.message);
    if (shaped === plan.message) plan.queues.push(queue);
    else plan.postings.push({ message: shaped, queues: queue.alone });
  }

  /** Returns the queues that the bindings lead to. */
  #addBound(plan: Plan, address: Destination): readonly Queue[] {
    const { queues, comesToTopics } = this.#exchanges.routes.from(address, plan.message);
    for (const queue of queues) {
      if (queue.policy.forwardTo.length > 0) this.#visit(plan, queue.destination);
      else this.#addQueue(plan, queue);
    }
    if (comesToTopics) this.#visit(plan, topicOfKey(address));
    return queues;
  }

  #addTopic(plan: Plan, topic: Destination, policy: Policy): void {
    const { message, publisher, postings } = plan;
    const bound = new Set(this.#addBound(plan, topic));
    const copy = addressed(withLastValueKey(message, policy), topic);
    const audience = this.#context.topics.audienceOf(topic);
    for (const [schema, destination] of audience.schemas) requireSchema(message, schema, destination);
    const subscribed = queuesWanting(audience, copy, publisher);
    // A virtual topic's queue may be bound as well.
    const queues = bound.size === 0 ? subscribed : subscribed.filter((queue) => !bound.has(queue));
    // A history is not a sender's to clear.
    const clearsRetained = message.retain === "clear" && policy.history === undefined;
    const isKept = (keepsMessages(policy) || message.retain === "keep") && !topic.isPattern && !clearsRetained;
    if (isKept) copy.publisher = publisher;
    const abroad = this.#context.abroad?.postingsFor(copy, [...queues, ...bound], publisher) ?? [];
    const isTaken = queues.length + bound.size + abroad.length > 0;
    if (isTaken || isKept || clearsRetained || policy.unroutable === undefined) {
      postings.push({ message: copy, queues, keptUnder: isKept ? policy : undefined, clearsRetained }, ...abroad);
      return;
    }
    const target = fillTemplate(policy.unroutable, topic);
    const letter = asDeadLetter(
      copy,
      target,
      { reason: "unroutable" },
      { origin: topic, at: this.#context.scheduler.now() },
    );
    postings.push({ message: letter, queues: this.queuesAt(letter), isDeadLetter: true });
  }

  /** The queues at a dead letter's destination itself. No forwarding applies, so that a dead letter cannot loop. */
  queuesAt(letter: Message): readonly Queue[] {
    const { destination } = letter;
    if (destination.kind === "queue") return this.#queues.open(destination).alone;
    return this.existingQueuesAt(destination, letter);
  }

  /** As `queuesAt`, but for any destination, and creating nothing. */
  existingQueuesAt(destination: Destination, letter: Message): readonly Queue[] {
    if (destination.kind === "queue") return this.#queues.find(destination)?.alone ?? [];
    return isEventTopic(destination) ? [] : this.#queuesOfTopic(destination, letter);
  }

  hasListeners(topic: Destination): boolean {
    const { queues, choosy } = this.#context.topics.audienceOf(topic);
    return queues.length + choosy.length > 0 || this.#exchanges.routes.isBound(topic);
  }

  /** The one way to the subscribers of `$events`. */
  listenersTo(advisory: Message): readonly Queue[] {
    return this.#queuesOfTopic(advisory.destination, advisory);
  }

  #queuesOfTopic(destination: Destination, letter: Message): readonly Queue[] {
    const { queues, comesToTopics } = this.#exchanges.routes.from(destination, letter);
    if (namesAnExchange(destination) && !comesToTopics) return queues;
    const audience = this.#context.topics.audienceOf(comesToTopics ? topicOfKey(destination) : destination);
    return [...new Set([...queues, ...queuesWanting(audience, letter, undefined)])];
  }
}

function takesAsItIs(queue: Queue, message: Message): boolean {
  return isPlain(queue.policy) && (queue.rules === undefined || shapedFor(queue, message) === message);
}

function topicOfKey(address: Destination): Destination {
  return exchangeDestination(TOPIC_EXCHANGE, exchangeAddressOf(address).key);
}

function isPlain(policy: Policy): boolean {
  const { forwardTo, lastValueProperty, unroutable, schema } = policy;
  return forwardTo.length === 0 && !keepsMessages(policy) && (lastValueProperty ?? unroutable ?? schema) === undefined;
}

/** Adds the plan's named queues to its postings. They can share a topic's record, as they do not ask where it was sent. */
function withQueues({ message, postings, queues }: Plan): Posting[] {
  if (queues.length === 0) return postings;
  const [first, ...rest] = postings;
  const canShare =
    first !== undefined &&
    first.keptUnder?.history === undefined &&
    first.message.bytes === message.bytes &&
    first.message.lastValueKey === message.lastValueKey &&
    !first.queues.some((queue) => queue.role !== undefined);
  if (!canShare) return [{ message, queues }, ...postings];
  return [{ ...first, queues: [...new Set([...queues, ...first.queues])] }, ...rest];
}

function addressed(message: Message, destination: Destination): Message {
  const copy = message.withBytes(message.bytes);
  copy.destination = destination;
  return copy;
}
