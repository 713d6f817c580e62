// What RabbitMQ's STOMP declares on a client's behalf.
import { createHash, randomUUID } from "node:crypto";
import type { Arguments, Topology } from "../../core/api/index.ts";
import { readWhole } from "../../message/controls.ts";
import { Destination } from "../../message/destination.ts";
import { BrokerError } from "../../message/errors.ts";
import { DEFAULT_EXCHANGE, type ExchangeAddress, exchangeDestination } from "../../message/exchange-address.ts";
import type { Value } from "../../message/value.ts";
import { parseBoolean } from "./codec/frame.ts";
import { asksForDurability, readQueueName } from "./subscribe-headers.ts";

type HeaderMap = ReadonlyMap<string, string>;
type ArgumentReader = (name: string, text: string) => Value;

const asText: ArgumentReader = (_name, text) => text;
const asNumber: ArgumentReader = (name, text) => ({
  type: "long",
  value: BigInt(readWhole(name, text, 0, Number.MAX_SAFE_INTEGER, "a whole number")),
});

const QUEUE_ARGUMENTS: Readonly<Record<string, ArgumentReader>> = {
  "x-message-ttl": asNumber,
  "x-expires": asNumber,
  "x-max-length": asNumber,
  "x-max-length-bytes": asNumber,
  "x-max-priority": asNumber,
  "x-delivery-limit": asNumber,
  "x-overflow": asText,
  "x-dead-letter-exchange": asText,
  "x-dead-letter-routing-key": asText,
  "x-queue-type": asText,
  "x-single-active-consumer": parseBoolean,
};

/** Declares a queue that is missing, if the headers have arguments for it. One that exists is left as it is. */
export function declareIfMissing(topology: Topology, queue: Destination, headers: HeaderMap): void {
  if (queue.kind !== "queue" || queue.isPattern || queue.isTemporary) return;
  if (!Object.keys(QUEUE_ARGUMENTS).some((name) => headers.has(name)) || exists(topology, queue)) return;
  topology.declareQueue(queue, {
    durable: true,
    exclusive: false,
    autoDelete: false,
    arguments: readArguments(headers),
  });
}

/** Makes the queue through which a SUBSCRIBE to an exchange gets its messages. */
export function bindQueue(topology: Topology, { exchange, key }: ExchangeAddress, headers: HeaderMap): Destination {
  const durable = asksForDurability(headers);
  const named = namedQueue({ exchange, key }, headers);
  const queue = named ?? generatedQueue(randomUUID());
  const exclusive = named === undefined;
  topology.checkExchange(exchange);
  topology.declareQueue(queue, { durable, exclusive, autoDelete: !durable, arguments: readArguments(headers) });
  topology.bind({ exchange, target: queue, key, arguments: new Map() });
  return queue;
}

/** The queue of a subscription to an exchange that others, or a later connection, can find again. */
export function namedQueue({ exchange, key }: ExchangeAddress, headers: HeaderMap): Destination | undefined {
  const name = readQueueName(headers);
  if (name !== undefined) return exchangeDestination(DEFAULT_EXCHANGE, name);
  if (!asksForDurability(headers)) return undefined;
  // Stored queues go by this name, so it never changes.
  const identity = JSON.stringify([headers.get("id") ?? "", exchange, key]);
  return generatedQueue(createHash("sha256").update(identity).digest("hex").slice(0, 32));
}

function generatedQueue(suffix: string): Destination {
  return new Destination("queue", [`stomp-subscription-${suffix}`]);
}

function readArguments(headers: HeaderMap): Arguments {
  const found = new Map<string, Value>();
  for (const [name, read] of Object.entries(QUEUE_ARGUMENTS)) {
    const text = headers.get(name);
    if (text !== undefined) found.set(name, read(name, text));
  }
  return found;
}

function exists(topology: Topology, queue: Destination): boolean {
  try {
    topology.checkQueue(queue);
    return true;
  } catch (error) {
    if (error instanceof BrokerError) return error.code !== "NOT_FOUND";
    throw error;
  }
}
