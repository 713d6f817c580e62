// Consumers that stand for another broker. Its link is held to its permissions, so they need none of their own.
import type { ConsumerListener, ConsumerOptions } from "../core/api/index.ts";
import type { HostContext } from "../core/routing/host-context.ts";
import { QueueConsumer } from "../core/session/consumer.ts";
import { FULL_ACCESS, Guard } from "../core/session/guard.ts";
import type { ClientLabel } from "../core/trace/labels.ts";
import type { Neighbour } from "./neighbour.ts";

export function standIn(
  context: HostContext,
  client: ClientLabel,
  options: ConsumerOptions,
  listener: ConsumerListener,
): QueueConsumer {
  return new QueueConsumer(
    context,
    { guard: new Guard(FULL_ACCESS), client },
    { ...options, isRemote: true },
    listener,
  );
}

export function readOutbox(
  context: HostContext,
  { label, outbox }: Neighbour,
  listener: ConsumerListener,
): QueueConsumer {
  const consumer = standIn(context, label, { sources: [] }, listener);
  consumer.tapInto(outbox, { isEssential: true, selector: undefined });
  return consumer;
}
