// What a dead letter says of itself. A client may have written any of it, so nothing is trusted.

import { MAX_TIME } from "../../message/controls.ts";
import type { Destination } from "../../message/destination.ts";
import { BrokerError } from "../../message/errors.ts";
import { DEFAULT_EXCHANGE, exchangeDestination } from "../../message/exchange-address.ts";
import type { Message } from "../../message/message.ts";
import { parseName } from "../../message/parse-destination.ts";
import { isTagged, type Value } from "../../message/value.ts";
import { latestDeath } from "../routing/death-history.ts";
import type { VirtualHost } from "../virtual-host.ts";

const TOPIC_PREFIX = "topic:";
const MAX_WORD_LENGTH = 4096;
const DEATH_PROPERTY = /^x-(?:dead-|death$|(?:first|last)-death-)/;

export interface DeathRecord {
  readonly reason: string;
  /** The queue where it died; for a subscription, the topic that it was published to. */
  readonly origin: Destination;
  readonly subscription: string | undefined;
  readonly subscriptionId: number | undefined;
  readonly at: number | undefined;
  readonly description: string | undefined;
  /** The exchange and routing key with which it had come to its origin, if `x-death` says. */
  readonly sentTo: Destination | undefined;
}

export function deathOf(message: Message, host: VirtualHost | undefined): DeathRecord | undefined {
  const { properties } = message.headers;
  const history = latestDeath(message);
  const queue = properties.get("x-dead-queue");
  const reason = textIn(properties.get("x-dead-reason")) ?? textIn(history?.reason);
  const named = history && exchangeDestination(DEFAULT_EXCHANGE, history.queue.slice(0, MAX_WORD_LENGTH));
  const origin = typeof queue === "string" ? originNamed(queue, host) : named;
  if (reason === undefined || origin === undefined) return undefined;
  const at = wholeIn(properties.get("x-dead-time") ?? history?.time);
  return {
    reason,
    origin,
    subscription: textIn(properties.get("x-dead-subscription")),
    subscriptionId: wholeIn(properties.get("x-dead-subscription-id")),
    at: at !== undefined && at <= MAX_TIME ? at : undefined,
    description: textIn(properties.get("x-dead-description")),
    sentTo: named?.key === origin.key ? history?.sentTo : undefined,
  };
}

/** For a message that a client is sending, which seldom claims one. */
export function claimedOriginOf(message: Message): Destination | undefined {
  const { properties } = message.headers;
  return properties.has("x-dead-queue") || properties.has("x-death") ? deathOf(message, undefined)?.origin : undefined;
}

/** The changes that make it an ordinary message again. Programs count `x-death` to know when to give up. */
export function withoutDeath(message: Message): Map<string, Value | undefined> {
  const names = [...message.headers.properties.keys()].filter((name) => DEATH_PROPERTY.test(name));
  return new Map(names.map((name) => [name, undefined]));
}

function originNamed(written: string, host: VirtualHost | undefined): Destination | undefined {
  try {
    // A queue's own name may start like a topic's key.
    const queue = parseName("queue", written);
    if (!written.startsWith(TOPIC_PREFIX) || host?.queues.find(queue) !== undefined) return queue;
    return parseName("topic", written.slice(TOPIC_PREFIX.length));
  } catch (error) {
    if (error instanceof BrokerError) return undefined;
    throw error;
  }
}

function textIn(value: Value | undefined): string | undefined {
  return typeof value === "string" ? value.slice(0, MAX_WORD_LENGTH) : undefined;
}

/** Some protocols keep every property as text. */
function wholeIn(value: Value | undefined): number | undefined {
  const plain = isTagged(value) ? value.value : value;
  const number = typeof plain === "object" ? Number.NaN : Number(plain);
  return Number.isSafeInteger(number) && number >= 0 ? number : undefined;
}
