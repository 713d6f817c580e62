import type { ConsumerOptions, SubscriptionName } from "../../core/api/index.ts";
import { readWhole } from "../../message/controls.ts";
import type { Destination } from "../../message/destination.ts";
import { parseReplayStart } from "../../message/replay-start.ts";
import { badHeader, parseBoolean } from "./codec/frame.ts";
import { checkIdLength, DEFAULT_PREFETCH, MAX_PREFETCH } from "./limits.ts";

export type AckMode = "auto" | "client" | "client-individual";
type HeaderMap = ReadonlyMap<string, string>;

// Artemis's window is in bytes and the core's in messages.
const ASSUMED_MESSAGE_BYTES = 1024;
const MAX_INT = 2 ** 31 - 1;

export function readAckMode(headers: HeaderMap): AckMode {
  const mode = headers.get("ack") ?? "auto";
  if (mode === "auto" || mode === "client" || mode === "client-individual") return mode;
  throw badHeader("ack", mode, "auto, client or client-individual");
}

/** Takes the headers of ActiveMQ, Artemis and RabbitMQ alike. */
export function readConsumerOptions(
  headers: HeaderMap,
  sources: readonly Destination[],
  hasClientId: boolean,
  now: number,
): ConsumerOptions {
  const autoAck = readAckMode(headers) === "auto";
  const prefetch = readPrefetch(headers);
  const isTopic = sources.every((source) => source.kind === "topic");
  return {
    sources,
    selector: headers.get("selector")?.trim() || undefined,
    noLocal: flag(headers, "no-local", "activemq.noLocal"),
    browse: flag(headers, "browser"),
    autoAck,
    exclusive: flag(headers, "exclusive", "activemq.exclusive"),
    priority: integer(headers, -MAX_INT, "x-priority", "activemq.priority", "consumer-priority"),
    subscription: isTopic ? readSubscription(headers, sources, hasClientId) : undefined,
    from: first(headers, ["x-from"], (_name, value) => parseReplayStart(value, now)),
    prefetch: autoAck ? undefined : prefetch,
  };
}

/** The subscription that a SUBSCRIBE joins or an UNSUBSCRIBE removes, if its headers name one. */
export function readSubscription(
  headers: HeaderMap,
  sources: readonly Destination[],
  hasClientId: boolean,
): (SubscriptionName & { durable: boolean; shared: boolean }) | undefined {
  const name = text(headers, "durable-subscription-name", "durable-subscriber-name", "activemq.subscriptionName");
  if (name !== undefined) return { name, global: !hasClientId, durable: true, shared: false };

  // To RabbitMQ a subscription is a queue, which anyone who knows its name may share.
  const durable = asksForDurability(headers);
  const queueName = readQueueName(headers);
  if (queueName !== undefined) return { name: queueName, global: true, durable, shared: true };
  if (!durable) return undefined;
  return { name: `${headers.get("id") ?? ""}@${sources.join(",")}`, global: true, durable, shared: true };
}

export function asksForDurability(headers: HeaderMap): boolean {
  return flag(headers, "durable", "persistent") === true && flag(headers, "auto-delete") === false;
}

export function readQueueName(headers: HeaderMap): string | undefined {
  return text(headers, "x-queue-name");
}

function readPrefetch(headers: HeaderMap): number {
  const count = integer(headers, 0, "prefetch-count");
  if (count !== undefined) return count === 0 ? MAX_PREFETCH : withinLimits(count);
  const size = integer(headers, 0, "activemq.prefetchSize");
  if (size !== undefined) return withinLimits(size);
  const windowBytes = integer(headers, -1, "consumer-window-size");
  if (windowBytes === undefined) return DEFAULT_PREFETCH;
  return windowBytes < 0 ? MAX_PREFETCH : withinLimits(Math.ceil(windowBytes / ASSUMED_MESSAGE_BYTES));
}

function withinLimits(prefetch: number): number {
  return Math.min(Math.max(prefetch, 1), MAX_PREFETCH);
}

/** Reads the first of these headers that is there. */
function first<T>(headers: HeaderMap, names: string[], read: (name: string, value: string) => T): T | undefined {
  const name = names.find((candidate) => headers.has(candidate));
  return name === undefined ? undefined : read(name, headers.get(name) as string);
}

function flag(headers: HeaderMap, ...names: string[]): boolean | undefined {
  return first(headers, names, parseBoolean);
}

function integer(headers: HeaderMap, min: number, ...names: string[]): number | undefined {
  return first(headers, names, (name, value) => readWhole(name, value, min, MAX_INT, `from ${min} to ${MAX_INT}`));
}

function text(headers: HeaderMap, ...names: string[]): string | undefined {
  return first(headers, names, (name, value) => {
    checkIdLength(name, value);
    if (value === "") throw badHeader(name, value, "a name");
    return value;
  });
}
