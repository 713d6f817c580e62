// From the fields and body of a send to the message that they describe.
import { randomUUID } from "node:crypto";
import * as z from "zod";
import type { Headers } from "../message/content.ts";
import { applyControl, MAX_KEY_LENGTH, MAX_TIME, REMOVED_ON_DELIVERY } from "../message/controls.ts";
import type { DestinationKind } from "../message/destination.ts";
import { hashIdText, NO_ID } from "../message/id-hash.ts";
import { idFromString } from "../message/ids.ts";
import { toWireValue } from "../message/js-values.ts";
import { MAX_PRIORITY, Message } from "../message/message.ts";
import { parseDestination } from "../message/parse-destination.ts";
import { parseDuration } from "../message/units.ts";
import type { Value } from "../message/value.ts";
import type { ReadContent } from "./content.ts";
import { blaming, flag, input, nameOf, parsed, text, wholeNumber } from "./fields.ts";
import { properties } from "./message-fields.ts";
import type { Call } from "./operation.ts";

const NO_BYTES = new Uint8Array(0);
/** W3C Trace Context: a version, a trace id, a parent id and flags. A later version may have more. */
const TRACEPARENT = /^(?!ff)[\da-f]{2}-(?!0{32})[\da-f]{32}-(?!0{16})[\da-f]{16}-[\da-f]{2}(?:-|$)/;
/** The fields that stand for a control. */
const CONTROLS = { deliverAt: "x-deliver-at", period: "x-period", repeat: "x-repeat", cron: "x-cron" } as const;

const key = text.max(MAX_KEY_LENGTH, `must be at most ${MAX_KEY_LENGTH} characters long`).optional();
const duration = parsed(parseDuration).optional();

export function sendInput(kind: DestinationKind) {
  const retain = z.enum(["keep", "clear"], "must be keep or clear").optional();
  return input({
    name: nameOf(kind),
    properties: properties.optional().describe("as a JSON object"),
    messageId: key.describe("the sender's own id for it (default: a new one)"),
    correlationId: key.describe("ties a reply to its request"),
    replyTo: parsed(parseDestination).optional().describe("a queue (replies) or topic (topic:replies)"),
    type: key.describe("what JMS calls its type, and AMQP 1.0 its subject"),
    persistent: flag.default(true).describe("whether it outlives a restart"),
    priority: wholeNumber(0, MAX_PRIORITY).optional().describe("higher goes first (default: 4)"),
    ttl: duration.describe("let it expire after this long, such as 30s"),
    delay: duration.describe("hold it for this long before delivering it"),
    deliverAt: text.optional().describe("hold it until this time, in ISO 8601 or milliseconds since 1970"),
    period: duration.describe("the time between repeats"),
    repeat: text.optional().describe("how many more times to deliver it; -1 for no end"),
    cron: key.describe("deliver it at each of these times"),
    group: key.describe("a group's messages go to one consumer at a time, in order"),
    dedupId: key.describe("a repeat within the destination's window is confirmed and dropped"),
    lastValueKey: key.describe("it replaces the waiting message with the same key"),
    // A queue has no such field, but its handler is the same.
    ...((kind === "topic" && { retain: retain.describe("make it the retained message, or end that") }) as {
      retain: typeof retain;
    }),
    traceparent: text.optional().describe("becomes a property, if it is valid W3C Trace Context"),
    tracestate: text.optional().describe("becomes a property with traceparent"),
  });
}

type Send = z.output<ReturnType<typeof sendInput>>;

export function compose(send: Send, content: ReadContent, call: Call): Message {
  const { format } = call;
  const { messageId = `ID:${randomUUID()}`, correlationId } = send;
  const now = call.host.context.scheduler.now();
  const timeAfter = (durationMs = 0): number => (durationMs === 0 ? 0 : Math.min(now + durationMs, MAX_TIME));
  const envelope = new Message(format, NO_BYTES, send.name);
  envelope.durable = send.persistent;
  envelope.priority = send.priority ?? envelope.priority;
  envelope.expiresAt = timeAfter(send.ttl);
  envelope.deliverAt = timeAfter(send.delay);
  envelope.group = send.group;
  envelope.dedupId = send.dedupId;
  envelope.lastValueKey = send.lastValueKey;
  envelope.retain = send.retain;
  envelope.large = content.large;
  envelope.idHash = hashIdText(messageId);
  envelope.correlationHash = correlationId === undefined ? NO_ID : hashIdText(correlationId);
  for (const field of Object.keys(CONTROLS) as (keyof typeof CONTROLS)[]) {
    const value = send[field];
    if (value !== undefined) blaming(field, () => applyControl(envelope, CONTROLS[field], String(value), now));
  }
  const headers: Headers = {
    messageId: idFromString(messageId),
    correlationId: correlationId === undefined ? undefined : idFromString(correlationId),
    replyTo: send.replyTo,
    type: send.type,
    timestamp: now,
    contentType: call.content?.type,
    properties: propertiesOf(send, envelope, now),
  };
  return envelope.withBytes(format.write(envelope, headers, content.body));
}

/** Those that are controls also act on the envelope. */
function propertiesOf({ properties = {}, traceparent = "", tracestate }: Send, envelope: Message, now: number) {
  const kept = new Map<string, Value>();
  // A trace header that is not valid is to be ignored, and its state with it.
  if (TRACEPARENT.test(traceparent)) kept.set("traceparent", traceparent);
  if (kept.size > 0 && tracestate !== undefined) kept.set("tracestate", tracestate);
  for (const [name, written] of Object.entries(properties)) {
    const value = toWireValue(name, written);
    blaming(`properties.${name}`, () => applyControl(envelope, name, value, now));
    if (!REMOVED_ON_DELIVERY.has(name)) kept.set(name, value);
  }
  return kept;
}
