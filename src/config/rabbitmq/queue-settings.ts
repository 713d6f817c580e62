// A queue's arguments and a policy's keys, which are the same but for "x-", as a destination's settings.
import type { Exchange } from "../../core/exchanges/exchange.ts";
import type { Destination } from "../../message/destination.ts";
import { quote } from "../../message/errors.ts";
import { exchangeDestination } from "../../message/exchange-address.ts";
import { destinationSchemas } from "../destination-schema.ts";

export type Features = Readonly<Record<string, unknown>>;
export type WrittenSettings = Record<string, unknown>;

/** What a queue has in RabbitMQ when nothing is said. */
export const UNSET: WrittenSettings = {
  ttl: "unlimited",
  maxMessages: "unlimited",
  maxBytes: "unlimited",
  maxDeliveries: "unlimited",
  ackTimeout: "unlimited",
  deadLetter: "discard",
};

/** Where both an argument and a policy give one of these, the lower counts. */
export const LIMITS = ["message-ttl", "max-length", "max-length-bytes", "delivery-limit"];

const RENAMED = new Map([
  ["message-ttl", "ttl"],
  ["max-length", "maxMessages"],
  ["max-length-bytes", "maxBytes"],
  ["consumer-timeout", "ackTimeout"],
  ["single-active-consumer", "exclusive"],
]);
const READ_APART = ["overflow", "delivery-limit", "dead-letter-exchange", "dead-letter-routing-key"];
/** They say how RabbitMQ stores a queue, or are for exchanges. */
const IRRELEVANT = ["queue-type", "queue-mode", "queue-version", "alternate-exchange"];

interface Context {
  readonly queue: Destination;
  readonly exchanges: ReadonlyMap<string, Exchange>;
  note(cause: string): void;
}

export function settingsOf(features: Features, context: Context): WrittenSettings {
  const settings: WrittenSettings = {};
  const set = (key: string, setting: string, value: unknown): void => {
    if (destinationSchemas.queue.safeParse({ [setting]: value }).success) settings[setting] = value;
    else context.note(`The value of ${quote(key)} is not one that ${setting} can have`);
  };
  for (const [key, value] of Object.entries(features)) {
    const setting = RENAMED.get(key);
    if (setting !== undefined) set(key, setting, value);
    else if (![...READ_APART, ...IRRELEVANT].includes(key)) context.note(`There is no setting like ${quote(key)}`);
  }
  const { overflow = "drop-head", "delivery-limit": returns = -1 } = features;
  // RabbitMQ counts returns to the queue, and so leaves out the first delivery.
  if (returns !== -1) set("delivery-limit", "maxDeliveries", typeof returns === "number" ? returns + 1 : null);
  const deadLetter = deadLetterOf(features, context);
  if (deadLetter !== undefined) set("dead-letter-exchange", "deadLetter", deadLetter);
  if (settings.maxMessages === undefined && settings.maxBytes === undefined) return settings;

  if (deadLetter !== undefined && overflow !== "reject-publish") {
    context.note("What overflows is not dead-lettered, unless a client declares the queue with its arguments");
  }
  return { ...settings, whenFull: overflow === "drop-head" ? "drop-oldest" : "reject" };
}

function deadLetterOf(features: Features, { queue, exchanges, note }: Context): string | undefined {
  const { "dead-letter-exchange": exchange, "dead-letter-routing-key": key } = features;
  if (typeof exchange !== "string") return undefined;
  note("Dead letters get no x-death, unless a client declares the queue with x-dead-letter-exchange");
  const ignoresKeys = ["fanout", "headers"].includes(exchanges.get(exchange)?.declaration.type ?? "");
  const fixedKey = typeof key === "string" ? key : ignoresKeys && "{queue}";
  const target = fixedKey !== false && exchangeDestination(exchange, fixedKey);
  if (target && target.key !== queue.key) return target.key;
  note("Dead letters go to dlq.NAME, since a setting cannot keep their routing keys or lead back to the queue");
  return "queue:dlq.{queue}";
}
