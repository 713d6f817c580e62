import { exchangeDestination } from "../../message/exchange-address.ts";
import type { Policy } from "../policy.ts";
import type { DeclaredRules } from "../queue/queue-setup.ts";
import { ArgumentReader, type PlainArguments } from "./arguments.ts";

const OVERFLOWS = ["drop-head", "reject-publish", "reject-publish-dlx"] as const;

/** The arguments that a queue must be declared with again. */
const COMPARED = [
  "x-message-ttl",
  "x-expires",
  "x-max-length",
  "x-max-length-bytes",
  "x-overflow",
  "x-dead-letter-exchange",
  "x-dead-letter-routing-key",
  "x-max-priority",
  "x-single-active-consumer",
  "x-delivery-limit",
  "x-consumer-timeout",
  "x-queue-mode",
];

export interface QueueArguments {
  /** What they change in the policy that the configuration gives the queue. */
  readonly overrides: Partial<Policy>;
  readonly rules: DeclaredRules;
  readonly expiresMs: number | undefined;
}

export function comparedArguments(plain: PlainArguments): PlainArguments {
  const compared = Object.fromEntries(COMPARED.map((name) => [name, plain[name]]));
  return { ...compared, "x-queue-type": plain["x-queue-type"] ?? "classic" };
}

/** Maps RabbitMQ's queue arguments onto the core's own features. */
export function readQueueArguments(plain: PlainArguments, subject: string): QueueArguments {
  const read = new ArgumentReader(plain, subject);
  if (read.choice("x-queue-type", ["classic", "quorum", "stream"]) === "stream") {
    throw read.invalid("x-queue-type", "asks for a stream, and there are none; a topic with a history can be replayed");
  }
  const maxMessages = read.whole("x-max-length", 0);
  const maxBytes = read.whole("x-max-length-bytes", 0);
  const hasOwnLimits = maxMessages !== undefined || maxBytes !== undefined;
  const overflow = read.choice("x-overflow", OVERFLOWS) ?? (hasOwnLimits ? "drop-head" : undefined);
  const deliveryLimit = read.whole("x-delivery-limit", -1);
  const deadLetters = readDeadLetters(read);

  const overrides: Partial<Policy> = {
    ttl: read.whole("x-message-ttl", 0),
    maxMessages,
    maxBytes,
    whenFull: overflow && (overflow === "drop-head" ? "drop-oldest" : "reject"),
    // The limit counts returns to the queue, and so leaves out the first delivery.
    maxDeliveries: deliveryLimit === -1 ? Number.POSITIVE_INFINITY : plusOne(deliveryLimit),
    exclusive: read.flag("x-single-active-consumer"),
    ackTimeout: read.whole("x-consumer-timeout", 1),
    deadLetter: deadLetters && exchangeDestination(deadLetters.exchange, deadLetters.key ?? "{key}").key,
  };
  return {
    overrides: Object.fromEntries(Object.entries(overrides).filter(([, value]) => value !== undefined)),
    rules: {
      maxPriority: read.whole("x-max-priority", 0, 255) ?? 0,
      limitsWaitingOnly: hasOwnLimits,
      deadLettersRefused: overflow === "reject-publish-dlx",
      deadLetters,
    },
    expiresMs: read.whole("x-expires", 1),
  };
}

function readDeadLetters(read: ArgumentReader): DeclaredRules["deadLetters"] {
  const exchange = read.text("x-dead-letter-exchange");
  const key = read.text("x-dead-letter-routing-key");
  if (exchange !== undefined) return { exchange, key };
  if (key !== undefined) throw read.invalid("x-dead-letter-routing-key", "needs x-dead-letter-exchange beside it");
  return undefined;
}

function plusOne(count: number | undefined): number | undefined {
  return count === undefined ? undefined : count + 1;
}
