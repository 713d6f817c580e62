import * as z from "zod";
import { QueueInbox } from "../../core/inboxes/inbox.ts";
import { FirstByName } from "../../core/inspect/first-by-name.ts";
import { figuresOf, noSuch } from "../../core/inspect/queues.ts";
import {
  deleteTopic,
  gatherTopic,
  gatherTopics,
  purgeTopic,
  type Subscriber,
  type Topic,
  topicExists,
  topicNamesAfter,
} from "../../core/inspect/topics.ts";
import { quote } from "../../message/errors.ts";
import { count, counted, cursorFor, input, MAX_PAGE_ITEMS, nameOf, page, paging } from "../fields.ts";
import { onName, operation } from "../operation.ts";
import { counters, countersOf, describePolicy, figures, policy, removal } from "./figures.ts";

const oneTopic = input({ name: nameOf("topic") });

const summary = z.object({
  name: z.string(),
  subscriptionCount: count,
  retained: count.describe("messages that a new subscription would start with"),
  declared: z.boolean().describe("whether the configuration names it"),
});

const subscription = z.object({
  name: z.string().nullable(),
  clientId: z.string().nullable(),
  durable: z.boolean(),
  shared: z.boolean(),
  selector: z.string().nullable(),
  ...figures,
  counters,
});

function summarise({ destination, subscriptions, retained, declared }: Topic): z.output<typeof summary> {
  return { name: destination.name, subscriptionCount: subscriptions.length, retained, declared };
}

function describeSubscription(subscriber: Subscriber): z.output<typeof subscription> {
  const { queue } = subscriber;
  const { name = null, clientId = null, selector = null, shared } = definitionOf(subscriber);
  const { durable } = queue.table;
  return { name, clientId, durable, shared, selector, ...figuresOf(queue), counters: countersOf(queue) };
}

function definitionOf(subscriber: Subscriber) {
  if (!(subscriber instanceof QueueInbox)) return subscriber.definition;
  const { name, kind } = subscriber;
  return { name, clientId: kind === "session" ? name : null, selector: null, shared: kind === "group" };
}

export const topicOperations = [
  operation({
    name: "topics.list",
    summary: "list the topics that are declared, have a subscription or retain a message",
    permission: "filtered",
    changes: false,
    input: input(paging(z.string())),
    output: page(summary),
    http: { method: "GET", path: "/topics" },
    cli: { command: ["topics", "list"], columns: Object.keys(summary.shape) },
    async handle({ cursor = "", limit }, { host, access, slices }) {
      const names = await topicNamesAfter(host, slices, new FirstByName(cursor, limit + 1, access));
      const topics = await gatherTopics(host, slices, names.slice(0, limit));
      return {
        items: topics.filter(topicExists).map(summarise),
        next: cursorFor(names[limit] && names[limit - 1]?.name),
      };
    },
  }),

  operation({
    name: "topics.inspect",
    summary: "show a topic's subscriptions and the settings in effect",
    permission: onName("browse"),
    changes: false,
    input: oneTopic,
    output: summary.extend({ policy, subscriptions: z.array(subscription).describe(`the first ${MAX_PAGE_ITEMS}`) }),
    http: { method: "GET", path: "/topics/{name}" },
    cli: { command: ["topics", "inspect"] },
    async handle({ name }, { host, slices }) {
      const topic = await gatherTopic(host, slices, name);
      if (!topicExists(topic)) throw noSuch(name);
      return {
        ...summarise(topic),
        policy: describePolicy(host.context.policies.for(name), "topic"),
        subscriptions: topic.subscriptions.slice(0, MAX_PAGE_ITEMS).map(describeSubscription),
      };
    },
  }),

  operation({
    name: "topics.purge",
    summary: "remove what a topic retains, what is scheduled for it and what waits in its subscriptions",
    permission: onName("manage"),
    changes: true,
    input: oneTopic,
    output: removal,
    http: { method: "POST", path: "/topics/{name}/purge" },
    cli: {
      command: ["topics", "purge"],
      report: ({ name, removed }) => `Removed ${counted(removed, "message")} from topic ${quote(name)}.`,
    },
    async handle({ name }, { host, slices }) {
      return { name: name.name, removed: await purgeTopic(host, slices, await gatherTopic(host, slices, name)) };
    },
  }),

  operation({
    name: "topics.delete",
    summary: "purge a topic, and end its subscriptions",
    permission: onName("manage"),
    changes: true,
    input: oneTopic,
    output: removal.extend({ subscriptionsEnded: count }),
    http: { method: "DELETE", path: "/topics/{name}" },
    cli: {
      command: ["topics", "delete"],
      report: ({ name, removed, subscriptionsEnded }) =>
        `Deleted topic ${quote(name)}, ${counted(subscriptionsEnded, "subscription")} and ${counted(removed, "message")}.`,
    },
    async handle({ name }, { host, slices }) {
      const topic = await gatherTopic(host, slices, name);
      const removed = await deleteTopic(host, slices, topic);
      return { name: name.name, removed, subscriptionsEnded: topic.subscriptions.length };
    },
  }),
];
