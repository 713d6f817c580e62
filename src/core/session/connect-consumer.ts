import type { Destination } from "../../message/destination.ts";
import { BrokerError, quote } from "../../message/errors.ts";
import { namesAnExchange } from "../../message/exchange-address.ts";
import type { SessionOptions } from "../api/session.ts";
import { checkUnlocked } from "../declared/declared-queues.ts";
import type { QueueInbox } from "../inboxes/inbox.ts";
import { keepsMessages } from "../policy.ts";
import type { Queue } from "../queue/queue.ts";
import { virtualTopicOf } from "../routing/virtual-topics.ts";
import type { VirtualHost } from "../virtual-host.ts";
import type { QueueConsumer } from "./consumer.ts";

export interface ConsumerOwner {
  readonly id: number;
  readonly options: SessionOptions;
  readonly publisher: string;
}

/** Connects a new consumer to the queues that its sources stand for. */
export function connectConsumer(host: VirtualHost, owner: ConsumerOwner, consumer: QueueConsumer): void {
  const { sources, subscription, inbox } = consumer.options;
  if (inbox !== undefined) {
    if (inbox.isDeleted) throw new BrokerError("DESTINATION_DELETED", `The ${inbox.kind} was deleted.`);
    consumer.tapInto((inbox as QueueInbox).queue, { isEssential: true, selector: undefined });
    return;
  }
  const topics = sources.filter((source) => source.kind === "topic");
  const queues = sources.filter((source) => source.kind === "queue");
  if (subscription !== undefined && queues[0] !== undefined) {
    throw invalid(queues[0], "a durable or shared subscription needs a topic");
  }
  if (consumer.browses && topics[0] !== undefined) throw invalid(topics[0], "only a queue can be browsed");
  if (consumer.options.from !== undefined) checkReplayable(host, sources);
  for (const source of sources) {
    if (namesAnExchange(source)) throw invalid(source, "an exchange holds no messages; bind a queue to it");
    if (source.isTemporary && subscription?.durable) throw invalid(source, "it would outlive its temporary topic");
    if (source.isTemporary) host.temporaries.admit(source, owner.id, consumer);
  }

  const selector = host.compileSelector(consumer.options.selector);
  for (const source of sources) host.targets.checkExists(source);
  for (const queue of queues.flatMap((source) => host.queues.find(source) ?? [])) {
    checkUnlocked(queue, owner.id);
    checkSharing(queue, consumer);
  }

  for (const source of queues) {
    if (source.isPattern && virtualTopicOf(source) === undefined) {
      const stopWatching = host.queues.watch(source, (queue) => {
        const mayRead = isOpenToAll(queue) && consumer.guard.mayRead(queue.destination, consumer.browses);
        if (mayRead) consumer.tapInto(queue, { isEssential: false, selector });
      });
      consumer.onDetach(stopWatching);
    } else {
      const queue = host.queues.open(source);
      consumer.tapInto(queue, { isEssential: true, selector });
      host.declared.watch(queue, consumer);
    }
  }
  if (topics.length > 0) host.subscriptions.join(consumer, topics, owner.options.clientId, owner.publisher);
}

function isOpenToAll(queue: Queue): boolean {
  return queue.setup.ownerId === undefined && soleConsumerOf(queue) === undefined;
}

export function soleConsumerOf(queue: Queue): QueueConsumer | undefined {
  const first = firstConsumerOf(queue);
  return first?.options.sole ? first : undefined;
}

function checkSharing(queue: Queue, newcomer: QueueConsumer): void {
  const other = firstConsumerOf(queue);
  if (other === undefined || newcomer.options.polls || newcomer.browses) return;
  if (!other.options.sole && !newcomer.options.sole) return;
  const cause = other.options.sole ? "has an exclusive consumer" : "has a consumer, so another cannot be exclusive";
  throw new BrokerError("IN_USE", `Queue ${quote(queue.destination.name)} ${cause}.`);
}

function firstConsumerOf({ dispatcher }: Queue): QueueConsumer | undefined {
  for (const { consumer } of dispatcher.taps) {
    if (!consumer.options.polls && !consumer.options.isRemote && !consumer.browses) return consumer;
  }
  return undefined;
}

/** A pattern may cover topics with a history and topics without. */
function checkReplayable(host: VirtualHost, sources: readonly Destination[]): void {
  for (const source of sources) {
    if (source.kind === "queue") throw invalid(source, "only a topic can be replayed");
    if (!source.isPattern && !keepsMessages(host.context.policies.for(source))) {
      throw invalid(source, "it keeps no history to replay; set history for it under topics: in the configuration");
    }
  }
}

function invalid(source: Destination, cause: string): BrokerError {
  return new BrokerError("INVALID_DESTINATION", `${quote(source.key)} cannot be consumed like this: ${cause}.`);
}
