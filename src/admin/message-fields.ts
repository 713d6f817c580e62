// The inputs of the operations that choose, show and change messages.
import * as z from "zod";
import type { Action, Resource } from "../core/api/index.ts";
import { deathOf } from "../core/inspect/death-record.ts";
import type { Selection } from "../core/inspect/selection.ts";
import { virtualTopicOf } from "../core/routing/virtual-topics.ts";
import type { VirtualHost } from "../core/virtual-host.ts";
import type { Destination } from "../message/destination.ts";
import type { Message } from "../message/message.ts";
import { parseDestination } from "../message/parse-destination.ts";
import { blaming, FieldError, flag, listOf, parsed, text, wholeNumber } from "./fields.ts";

const MAX_IDS = 1000;
const MAX_RATE = 1_000_000;

export const messageId = text
  .regex(/^\d{1,16}$/, "must be a broker's id for a message, in digits")
  .describe("the broker's id for the message");

// A blank one would select everything.
export const selector = text.regex(/\S/, "must not be blank").optional().describe("only the messages that match this");

export const position = wholeNumber(0, Number.MAX_SAFE_INTEGER)
  .optional()
  .describe("its position as listed, which saves a search and tells messages with the same id apart");

export const deathFilters = {
  reason: text.optional().describe("only dead letters with this reason, such as rejected"),
  origin: parsed(parseDestination)
    .optional()
    .describe("only those that died in this queue (orders) or topic (topic:t)"),
  subscription: text.optional().describe("only those that died in the subscription with this name"),
};

export const choice = {
  ids: listOf(messageId, MAX_IDS).optional().describe("the broker's ids for the messages, with commas between them"),
  position,
  selector,
  ...deathFilters,
  all: flag.optional().describe("every message"),
  dryRun: flag.optional().describe("only count them"),
  rate: wholeNumber(1, MAX_RATE).optional().describe("at most so many a second"),
};
export type Choice = z.output<z.ZodObject<typeof choice>>;

const propertyValue = z.union(
  [
    z.string(),
    z.boolean(),
    z.null(),
    z.number().refine((number) => !Number.isInteger(number) || Number.isSafeInteger(number)),
  ],
  "must be text, true, false, null or a number below 2^53",
);

/** An object, or the same as JSON. */
export const properties = z.preprocess(
  (written) => {
    try {
      return typeof written === "string" ? JSON.parse(written) : written;
    } catch {
      return written;
    }
  },
  z.record(z.string().min(1), propertyValue, 'must be a JSON object, such as {"market":"Euronext"}'),
);

/** Reading a virtual topic's queue is reading the topic. */
export function toRead(action: Action, queue: Destination): [Action, Resource][] {
  const topic = virtualTopicOf(queue);
  return topic === undefined
    ? [[action, queue]]
    : [
        [action, queue],
        ["browse", topic],
      ];
}

export function selectionOf(chosen: Choice, states: number, host: VirtualHost): Selection {
  const { ids, position, reason, origin, subscription } = chosen;
  const diedSo = (message: Message): boolean => {
    const death = deathOf(message, host);
    return (
      death !== undefined &&
      (reason === undefined || reason === death.reason) &&
      (origin === undefined || origin.key === death.origin.key) &&
      (subscription === undefined || subscription === death.subscription)
    );
  };
  return {
    states,
    from: position,
    end: position === undefined ? undefined : position + 1,
    ids: ids && new Set(ids.map(Number)),
    selector: blaming("selector", () => host.compileSelector(chosen.selector)),
    only: (reason ?? origin ?? subscription) === undefined ? undefined : diedSo,
  };
}

/** A field that was forgotten, or that a script left empty, must not mean every message. */
export function checkChoice({ ids, position, selector, reason, origin, subscription, all }: Choice): void {
  const isNarrowed = (ids ?? selector ?? reason ?? origin ?? subscription) !== undefined;
  if (ids?.length === 0) throw new FieldError("ids", "must not be empty");
  if (position !== undefined && ids?.length !== 1) throw new FieldError("position", "goes with exactly one id");
  if (all && isNarrowed) throw new FieldError("all", "cannot go with a field that chooses some of the messages");
  if (!all && !isNarrowed) throw new FieldError("all", "must be true, unless ids, selector, reason or origin is given");
}
