import * as z from "zod";
import { FirstByName } from "../../core/inspect/first-by-name.ts";
import {
  deleteQueue,
  existingQueue,
  figuresOf,
  purge,
  queueNamesAfter,
  unacknowledgedSince,
} from "../../core/inspect/queues.ts";
import { originsOf } from "../../core/live/origins.ts";
import type { Queue } from "../../core/queue/queue.ts";
import type { VirtualHost } from "../../core/virtual-host.ts";
import { quote } from "../../message/errors.ts";
import { counted, cursorFor, input, nameOf, page, paging } from "../fields.ts";
import { onName, operation } from "../operation.ts";
import { counters, countersOf, describePolicy, figures, origins, policy, removal } from "./figures.ts";

const oneQueue = input({ name: nameOf("queue") });

const summary = z.object({
  name: z.string(),
  ...figures,
  declared: z.boolean().describe("whether the configuration names it, or it was created or changed through the API"),
  temporary: z.boolean(),
  paused: z.boolean(),
  counters,
});

function summarise(host: VirtualHost, queue: Queue): z.output<typeof summary> {
  const { name, key, isTemporary } = queue.destination;
  const declared = host.context.policies.declared.has(key);
  return {
    name,
    ...figuresOf(queue),
    declared,
    temporary: isTemporary,
    paused: queue.isPaused,
    counters: countersOf(queue),
  };
}

export const queueOperations = [
  operation({
    name: "queues.list",
    summary: "list the queues, by name",
    permission: "filtered",
    changes: false,
    input: input(paging(z.string())),
    output: page(summary),
    http: { method: "GET", path: "/queues" },
    cli: { command: ["queues", "list"], columns: ["name", ...Object.keys(figures)] },
    async handle({ cursor = "", limit }, { host, access, slices }) {
      const names = await queueNamesAfter(host, slices, new FirstByName(cursor, limit + 1, access));
      const queues = names.slice(0, limit).flatMap((name) => host.queues.find(name) ?? []);
      return {
        items: queues.map((queue) => summarise(host, queue)),
        next: cursorFor(names[limit] && names[limit - 1]?.name),
      };
    },
  }),

  operation({
    name: "queues.inspect",
    summary: "show a queue's figures and the settings in effect",
    permission: onName("browse"),
    changes: false,
    input: oneQueue,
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
    handle({ name }, { host }) {
      const queue = existingQueue(host, name);
      const since = unacknowledgedSince(queue);
      return {
        ...summarise(host, queue),
        unacknowledgedSince: since === undefined ? null : new Date(since).toISOString(),
        policy: describePolicy(queue.policy, "queue"),
        origins: originsOf(host, name),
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
