import type { Destination } from "../../message/destination.ts";
import type { Message } from "../../message/message.ts";
import { matcherFor } from "../../message/pattern-tree.ts";
import { QueueInbox } from "../inboxes/inbox.ts";
import type { Subscription } from "../routing/subscription.ts";
import type { VirtualHost } from "../virtual-host.ts";
import type { FirstByName } from "./first-by-name.ts";
import { noSuch, purge } from "./queues.ts";
import type { Slices } from "./slices.ts";

export type Subscriber = Subscription | QueueInbox;

/** The core keeps no topics, so this is gathered when asked for. A pattern that is subscribed to counts as one. */
export interface Topic {
  readonly destination: Destination;
  readonly declared: boolean;
  readonly retained: number;
  /** Those that name it exactly. An inbox also answers to its own name, such as `$sessions.NAME`. */
  readonly subscriptions: Subscriber[];
}

export function topicExists({ declared, retained, subscriptions }: Topic): boolean {
  return declared || retained > 0 || subscriptions.length > 0;
}

export async function topicNamesAfter(host: VirtualHost, slices: Slices, first: FirstByName) {
  await slices.each(host.context.policies.declared.values(), (declared) => {
    if (declared.kind === "topic") first.offer(declared);
  });
  await slices.each(host.retained.topics(), ({ topic }) => first.offer(topic));
  await slices.each(subscribedTopics(host), ({ topic }) => first.offer(topic));
  return first.sorted();
}

/** By the topic's name. */
export async function subscriptionCounts(host: VirtualHost, slices: Slices): Promise<Map<string, number>> {
  const counts = new Map<string, number>();
  await slices.each(subscribedTopics(host), ({ topic }) => {
    counts.set(topic.name, (counts.get(topic.name) ?? 0) + 1);
  });
  return counts;
}

export async function gatherTopics(host: VirtualHost, slices: Slices, names: readonly Destination[]): Promise<Topic[]> {
  const byKey = new Map<string, Topic>();
  await slices.each(names, (destination) => {
    const declared = host.context.policies.declared.has(destination.key);
    const retained = host.retained.countOf(destination);
    byKey.set(destination.key, { destination, declared, retained, subscriptions: [] });
  });
  await slices.each(subscribedTopics(host), ({ topic, subscriber }) => {
    byKey.get(topic.key)?.subscriptions.push(subscriber);
  });
  await slices.each(host.inboxes.all(), (inbox) => {
    const subscriptions = byKey.get(inbox.queue.destination.key)?.subscriptions;
    if (subscriptions?.includes(inbox) === false) subscriptions.push(inbox);
  });
  return [...byKey.values()];
}

export async function gatherTopic(host: VirtualHost, slices: Slices, name: Destination): Promise<Topic> {
  return (await gatherTopics(host, slices, [name]))[0] as Topic;
}

/** Returns how many messages that removed, counting each subscription's copy. */
export async function purgeTopic(host: VirtualHost, slices: Slices, topic: Topic): Promise<number> {
  let removed = await clearOwnMessages(host, slices, topic);
  const matches = matcherFor(topic.destination.levels);
  const cameThroughIt = (message: Message): boolean => matches(message.destination.levels);
  for (const subscriber of topic.subscriptions) {
    const only = mayHoldOthers(subscriber, topic.destination) ? cameThroughIt : undefined;
    removed += await purge(subscriber.queue, slices, only);
  }
  return removed;
}

export async function deleteTopic(host: VirtualHost, slices: Slices, topic: Topic): Promise<number> {
  let removed = await clearOwnMessages(host, slices, topic);
  await slices.each(topic.subscriptions, (subscriber) => {
    removed += deleteSubscriber(host, subscriber);
  });
  if (host.ownSettings.delete(topic.destination)) host.transition.begin(topic.destination);
  return removed;
}

/** Returns how many messages went with it. */
export function deleteSubscriber(host: VirtualHost, subscriber: Subscriber): number {
  const removed = subscriber.queue.isDeleted ? 0 : subscriber.queue.table.size;
  if (subscriber instanceof QueueInbox) subscriber.delete();
  else host.subscriptions.delete(subscriber);
  return removed;
}

export function* everySubscriber(host: VirtualHost): Iterable<Subscriber> {
  yield* host.subscriptions.all();
  yield* host.inboxes.all();
}

export function topicsOf(subscriber: Subscriber): readonly Destination[] {
  return subscriber instanceof QueueInbox ? Array.from(subscriber.filters(), ({ topic }) => topic) : subscriber.topics;
}

function* subscribedTopics(host: VirtualHost): Iterable<{ topic: Destination; subscriber: Subscriber }> {
  for (const subscriber of everySubscriber(host)) {
    for (const topic of topicsOf(subscriber)) yield { topic, subscriber };
  }
}

/** Even an inbox with one filter may hold what an earlier one brought. */
function mayHoldOthers(subscriber: Subscriber, topic: Destination): boolean {
  if (subscriber instanceof QueueInbox) return subscriber.queue.destination.key !== topic.key;
  return subscriber.topics.length > 1;
}

/** Messages may be scheduled for a topic that does not exist yet, and those are cleared too. */
async function clearOwnMessages(host: VirtualHost, slices: Slices, topic: Topic): Promise<number> {
  const { destination } = topic;
  const { scheduled } = host.planner;
  const isForIt = (message: Message): boolean => message.destination.key === destination.key;
  const cancelled = scheduled === undefined ? 0 : await purge(scheduled, slices, isForIt);
  if (cancelled === 0 && !topicExists(topic)) throw noSuch(destination);
  return cancelled + host.retained.clear(destination);
}
