import * as z from "zod";
import { existingQueue, noSuch } from "../../core/inspect/queues.ts";
import { gatherTopic, topicExists } from "../../core/inspect/topics.ts";
import { quote } from "../../message/errors.ts";
import { count, input, nameOf } from "../fields.ts";
import { type Operation, onName, operation } from "../operation.ts";
import { counted } from "../words/phrases.ts";
import { checkSubscribers } from "./topics.ts";

function operationsFor(verb: "pause" | "resume"): Operation[] {
  const paused = verb === "pause";
  const done = paused ? "Paused" : "Resumed";
  return [
    operation({
      name: `queues.${verb}`,
      summary: paused ? "stop a queue's deliveries; it still takes messages" : "let a paused queue deliver again",
      permission: onName("manage"),
      changes: true,
      input: input({ name: nameOf("queue") }),
      output: z.object({ name: z.string(), paused: z.boolean() }),
      http: { method: "POST", path: `/queues/{name}/${verb}` },
      cli: { command: ["queues", verb], report: ({ name }) => `${done} queue ${quote(name)}.` },
      handle({ name }, { host }) {
        existingQueue(host, name).setPaused(paused);
        return { name: name.name, paused };
      },
    }),

    operation({
      name: `topics.${verb}`,
      summary: `${verb} each subscription that a topic has now`,
      permission: onName("manage"),
      changes: true,
      input: input({ name: nameOf("topic") }),
      output: z.object({ name: z.string(), paused: z.boolean(), subscriptionCount: count }),
      http: { method: "POST", path: `/topics/{name}/${verb}` },
      cli: {
        command: ["topics", verb],
        report: ({ name, subscriptionCount }) =>
          `${done} ${counted(subscriptionCount, "subscription")} of ${quote(name)}.`,
      },
      async handle({ name }, { host, slices, access }) {
        const topic = await gatherTopic(host, slices, name);
        if (!topicExists(topic)) throw noSuch(name);
        checkSubscribers(topic, access);
        await slices.each(topic.subscriptions, ({ queue }) => queue.setPaused(paused));
        return { name: name.name, paused, subscriptionCount: topic.subscriptions.length };
      },
    }),
  ];
}

export const pauseOperations = [...operationsFor("pause"), ...operationsFor("resume")];
