import { Destination, TEMPORARY_LEVEL } from "../../../message/destination.ts";
import {
  DEFAULT_EXCHANGE,
  type ExchangeAddress,
  exchangeAddressOf,
  exchangeDestination,
} from "../../../message/exchange-address.ts";
import { parseName } from "../../../message/parse-destination.ts";

/** What a requester consumes from and names for replies. Others see it with the id of a temporary queue after it. */
export const DIRECT_REPLY_TO = "amq.rabbitmq.reply-to";
const TEMPORARY_PREFIX = `${DIRECT_REPLY_TO}.`;
const TOPIC_PREFIX = "amq.reply-to.topic.";

export function queueNamed(name: string): Destination {
  if (!name.startsWith(TEMPORARY_PREFIX)) return exchangeDestination(DEFAULT_EXCHANGE, name);
  return new Destination("queue", [TEMPORARY_LEVEL, name.slice(TEMPORARY_PREFIX.length)]);
}

/** Where a publish goes. Throws `INVALID_DESTINATION` for a reply to a topic whose name cannot be read. */
export function destinationOf(exchange: string, key: string): Destination {
  if (exchange !== DEFAULT_EXCHANGE) return exchangeDestination(exchange, key);
  return key.startsWith(TOPIC_PREFIX) ? parseName("topic", key.slice(TOPIC_PREFIX.length)) : queueNamed(key);
}

/** The routing key by which the default exchange reaches the destination: all that a responder knows how to use. */
export function replyKeyOf(destination: Destination): string {
  if (destination.kind === "topic") return TOPIC_PREFIX + destination.name;
  const { key } = exchangeAddressOf(destination);
  return destination.isTemporary ? DIRECT_REPLY_TO + key.slice(TEMPORARY_LEVEL.length) : key;
}

export function addressOf(destination: Destination): ExchangeAddress {
  if (destination.kind === "topic") return exchangeAddressOf(destination);
  return { exchange: DEFAULT_EXCHANGE, key: replyKeyOf(destination) };
}
