import { ANY_LEVELS, type Destination } from "../../../message/destination.ts";
import { BrokerError } from "../../../message/errors.ts";
import { exchangeAddressOf } from "../../../message/exchange-address.ts";
import { addressOf } from "../codec/address.ts";
import { textOf } from "../codec/field-types.ts";
import type { Open } from "../codec/performatives.ts";

/** AMQP 1.0 leaves addresses to each broker, so they are spelt by what its `open` says of it. */
export function addressAt({ properties }: Open, destination: Destination, isSource: boolean): string {
  const product = textOf(properties?.get("product"));
  if (product === "Posthorn") return addressOf(destination);
  if (product === "RabbitMQ") return rabbitAddress(destination, isSource);
  const anyLevels = product === "ActiveMQ" ? ">" : "#";
  const words = destination.levels.map((level) => {
    if (typeof level === "string") return level;
    return level === ANY_LEVELS ? anyLevels : "*";
  });
  return (textOf(properties?.get(`${destination.kind}-prefix`)) ?? "") + words.join(".");
}

/** RabbitMQ releases what it routes to no queue, which for a topic only means that nobody subscribes. */
export function releasesUnwanted({ properties }: Open, { kind }: Destination): boolean {
  return kind === "topic" && textOf(properties?.get("product")) === "RabbitMQ";
}

function rabbitAddress(destination: Destination, isSource: boolean): string {
  if (isSource && (destination.kind === "topic" || destination.isPattern)) {
    throw new BrokerError("INVALID_DESTINATION", "Over AMQP 1.0 RabbitMQ lets only one queue be read. Use amqp091://.");
  }
  const { exchange, key } = exchangeAddressOf(destination);
  if (destination.kind === "queue") return `/queues/${encodeURIComponent(key)}`;
  return `/exchanges/${encodeURIComponent(exchange)}/${encodeURIComponent(key)}`;
}
