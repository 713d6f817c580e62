import * as z from "zod";
import { commonSettings } from "../destination-schema.ts";
import { duration, factor, list, named, oneOrMore, orEmpty, section, text, whole } from "../fields.ts";
import { split, transform } from "./data-schema.ts";
import { destination, pattern, source, target } from "./endpoint-schema.ts";
import { condition, exactlyOneOf, expression, jsonata, routeFunction, value } from "./expression-schema.ts";

const MAX_GATHERED = 100_000;

const wait = duration({ min: "1ms", max: "3650d" });
const timeout = duration({ min: "1ms", max: "1h" }).prefault("30s").describe("How long to wait for a reply.");
const itself = z.literal(true, "must be true");

const chosenByMessage = {
  from: expression.describe("Gives a list of destinations, or text with commas between them."),
  allow: oneOrMore(pattern, "a pattern, or a list of them").describe("All that a message may name."),
};

const aggregate = section({
  key: expression.optional().describe("Those with the same go together. By default, the parts of one split."),
  count: z
    .union(
      [whole({ min: 1, max: MAX_GATHERED }), expression],
      `must be a whole number up to ${MAX_GATHERED}, or an expression`,
    )
    .optional()
    .describe("A group is complete with this many."),
  timeout: wait.optional().describe("Or this long after its first."),
  until: condition.optional().describe("Or when this holds: JSONata of all the bodies so far, others of the newest."),
}).refine(
  ({ key, count, timeout, until }) => key === undefined || (count ?? timeout ?? until) !== undefined,
  "needs count, timeout or until, or a group would never be complete",
);

const resequence = section({
  by: expression.describe("Gives each message's number."),
  key: expression.optional().describe("Each key has a sequence of its own."),
  start: whole({ min: 0, max: Number.MAX_SAFE_INTEGER }).default(1).describe("The first number."),
  timeout: wait.prefault("30s").describe("How long a message waits for a gap before it to be filled."),
});

const enrich = section({
  from: target.describe("Where the request goes."),
  request: expression.optional().describe("Its body. By default, the message's."),
  into: text.optional().describe("The field of the body that gets the reply."),
  merge: jsonata
    .optional()
    .describe("Or JSONata that makes the body, with `$reply`. By default the reply replaces it."),
  timeout,
}).refine(({ into, merge }) => into === undefined || merge === undefined, "may have into or merge, and not both");

const SIMPLE_STEPS = {
  filter: condition.optional().describe("Drops a message for which this does not hold."),
  to: target.optional().describe("Sends it there. Any later steps still follow."),
  wireTap: target.optional().describe("The same, for a copy that has no reply-to."),
  recipientList: section(chosenByMessage).optional().describe("Sends it to each destination that it names."),
  routingSlip: section({ ...chosenByMessage, timeout })
    .optional()
    .describe("Sends it to each in turn, and goes on with the reply."),
  reply: itself.optional().describe("Sends it to its reply-to."),
  split: split.optional().describe("Makes a message of each part."),
  aggregate: orEmpty(aggregate).optional().describe("Gathers messages into one, whose body is the list of theirs."),
  resequence: resequence.optional().describe("Puts messages in order."),
  transform: transform.optional().describe("Makes a new body."),
  set: z
    .record(z.string(), value, "must be a set of properties, each with its value")
    .optional()
    .describe("Sets properties."),
  remove: oneOrMore(text, "a property's name, or a list of them").optional().describe("Removes properties."),
  enrich: enrich.optional().describe("Sends a request, and takes in the reply."),
  validate: z
    .union([text, section({ that: condition })], "must be the name of a schema, or have a condition under that")
    .optional()
    .describe("Dead-letters a message that does not meet this schema, or condition."),
  throttle: section({ rate: whole({ min: 1, max: 1_000_000 }), per: wait.prefault("1s") })
    .optional()
    .describe("Lets at most `rate` messages through in each `per`."),
  delay: wait.optional().describe("Holds each message for this long."),
  dropDuplicates: section({
    key: expression.optional().describe("By default, the sender's message id."),
    window: wait.prefault("1h").describe("How long a key is remembered."),
  })
    .optional()
    .describe("Drops a message whose key has been seen."),
};

const STEP_KINDS = [...Object.keys(SIMPLE_STEPS), "choice", "multicast"];

const stepName = text.regex(/^[\p{L}\p{N}_-]{1,64}$/u, "must be up to 64 letters, digits, - and _");
const simpleStep = section({
  ...SIMPLE_STEPS,
  name: stepName.optional().describe("For errors, and for its queue if it has one."),
});

type Target = z.output<typeof target>;
export type Steps = readonly Step[];
export type Branch = {
  readonly when?: z.output<typeof condition> | undefined;
  readonly to?: Target | undefined;
  readonly steps?: Steps | undefined;
  readonly otherwise?: Target | Steps | undefined;
};
export type StepSection = z.output<typeof simpleStep> & {
  readonly choice?: readonly Branch[] | undefined;
  readonly multicast?: readonly (Target | Steps)[] | undefined;
};
export type Step = StepSection | z.output<typeof routeFunction>;

const steps: z.ZodType<Steps, readonly unknown[]> = z
  .lazy(() => list(step).refine((all) => all.length > 0, "must have a step"))
  .meta({ id: "RouteSteps" });
const way = z.union([target, steps], "must be a destination, an endpoint or a list of steps");

const branch = section({
  when: condition.optional(),
  to: target.optional(),
  steps: steps.optional(),
  otherwise: way.optional(),
})
  .check(exactlyOneOf(["when", "otherwise"]))
  .check(exactlyOneOf(["to", "steps", "otherwise"]));

const stepSection = section({
  ...simpleStep.shape,
  choice: list(branch)
    .refine((all) => all.length > 0, "must have a branch")
    .refine((all) => all.slice(0, -1).every(({ when }) => when !== undefined), "must have otherwise last")
    .optional()
    .describe("Takes the first branch whose `when` holds."),
  multicast: list(way).optional().describe("Gives a copy to each of these."),
}).check(exactlyOneOf(STEP_KINDS));

const step = z.union([stepSection, routeFunction], "must be a step, such as filter: or to:").meta({ id: "RouteStep" });

const route = section({
  from: source.describe("A queue, topic or pattern, or an endpoint."),
  steps: steps.describe("What is done with each message, in order."),
  concurrency: whole({ min: 1, max: 1000 })
    .optional()
    .describe(
      "How many messages it works on at once. By default 16 in its steps, which keep the order, and 1 at an endpoint.",
    ),
  maxDeliveries: commonSettings.maxDeliveries,
  redelivery: orEmpty(
    section({
      delay: duration({ min: "0ms", max: "3650d" }).prefault("1s").describe("The wait after a first failure."),
      multiplier: factor({ min: 1, max: 1000 }).default(2).describe("Each further wait is this many times the last."),
      max: duration({ min: "0ms", max: "3650d" }).prefault("1m").describe("The longest wait."),
    }),
  ).prefault({}),
  deadLetter: destination
    .optional()
    .describe("For what fails in the route's own queues. By default `queue:dlq.route.NAME`."),
}).meta({ id: "RouteConfig" });

export const routes = orEmpty(named(route))
  .optional()
  .meta({ byDefault: "none", description: "[Routes](routes.md) by name." });

export type RouteSettings = z.output<typeof route>;
