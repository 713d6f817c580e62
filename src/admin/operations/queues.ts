import * as z from "zod";
import { deleteQueue, existingQueue, figuresOf, purge, unacknowledgedSince } from "../../core/inspect/queues.ts";
import { originsOf } from "../../core/live/origins.ts";
import type { Queue } from "../../core/queue/queue.ts";
import { quote } from "../../message/errors.ts";
import { input, nameOf, page, paging } from "../fields.ts";
import { greatestFirst, searchFor, searchIn } from "../listing.ts";
import { type Call, onName, operation } from "../operation.ts";
import { pageBy } from "../pages.ts";
import { counted } from "../words/phrases.ts";
import { counters, countersOf, describePolicy, figures, origins, policy, removal } from "./figures.ts";
import { queueSort, trends, trendsOf, wantsSeries, weightOf } from "./trends.ts";

const oneQueue = input({ name: nameOf("queue") });

const summary = z.object({
  name: z.string(),
  ...figures,
  declared: z.boolean().describe("whether the configuration names it, or it was created or changed through the API"),
  temporary: z.boolean(),
  paused: z.boolean(),
  counters,
  ...trends,
});

async function summarise(queue: Queue, call: Call, withSeries: boolean): Promise<z.output<typeof summary>> {
  const moving = await trendsOf(queue, call, withSeries);
  const { name, key, isTemporary } = queue.destination;
  const declared = call.host.context.policies.declared.has(key);
  return {
    name,
    ...figuresOf(queue),
    declared,
    temporary: isTemporary,
    paused: queue.isPaused,
    counters: countersOf(queue),
    ...moving,
  };
}

export const queueOperations = [
  operation({
    name: "queues.list",
    summary: "list the queues, by name",
    permission: "filtered",
    changes: false,
    input: input({ search: searchIn("their name"), sort: queueSort, ...paging(z.string()), series: wantsSeries }),
    output: page(summary),
    http: { method: "GET", path: "/queues" },
    cli: { command: ["queues", "list"], columns: ["name", ...Object.keys(figures)] },
    async handle({ cursor = "", limit, series, search, sort }, call) {
      const { host, access, slices } = call;
      const matches = searchFor(search);
      const { items: queues, next } = await pageBy(host.queues.all(), slices, {
        after: cursor,
        limit,
        keyOf: (queue) =>
          sort ? greatestFirst(weightOf(queue, sort, call), queue.destination.name) : queue.destination.name,
        keeps: ({ destination }) =>
          matches(destination.name) && (!access.isRestricted || access.allows("browse", destination)),
        describe: (queue) => queue,
      });
      const items: z.output<typeof summary>[] = [];
      for (const queue of queues) if (!queue.isDeleted) items.push(await summarise(queue, call, series));
      return { items, next };
    },
  }),

  operation({
    name: "queues.inspect",
    summary: "show a queue's figures and the settings in effect",
    permission: onName("browse"),
    changes: false,
    input: input({ name: nameOf("queue"), series: wantsSeries }),
    output: summary.extend({
      unacknowledgedSince: z.iso
        .datetime()
        .nullable()
        .describe("when the oldest delivery that a consumer holds went out"),
      policy,
      origins,
    }),
    http: { method: "GET", path: "/queues/{name}" },
    cli: { command: ["queues", "inspect"] },
    async handle({ name, series }, call) {
      const queue = existingQueue(call.host, name);
      const since = unacknowledgedSince(queue);
      return {
        ...(await summarise(queue, call, series)),
        unacknowledgedSince: since === undefined ? null : new Date(since).toISOString(),
        policy: describePolicy(queue.policy, "queue"),
        origins: originsOf(call.host, name),
      };
    },
  }),

  operation({
    name: "queues.purge",
    summary: "remove a queue's waiting and scheduled messages",
    permission: onName("manage"),
    changes: true,
    isJob: true,
    input: oneQueue,
    output: removal,
    http: { method: "POST", path: "/queues/{name}/purge" },
    cli: {
      command: ["queues", "purge"],
      report: ({ name, removed }) => `Removed ${counted(removed, "message")} from queue ${quote(name)}.`,
    },
    async handle({ name }, { host, slices }) {
      return { name: name.name, removed: await purge(existingQueue(host, name), slices) };
    },
  }),

  operation({
    name: "queues.delete",
    summary: "delete a queue with all its messages, and end its consumers",
    permission: onName("manage"),
    changes: true,
    input: oneQueue,
    output: removal,
    http: { method: "DELETE", path: "/queues/{name}" },
    cli: {
      command: ["queues", "delete"],
      report: ({ name, removed }) => `Deleted queue ${quote(name)} and ${counted(removed, "message")}.`,
    },
    handle: ({ name }, { host }) => ({ name: name.name, removed: deleteQueue(host, existingQueue(host, name)) }),
  }),
];
