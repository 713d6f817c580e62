import * as z from "zod";
import type { Action } from "../../core/api/index.ts";
import { QueueInbox } from "../../core/inboxes/inbox.ts";
import { figuresOf, purge } from "../../core/inspect/queues.ts";
import { deleteSubscriber, everySubscriber, type Subscriber, topicsOf } from "../../core/inspect/topics.ts";
import type { Destination } from "../../message/destination.ts";
import { BrokerError, quote } from "../../message/errors.ts";
import { count, flag, idOf, input, nameOf, page, paging, text } from "../fields.ts";
import { greatestFirst, searchFor, searchIn } from "../listing.ts";
import { type Call, type Operation, operation } from "../operation.ts";
import { pageBy } from "../pages.ts";
import { counted } from "../words/phrases.ts";
import { counters, countersOf, describePolicy, figures, policy } from "./figures.ts";
import { queueSort, trends, trendsOf, wantsSeries, weightOf } from "./trends.ts";

const oneSubscription = input({ id: idOf("subscription") });
const selector = z.string("must be text").optional().describe("the condition that a message must meet");
const owner = text.optional().describe("the only user who may use it");

export const subscriptionSummary = z.object({
  id: z.string(),
  name: z.string().nullable(),
  clientId: z.string().nullable(),
  owner: z.string().nullable(),
  topics: z.array(z.string()).describe("its first 100 topics or patterns"),
  durable: z.boolean(),
  shared: z.boolean(),
  paused: z.boolean(),
  selector: z.string().nullable(),
  ...figures,
  counters,
});

const withTrends = subscriptionSummary.extend(trends);

/** Without `maySee`, the caller is known to be allowed all of it. */
export function describeSubscription(
  subscriber: Subscriber,
  maySee: (topic: Destination) => boolean = () => true,
): z.output<typeof subscriptionSummary> {
  const { queue } = subscriber;
  const { name = null, clientId = null, selector = null, owner = null, shared } = definitionOf(subscriber);
  const topics = topicsOf(subscriber).slice(0, 100).filter(maySee);
  return {
    id: String(queue.table.id),
    name,
    clientId,
    owner,
    topics: topics.map((topic) => topic.name),
    durable: queue.table.durable,
    shared,
    paused: queue.isPaused,
    selector,
    ...figuresOf(queue),
    counters: countersOf(queue),
  };
}

function definitionOf(subscriber: Subscriber) {
  if (!(subscriber instanceof QueueInbox)) return subscriber.definition;
  const { name, kind } = subscriber;
  return { name, clientId: kind === "session" ? name : null, selector: null, owner: null, shared: kind === "group" };
}

function namesOf(subscriber: Subscriber) {
  const { name, clientId } = definitionOf(subscriber);
  return [name, clientId, ...topicsOf(subscriber).map((topic) => topic.name)];
}

/** An MQTT session may hold what earlier filters brought, so it is judged by its own name, under `$sessions`. */
function guardedBy(subscriber: Subscriber): readonly Destination[] {
  const isSession = subscriber instanceof QueueInbox && subscriber.kind === "session";
  return isSession ? [subscriber.queue.destination] : topicsOf(subscriber);
}

async function findSubscriber(id: number, action: Action, { host, slices, access }: Call): Promise<Subscriber> {
  let found: Subscriber | undefined;
  await slices.each(everySubscriber(host), (subscriber) => {
    if (subscriber.queue.table.id === id) found = subscriber;
  });
  if (found === undefined || found.queue.isDeleted) {
    throw new BrokerError("NOT_FOUND", `There is no subscription with the id ${id}. See posthorn subscriptions list.`);
  }
  // Ids can be guessed, so the refusal does not say what it is a subscription to.
  if (!guardedBy(found).every((topic) => access.allows(action, topic))) {
    throw access.refuse(`${action} all the topics of subscription ${id}`);
  }
  return found;
}

function pauseOperation(verb: "pause" | "resume"): Operation {
  return operation({
    name: `subscriptions.${verb}`,
    summary: `${verb} a subscription's deliveries`,
    permission: "filtered",
    changes: true,
    input: oneSubscription,
    output: subscriptionSummary,
    http: { method: "POST", path: `/subscriptions/{id}/${verb}` },
    cli: {
      command: ["subscriptions", verb],
      report: ({ id, paused }) => `${paused ? "Paused" : "Resumed"} subscription ${id}.`,
    },
    async handle({ id }, call) {
      const subscriber = await findSubscriber(id, "manage", call);
      subscriber.queue.setPaused(verb === "pause");
      return describeSubscription(subscriber);
    },
  });
}

const removal = z.object({ id: z.string(), removed: count.describe("how many messages were removed") });

export const subscriptionOperations = [
  operation({
    name: "subscriptions.list",
    summary: "list the subscriptions, MQTT sessions among them",
    permission: "filtered",
    changes: false,
    input: input({
      topic: nameOf("topic").optional().describe("only those that name this topic"),
      search: searchIn("their name, client id or topics"),
      sort: queueSort,
      ...paging(z.string()),
      series: wantsSeries,
    }),
    output: page(withTrends),
    http: { method: "GET", path: "/subscriptions" },
    cli: {
      command: ["subscriptions", "list"],
      columns: ["id", "name", "clientId", "topics", "durable", "ready", "unacknowledged", "consumers"],
    },
    async handle({ topic, search, sort, series, cursor = "", limit }, call) {
      const { host, slices, access } = call;
      const matches = searchFor(search);
      const { items: subscribers, next } = await pageBy(everySubscriber(host), slices, {
        after: cursor,
        limit,
        keyOf: ({ queue }) => greatestFirst(sort ? weightOf(queue, sort, call) : 0, queue.table.id),
        keeps: (subscriber) =>
          (topic === undefined || topicsOf(subscriber).some(({ key }) => key === topic.key)) &&
          (search === undefined || namesOf(subscriber).some((name) => matches(name))) &&
          guardedBy(subscriber).every((each) => access.allows("browse", each)),
        describe: (subscriber) => subscriber,
      });
      const items: z.output<typeof withTrends>[] = [];
      for (const each of subscribers) {
        if (!each.queue.isDeleted)
          items.push({ ...describeSubscription(each), ...(await trendsOf(each.queue, call, series)) });
      }
      return { items, next };
    },
  }),

  operation({
    name: "subscriptions.inspect",
    summary: "show a subscription's figures and the settings in effect",
    permission: "filtered",
    changes: false,
    input: oneSubscription.extend({ series: wantsSeries }),
    output: withTrends.extend({ policy }),
    http: { method: "GET", path: "/subscriptions/{id}" },
    cli: { command: ["subscriptions", "inspect"] },
    async handle({ id, series }, call) {
      const subscriber = await findSubscriber(id, "browse", call);
      return {
        ...describeSubscription(subscriber),
        ...(await trendsOf(subscriber.queue, call, series)),
        policy: describePolicy(subscriber.queue.policy, "topic"),
      };
    },
  }),

  operation({
    name: "subscriptions.create",
    summary: "make a durable subscription, which collects from now on",
    permission: { of: ({ topic }) => [["manage", topic]] },
    changes: true,
    takesJson: true,
    input: input({
      topic: nameOf("topic"),
      name: text.max(4096, "is too long").describe("the subscription's name"),
      clientId: text.max(4096, "is too long").optional().describe("the client that the name belongs to (default: all)"),
      shared: flag.default(false).describe("let several consumers read it at once"),
      selector,
      owner,
    }),
    output: subscriptionSummary,
    http: { method: "POST", path: "/topics/{topic}/subscriptions/{name}" },
    cli: {
      command: ["subscriptions", "create"],
      report: ({ id, name }) => `Created subscription ${quote(name ?? "")}, with the id ${id}.`,
    },
    handle({ topic, name, clientId, shared, selector, owner }, { host }) {
      if (topic.isTemporary) throw new BrokerError("INVALID_DESTINATION", "It would outlive its temporary topic.");
      host.targets.checkExists(topic);
      host.compileSelector(selector);
      const chosen = { name, clientId, shared, owner, topics: [topic.key], selector: selector?.trim() || undefined };
      return describeSubscription(host.subscriptions.createDurable(chosen));
    },
  }),

  operation({
    name: "subscriptions.change",
    summary: "give a durable subscription another selector or owner, and keep its messages",
    permission: "filtered",
    changes: true,
    takesJson: true,
    input: oneSubscription.extend({ selector, owner }),
    output: subscriptionSummary,
    http: { method: "PATCH", path: "/subscriptions/{id}" },
    cli: { command: ["subscriptions", "change"], report: ({ id }) => `Changed subscription ${id}.` },
    async handle({ id, selector, owner }, call) {
      const subscriber = await findSubscriber(id, "manage", call);
      if (subscriber instanceof QueueInbox) {
        throw new BrokerError("INVALID_ARGUMENT", `Subscription ${id} is MQTT's, and only its clients can change it.`);
      }
      call.host.compileSelector(selector);
      const { definition } = subscriber;
      call.host.subscriptions.change(subscriber, {
        selector: (selector ?? definition.selector)?.trim() || undefined,
        owner: owner ?? definition.owner,
      });
      return describeSubscription(subscriber);
    },
  }),

  pauseOperation("pause"),
  pauseOperation("resume"),

  operation({
    name: "subscriptions.purge",
    summary: "remove a subscription's waiting messages",
    permission: "filtered",
    changes: true,
    isJob: true,
    input: oneSubscription,
    output: removal,
    http: { method: "POST", path: "/subscriptions/{id}/purge" },
    cli: {
      command: ["subscriptions", "purge"],
      report: ({ id, removed }) => `Removed ${counted(removed, "message")} from subscription ${id}.`,
    },
    async handle({ id }, call) {
      const { queue } = await findSubscriber(id, "manage", call);
      return { id: String(id), removed: await purge(queue, call.slices) };
    },
  }),

  operation({
    name: "subscriptions.delete",
    summary: "delete a subscription with its messages, and end its consumers",
    permission: "filtered",
    changes: true,
    input: oneSubscription,
    output: removal,
    http: { method: "DELETE", path: "/subscriptions/{id}" },
    cli: {
      command: ["subscriptions", "delete"],
      report: ({ id, removed }) => `Deleted subscription ${id} and ${counted(removed, "message")}.`,
    },
    async handle({ id }, call) {
      return { id: String(id), removed: deleteSubscriber(call.host, await findSubscriber(id, "manage", call)) };
    },
  }),
];
