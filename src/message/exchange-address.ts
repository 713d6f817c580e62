import { Destination } from "./destination.ts";

/** `topic:$exchange.logs.app.error` is the exchange `logs` with the routing key `app.error`, on any protocol. */
export const EXCHANGE_LEVEL = "$exchange";
/** Its routing keys are the names of queues. */
export const DEFAULT_EXCHANGE = "";
/** Its routing keys are the names of topics. */
export const TOPIC_EXCHANGE = "amq.topic";

export interface ExchangeAddress {
  readonly exchange: string;
  readonly key: string;
}

/** Dots separate a key's levels, and nothing else in it is special. */
export function exchangeDestination(exchange: string, key: string): Destination {
  const levels = key.split(".");
  if (exchange === DEFAULT_EXCHANGE) return new Destination("queue", levels);
  if (exchange === TOPIC_EXCHANGE) return new Destination("topic", levels);
  return new Destination("topic", [EXCHANGE_LEVEL, exchange, ...levels]);
}

export function namesAnExchange({ kind, levels }: Destination): boolean {
  return levels[0] === EXCHANGE_LEVEL && kind === "topic" && levels.length > 1;
}

/** The reverse of `exchangeDestination`. A dot within a level, which other protocols allow, becomes a plain dot. */
export function exchangeAddressOf(destination: Destination): ExchangeAddress {
  const words = destination.levels.map((level) => (typeof level === "string" ? level : (level.description as string)));
  if (namesAnExchange(destination)) return { exchange: words[1] as string, key: words.slice(2).join(".") };
  return { exchange: destination.kind === "queue" ? DEFAULT_EXCHANGE : TOPIC_EXCHANGE, key: words.join(".") };
}
