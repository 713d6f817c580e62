// RabbitMQ's account of a dead letter, which its users' programs read: `x-death` and the headers beside it.
import { exchangeAddressOf, exchangeDestination } from "../../message/exchange-address.ts";
import type { Message } from "../../message/message.ts";
import { isTagged, type Value } from "../../message/value.ts";
import { plainValue } from "../declared/arguments.ts";
import { DEAD_REASONS, type DeadReason } from "../queue/dead-reason.ts";

/** The oldest go first. A client may have written the header, so nothing about it is trusted. */
export const MAX_DEATHS = 256;

const REASONS: Record<DeadReason, string> = {
  expired: "expired",
  rejected: "rejected",
  "max-deliveries": "delivery_limit",
  "queue-full": "maxlen",
  unroutable: "unroutable",
};

type Table = Map<Value, Value>;

/** The key that the message was published with, and those of its `CC` header. */
export function routingKeysOf(message: Message): string[] {
  const copies = itemsOf(message.headers.properties.get("CC")).filter((key) => typeof key === "string");
  return [exchangeAddressOf(message.destination).key, ...copies];
}

/** The headers that say that the message has died in this queue, once more. */
export function deathHeaders(message: Message, queue: string, cause: DeadReason, now: number): Map<string, Value> {
  const { properties, expiration } = message.headers;
  const { exchange } = exchangeAddressOf(message.destination);
  const reason = REASONS[cause];
  const death: Table = new Map<Value, Value>([
    ["queue", queue],
    ["reason", reason],
    ["time", { type: "timestamp", value: BigInt(Math.floor(now / 1000) * 1000) }],
    ["exchange", exchange],
    ["routing-keys", { type: "list", value: routingKeysOf(message) }],
  ]);
  if (expiration !== undefined) death.set("original-expiration", expiration);

  const earlier = readDeaths(properties.get("x-death"));
  const count = plainValue(earlier.get(placeOf(death))?.get("count") ?? null);
  const timesBefore = Number.isSafeInteger(count) ? Math.max(0, count as number) : 0;
  death.set("count", { type: "long", value: BigInt(timesBefore + 1) });
  earlier.delete(placeOf(death));
  const deaths = [death, ...earlier.values()].slice(0, MAX_DEATHS);

  const headers = new Map<string, Value>();
  headers.set("x-death", { type: "list", value: deaths.map((table) => ({ type: "map", value: [...table] })) });
  for (const which of properties.has("x-first-death-queue") ? ["last"] : ["first", "last"]) {
    headers.set(`x-${which}-death-queue`, queue);
    headers.set(`x-${which}-death-reason`, reason);
    headers.set(`x-${which}-death-exchange`, exchange);
  }
  return headers;
}

/** The newest in `x-death`, with the reason in the broker's own words. */
export function latestDeath(message: Message) {
  const [death] = readDeaths(message.headers.properties.get("x-death")).values();
  if (death === undefined) return undefined;
  const written = death.get("reason") as string;
  const exchange = death.get("exchange");
  const [key] = itemsOf(death.get("routing-keys"));
  return {
    queue: death.get("queue") as string,
    reason: DEAD_REASONS.find((reason) => REASONS[reason] === written) ?? written,
    time: death.get("time"),
    sentTo: isShortText(exchange) && isShortText(key) ? exchangeDestination(exchange, key) : undefined,
  };
}

function isShortText(value: Value | undefined): value is string {
  return typeof value === "string" && value.length <= 255;
}

/** One for each queue and reason, newest first. Whatever else is there is left out. */
function readDeaths(header: Value | undefined): Map<string, Table> {
  const deaths = new Map<string, Table>();
  for (const item of itemsOf(header)) {
    const table: Table = new Map(isTagged(item) && item.type === "map" ? item.value : []);
    const isSound = typeof table.get("queue") === "string" && typeof table.get("reason") === "string";
    if (isSound && !deaths.has(placeOf(table))) deaths.set(placeOf(table), table);
  }
  return deaths;
}

function placeOf(death: Table): string {
  return JSON.stringify([death.get("queue"), death.get("reason")]);
}

function itemsOf(value: Value | undefined): readonly Value[] {
  return isTagged(value) && (value.type === "list" || value.type === "array") ? value.value : [];
}
