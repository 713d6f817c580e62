import * as z from "zod";
import type { DestinationKind } from "../message/destination.ts";
import { MAX_COMPOSITE_MEMBERS } from "../message/parse-destination.ts";
import { faultInTemplate } from "./destination-names.ts";
import { choice, duration, factor, flag, list, named, orEmpty, orWord, section, size, text, whole } from "./fields.ts";
import { topologySettings } from "./topology-schema.ts";

// No default is filled in here: the core does that, after it has merged the patterns that match a destination.

const LONGEST = "3650d";
const MAX_RETAINED = 1_000_000;

function setting<Field extends z.ZodType>(field: Field, byDefault: string, description: string) {
  return field.optional().meta({ byDefault, description });
}

function template(bareKind: DestinationKind, values: string) {
  return z
    .string("must be a destination")
    .superRefine((written, context) => {
      const message = faultInTemplate(written, bareKind);
      if (message !== undefined) context.addIssue({ code: "custom", message });
    })
    .meta({ values });
}

const target = template("queue", "a destination");
const targetOrDiscard = template("queue", "a destination, or `discard`");
const targetList = list(target).refine(
  (members) => members.length <= MAX_COMPOSITE_MEMBERS,
  `may name at most ${MAX_COMPOSITE_MEMBERS} destinations`,
);
const targets = z
  .union([target, targetList], "must be a destination or a list of them")
  .transform((written) => (typeof written === "string" ? [written] : written))
  .meta({ values: `a destination, or a list of up to ${MAX_COMPOSITE_MEMBERS}` });

const anyDuration = duration({ min: "0ms", max: LONGEST });
const timeLimit = orWord(duration({ min: "1ms", max: LONGEST }), "unlimited");
const anySize = size({ min: "1B", max: "1024TiB" });

const redelivery = section({
  delay: setting(anyDuration, "`0ms`", "The wait before a message that failed is delivered again."),
  multiplier: setting(factor({ min: 1, max: 1000 }), "`1`", "Each further wait is this many times the one before."),
  max: setting(orWord(anyDuration, "unlimited").transform(asNumber), "`unlimited`", "The longest wait."),
});

const dedup = section({
  window: setting(anyDuration, "`10m`", "How long an `x-dedup-id` is remembered."),
  maxIds: setting(whole({ min: 1, max: 10_000_000 }), "`100000`", "How many ids are remembered. The oldest go first."),
});

const slowSubscribers = section({
  policy: setting(
    choice(["spool", "drop", "disconnect"]),
    "`spool`",
    "What happens to a subscription that is not durable, once it is `backlog` behind.",
  ),
  backlog: setting(anySize, "`16MB`", "How much may wait for it before the policy applies."),
});

const history = section({
  age: setting(timeLimit, "no limit", "How long a message stays in the history."),
  size: setting(
    orWord(anySize, "unlimited"),
    "1 GB, once `history` is there",
    "The most that each topic's history holds. The oldest go first.",
  ),
});

/** For a topic, those about delivery and limits apply to each of its subscriptions. */
export const commonSettings = {
  autoCreate: setting(flag, "the virtual host's", "Whether a destination that is not declared is made on first use."),
  maxDeliveries: setting(
    orWord(whole({ min: 1, max: 10_000 }), "unlimited"),
    "`10`",
    "After this many failed deliveries a message goes to `deadLetter`.",
  ),
  redelivery: orEmpty(redelivery).optional(),
  deadLetter: setting(targetOrDiscard, "`queue:dlq.{queue}`", "Where a message goes when it cannot be delivered."),
  ttl: setting(timeLimit, "`unlimited`", "The longest that a message waits, from when it becomes deliverable."),
  ackTimeout: setting(timeLimit, "`unlimited`", "A consumer that holds a delivery for longer is closed."),
  maxMessages: setting(orWord(whole({ min: 1, max: 1e12 }), "unlimited"), "`unlimited`", "The most messages it holds."),
  maxBytes: setting(orWord(anySize, "unlimited"), "`unlimited`", "The most that its messages may add up to."),
  whenFull: setting(
    choice(["block", "reject", "drop-oldest", "dead-letter"]),
    "`block`",
    "What a send does at `maxMessages` or `maxBytes`.",
  ),
  exclusive: setting(flag, "`false`", "Whether one consumer at a time gets all the messages."),
  groupDelivery: setting(
    choice(["prefetch", "one-at-a-time"]),
    "`prefetch`",
    "Whether a consumer may hold several messages of one group at once.",
  ),
  dedup: orEmpty(dedup).optional(),
  lastValueProperty: setting(text, "none", "The property that is the last-value key of a message that has none."),
  schema: setting(text, "none", "The name of the [schema](schemas.md) that bodies must meet."),
  forwardTo: setting(targets, "none", "Destinations that get whatever is sent here."),
  forwardOnly: setting(flag, "`true`", "With `forwardTo`: whether this destination itself gets nothing."),
};

const queue = section({
  ...commonSettings,
  mirror: setting(template("topic", "a topic"), "none", "A topic that gets a copy of each message."),
  idleTimeout: setting(timeLimit, "`1h`", "How long a queue made on first use stays, once it is empty and unused."),
});

const topic = section({
  ...commonSettings,
  retain: setting(
    orWord(whole({ min: 0, max: MAX_RETAINED }), "last").transform((count) => (count === "last" ? 1 : count)),
    "`0`",
    "How many of the topic's latest messages a new subscription starts with.",
  ),
  history: orEmpty(history).optional(),
  unroutable: setting(targetOrDiscard, "`discard`", "Where a message goes that no subscription wants."),
  slowSubscribers: orEmpty(slowSubscribers).optional(),
  subscriptionExpiry: setting(timeLimit, "`unlimited`", "How long a durable subscription stays with no consumer."),
});

/** The settings of one virtual host. Those at the top of the configuration are the default host's. */
export const hostSettings = {
  autoCreate: setting(flag, "`true`", "Whether destinations that are not declared are made on first use."),
  queues: setting(orEmpty(named(queue)), "none", "Settings by queue name or pattern. A plain name declares the queue."),
  topics: setting(orEmpty(named(topic)), "none", "Settings by topic name or pattern. A plain name declares the topic."),
  ...topologySettings,
};

export const destinationSchemas = { queue, topic };

function asNumber(limit: number | "unlimited"): number {
  return limit === "unlimited" ? Number.POSITIVE_INFINITY : limit;
}

/** Of a destination's settings, those that say where its messages go. What is malformed is left out. */
export const targetSettings = z
  .object({
    deadLetter: commonSettings.deadLetter.catch(undefined),
    forwardTo: commonSettings.forwardTo.catch(undefined),
    forwardOnly: commonSettings.forwardOnly.catch(undefined),
    mirror: queue.shape.mirror.catch(undefined),
    unroutable: topic.shape.unroutable.catch(undefined),
  })
  .catch({});
