import * as z from "zod";
import { DEFAULT_VHOST } from "../../../core/core.ts";
import { destinationFromKey, parseDestination } from "../../../message/parse-destination.ts";

// What the lines of an export are made of. Each complaint is worded to follow the field's name.

const A_TIME = "must be an ISO 8601 time with a zone, such as 2030-01-31T09:00:00Z, or milliseconds since 1970";
export const missingOr = (complaint: string) => ({
  error: ({ input }: { input?: unknown }) => (input === undefined ? "is missing" : complaint),
});
export const text = z.string(missingOr("must be text"));
export const name = text.min(1, "must not be empty");
export const whole = (min: number, max = Number.MAX_SAFE_INTEGER) => {
  const complaint = `must be a whole number from ${min} to ${max}`;
  return z.int(missingOr(complaint)).min(min, complaint).max(max, complaint);
};
export const oneOf = <const Choices extends readonly string[]>(choices: Choices) =>
  z.enum(choices, `must be one of: ${choices.join(", ")}`);
export const milliseconds = z.union(
  [z.number(), z.iso.datetime({ offset: true }).transform(Date.parse)],
  missingOr(A_TIME),
);
export const time = milliseconds.refine((at) => at >= 0, A_TIME);
export const destination = (bareKind: "queue" | "topic") =>
  name.transform((written, context) => {
    try {
      // MQTT and AMQP 0-9-1 allow topics beyond the limits of the common syntax, and the one with an empty name.
      return /^topic:(?!\/\/)/.test(written) ? destinationFromKey(written) : parseDestination(written, bareKind);
    } catch (error) {
      context.addIssue(`is not valid: ${(error as Error).message}`);
      return z.NEVER;
    }
  });
export const queue = destination("queue")
  .refine(({ kind, isPattern }) => kind === "queue" && !isPattern, "must name one queue")
  .refine(({ isTemporary }) => !isTemporary, "must not name a temporary queue");
export const vhost = name.default(DEFAULT_VHOST);
export const id = whole(1, 2 ** 52);
export const topic = destination("topic").refine(({ kind }) => kind === "topic", "must be a topic");
export const flag = z.boolean("must be true or false");
export const listOf = <Item extends z.ZodType>(item: Item) => z.array(item, missingOr("must be a list"));
