import * as z from "zod";
import type { Access } from "../../core/api/index.ts";
import { FirstByName } from "../../core/inspect/first-by-name.ts";
import { noSuch } from "../../core/inspect/queues.ts";
import {
  deleteTopic,
  gatherTopic,
  gatherTopics,
  purgeTopic,
  subscriptionCounts,
  type Topic,
  topicExists,
  topicNamesAfter,
  topicsOf,
} from "../../core/inspect/topics.ts";
import { originsOf } from "../../core/live/origins.ts";
import type { Destination } from "../../message/destination.ts";
import { quote } from "../../message/errors.ts";
import { count, cursorFor, input, MAX_PAGE_ITEMS, nameOf, page, paging } from "../fields.ts";
import { greatestFirst, searchFor, searchIn, sortBy } from "../listing.ts";
import { onName, operation } from "../operation.ts";
import { counted } from "../words/phrases.ts";
import { describePolicy, origins, policy, removal } from "./figures.ts";
import { mayBrowse } from "./observing.ts";
import { describeSubscription, subscriptionSummary } from "./subscriptions.ts";

const oneTopic = input({ name: nameOf("topic") });

const summary = z.object({
  name: z.string(),
  subscriptionCount: count,
  retained: count.describe("messages that a new subscription would start with"),
  declared: z.boolean().describe("whether the configuration names it, or it was created or changed through the API"),
});

function summarise({ destination, subscriptions, retained, declared }: Topic): z.output<typeof summary> {
  return { name: destination.name, subscriptionCount: subscriptions.length, retained, declared };
}

/** A subscription may have other topics too, which ending or pausing it would reach. */
export function checkSubscribers({ subscriptions }: Topic, access: Access): void {
  const topic = subscriptions.flatMap(topicsOf).find((each) => !access.allows("manage", each));
  if (topic === undefined) return;
  const name = access.allows("browse", topic) ? quote(topic.key) : "another topic";
  throw access.refuse(`manage ${name}, which one of its subscriptions has`);
}

export const topicOperations = [
  operation({
    name: "topics.list",
    summary: "list the topics that are declared, have a subscription or retain a message",
    permission: "filtered",
    changes: false,
    input: input({ search: searchIn("their name"), sort: sortBy(["subscriptionCount"]), ...paging(z.string()) }),
    output: page(summary),
    http: { method: "GET", path: "/topics" },
    cli: { command: ["topics", "list"], columns: Object.keys(summary.shape) },
    async handle({ cursor = "", limit, search, sort }, { host, access, slices }) {
      const matches = searchFor(search);
      const counts = sort && (await subscriptionCounts(host, slices));
      const keyOf = ({ name }: Destination) => (counts ? greatestFirst(counts.get(name) ?? 0, name) : name);
      const keeps = (topic: Destination) =>
        matches(topic.name) && (!access.isRestricted || access.allows("browse", topic));
      const names = await topicNamesAfter(host, slices, new FirstByName(cursor, limit + 1, { keyOf, keeps }));
      const topics = await gatherTopics(host, slices, names.slice(0, limit));
      return {
        items: topics.filter(topicExists).map(summarise),
        next: cursorFor(names[limit] && keyOf(names[limit - 1] as Destination)),
      };
    },
  }),

  operation({
    name: "topics.inspect",
    summary: "show a topic's subscriptions and the settings in effect",
    permission: onName("browse"),
    changes: false,
    input: oneTopic,
    output: summary.extend({
      policy,
      origins,
      subscriptions: z.array(subscriptionSummary).describe(`the first ${MAX_PAGE_ITEMS}`),
    }),
    http: { method: "GET", path: "/topics/{name}" },
    cli: { command: ["topics", "inspect"] },
    async handle({ name }, { host, slices, access }) {
      const topic = await gatherTopic(host, slices, name);
      if (!topicExists(topic)) throw noSuch(name);
      return {
        ...summarise(topic),
        policy: describePolicy(host.context.policies.for(name), "topic"),
        origins: originsOf(host, name),
        subscriptions: topic.subscriptions
          .slice(0, MAX_PAGE_ITEMS)
          .map((each) => describeSubscription(each, mayBrowse(access))),
      };
    },
  }),

  operation({
    name: "topics.purge",
    summary: "remove what a topic retains, what is scheduled for it and what waits in its subscriptions",
    permission: onName("manage"),
    changes: true,
    isJob: true,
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
    isJob: true,
    input: oneTopic,
    output: removal.extend({ subscriptionsEnded: count }),
    http: { method: "DELETE", path: "/topics/{name}" },
    cli: {
      command: ["topics", "delete"],
      report: ({ name, removed, subscriptionsEnded }) =>
        `Deleted topic ${quote(name)}, ${counted(subscriptionsEnded, "subscription")} and ${counted(removed, "message")}.`,
    },
    async handle({ name }, { host, slices, access }) {
      const topic = await gatherTopic(host, slices, name);
      checkSubscribers(topic, access);
      const removed = await deleteTopic(host, slices, topic);
      return { name: name.name, removed, subscriptionsEnded: topic.subscriptions.length };
    },
  }),
];
