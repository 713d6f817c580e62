import * as z from "zod";
import { userSettings } from "../../../config/security-schema.ts";
import { MAX_ENTRY_PRIORITY } from "../../../core/entries/entry.ts";
import { DEAD_REASONS } from "../../../core/queue/dead-reason.ts";
import { MAX_KEY_LENGTH, MAX_TIME } from "../../../message/controls.ts";
import { BrokerError } from "../../../message/errors.ts";
import { BODY_TYPES } from "./bodies.ts";
import {
  destination,
  flag,
  id,
  listOf,
  milliseconds,
  missingOr,
  name,
  oneOf,
  queue,
  text,
  time,
  topic,
  vhost,
  whole,
} from "./fields.ts";
import { ORIGINAL_FORMATS } from "./originals.ts";
import { badField, isObject } from "./values.ts";

// The lines of an export, which docs/backup.md describes.

export const EXPORT_VERSION = 1;

const MAY_BE_NULL = ["body", "value"];

const inboxName = { kind: oneOf(["session", "group"]), name: text };

const messageLine = z.strictObject({
  type: z.enum(["message", "scheduled", "retained"]),
  vhost,
  destination: destination("queue"),
  queue: queue.optional(),
  subscription: z.strictObject({ name: text, clientId: text.optional() }, "must be an object with a name").optional(),
  inbox: z.strictObject(inboxName, "must be an object with a kind and a name").optional(),
  position: whole(0, 2 ** 52).optional(),
  bySender: flag.optional(),
  id: id.optional(),
  receivedAt: time.optional(),
  priority: whole(0, MAX_ENTRY_PRIORITY).optional(),
  expiresAt: time.optional(),
  deliverAt: time.optional(),
  group: text.optional(),
  lastValueKey: text.optional(),
  publisher: text.optional(),
  label: text.optional(),
  diedIn: listOf(queue).optional(),
  recurrence: z
    .strictObject(
      {
        periodMs: whole(0, MAX_TIME).optional(),
        repeat: whole(-1).optional(),
        cron: text.max(MAX_KEY_LENGTH, "is too long").optional(),
      },
      "must be an object",
    )
    .optional(),
  deliveryCount: whole(0, 0x10000).default(0),
  failedAttempts: whole(0, 0xffff).optional(),
  dueAt: time.optional(),
  leavesAt: time.optional(),
  deadReason: oneOf(DEAD_REASONS).optional(),
  messageId: z.unknown().optional(),
  correlationId: z.unknown().optional(),
  replyTo: destination("queue").optional(),
  subject: text.optional(),
  timestamp: milliseconds.optional(),
  contentType: text.optional(),
  contentEncoding: text.optional(),
  userId: text.optional(),
  groupSequence: whole(-(2 ** 31), 2 ** 32 - 1).optional(),
  properties: z.unknown().optional(),
  bodyType: oneOf(BODY_TYPES).optional(),
  body: z.unknown().optional(),
  bodyBytes: whole(1).optional(),
  original: z
    .strictObject({ format: oneOf(ORIGINAL_FORMATS), base64: text }, "must be an object with a format and base64")
    .optional(),
});

const subscriptionLine = z.strictObject({
  type: z.literal("subscription"),
  vhost,
  name: text,
  clientId: text.optional(),
  topics: z.array(topic, missingOr("must be a list of topics")).min(1, "must not be empty"),
  selector: text.optional(),
  notFrom: text.optional(),
  owner: text.optional(),
  paused: flag.optional(),
  shared: flag.default(false),
  abandonedAt: time.optional(),
});

const inboxLine = z.strictObject({
  type: z.literal("inbox"),
  vhost,
  ...inboxName,
  paused: flag.optional(),
  filters: listOf(
    z.strictObject(
      { topic, noLocal: flag.default(false), options: z.unknown().optional() },
      "must be an object with a topic",
    ),
  ).default([]),
  notes: listOf(z.tuple([text, z.unknown()], "must be a [key, value] pair")).default([]),
});

const declared = { autoDelete: flag.default(false), arguments: z.unknown().optional() };

const queueLine = z.strictObject({
  type: z.literal("queue"),
  vhost,
  destination: queue,
  paused: flag.optional(),
  declaration: z.strictObject({ durable: flag.default(true), ...declared }, "must be an object").optional(),
});

const exchangeLine = z.strictObject({
  type: z.literal("exchange"),
  vhost,
  name,
  exchangeType: name,
  internal: flag.default(false),
  ...declared,
});

const bindingLine = z.strictObject({
  type: z.literal("binding"),
  vhost,
  exchange: name,
  queue: queue.optional(),
  toExchange: name.optional(),
  key: text.default(""),
  arguments: z.unknown().optional(),
});

const LINES = {
  header: z.strictObject({ type: z.literal("header"), version: whole(1), nextId: id.optional() }),
  queue: queueLine,
  subscription: subscriptionLine,
  inbox: inboxLine,
  exchange: exchangeLine,
  binding: bindingLine,
  settings: z.strictObject({
    type: z.literal("settings"),
    vhost,
    destination: destination("queue"),
    settings: z.unknown(),
  }),
  message: messageLine,
  scheduled: messageLine,
  retained: messageLine,
  part: z.strictObject({ type: z.literal("part"), base64: text }),
  duplicate: z.strictObject({
    type: z.literal("duplicate"),
    vhost,
    destination: destination("queue"),
    dedupId: name,
    until: time,
  }),
  producer: z.strictObject({
    type: z.literal("producer"),
    vhost,
    name,
    highest: whole(0),
    gaps: listOf(z.tuple([whole(1), whole(1)], "must be a [first, last] pair")).default([]),
  }),
  settled: z.strictObject({
    type: z.literal("settled"),
    vhost,
    xid: name,
    decision: oneOf(["committed", "rolled-back"]),
    at: time,
    owner: text.optional(),
  }),
  "route-state": z.strictObject({
    type: z.literal("route-state"),
    vhost,
    route: name,
    part: name,
    key: text,
    value: z.unknown().refine((value) => value !== undefined, "is missing"),
  }),
  user: userSettings.extend({ type: z.literal("user"), name }),
  end: z.strictObject({ type: z.literal("end") }),
};

export type Line = z.output<(typeof LINES)[keyof typeof LINES]>;
export type WrittenLine = z.input<(typeof LINES)[keyof typeof LINES]>;
export type MessageLine = z.output<typeof messageLine>;
export type QueueLine = z.output<typeof queueLine>;
export type InboxLine = z.output<typeof inboxLine>;
export type ExchangeLine = z.output<typeof exchangeLine>;
export type BindingLine = z.output<typeof bindingLine>;
export type SubscriptionLine = z.output<typeof subscriptionLine>;

export function parseLine(line: string): Line {
  const written = parseObject(line);
  const { type, version } = written;
  if (typeof type !== "string" || !Object.hasOwn(LINES, type)) {
    throw badField("type", `must be one of: ${Object.keys(LINES).join(", ")}`);
  }
  if (type === "header" && Number(version) > EXPORT_VERSION) {
    throw badField("version", "is newer than this Posthorn can read. Use the release that wrote it, or a later one");
  }
  // Many writers of JSON give null for what is absent.
  const fields = Object.entries(written).filter(([field, value]) => value !== null || MAY_BE_NULL.includes(field));
  const result = LINES[type as keyof typeof LINES].safeParse(Object.fromEntries(fields));
  if (result.success) return result.data;
  const issue = result.error.issues[0] as z.core.$ZodIssue;
  if (issue.code !== "unrecognized_keys") throw badField(issue.path.join("."), issue.message);
  throw badField([...issue.path, issue.keys[0]].join("."), `is not known in a line of the type "${type}"`);
}

function parseObject(line: string): Record<string, unknown> {
  let written: unknown;
  try {
    written = JSON.parse(line);
  } catch (error) {
    throw new BrokerError(
      "INVALID_MESSAGE",
      `it is not one JSON object on a line of its own (${(error as Error).message})`,
    );
  }
  if (isObject(written)) return written;
  throw new BrokerError("INVALID_MESSAGE", "it is not a JSON object. Write one object on each line");
}

/** In ISO 8601, if that can say it exactly. */
export function writeTime(at: number | undefined): string | number | undefined {
  return at !== undefined && Number.isInteger(at) && at > 0 && at <= MAX_TIME ? new Date(at).toISOString() : at;
}
